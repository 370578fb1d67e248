//! What a statement's own text says, whatever the tests do.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_syntax::dependence::StatementKind::{
    Condition, Declaration, Definition, Handler, Import, Label, Loop, Return, Throw,
};
use patchgate_syntax::lexer::{Token, TokenKind};
use regex::Regex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::candidates::Candidate;
use super::model::Signals;
use super::source::SourceFile;

/// Between these numbers of tokens, a longer statement is likelier to be wrong.
const MIN_TOKENS: usize = 6;
const MAX_TOKENS: usize = 40;
/// Assumed of a statement whose text is not at hand.
const USUAL_TOKENS: usize = 8;
/// Shorter statements differ in one token without being alike.
const MIN_TWIN_TOKENS: usize = 5;
/// With no bound, being a common line such as `return err` would outweigh all other evidence.
const MAX_COPIES: usize = 10;
/// What few strings hold that are not regular expressions.
const PATTERN_MARKS: &[&str] = &[r"\d", r"\s", r"\w", "(?", "[^", "]+", "]*", ".*", ".+"];

/// The signals of each candidate's shape. The other signals are 0.
pub(crate) fn shapes(candidates: &[Candidate]) -> Vec<Signals> {
    let first_lines = candidates.iter().map(|candidate| candidate.file.line(candidate.line())).counts();
    let mut shapes = Vec::with_capacity(candidates.len());
    for in_file in candidates.chunk_by(Candidate::is_in_file_of) {
        let file = &in_file[0].file;
        let is_helper = helps_tests(file);
        let all_tokens = in_file.iter().map(|found| found.tokens().take(MAX_TOKENS).collect_vec()).collect_vec();
        for (candidate, tokens, has_twin) in itertools::izip!(in_file, &all_tokens, have_twins(&all_tokens)) {
            let kind = candidate.statement.kind;
            let (size, copies) = match file.is_read() {
                true => (tokens.len().max(MIN_TOKENS), first_lines[file.line(candidate.line())]),
                false => (USUAL_TOKENS, 1),
            };
            let computes_nothing = matches!(kind, Definition | Declaration | Import | Label);
            let is_minified = file.is_overlong(candidate.line());
            shapes.push(Signals {
                size: (size as f64).ln(),
                repeated: (copies.min(MAX_COPIES) as f64).ln(),
                has_twin: f64::from(has_twin),
                pattern: f64::from(tokens.iter().any(is_pattern)),
                changed_branch: f64::from(candidate.is_live_edit() && matches!(kind, Condition | Handler)),
                changed_constant: f64::from(candidate.is_live_edit() && sets_constant(tokens)),
                loops: f64::from(kind == Loop),
                raises: f64::from(kind == Throw || (kind == Return && is_error(tokens))),
                bystander: f64::from(computes_nothing || is_helper || is_minified || candidate.describes()),
                ..Signals::default()
            });
        }
    }
    shapes
}

/// For each statement, whether another differs from it in exactly one token.
fn have_twins(statements: &[Vec<Token>]) -> Vec<bool> {
    /// A hash of all the tokens but one, and the hash of that one.
    struct Gap {
        around: u64,
        filling: u64,
    }
    let gaps = |tokens: &Vec<Token>| {
        let hashes = tokens.iter().zip(0..).map(|(token, place)| xxh3_64_with_seed(token.text, place)).collect_vec();
        let whole = hashes.iter().fold(0, |all, hash| all ^ hash);
        let gaps = hashes.into_iter().map(|filling| Gap { around: whole ^ filling, filling });
        if tokens.len() < MIN_TWIN_TOKENS { Vec::new() } else { gaps.collect() }
    };
    let gaps = statements.iter().map(gaps).collect_vec();
    // `None` once a gap has been filled in two ways.
    let mut only_filling: FxHashMap<u64, Option<u64>> = FxHashMap::default();
    for gap in gaps.iter().flatten() {
        let known = only_filling.entry(gap.around).or_insert(Some(gap.filling));
        *known = known.filter(|&filling| filling == gap.filling);
    }
    gaps.iter().map(|own| own.iter().any(|gap| only_filling[&gap.around].is_none())).collect()
}

fn is_pattern(token: &Token) -> bool {
    token.kind == TokenKind::Text && PATTERN_MARKS.iter().any(|mark| token.as_str().contains(mark))
}

/// `done = false` or `self.index = 0`.
fn sets_constant(tokens: &[Token]) -> bool {
    let Some(sign) = tokens.iter().position(|token| token.is("=") || token.is(":=")) else { return false };
    let value = tokens[sign + 1..].iter().filter(|token| !token.is(";") && !token.is("-")).exactly_one();
    let is_boolean = |token: &Token| ["true", "false", "True", "False"].iter().any(|word| token.is(word));
    value.is_ok_and(|token| token.kind == TokenKind::Number || is_boolean(token))
}

/// Whether a result is an error, which is how Go and Rust throw.
fn is_error(tokens: &[Token]) -> bool {
    let names_error = |token: &Token| {
        let rest = ["Err", "err"].iter().find_map(|start| token.as_str().strip_prefix(start));
        let is_error_value = rest.is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_uppercase()));
        token.kind == TokenKind::Word && (is_error_value || ["Err", "Errorf", "errors"].contains(&token.as_str()))
    };
    tokens.iter().any(names_error) || tokens.last().is_some_and(|last| last.is("err"))
}

/// Whether a file outside the usual test folders seems to be a helper of the tests. It stays a candidate, since a
/// library for testing has only such files.
fn helps_tests(file: &SourceFile) -> bool {
    static HELPER_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)(^|[/_-])(test(ing|utils?|helpers?|support|lib|kit)?|mocks?|fakes?)([/_.-]|$)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let imports_testing = || file.path.ends_with(".go") && file.imports().any(|line| line.ends_with("\"testing\""));
    HELPER_NAME.is_match(&file.path) || imports_testing()
}
