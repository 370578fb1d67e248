//! What a statement's own text says, whatever the tests do.

use patchgate_syntax::dependence::StatementKind::{Condition, Declaration, Definition, Handler, Import, Label, Throw};

use super::candidates::Candidate;
use super::model::Signals;

/// Between these numbers of tokens, a longer statement is likelier to be wrong.
const MIN_TOKENS: usize = 6;
const MAX_TOKENS: usize = 40;
/// Assumed of a statement whose text is not at hand.
const USUAL_TOKENS: usize = 8;

pub(crate) fn shape(candidate: &Candidate) -> Signals {
    let (file, kind) = (&candidate.file, candidate.statement.kind);
    let counted = file.code(&candidate.statement).take(MAX_TOKENS).map(tokens).sum::<usize>();
    let size = if file.is_read() { counted.clamp(MIN_TOKENS, MAX_TOKENS) } else { USUAL_TOKENS };
    Signals {
        size: (size as f64).ln(),
        branch: f64::from(matches!(kind, Condition | Handler)),
        raises: f64::from(kind == Throw),
        inert: f64::from(matches!(kind, Definition | Declaration | Import | Label)),
        describes: f64::from(candidate.describes()),
        ..Signals::default()
    }
}

fn tokens(line: &str) -> usize {
    let names = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    let marks = line.bytes().filter(|&byte| byte.is_ascii_punctuation() && byte != b'_');
    names.filter(|name| !name.is_empty()).count() + marks.count()
}
