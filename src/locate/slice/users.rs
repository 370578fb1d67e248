//! Which executed lines use a definition that ran only at import. Coverage cannot tell tests apart by such a line.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::program::{At, Program, Ran};
use super::search::Distances;
use crate::reports::LineId;
use crate::syntax::dependence::{Name, Place, StatementKind};

/// Of a definition's users, those nearest to the failure are kept.
const MAX_USERS: usize = 16;

/// Pairs of a definition's line and a user's, ascending. A definition that another one uses shares that one's users.
pub(super) fn of_definitions(program: &Program, distances: &Distances) -> Vec<(LineId, LineId)> {
    let mut nearest_first: Vec<At> = distances.keys().copied().collect();
    nearest_first.sort_unstable_by_key(|at| (program.ran(*at) < Ran::InTest, distances[at], *at));
    let shared = |place: Place| (!matches!(place, Place::Local(..))).then(|| place.name());
    let mut users_of = FxHashMap::<Name, Vec<LineId>>::default();
    let mut pairs = Vec::new();
    for at in nearest_first {
        let (statement, columns) = (program.statement(at), program.files[at.file].columns_of(at.statement));
        let users: Vec<LineId> = if program.ran(at) == Ran::InTest {
            columns.iter().filter(|column| column.2 == Ran::InTest).take(1).map(|column| column.1).collect()
        } else {
            let defined = statement.writes.iter().filter_map(|write| users_of.get(&shared(write.0)?));
            let users: Vec<_> = defined.flatten().copied().unique().take(MAX_USERS).collect();
            pairs.extend(columns.iter().flat_map(|column| users.iter().map(|&user| (column.1, user))));
            users
        };
        for name in statement.uses().filter_map(shared).filter(|_| statement.kind != StatementKind::Import) {
            let known = users_of.entry(name).or_default();
            known.extend(users.iter().take(MAX_USERS - known.len()));
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
