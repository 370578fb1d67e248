//! The features of one file's change. Each is a name that the change has or lacks, such as `added:!=`.

use chrono::{DateTime, Datelike, FixedOffset, Timelike};
use patchgate_core::terminal::inert;
use patchgate_git::FileChange;
use patchgate_syntax::Complexity;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::history::FilePast;

/// Longer runs are data, such as keys and encoded images.
const LONGEST_TERM: usize = 64;

/// What a change's commits say of it.
#[derive(Default)]
pub(super) struct Log {
    pub message: String,
    /// The author's address and local time. Uncommitted work has none.
    pub author: Option<(String, DateTime<FixedOffset>)>,
}

/// Each name once. `text` is the file after the change.
pub(super) fn of(file: &FileChange, text: &str, past: FilePast, log: &Log) -> Vec<String> {
    let message = log.message.to_lowercase();
    let mut names = Vec::new();
    let mut add = |source: &str, terms: FxHashSet<&str>| {
        names.extend(terms.into_iter().map(|term| [source, ":", term].concat()));
    };
    add("added", file.hunks.iter().flat_map(|hunk| hunk.added.texts()).flat_map(bow_plus).collect());
    add("deleted", file.hunks.iter().flat_map(|hunk| hunk.deleted.texts()).flat_map(bow_plus).collect());
    add("source", bow_plus(text).collect());
    add("log", bow_plus(&message).filter(|term| class(term.as_bytes()[0]) == Class::Word).collect());
    if let Some((address, time)) = &log.author {
        // Model files get committed, so they hold no address.
        names.push(format!("author:{:016x}", xxh3_64(address.to_lowercase().as_bytes())));
        names.extend([format!("hour:{}", time.hour()), format!("day:{}", time.weekday())]);
    }
    let complexity = Complexity::of(file.language, text);
    for (measure, value) in [
        ("earlier changes", past.changes),
        ("earlier fixes", past.fixes),
        ("characters in the log", log.message.trim().chars().count()),
        ("changed lines", file.lines_added() + file.lines_deleted()),
        ("lines", complexity.code_lines + complexity.comment_lines + complexity.blank_lines),
        ("lines of code", complexity.code_lines),
        ("lines of comments", complexity.comment_lines),
        ("blank lines", complexity.blank_lines),
        ("cyclomatic complexity", complexity.cyclomatic),
        ("levels of nesting", complexity.nesting),
        ("operators and operands", complexity.length),
        ("distinct operators and operands", complexity.vocabulary),
    ] {
        let reached = (0..usize::BITS).map(|power| 1_usize << power).take_while(|&least| least <= value);
        names.extend(reached.map(|least| format!("{measure}:{least}")));
    }
    names
}

/// A name in words.
pub(super) fn describe(name: &str) -> String {
    match inert(name).split_once(':').unwrap_or_default() {
        ("added", term) => format!("adds `{term}`"),
        ("deleted", term) => format!("deletes `{term}`"),
        ("source", term) => format!("the file holds `{term}`"),
        ("log", term) => format!("the message says `{term}`"),
        ("author", _) => "its author".to_owned(),
        ("hour" | "day", _) => "when it was written".to_owned(),
        (measure, least) => format!("{measure}: {least} or more"),
    }
}

/// Words and operators, in comments and strings too.
fn bow_plus(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.as_bytes().chunk_by(|&a, &b| class(a) == class(b));
    let terms = runs.filter(|run| class(run[0]) != Class::Separator && run.len() <= LONGEST_TERM);
    terms.filter_map(|term| str::from_utf8(term).ok())
}

#[derive(PartialEq)]
enum Class {
    Word,
    Operator,
    Separator,
}

fn class(byte: u8) -> Class {
    match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80.. => Class::Word,
        b'+' | b'-' | b'*' | b'/' | b'%' | b'=' | b'!' | b'<' | b'>' | b'&' | b'|' | b'^' | b'~' | b'?' | b':' => {
            Class::Operator
        }
        _ => Class::Separator,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use patchgate_core::{Kind, Language};
    use patchgate_git::{Content, Hunk, Lines, Status};

    use super::*;

    #[test]
    fn operators_are_terms_and_punctuation_is_not() {
        assert_eq!(bow_plus("if (größe!=0 && i++) a.b_2(); // x").join(" "), "if größe != 0 && i ++ a b_2 // x");
    }

    #[test]
    fn a_change_has_the_terms_of_its_four_texts_and_its_metadata() {
        let file = FileChange {
            path: "a.c".into(),
            old_path: None,
            status: Status::Modified,
            kind: Kind::Source,
            language: Some(Language::C),
            content: Content::Text,
            mode_changed: false,
            hunks: vec![Hunk {
                old_start: 2,
                new_start: 2,
                deleted: Lines::from_iter(["a--;"]),
                added: Lines::from_iter(["a++;"]),
            }],
        };
        let time = DateTime::parse_from_rfc3339("2021-03-05T23:30:00-08:00").unwrap();
        let log = Log { message: "Count UP!\n".into(), author: Some(("dev@example.com".into(), time)) };
        let names = of(&file, "if (b)\na++;\n", FilePast { changes: 5, fixes: 0 }, &log);
        let from = |source: &str| names.iter().filter_map(|name| name.strip_prefix(source)).sorted().join(" ");
        let expected = [
            ("added:", "++ a"),
            ("deleted:", "-- a"),
            ("source:", "++ a b if"),
            ("log:", "count up"),
            ("hour:", "23"),
            ("day:", "Fri"),
            ("earlier changes:", "1 2 4"),
            ("earlier fixes:", ""),
            ("characters in the log:", "1 2 4 8"),
            ("changed lines:", "1 2"),
            ("lines:", "1 2"),
            ("cyclomatic complexity:", "1 2"),
        ];
        assert_eq!(expected.map(|(source, _)| from(source)), expected.map(|(_, terms)| terms));
        assert_eq!(from("author:").len(), 16);
    }
}
