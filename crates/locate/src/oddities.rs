//! What looks like a slip of the hand in a changed statement. Each is a hint, and each is also found in correct code.

use std::fmt;

use itertools::Itertools;
use patchgate_syntax::dependence::StatementKind;
use patchgate_syntax::lexer::{Token, TokenKind};
use rustc_hash::FxHashMap;

use super::candidates::Candidate;
use super::message::Messages;
use super::source::SourceFile;

/// Operators for which `x OP x` is seldom meant.
const OPERATORS: &[&str] = &["==", "!=", "===", "!==", "<", ">", "<=", ">=", "+", "-", "and", "or", "&&", "||", "in"];
/// What makes a parameter optional, in one language or another.
const OPTIONAL_MARKS: &[&str] = &["=", "*", "?", "&", ":", ".", "/"];
const RECEIVERS: &[&str] = &["self", "cls"];
const CONSTANTS: &[&str] = &["true", "false", "True", "False", "None", "nil", "null", "undefined"];
/// Longer strings are prose or data.
const MAX_STRING_BYTES: usize = 40;
const MIN_WORD_LETTERS: usize = 3;
/// Each lone word is compared with all words, so only so many are.
const MAX_WORDS_CHECKED: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Oddity {
    Twice { name: String },
    Misplaced { argument: String, function: String },
    TooFewArguments { function: String },
    Misspelt { word: String, usual: String },
}

impl fmt::Display for Oddity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Twice { name } => write!(out, "has \"{name}\" twice"),
            Self::Misplaced { argument, function } => {
                write!(out, "passes \"{argument}\" in another place than \"{function}\" has it")
            }
            Self::TooFewArguments { function } => write!(out, "passes fewer arguments than \"{function}\" names"),
            Self::Misspelt { word, usual } => write!(out, "has \"{word}\", where others have \"{usual}\""),
        }
    }
}

/// One for each candidate. Only those that the change touched have any.
pub(crate) fn oddities(candidates: &[Candidate], messages: &Messages) -> Vec<Option<Oddity>> {
    let files = candidates.chunk_by(Candidate::is_in_file_of).map(|in_file| &*in_file[0].file).collect_vec();
    let definitions = Definitions::new(&files);
    let mut spelling = Spelling::new(&files, messages);
    let oddity = |candidate: &Candidate| {
        if !candidate.is_live_edit() || candidate.statement.kind == StatementKind::Definition {
            return None;
        }
        let tokens = candidate.tokens().collect_vec();
        let calls = calls(&tokens);
        repeated_operand(&tokens)
            .or_else(|| calls.iter().find_map(repeated_argument))
            .or_else(|| calls.iter().find_map(|call| definitions.mismatch(call)))
            .or_else(|| spelling.misspelt(candidate))
    };
    candidates.iter().map(oddity).collect()
}

/// A name before round brackets: a call, or the head of a function.
struct Call<'t, 'f> {
    function: &'f str,
    arguments: Vec<&'t [Token<'f>]>,
}

fn calls<'t, 'f>(tokens: &'t [Token<'f>]) -> Vec<Call<'t, 'f>> {
    let opens = tokens.iter().tuple_windows().positions(|(name, next)| name.kind == TokenKind::Word && next.is("("));
    opens.filter_map(|at| Some(Call { function: tokens[at].as_str(), arguments: list(&tokens[at + 2..])? })).collect()
}

/// The items between commas, up to the bracket that closes the list.
fn list<'t, 'f>(tokens: &'t [Token<'f>]) -> Option<Vec<&'t [Token<'f>]>> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Punctuation) {
        match token.as_str() {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth > 0 => depth -= 1,
            end @ ("," | ")") if depth == 0 => {
                items.extend((start < at).then(|| &tokens[start..at]));
                start = at + 1;
                if end == ")" {
                    return Some(items);
                }
            }
            _ => {}
        }
    }
    None
}

/// The name that is all there is to an argument, or that ends it, as in `self.name`.
fn variable<'f>(argument: &[Token<'f>]) -> Option<&'f str> {
    let is_path = argument.iter().all(|token| token.kind == TokenKind::Word || token.is(".") || token.is("&"));
    Some(argument.last()?.as_str()).filter(|name| is_path && !CONSTANTS.contains(name))
}

/// `a < a`, but not `b.a < a.c`.
fn repeated_operand(tokens: &[Token]) -> Option<Oddity> {
    let goes_on = |at: Option<usize>, marks: &[&str]| {
        at.and_then(|at| tokens.get(at)).is_some_and(|token| marks.iter().any(|mark| token.is(mark)))
    };
    tokens.iter().tuple_windows().enumerate().find_map(|(at, (left, operator, right))| {
        let is_operator = OPERATORS.iter().any(|known| operator.is(known)) || (tokens.len() == 3 && operator.is("="));
        let stand_alone = !goes_on(at.checked_sub(1), &["."]) && !goes_on(Some(at + 3), &[".", "[", "("]);
        let is_odd = left.kind == TokenKind::Word && left == right && is_operator && stand_alone;
        is_odd.then(|| Oddity::Twice { name: left.as_str().to_owned() })
    })
}

fn repeated_argument(call: &Call) -> Option<Oddity> {
    let mut pairs = call.arguments.iter().tuple_combinations();
    let name = pairs.find_map(|(one, other)| variable(one).filter(|_| one == other))?;
    Some(Oddity::Twice { name: name.to_owned() })
}

/// The named functions of the files that were read, each with its file and its first line.
struct Definitions<'f, 'a>(FxHashMap<&'f str, Vec<(&'f SourceFile<'a>, u32)>>);

impl<'f, 'a> Definitions<'f, 'a> {
    fn new(files: &[&'f SourceFile<'a>]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &file in files {
            for function in file.functions() {
                by_name.entry(function.name).or_default().push((file, *function.lines.start()));
            }
        }
        Self(by_name)
    }

    /// How a call differs from the functions of its name, if it differs from all of them.
    fn mismatch(&self, call: &Call) -> Option<Oddity> {
        let mismatches = self.0.get(call.function)?.iter().map(|&(file, line)| {
            let tokens = file.tokens(&file.statement_at(line)?).collect_vec();
            let head = calls(&tokens).into_iter().find(|head| head.function == call.function)?;
            mismatch(call, &head)
        });
        mismatches.collect::<Option<Vec<_>>>()?.pop()
    }
}

fn mismatch(call: &Call, head: &Call) -> Option<Oddity> {
    let has_any = |tokens: &[Token], texts: &[&str]| tokens.iter().any(|token| texts.iter().any(|text| token.is(text)));
    let parameters = head.arguments.iter().filter(|parameter| !has_any(parameter, RECEIVERS)).collect_vec();
    let function = call.function.to_owned();
    for (argument, own) in call.arguments.iter().zip(&parameters) {
        let Some(name) = variable(argument) else { continue };
        if !has_any(own, &[name]) && parameters.iter().any(|other| has_any(other, &[name])) {
            return Some(Oddity::Misplaced { argument: name.to_owned(), function });
        }
    }
    let required = parameters.iter().filter(|parameter| !has_any(parameter, OPTIONAL_MARKS)).count();
    let is_spread = call.arguments.iter().any(|argument| argument[0].is("*") || argument[0].is("."));
    (call.arguments.len() < required && !is_spread).then_some(Oddity::TooFewArguments { function })
}

/// How often the changed files and the messages have each word in lower case.
struct Spelling<'f> {
    in_files: FxHashMap<&'f str, u32>,
    /// The files' words and the messages', sorted.
    known: Vec<&'f str>,
    checked: usize,
}

impl<'f> Spelling<'f> {
    fn new(files: &[&'f SourceFile], messages: &'f Messages) -> Self {
        let changed = files.iter().filter(|file| file.change.is_some());
        let lines = changed.flat_map(|file| file.line_numbers().map(|line| file.line(line)));
        let mut in_files: FxHashMap<&str, u32> = FxHashMap::default();
        lines.flat_map(plain_words).for_each(|word| *in_files.entry(word).or_default() += 1);
        let known = in_files.keys().copied().chain(messages.texts().flat_map(plain_words));
        Self { known: known.sorted_unstable().dedup().collect(), in_files, checked: 0 }
    }

    /// A word in a string that stands nowhere else, and is one keystroke from a word that does.
    fn misspelt(&mut self, candidate: &Candidate) -> Option<Oddity> {
        let strings = candidate.tokens_of_kind(TokenKind::Text).filter(|text| text.len() <= MAX_STRING_BYTES);
        let lone = strings.flat_map(plain_words).filter(|word| self.in_files.get(word) == Some(&1));
        let lone = lone.take(MAX_WORDS_CHECKED - self.checked).collect_vec();
        self.checked += lone.len();
        lone.into_iter().find_map(|word| {
            let usual = self.known.iter().find(|usual| is_slip_for(word, usual))?;
            Some(Oddity::Misspelt { word: word.to_owned(), usual: (*usual).to_owned() })
        })
    }
}

fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    // An escape such as `\n` would otherwise join the word after it.
    let words = text.split(|character: char| !character.is_ascii_alphabetic() && character != '\\');
    words.filter(|word| word.len() >= MIN_WORD_LETTERS && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Whether `word` is `usual` with a letter left out, or with two letters swapped. Other small edits give real words too
/// often, and so does leaving out an ending.
fn is_slip_for(word: &str, usual: &str) -> bool {
    let same = word.bytes().zip(usual.bytes()).take_while(|(one, other)| one == other).count();
    match (&word.as_bytes()[same..], &usual.as_bytes()[same..]) {
        ([], [b's' | b'd']) => false,
        (rest, [_left_out, usual_rest @ ..]) if rest == usual_rest => true,
        ([first, second, rest @ ..], [one, other, usual_rest @ ..]) => {
            (first, second, rest) == (other, one, usual_rest)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use patchgate_core::Language;
    use patchgate_syntax::lexer::tokens_of_line;

    use super::*;

    fn tokens(line: &str) -> Vec<Token<'_>> {
        tokens_of_line(Some(Language::Python), line)
    }

    #[test]
    fn a_name_is_odd_twice_only_if_it_stands_alone() {
        let is_odd = |line| {
            let tokens = tokens(line);
            repeated_operand(&tokens).or_else(|| calls(&tokens).iter().find_map(repeated_argument)).is_some()
        };
        assert!(["if low < low:", "size = size", "join(a.b, c, a.b)"].into_iter().all(is_odd));
        assert!(!["if x and x.y:", "a.id == id", "f(size=size)", "f(0, 0)", "f(None, None)"].into_iter().any(is_odd));
    }

    #[test]
    fn a_call_is_compared_with_the_head_of_its_function() {
        let head = tokens("def put(self, key, value, *rest, force=False):");
        let said = |line| mismatch(&calls(&tokens(line))[0], &calls(&head)[0]).map(|oddity| oddity.to_string());
        assert_eq!(said("put(value, key)").unwrap(), "passes \"value\" in another place than \"put\" has it");
        assert_eq!(said("put(f(1, 2))").unwrap(), "passes fewer arguments than \"put\" names");
        assert_eq!(["put(key, other)", "put(*pair)", "put(value=1, key=2)"].map(said), [None, None, None]);
    }

    #[test]
    fn a_slip_leaves_out_a_letter_or_swaps_two() {
        assert!(["accep", "ccept", "acept", "acecpt"].iter().all(|word| is_slip_for(word, "accept")));
        assert!(!is_slip_for("accept", "accept") && !is_slip_for("accept", "accepts") && !is_slip_for("bar", "baz"));
    }
}
