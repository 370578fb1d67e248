//! Outside text as inline Markdown that is only text, on GitHub and on GitLab.
//!
//! Neither function's result may begin a line: GitLab would take `/merge` there for a command.

use itertools::Itertools;
use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_core::words::clip;

const MAX_CODE_CHARS: usize = 200;
const MAX_PROSE_CHARS: usize = 600;

/// A code span, inside which neither host looks for markup, mentions or references.
pub fn code(text: &str) -> String {
    span(&one_line(text, MAX_CODE_CHARS))
}

/// Running text. What its writer put in backticks stays code.
pub fn prose(text: &str) -> String {
    let text = one_line(text, MAX_PROSE_CHARS);
    let pieces: Vec<&str> = text.split('`').collect();
    let pieces = if pieces.len() % 2 == 1 { pieces } else { vec![text.as_str()] };
    let mut markdown = String::new();
    let mut push = |piece: String| {
        // Two spans that touch would be read as one longer fence.
        if markdown.ends_with('`') && piece.starts_with('`') {
            markdown.push(' ');
        }
        markdown.push_str(&piece);
    };
    for (piece, is_code) in pieces.into_iter().zip([false, true].into_iter().cycle()) {
        push(if is_code { span(piece) } else { piece.split(' ').map(word).join(" ") });
    }
    markdown
}

fn one_line(text: &str, most: usize) -> String {
    inert(&clip(redact(text).trim(), most))
}

fn span(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn word(word: &str) -> String {
    // The hosts find mentions and references after they have undone backslash escapes.
    let names_something = |(sigil, next): (char, char)| "#!~%&$".contains(sigil) && !" .,;:)=".contains(next);
    let is_link = ["://", "www.", "GH-"].iter().any(|mark| word.contains(mark));
    if word.contains(['@', '`']) || is_link || word.chars().tuple_windows().any(names_something) {
        let bare = word.trim_end_matches([',', '.', ';']);
        return span(bare) + &word[bare.len()..];
    }
    let mut escaped = String::with_capacity(word.len());
    for character in word.chars() {
        if r"\*_[]<>|~&$#{}".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    const AWKWARD: &str =
        r"([ -~\n\r]|```|`|@all|#12|\n/merge|<!--|-->|</details>|\]\(x\)|https://x\.y|\*\*|&amp;){0,24}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 1000, ..Default::default() })]

        #[test]
        fn outside_text_is_only_ever_text(text in AWKWARD) {
            let line = format!("start {} and {} end", prose(&text), code(&text));
            prop_assert!(!line.contains(['\n', '\r']));
            let mut shown = String::new();
            for event in Parser::new_ext(&line, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
                match event {
                    Event::Text(plain) => shown.push_str(&plain),
                    Event::Code(_) => shown.push(' '),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    markup => prop_assert!(false, "{markup:?} in {line}"),
                }
            }
            prop_assert!(shown.ends_with(" end"), "{line}");
            prop_assert!(!["@", "#1", "://"].iter().any(|live| shown.contains(live)), "{line}");
        }
    }

    #[test]
    fn plain_sentences_stay_readable() {
        assert_eq!(prose("Only 62% of it (a.b) is tested!"), "Only 62% of it (a.b) is tested!");
        assert_eq!(prose("ask @acme/dba, or run `cargo fmt`"), "ask `@acme/dba`, or run `cargo fmt`");
    }
}
