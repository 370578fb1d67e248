//! Small pieces of English.

use std::borrow::Cow;

use itertools::Itertools;

/// `1 file`, `2,000 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(number), if number == 1 { "" } else { "s" })
}

/// `a, b, c and 4 more`.
pub fn some_of<T: std::fmt::Display>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {} more", with_commas(rest)),
    }
}

/// At most `most` characters, ending in `…` if any were cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(most.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(cut), Some(_)) => format!("{}…", &text[..cut]).into(),
        _ => text.into(),
    }
}

/// `2,000`.
pub fn with_commas(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}

/// Whether `text` holds `word`, other than as a part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone =
        |at: usize| !text[..at].ends_with(is_in_name) && !text[at + word.len()..].starts_with(is_in_name);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}
