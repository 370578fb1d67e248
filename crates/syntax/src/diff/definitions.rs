//! Finds classes and functions by their heads and their indentation, and those that a change left as they were.

use std::ops::Range;

use itertools::Itertools;
use patchgate_core::Language;
use rustc_hash::FxHashMap;

use super::annotations::is_plain_decorator;
use super::code::{Code, Token, fingerprint};
use super::names::FUNCTION_WORDS;

const CONTAINER_WORDS: &[&str] =
    &["class", "enum", "impl", "interface", "mod", "module", "namespace", "object", "struct", "trait"];
const CONTROL_WORDS: &[&str] =
    &["if", "else", "for", "foreach", "while", "do", "switch", "when", "try", "catch", "return", "using", "static"];
/// They go on with a block although they stand at its head's indentation.
const SAME_BLOCK_WORDS: &[&str] = &["{", "where", "rescue", "ensure"];
const MAX_NESTING: usize = 8;

pub(super) struct Definition {
    /// With its decorators and attributes.
    pub rows: Range<usize>,
    head: usize,
    /// The place of the definition around it.
    container: Option<usize>,
    pub is_function: bool,
    /// Where it stands has no effect. That is not so for a callback, or a function that a decorator may register.
    can_move: bool,
}

/// What a row starts.
#[derive(PartialEq)]
enum Head {
    Container,
    Function,
    Callback,
}

pub(super) fn find(code: &Code) -> Vec<Definition> {
    let Some(language) = code.language else { return Vec::new() };
    let mut found: Vec<Definition> = Vec::new();
    let mut containers: Vec<usize> = Vec::new();
    let (mut row, mut first_free_row) = (0, 0);
    while row < code.rows.len() {
        containers.retain(|&container| row < found[container].rows.end);
        let Some(head) = head_of(code.row(row), language).filter(|_| containers.len() < MAX_NESTING) else {
            row += 1;
            continue;
        };
        let container = containers.last().copied();
        let end = end_of_block(code, row).min(container.map_or(usize::MAX, |outer| found[outer].rows.end));
        let start = start_of_decorators(code, row, first_free_row);
        let is_plain = |row| language == Language::Rust || is_plain_decorator(code.row(row));
        // A head without a body may be a call or a declaration.
        let has_body = end > row + 1 || code.row(row).last().is_some_and(|last| last.is("}"));
        let has_braces = code.row(end - 1).iter().rfind(|token| !token.is(";")).is_some_and(|last| last.is("}"));
        let is_whole = has_body && (has_braces || matches!(language, Language::Python | Language::Ruby));
        let can_move = head != Head::Callback && is_whole && (start..row).all(is_plain);
        let is_function = head != Head::Container;
        found.push(Definition { rows: start..end, head: row, container, is_function, can_move });
        if !is_function {
            containers.push(found.len() - 1);
        }
        row = if is_function { end } else { row + 1 };
        first_free_row = row;
    }
    found
}

fn head_of(row: &[Token], language: Language) -> Option<Head> {
    let is_script = matches!(language, Language::JavaScript | Language::TypeScript);
    // `pub(crate)` and `impl<T>` aside, a head's keyword comes after nothing but other words.
    let words = row.iter().take_while(|token| token.is_word()).count();
    let lead = if row[0].is("pub") { &row[..row.len().min(7)] } else { &row[..words] };
    if lead.iter().any(|word| word.is_any(FUNCTION_WORDS)) {
        return Some(Head::Function);
    }
    let bracket = row.iter().position(|token| token.is("("));
    if lead.iter().any(|word| word.is_any(CONTAINER_WORDS)) && (words > 1 || row[0].is("impl")) {
        let returns_struct = matches!(language, Language::C | Language::Cpp) && bracket.is_some();
        return Some(if returns_struct { Head::Function } else { Head::Container });
    }
    if is_script && row.iter().any(|token| token.is_any(&["=>", "function"])) {
        let is_named = words > 1 && assigns_function(&row[words..]);
        return Some(if is_named { Head::Function } else { Head::Callback });
    }
    if matches!(language, Language::Python | Language::Ruby | Language::Go | Language::Rust) {
        return None;
    }
    // What is left is a method or a C function: types and modifiers, a name, and a bracket.
    let before = &row[..bracket?];
    let is_call = before.iter().any(|token| token.is_any(&["=", ".", "->", "new", "@", "#"]));
    let is_control = before.len() == words && before.last()?.is_any(CONTROL_WORDS);
    (before.last()?.is_word() && !is_call && !is_control).then_some(Head::Function)
}

/// Whether the tokens are `=` and a function, and not a call that takes one.
fn assigns_function(tokens: &[Token]) -> bool {
    let [equals, first, second, ..] = tokens else { return false };
    equals.is("=") && (first.is_any(&["(", "async", "function"]) || second.is("=>"))
}

/// The row after the block that starts at `head`.
fn end_of_block(code: &Code, head: usize) -> usize {
    let indentation = code.row(head)[0].indentation;
    for row in head + 1..code.rows.len() {
        let tokens = code.row(row);
        let first = &tokens[0];
        if first.indentation > indentation {
            continue;
        }
        let closes = first.closes() || first.is("end");
        let goes_on = first.is_any(SAME_BLOCK_WORDS) || is_access_label(tokens);
        if first.indentation < indentation || !(closes || goes_on) {
            return row;
        }
        if first.is_any(&["}", "end"]) && !tokens[tokens.len() - 1].opens() {
            return row + 1;
        }
    }
    code.rows.len()
}

/// `public:` in a C++ class.
fn is_access_label(row: &[Token]) -> bool {
    matches!(row, [word, colon] if word.is_any(&["public", "protected", "private"]) && colon.is(":"))
}

/// The first row of the decorators or attributes above `head`, which may each take several rows.
fn start_of_decorators(code: &Code, head: usize, first_free_row: usize) -> usize {
    let indentation = code.row(head)[0].indentation;
    let starts_statement = |row: &usize| code.row(*row)[0].indentation <= indentation && !code.row(*row)[0].closes();
    let is_decorator = |row: &usize| match code.row(*row) {
        [mark, next, ..] => mark.is("@") || (mark.is("#") && next.is("[")),
        _ => false,
    };
    (first_free_row..head).rev().filter(starts_statement).take_while(is_decorator).last().unwrap_or(head)
}

/// For each old file and each new one, the rows outside the definitions that both sides have word for word.
pub(super) fn rows_outside_unchanged(old: &[Code], new: &[Code]) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
    let (mut old_side, mut new_side) = (Side::new(old), Side::new(new));
    // A definition is looked for in its own file first, and then in all.
    for across_files in [false, true] {
        let (old_left, mut new_left) = (old_side.left(across_files), new_side.left(across_files));
        for (key, in_old) in old_left {
            if let (&[in_old], Some(&[in_new])) = (&in_old[..], new_left.remove(&key).as_deref()) {
                old_side.take_out(in_old);
                new_side.take_out(in_new);
            }
        }
    }
    (old_side.rows(), new_side.rows())
}

/// A file, and a definition in it.
type Place = (usize, usize);

/// The old files or the new ones.
struct Side<'s, 'a> {
    files: &'s [Code<'a>],
    /// For each file and definition, a hash of its tokens and of its containers' heads, if it can move.
    contents: Vec<Vec<Option<u64>>>,
    /// For each file and row.
    is_taken_out: Vec<Vec<bool>>,
}

impl<'s, 'a> Side<'s, 'a> {
    fn new(files: &'s [Code<'a>]) -> Self {
        let is_taken_out = files.iter().map(|code| vec![false; code.rows.len()]).collect();
        Self { files, contents: files.iter().map(contents).collect(), is_taken_out }
    }

    /// The definitions that are not yet taken out, by what they hold and, unless `across_files`, by their file.
    fn left(&self, across_files: bool) -> FxHashMap<(u64, Option<usize>), Vec<Place>> {
        let mut left: FxHashMap<_, Vec<Place>> = FxHashMap::default();
        for (file, code) in self.files.iter().enumerate() {
            for (at, definition) in code.definitions.iter().enumerate() {
                if let Some(content) = self.contents[file][at].filter(|_| !self.is_taken_out[file][definition.head]) {
                    left.entry((content, (!across_files).then_some(file))).or_default().push((file, at));
                }
            }
        }
        left
    }

    fn take_out(&mut self, (file, definition): Place) {
        self.is_taken_out[file][self.files[file].definitions[definition].rows.clone()].fill(true);
    }

    fn rows(&self) -> Vec<Vec<usize>> {
        self.is_taken_out.iter().map(|rows| rows.iter().positions(|is_taken_out| !is_taken_out).collect()).collect()
    }
}

fn contents(code: &Code) -> Vec<Option<u64>> {
    let mut names: Vec<u64> = Vec::new();
    for definition in &code.definitions {
        let head = code.row(definition.head);
        let name_ends = head.iter().skip(2).position(|token| token.is("(")).map_or(head.len(), |at| at + 2);
        names.push(fingerprint(&head[..name_ends], definition.container.map_or(0, |outer| names[outer])));
    }
    // Of two definitions of one name, a script keeps the later.
    let is_script = matches!(code.language, Some(Language::Python | Language::Ruby | Language::JavaScript));
    let uses = names.iter().counts();
    let content = |(definition, name): (&Definition, &u64)| {
        let can_move = definition.can_move && (uses[name] == 1 || !is_script);
        can_move.then(|| fingerprint(&code.tokens[code.span(&definition.rows)], *name))
    };
    code.definitions.iter().zip(&names).map(content).collect()
}
