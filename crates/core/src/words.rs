//! Small pieces of English.

use std::borrow::Cow;

use indicatif::HumanCount;
use itertools::Itertools;

/// `1 file`, `2,000 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number as u64), if number == 1 { "" } else { "s" })
}

/// `a, b, c and 4 more`.
pub fn some_of<T: std::fmt::Display>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {} more", HumanCount(rest as u64)),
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
