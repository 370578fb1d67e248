//! Edits that put back a part of what a statement was before the change.

use std::ops::Range;
use std::sync::LazyLock;

use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use regex::Regex;

use super::{Edit, EditKind, Statement};

/// Two differences this many tokens apart may be the two ends of one, as with a call around an operand.
const MAX_GAP: usize = 12;

/// Each difference from `earlier`, undone alone, and then each two neighbouring ones.
pub fn restorations(statement: &Statement, earlier: &str) -> Vec<Edit> {
    let start = statement.nodes.iter().map(|node| node.start_byte()).min().unwrap_or(0);
    let end = statement.nodes.iter().map(|node| node.end_byte()).max().unwrap_or(0);
    let current = &statement.text[start..end];
    let (old, new) = (tokens(earlier), tokens(current));
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|token| &earlier[token.clone()]));
    input.update_after(new.iter().map(|token| &current[token.clone()]));
    let as_indices = |range: Range<u32>| range.start as usize..range.end as usize;
    let diff = Diff::compute(Algorithm::Myers, &input);
    let single = diff.hunks().map(|hunk| (as_indices(hunk.before), as_indices(hunk.after))).collect_vec();
    let neighbours = single.iter().tuple_windows().filter(|((_, one), (_, next))| next.start - one.end <= MAX_GAP);
    let joined =
        neighbours.map(|((old, new), (next_old, next_new))| (old.start..next_old.end, new.start..next_new.end));
    let joined = joined.collect_vec();

    // What stands between the tokens on either side is replaced, so that the spacing is the base's too.
    let between = |tokens: &[Range<usize>], range: &Range<usize>| {
        let from = range.start.checked_sub(1).map_or(tokens[0].start, |before| tokens[before].end);
        from..tokens.get(range.end).map_or(tokens[tokens.len() - 1].end, |after| after.start)
    };
    let restore = |(old_range, new_range): (Range<usize>, Range<usize>)| {
        let (mut text, mut bytes) = (&earlier[between(&old, &old_range)], between(&new, &new_range));
        // Line breaks stay as they are now.
        if [text, &current[bytes.clone()]].iter().any(|part| part.contains('\n')) && !new_range.is_empty() {
            (text, bytes) = (text.trim(), new[new_range.start].start..new[new_range.end - 1].end);
        }
        Edit { kind: EditKind::Restore, bytes: start + bytes.start..start + bytes.end, text: text.to_owned() }
    };
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    single.into_iter().chain(joined).map(restore).collect()
}

/// Where each string, word, operator and other sign is.
fn tokens(text: &str) -> Vec<Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|[-+*/%&|^<>=!]+|\S"#).expect("the pattern is valid")
    });
    TOKEN.find_iter(text).map(|token| token.range()).collect()
}
