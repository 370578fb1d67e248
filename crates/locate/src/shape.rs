//! What a statement's own text says, whatever the tests do.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_syntax::dependence::StatementKind::{
    Condition, Declaration, Definition, Handler, Import, Label, Loop, Throw,
};
use regex::Regex;

use super::candidates::Candidate;
use super::model::Signals;
use super::source::SourceFile;

/// Between these numbers of tokens, a longer statement is likelier to be wrong.
const MIN_TOKENS: usize = 6;
const MAX_TOKENS: usize = 40;
/// Assumed of a statement whose text is not at hand.
const USUAL_TOKENS: usize = 8;

/// The signals of each candidate's shape. The other signals are 0.
pub(crate) fn shapes(candidates: &[Candidate]) -> Vec<Signals> {
    let first_lines = candidates.iter().map(|candidate| candidate.file.line(candidate.line())).counts();
    let mut shapes = Vec::with_capacity(candidates.len());
    for in_file in candidates.chunk_by(Candidate::is_in_file_of) {
        let file = &in_file[0].file;
        let is_helper = helps_tests(file);
        for candidate in in_file {
            let kind = candidate.statement.kind;
            let tokens: usize = file.code(&candidate.statement).take(MAX_TOKENS).map(count_tokens).sum();
            let (size, copies) = match file.is_read() {
                true => (tokens.clamp(MIN_TOKENS, MAX_TOKENS), first_lines[file.line(candidate.line())]),
                false => (USUAL_TOKENS, 1),
            };
            let computes_nothing = matches!(kind, Definition | Declaration | Import | Label);
            shapes.push(Signals {
                size: (size as f64).ln(),
                repeated: (copies as f64).ln(),
                branch: f64::from(matches!(kind, Condition | Handler)),
                loops: f64::from(kind == Loop),
                raises: f64::from(kind == Throw),
                bystander: f64::from(computes_nothing || is_helper || candidate.describes()),
                ..Signals::default()
            });
        }
    }
    shapes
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

fn count_tokens(line: &str) -> usize {
    let names = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    let marks = line.bytes().filter(|&byte| byte.is_ascii_punctuation() && byte != b'_');
    names.filter(|name| !name.is_empty()).count() + marks.count()
}
