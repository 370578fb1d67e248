//! Whether two failures are the same: what each says, and where it happened.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// Frames kept from each end of a stack. A recursion's depth differs from run to run.
const MAX_PLACES: usize = 20;

/// What differs between two runs of the same code, and what stands in for it.
const VOLATILE: &[(&str, &str)] = &[
    (r"\x1b\[[0-9;]*m", ""),
    (r#"(?:/private)?(?:/tmp|/var/folders|/var/tmp|[A-Za-z]:\\\S*?\\Temp)[/\\][^\s'":,)]*"#, "TEMP"),
    (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "UUID"),
    (r"\b0x[0-9a-fA-F]{8,}\b|@[0-9a-f]{6,8}\b|\bid='\d{9,}'", "ADDRESS"),
    (r"(localhost|127\.0\.0\.1|\[::1\]):\d{5}\b", "$1:PORT"),
    (r"\bgoroutine \d+|' \(\d+\) panicked", "THREAD"),
    (r"\(\d+\.\d+s\)", "(TIME)"),
    // Go's logger begins each line with the time.
    (r"(?m)^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d", "TIME"),
];

/// Code that is not the project's, and whose frames depend on how the tests were started.
const FOREIGN: &[&str] = &[
    "site-packages",
    "node_modules",
    "node:",
    "/rustc/",
    "/lib/python",
    "/gems/",
    "/go/src/",
    "patchgate_",
    "/hooks-",
];

/// How a test failed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// The error's type and words, without stack, source, addresses or temporary names.
    pub said: String,
    /// The lines that the failure names, in its order.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// As the failure spells it, with forward slashes.
    pub path: String,
    pub line: u32,
}

impl Place {
    pub fn file_name(&self) -> &str {
        patchgate_core::paths::name(&self.path)
    }

    /// Whether this could be the repository's file at `path`.
    pub fn may_be_in(&self, path: &str) -> bool {
        let own = self.path.trim_start_matches(['.', '/']);
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        ends_with(own, path) || ends_with(path, own)
    }
}

impl Signature {
    pub fn of(failure: &Failure) -> Self {
        let whole = format!("{}\n{}", failure.message, failure.text);
        let mut places = whole.lines().filter(|line| !is_foreign(line)).filter_map(place_in).dedup().collect_vec();
        if places.len() > 2 * MAX_PLACES {
            places.drain(MAX_PLACES..places.len() - MAX_PLACES);
        }
        let said = [failure.kind.as_str(), &failure.message].into_iter().chain(telling_lines(&failure.text)).join("\n");
        Self { said: steady(&said), places }
    }

    /// Whether the failure said nothing by which to know it again.
    pub fn is_blank(&self) -> bool {
        self.said.is_empty() && self.places.is_empty()
    }

    /// Whether `earlier`, on other code, is the same failure. `earlier_line` gives the number that a place had in that
    /// code, or none if the line has been rewritten since.
    pub fn is_like(&self, earlier: &Self, earlier_line: impl Fn(&Place) -> Option<u32>) -> bool {
        self.said == earlier.said && self.has_places_of(earlier, earlier_line)
    }

    /// Whether it names all the lines that `other` names, in that order, and more.
    pub fn adds_places_to(&self, other: &Self) -> bool {
        let mut own = self.places.iter();
        let is_next = |place: &Place| own.any(|it| it.file_name() == place.file_name() && it.line == place.line);
        self.places.len() > other.places.len() && other.places.iter().all(is_next)
    }

    /// Like [`Self::is_like`], for the places alone.
    pub fn has_places_of(&self, earlier: &Self, earlier_line: impl Fn(&Place) -> Option<u32>) -> bool {
        let is_same = |(now, then): (&Place, &Place)| {
            now.file_name() == then.file_name() && earlier_line(now).is_none_or(|line| line == then.line)
        };
        self.places.len() == earlier.places.len() && self.places.iter().zip(&earlier.places).all(is_same)
    }
}

/// What a failure says, for a person: the lines of its assertion or error.
pub fn gist(failure: &Failure) -> Vec<&str> {
    let is_filler = |line: &&str| {
        ["", "Failed", "failed", "FAILED"].contains(line) || line.starts_with("Traceback (") || line.starts_with("=== ")
    };
    let of_message = failure.message.lines().map(str::trim).filter(|line| !is_filler(line)).collect_vec();
    let of_text = telling_lines(&failure.text).into_iter().map(str::trim).filter(|line| !is_filler(line));
    let is_news = |line: &&str| !of_message.iter().any(|said| line.contains(said) || said.contains(line));
    // A message of one line is often only the start of the text.
    let more = of_text.filter(is_news).take_while(|_| of_message.len() <= 1).collect_vec();
    [of_message, more].concat()
}

static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"([\w./\\@+-]+\.[A-Za-z][A-Za-z+]{0,5})(?:", line |:line |:)(\d+)(?::\d+)?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

fn place_in(line: &str) -> Option<Place> {
    let found = PLACE.captures_iter(line).find(|found| patchgate_core::Language::of(&found[1]).is_some())?;
    Some(Place { path: found[1].replace('\\', "/"), line: found[2].parse().ok()? })
}

fn is_foreign(line: &str) -> bool {
    FOREIGN.iter().any(|mark| line.contains(mark))
}

/// The lines of a failure's text that are neither stack nor quoted source, both of which a harmless edit changes.
fn telling_lines(text: &str) -> Vec<&str> {
    static STACK_OR_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        let frames =
            r#"at |❯ |File "|\d+: |#\d+ |# \S+:\d+|from \S+:\d+|\.\.\. \d+ more|\S+\.go:\d+(?: \+0x\w+)?$|created by "#;
        let pattern = format!(r"^\s*(?:{frames}|>?\s*\d*\s*\||[\^~]+$)|^[\w./*()\[\]-]+\(.*0x.*\)$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    // pytest marks the lines of the error itself.
    let marked = text.lines().filter_map(|line| line.strip_prefix("E   ")).collect_vec();
    if !marked.is_empty() {
        return marked;
    }
    let is_python = text.contains("Traceback (most recent call last)");
    let is_quoted_source = |line: &str| is_python && line.starts_with("    ");
    text.lines().filter(|line| !STACK_OR_SOURCE.is_match(line) && !is_quoted_source(line)).collect()
}

/// `text` without what differs from run to run, and without line numbers, which the places have.
fn steady(text: &str) -> String {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        VOLATILE.iter().map(|(pattern, mark)| (Regex::new(pattern).expect("the pattern is valid"), *mark)).collect()
    });
    let without_number = |found: &regex::Captures| match patchgate_core::Language::of(&found[1]) {
        Some(_) => found[1].rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        None => found[0].to_owned(),
    };
    let text = PLACE.replace_all(text, without_number).into_owned();
    let text = PATTERNS.iter().fold(text, |text, (pattern, mark)| pattern.replace_all(&text, *mark).into_owned());
    text.lines().map(str::trim).filter(|line| !line.is_empty()).unique().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(message: &str, text: &str) -> Signature {
        Signature::of(&Failure { message: message.into(), text: text.into(), ..Failure::default() })
    }

    fn same(one: &Signature, other: &Signature) -> bool {
        one.is_like(other, |place| Some(place.line))
    }

    #[test]
    fn addresses_folders_and_quoted_source_do_not_matter() {
        let run = |address: &str, top: &str, source: &str| {
            let text = format!(
                "    {source}\n>   assert f(x)\nE   assert <A at {address}>\n\n{top}/t/test_a.py:4: AssertionError"
            );
            of("assert False", &text)
        };
        assert!(same(&run("0x7f3a9c001d50", "/ci/one", "x = 1"), &run("0x7fe0aa0b2e10", "/ci/two", "x = 1  # why")));
    }

    #[test]
    fn another_value_line_or_second_complaint_is_another_failure() {
        let jest = |value: u32, line: u32| {
            of("toBe", &format!("Received: {value}\n    at Object.<anonymous> (/p/a.test.js:{line}:9)"))
        };
        assert!(same(&jest(1, 3), &jest(1, 3)));
        assert!(!same(&jest(1, 3), &jest(2, 3)));
        assert!(!same(&jest(1, 3), &jest(1, 4)));
        assert!(jest(1, 5).is_like(&jest(1, 3), |place| Some(place.line - 2)));
        let one = "    a_test.go:7: wrong fee";
        assert!(!same(&of("", one), &of("", &format!("{one}\n    a_test.go:9: wrong tax"))));
    }
}
