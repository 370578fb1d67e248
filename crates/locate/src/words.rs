//! Splits code and test names into words that can be compared.

use xxhash_rust::xxh3::xxh3_64;

/// The hash of a word's stem.
pub(crate) type Stem = u64;

#[derive(Clone, Copy)]
pub(crate) struct Word<'t> {
    pub stem: Stem,
    pub spelling: &'t str,
}

/// Keywords and the vocabulary of every test. Sorted.
const COMMON: &[&str] = &[
    "an", "and", "as", "assert", "be", "class", "const", "def", "elif", "else", "equal", "equals", "error", "expect",
    "false", "fn", "for", "from", "func", "function", "if", "import", "in", "is", "it", "let", "new", "nil", "none",
    "not", "null", "of", "or", "pub", "public", "return", "self", "should", "spec", "src", "static", "test", "tests",
    "the", "this", "to", "true", "var", "void", "when", "with",
];

/// The identifiers in some text.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    pieces.filter(|name| name.starts_with(|first: char| !first.is_numeric()) && COMMON.binary_search(name).is_err())
}

/// Each word of some text: `parseHTTPHeaders` holds `parse`, `HTTP` and `Headers`.
pub(crate) fn of(text: &str) -> impl Iterator<Item = Word<'_>> {
    let pieces = text.split(|character: char| !character.is_alphabetic()).flat_map(humps);
    pieces.filter(|piece| piece.len() > 1).filter_map(|piece| {
        let lower = piece.to_lowercase();
        let is_common = COMMON.binary_search(&lower.as_str()).is_ok();
        (!is_common).then(|| Word { stem: xxh3_64(stem(&lower).as_bytes()), spelling: piece })
    })
}

fn humps(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let starts_word = |&at: &usize| {
            let lower_follows = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at].is_ascii_uppercase() && (lower_follows || !bytes[at - 1].is_ascii_uppercase())
        };
        let (hump, after) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
        rest = after;
        (!hump.is_empty()).then_some(hump)
    })
}

fn stem(word: &str) -> &str {
    let stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn names_split_at_humps_and_match_by_stem() {
        assert!(COMMON.is_sorted());
        assert_eq!(of("test_parseHTTPHeaders2").map(|word| word.spelling).collect_vec(), ["parse", "HTTP", "Headers"]);
        let stems = |text| of(text).map(|word| word.stem).collect_vec();
        assert_eq!(stems("parsing a header"), stems("ParsedHeaders"));
    }
}
