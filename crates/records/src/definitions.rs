//! What a test's definition looks like in any language: a line that names it, and what is indented below.
//!
//! Runners have tests in more languages than patchgate has grammars for, so this goes by layout alone.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

const MOST_BODY_LINES: usize = 500;
/// A longer line is data, or minified.
const LONGEST_LINE: usize = 1_000;
const MOST_TITLE_WORDS: usize = 40;
/// A title's data is mostly within this many words of its end.
const ROW_WORDS: usize = 3;

/// A quoted text, a word, or one sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[0-9A-Za-z_[^\x00-\x7f]]+|[!-~]"#)
        .expect("the pattern is valid")
});

/// A test, as far as finding its definition needs it.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub class: &'a str,
    pub own: &'a str,
    pub file: Option<&'a str>,
}

/// A test's name without the modules or groups around it.
pub fn leaf(name: &str) -> &str {
    let before_row = name.find('[').unwrap_or(name.len());
    let starts = ["::", " > "].into_iter().filter_map(|mark| Some(name[..before_row].rfind(mark)? + mark.len()));
    name[starts.max().unwrap_or(0)..].trim()
}

/// The function that a test's name stands for, without its row of data. A title such as `adds two` has none.
pub fn function(name: &str) -> Option<&str> {
    let name = leaf(name);
    let name = name.split_once(" with data set ").map_or(name, |(function, _row)| function);
    let function = name.split(['[', '(', '{', '/']).next()?;
    // GoogleTest and the .NET runners put the class in front.
    let function = function.rsplit('.').next().filter(|_| !function.contains(' '))?;
    Some(function).filter(|function| !function.is_empty())
}

/// The ends of a title, longest first. Runners put the titles of its groups before a test's own.
pub fn endings(name: &str) -> impl Iterator<Item = &str> {
    let name = name.trim();
    let starts = name.rmatch_indices(' ').map(|(at, _)| at + 1).chain([0]).take(MOST_TITLE_WORDS).collect_vec();
    starts.into_iter().rev().map(move |start| &name[start..])
}

/// What the line that defines this test may call it, the most telling first. A title is quoted there.
pub fn labels_of_test(name: &str) -> Vec<Label<'_>> {
    let titles = endings(name).chain([leaf(name).trim_end_matches("()")]).map(Label::Quoted);
    function(name).map(Label::Word).into_iter().chain(titles).collect()
}

/// What tells a test from the other rows of its function or title.
pub fn row(name: &str) -> Option<&str> {
    match function(name) {
        Some(function) => leaf(name).split_once(function).map(|(_, row)| row),
        None => endings(name).collect_vec().into_iter().rev().take(ROW_WORDS).next_back(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    Word(&'a str),
    Quoted(&'a str),
}

/// The words and quoted texts of a line.
pub fn labels_in(line: &str) -> impl Iterator<Item = Label<'_>> {
    tokens(line).filter_map(|token| match token.as_bytes() {
        [b'"' | b'\'' | b'`', .., _] => Some(Label::Quoted(&token[1..token.len() - 1])),
        [sign] if sign.is_ascii_punctuation() => None,
        _ => Some(Label::Word(token)),
    })
}

/// The lines of the definition that starts at `lines[start]`.
pub fn block<'a, 'b>(lines: &'a [&'b str], start: usize) -> &'a [&'b str] {
    let Some(first) = lines.get(start) else { return &[] };
    let goes_on = |(before, line): &(&&str, &&str)| {
        let is_annotated = before.trim_start().starts_with(['@', '[']) && indent(before) == indent(first);
        line.trim().is_empty()
            || indent(line) > indent(first)
            || line.trim_start().starts_with(['{', ')'])
            || is_annotated
    };
    let rest = lines[start..].iter().tuple_windows().take(MOST_BODY_LINES).take_while(goes_on).count();
    let block = &lines[start..=start + rest];
    &block[..block.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1)]
}

/// The quoted texts, words and signs of a line.
pub fn tokens(line: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(if line.len() > LONGEST_LINE { "" } else { line }).map(|token| token.as_str())
}

/// The names in a text, whether or not they are quoted.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The quoted texts of a line that stand where a title would, as in `it("adds")` and `test "adds" do`.
pub fn titles_in(line: &str) -> impl Iterator<Item = &str> {
    let line = if line.len() > LONGEST_LINE || !line.contains(['"', '\'', '`']) { "" } else { line };
    let is_title = |token: &regex::Match| {
        let before = line[..token.start()].trim_end().chars().next_back();
        let is_quoted = token.len() > 2 && token.as_str().starts_with(['"', '\'', '`']);
        is_quoted && before.is_none_or(|c| c == '(' || c.is_alphanumeric())
    };
    TOKEN.find_iter(line).filter(is_title).map(|token| &line[token.start() + 1..token.end() - 1])
}
