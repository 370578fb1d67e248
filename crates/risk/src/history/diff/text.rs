//! A file's versions as lines, and the lines in which two differ.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use git2::Oid;
use imara_diff::InternedInput;
use itertools::Itertools;
use patchgate_core::Language;
use patchgate_git::{Hunk, hunks};
use patchgate_syntax::lexer::{Lexer, State, Token, TokenKind};

use super::objects::JUDGED_LIMIT;
use super::{Objects, Pair, Unread};

/// Equal lines kept around the ones that differ, so that a hunk can slide to where people expect it.
const MARGIN: u32 = 8;
/// Enough for the branches that take turns at one file.
const KEPT_VERSIONS: usize = 6;

/// Lines of one version, and the lines of another that stand in their place.
type Difference = Hunk<u32>;

/// Two versions of a file.
pub struct Comparison {
    pub old: Rc<Text>,
    pub new: Rc<Text>,
    pub(super) differences: Vec<Difference>,
}

impl Comparison {
    /// Reads both versions of one file of the change that is being judged.
    pub fn of(objects: &Objects, pair: &Pair) -> Result<Self, Unread> {
        Texts::new(&pair.path).compare(objects, pair, JUDGED_LIMIT)
    }
}

#[derive(Default)]
pub struct Text {
    bytes: Vec<u8>,
    /// Where each line ends, after its line break.
    ends: Vec<u32>,
    /// The lexer's state after each line.
    states: Vec<State>,
}

impl Text {
    fn new(bytes: Vec<u8>) -> Self {
        let mut ends = Vec::with_capacity(bytes.len() / 24);
        ends.extend(memchr::memchr_iter(b'\n', &bytes).map(|at| at as u32 + 1));
        if bytes.last().is_some_and(|&last| last != b'\n') {
            ends.push(bytes.len() as u32);
        }
        Self { bytes, ends, states: Vec::new() }
    }

    /// Whether it is a model file, as `train` writes it.
    pub fn is_model(&self) -> bool {
        crate::model_format::is_model(&self.bytes)
    }

    pub fn len(&self) -> u32 {
        self.ends.len() as u32
    }

    pub fn line(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.bytes[start as usize..self.ends[number as usize] as usize].trim_ascii_end()
    }

    pub fn is_test(&self, number: u32) -> bool {
        self.states.get(number as usize).is_some_and(|state| state.follows_test_line())
    }

    /// The blocks that a line's indentation opens, or closes if negative.
    pub fn step(&self, number: u32) -> i8 {
        self.state_before(number + 1).depth() - self.state_before(number).depth()
    }

    pub fn tokens<'a>(&'a self, lexer: Lexer, number: u32, visit: impl FnMut(Token<'a>)) -> State {
        lexer.line(self.line(number), self.state_before(number), visit)
    }

    /// Whether a line starts inside a string, a comment or, where line breaks end statements, a statement.
    pub fn continues_earlier_line(&self, number: u32) -> bool {
        let state = self.state_before(number);
        state.in_text() || state.continues_statement()
    }

    /// The lines whose code has this name.
    pub fn lines_with_name<'a>(&'a self, lexer: Lexer, name: &'a [u8]) -> impl Iterator<Item = u32> + 'a {
        let line_at = |offset: usize| self.ends.partition_point(|&end| end as usize <= offset) as u32;
        memchr::memmem::find_iter(&self.bytes, name).map(line_at).dedup().filter(move |&line| {
            let mut has_name = false;
            self.tokens(lexer, line, |token| has_name |= token.kind == TokenKind::Word && token.text == name);
            has_name
        })
    }

    fn state_before(&self, number: u32) -> State {
        number.checked_sub(1).and_then(|before| self.states.get(before as usize).copied()).unwrap_or_default()
    }

    /// Finds every line's state, copying from `known` wherever the two agree. The differences lead from it to this.
    fn lex(&mut self, lexer: Lexer, known: &Self, differences: impl Iterator<Item = Difference>) {
        self.states.reserve_exact(self.ends.len());
        let mut theirs = 0;
        let end = Difference::spanning(known.len()..known.len(), self.len()..self.len());
        for difference in differences.chain([end]) {
            let (known_lines, own_lines) = (difference.old_lines(), difference.new_lines());
            while self.states.len() < own_lines.end as usize {
                let next = self.states.len() as u32;
                if theirs < known_lines.start && self.state_before(next) == known.state_before(theirs) {
                    self.states.extend(&known.states[theirs as usize..known_lines.start as usize]);
                    theirs = known_lines.start;
                } else {
                    self.states.push(self.tokens(lexer, next, |_| {}));
                    theirs += 1;
                }
            }
            theirs = known_lines.end;
        }
    }
}

/// The versions of one file that were read last.
pub(super) struct Texts<'a> {
    path: &'a str,
    language: Option<Language>,
    recent: Vec<(Oid, Rc<Text>)>,
}

impl<'a> Texts<'a> {
    pub fn new(path: &'a str) -> Self {
        Self { path, language: Language::of(path), recent: Vec::new() }
    }

    pub fn language(&self) -> Option<Language> {
        self.language
    }

    pub fn lexer(&self) -> Lexer {
        Lexer::new(self.language)
    }

    /// `limit` is the size in bytes from which a version is not read.
    pub fn compare(&mut self, objects: &Objects, pair: &Pair, limit: usize) -> Result<Comparison, Unread> {
        let (new, _) = self.load(objects, pair.new, limit, None)?;
        let (old, found) = self.load(objects, pair.old, limit, Some(&new))?;
        let differences = found.unwrap_or_else(|| self.differences(&old, &new));
        Ok(Comparison { old, new, differences })
    }

    /// A version, and its differences from `newer` if lexing it needed them.
    fn load(
        &mut self,
        objects: &Objects,
        id: Option<Oid>,
        limit: usize,
        newer: Option<&Rc<Text>>,
    ) -> Result<(Rc<Text>, Option<Vec<Difference>>), Unread> {
        let Some(id) = id else { return Ok((Rc::default(), None)) };
        if let Some((_, text)) = self.recent.iter().find(|(known, _)| *known == id) {
            return Ok((Rc::clone(text), None));
        }
        let mut text = Text::new(objects.text(id, self.path, limit)?);
        let known = newer.or(self.recent.last().map(|(_, text)| text)).cloned().unwrap_or_default();
        let mut found = None;
        match self.language {
            // Plain text leaves nothing open from line to line.
            None => {}
            // Here the differences depend on which lines are tests, so lexing comes first.
            Some(Language::Rust) => {
                let middle = middle(&text, &known);
                text.lex(self.lexer(), &known, [middle.reversed()].into_iter());
            }
            Some(_) => {
                let differences = found.insert(self.differences(&text, &known));
                text.lex(self.lexer(), &known, differences.iter().map(Difference::reversed));
            }
        }
        if self.recent.len() == KEPT_VERSIONS {
            self.recent.remove(0);
        }
        let text = Rc::new(text);
        self.recent.push((id, Rc::clone(&text)));
        Ok((text, found))
    }

    fn differences(&self, old: &Text, new: &Text) -> Vec<Difference> {
        let middle = middle(old, new);
        let (old_lines, new_lines) = (middle.old_lines(), middle.new_lines());
        if old_lines.is_empty() || new_lines.is_empty() {
            return Vec::from_iter((old_lines != new_lines).then_some(middle));
        }
        let indent_matters = matches!(self.language, None | Some(Language::Python));
        let mut input = InternedInput::default();
        input.reserve(old_lines.len() as u32, new_lines.len() as u32);
        input.update_before(old_lines.clone().map(|number| Key::new(old, number, indent_matters)));
        input.update_after(new_lines.map(|number| Key::new(new, number, indent_matters)));
        hunks::between(&input, middle.old_start)
    }
}

/// The lines between what two versions share at their start and at their end, with a margin.
fn middle(old: &Text, new: &Text) -> Difference {
    const BLOCK: usize = 64;
    let (a, b) = (&old.bytes, &new.bytes);
    let same = |(a, b): &(&[u8], &[u8])| a.len() == BLOCK && a == b;
    let head = BLOCK * a.chunks(BLOCK).zip(b.chunks(BLOCK)).take_while(same).count();
    let tail = BLOCK * a[head..].rchunks(BLOCK).zip(b[head..].rchunks(BLOCK)).take_while(same).count();
    let lines_within = |bytes: usize| old.ends.partition_point(|&end| end as usize <= bytes) as u32;
    let start = lines_within(head).saturating_sub(MARGIN);
    let shared_end = (old.len() - lines_within(a.len() - tail)).saturating_sub(MARGIN);
    Difference::spanning(start..old.len() - shared_end, start..new.len() - shared_end)
}

/// A line as the diff compares it. A test's line never stands in for the product's.
#[derive(Default)]
struct Key<'a> {
    line: &'a [u8],
    compared: (&'a [u8], bool),
}

impl<'a> Key<'a> {
    fn new(text: &'a Text, number: u32, indent_matters: bool) -> Self {
        let line = text.line(number);
        Self { line, compared: (if indent_matters { line } else { line.trim_ascii_start() }, text.is_test(number)) }
    }
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.compared == other.compared
    }
}

impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.compared.0);
    }
}

impl AsRef<[u8]> for Key<'_> {
    fn as_ref(&self) -> &[u8] {
        self.line
    }
}
