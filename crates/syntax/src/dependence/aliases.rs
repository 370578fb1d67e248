//! Variables that stand for another place or a part of it, as `row` does in `for row in rows`.

use rustc_hash::FxHashMap;

use super::names::{Mention, Role, member_at};
use super::{Place, StatementId};

/// A cell of a row of a table of a field.
const MAX_HOPS: usize = 4;

/// Library methods that give a part of their object rather than a copy.
#[rustfmt::skip]
const ACCESSORS: &[&str] = &[
    "as_mut", "at", "back", "borrow_mut", "computeIfAbsent", "entry", "find", "first_mut", "front", "get", "get_mut",
    "items", "iter_mut", "last_mut", "lock", "setdefault", "values", "values_mut",
];

/// Whether a name between these texts starts a value that is assigned or looped over, and is not copied.
pub(super) fn is_shared(before: &str, after: &str) -> bool {
    let before = ["self.", "this.", "this->", "mut ", "&"]
        .iter()
        .fold(before, |text, prefix| text.strip_suffix(prefix).unwrap_or(text));
    let method = member_at(after).filter(|name| after.split_once(name).is_some_and(|parts| parts.1.starts_with('(')));
    ["= ", "=", " in ", " of ", " range ", " : "].iter().any(|binder| before.ends_with(binder))
        && method.is_none_or(|method| ACCESSORS.contains(&method))
}

/// Follows a file's mentions in the order of the text.
#[derive(Default)]
pub(super) struct Aliases {
    sources: FxHashMap<Place, Place>,
    /// The variable that the previous mention set.
    just_set: Option<(StatementId, Place)>,
}

impl Aliases {
    pub fn note(&mut self, mention: &Mention, place: Place) {
        let set = self.just_set.take().filter(|set| set.0 == mention.statement && set.1 != place);
        match (mention.role, place) {
            (Role::Declare | Role::Define | Role::Write, Place::Local(..)) => {
                self.sources.remove(&place);
                self.just_set = Some((mention.statement, place));
            }
            (Role::Read | Role::Change, Place::Local(..) | Place::Member(_)) if mention.is_shared => {
                self.sources.extend(set.map(|(_, variable)| (variable, place)));
            }
            _ => {}
        }
    }

    /// The places that change when `variable` is changed in place.
    pub fn behind(&self, variable: Place) -> impl Iterator<Item = Place> + '_ {
        std::iter::successors(self.sources.get(&variable), |place| self.sources.get(place)).copied().take(MAX_HOPS)
    }
}
