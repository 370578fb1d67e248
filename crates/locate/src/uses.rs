//! Ties a constant, a table or a setting, which coverage cannot see, to the code that uses it.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_syntax::dependence::StatementKind;
use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Tie};
use super::group::Group;
use super::words::names;

/// A regex that is part of a pattern that is part of a table.
const MAX_HOPS: usize = 3;

/// Gives each unseen definition the coverage of the most suspicious statement that uses it.
pub(crate) fn tie_definitions_to_uses(candidates: &mut [Candidate], group: &Group) {
    for _ in 0..MAX_HOPS {
        let used = used_definitions(candidates, group);
        if used.is_empty() {
            break;
        }
        for (at, tie) in used {
            if candidates[at].tie.score(group) < tie.score(group) {
                candidates[at].tie = tie;
            }
        }
    }
}

/// The place of each unseen definition that some code which ran uses, and its tie to the most suspicious such code.
fn used_definitions(candidates: &[Candidate], group: &Group) -> Vec<(usize, Tie)> {
    let unseen = candidates.iter().enumerate().filter(|(_, candidate)| candidate.tie == Tie::Unseen);
    let definitions = unseen.flat_map(|(at, candidate)| defined_names(candidate).map(move |name| (name, at)));
    let definitions = definitions.into_group_map();
    if definitions.is_empty() {
        return Vec::new();
    }
    let mut best_uses: FxHashMap<&str, Tie> = FxHashMap::default();
    for user in candidates.iter().filter(|candidate| !candidate.describes()) {
        let Some(line) = user.tie.line() else { continue };
        for name in user.names().filter(|name| definitions.contains_key(name)) {
            let best = best_uses.entry(name).or_insert(Tie::Used(line));
            if best.score(group) < user.tie.score(group) {
                *best = Tie::Used(line);
            }
        }
    }
    best_uses.iter().flat_map(|(name, &tie)| definitions[name].iter().map(move |&at| (at, tie))).collect()
}

/// The names by which code can use a statement: what it sets, and for data also its file.
fn defined_names<'c>(candidate: &'c Candidate) -> impl Iterator<Item = &'c str> {
    let file = &candidate.file;
    let has_value = !matches!(candidate.statement.kind, StatementKind::Import | StatementKind::Declaration);
    let is_global = candidate.function().is_none() || candidate.is_in_init();
    let set = defined_name(file.line(candidate.line())).filter(|_| has_value && is_global);
    let file_stem = names(patchgate_core::paths::name(&file.path)).next();
    set.into_iter().chain(file_stem.filter(|_| file.kind == Kind::Other))
}

/// `RATE` in `const RATE: u32 = 5`, `static int RATE[] = {`, `var RATE int = 5`, `#define RATE 5` and `"RATE": 5`.
fn defined_name(line: &str) -> Option<&str> {
    match line.strip_prefix("#define ").or_else(|| line.strip_prefix("var ")) {
        Some(rest) => names(rest).next(),
        None => names(&line[..line.find(['=', ':', '['])?]).last(),
    }
}
