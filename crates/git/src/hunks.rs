//! Runs of replaced lines, and where the lines between them went.

use std::fmt::{self, Debug};
use std::ops::{Deref, Range};
use std::sync::OnceLock;

use imara_diff::{Algorithm, Diff, InternedInput};

/// One run of replaced lines. In a [`crate::FileChange`] they count from 1, and each side holds its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk<S = Lines> {
    /// The first deleted line; if none is, the line that the insertion comes before.
    pub old_start: u32,
    /// The first added line; if none is, the line that now follows the deletion.
    pub new_start: u32,
    pub deleted: S,
    pub added: S,
}

/// What a [`Hunk`] keeps of its deleted or its added lines.
pub trait Side {
    fn line_count(&self) -> u32;
}

/// Only their number.
impl Side for u32 {
    fn line_count(&self) -> u32 {
        *self
    }
}

/// Their places in a list that is kept elsewhere.
impl Side for Range<usize> {
    fn line_count(&self) -> u32 {
        self.len() as u32
    }
}

impl Side for Lines {
    fn line_count(&self) -> u32 {
        self.count
    }
}

impl<S: Side> Hunk<S> {
    pub fn old_lines(&self) -> Range<u32> {
        self.old_start..self.old_start + self.deleted.line_count()
    }

    pub fn new_lines(&self) -> Range<u32> {
        self.new_start..self.new_start + self.added.line_count()
    }
}

impl Hunk<u32> {
    pub fn spanning(old: Range<u32>, new: Range<u32>) -> Self {
        Self { old_start: old.start, new_start: new.start, deleted: old.len() as u32, added: new.len() as u32 }
    }

    /// The hunk that undoes this one.
    #[must_use]
    pub fn reversed(&self) -> Self {
        Self::spanning(self.new_lines(), self.old_lines())
    }
}

/// The hunks between two texts whose first lines both have the number `first`, placed where git would put them.
pub fn between<Line: AsRef<[u8]>>(input: &InternedInput<Line>, first: u32) -> Vec<Hunk<u32>> {
    let mut diff = Diff::compute(Algorithm::Myers, input);
    diff.postprocess_lines(input);
    let numbered = |lines: Range<u32>| first + lines.start..first + lines.end;
    diff.hunks().map(|hunk| Hunk::spanning(numbered(hunk.before), numbered(hunk.after))).collect()
}

/// Where a line of the new text was in the old one, unless one of the hunks wrote it.
pub fn old_line<S: Side>(hunks: &[Hunk<S>], line: u32) -> Option<u32> {
    let earlier = &hunks[..hunks.partition_point(|hunk| hunk.new_start <= line)];
    let Some(nearest) = earlier.last() else { return Some(line) };
    let lines_after = line.checked_sub(nearest.new_lines().end)?;
    Some(nearest.old_lines().end + lines_after)
}

/// Lines without their endings, kept in one piece: a string for each takes several times a data file's size.
///
/// It derefs to a slice of strings, which are made on first use. [`Self::texts`] makes none.
#[derive(Clone, Default)]
pub struct Lines {
    /// Each line, followed by `\n`.
    text: String,
    count: u32,
    strings: OnceLock<Vec<String>>,
}

impl Lines {
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.text.split_terminator('\n')
    }

    pub fn len(&self) -> usize {
        self.count as usize
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl<T: AsRef<str>> FromIterator<T> for Lines {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut lines = Self::default();
        for text in texts {
            lines.text += text.as_ref().trim_end_matches(['\r', '\n']);
            lines.text.push('\n');
            lines.count += 1;
        }
        lines.text.shrink_to_fit();
        lines
    }
}

impl Deref for Lines {
    type Target = [String];

    fn deref(&self) -> &[String] {
        self.strings.get_or_init(|| self.texts().map(str::to_owned).collect())
    }
}

impl<'a> IntoIterator for &'a Lines {
    type Item = &'a String;
    type IntoIter = std::slice::Iter<'a, String>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Lines {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Lines {}

impl Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.texts()).finish()
    }
}
