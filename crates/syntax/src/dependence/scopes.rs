//! Finds the place that each mention of a name stands for.

use rustc_hash::FxHashSet;

use super::aliases::Aliases;
use super::names::{Lookup, Mention, Role};
use super::{Definition, FunctionId, Name, Outline, Place, StatementKind, Write};

/// Fills in what each statement reads, calls and writes.
pub(super) fn resolve(outline: &mut Outline, mentions: &[Mention]) {
    let variables = Variables::declared_by(outline, mentions);
    let bound: FxHashSet<_> =
        mentions.iter().filter(|m| m.role == Role::Bound).map(|bound| (bound.statement, bound.name)).collect();
    let references: FxHashSet<_> =
        mentions.iter().filter(|m| m.role == Role::Reference).map(|m| variables.place(outline, m)).collect();
    let mut aliases = Aliases::default();
    for mention in mentions {
        let place = variables.place(outline, mention);
        aliases.note(mention, place);
        let statement = &mut outline.statements[mention.statement];
        if mention.lookup != Lookup::Member && bound.contains(&(mention.statement, mention.name)) {
            match mention.role {
                Role::Call { .. } => statement.calls.push(Place::Global(Name::COMPUTED)),
                Role::Define => statement.writes.push((place, Write::Replace)),
                _ => {}
            }
            continue;
        }
        let is_local = matches!(place, Place::Local(..));
        let may_change = !statement.asserts && statement.kind != StatementKind::Definition;
        let (reads, write) = match mention.role {
            Role::Ignore | Role::Bound | Role::Outer => (false, None),
            Role::Call { .. } => {
                statement.calls.push(place);
                (false, None)
            }
            Role::Read => (true, None),
            Role::Parameter | Role::Reference | Role::Result => (false, Some(Write::Parameter)),
            Role::Define | Role::Write | Role::Update if references.contains(&place) => {
                (mention.role == Role::Update, Some(Write::Change))
            }
            Role::Write if mention.name == Name::OBJECT => (false, may_change.then_some(Write::Change)),
            Role::Declare | Role::Define | Role::Write => (false, Some(Write::Replace)),
            Role::Update => (true, Some(Write::Replace)),
            Role::Change => (true, may_change.then_some(Write::Change)),
            Role::ChangeField => (true, (may_change && is_local).then_some(Write::Change)),
            Role::Pass => {
                (true, (may_change && (is_local || mention.lookup == Lookup::Member)).then_some(Write::Change))
            }
        };
        statement.reads.extend(reads.then_some(place));
        statement.writes.extend(write.map(|write| (place, write)));
        if mention.role == Role::Change && may_change {
            statement.writes.extend(aliases.behind(place).map(|source| (source, Write::Change)));
        }
    }
    for (id, statement) in outline.statements.iter_mut().enumerate() {
        tidy(&mut statement.reads);
        tidy(&mut statement.calls);
        tidy(&mut statement.writes);
        tidy(&mut statement.values);
        statement.names_function = statement.functions.iter().any(|&id| !outline.functions[id].is_closure);
        for &(place, write) in statement.writes.iter().filter(|write| matches!(write.0, Place::Local(..))) {
            outline.definitions.entry(place).or_default().push(Definition { statement: id, write });
        }
    }
}

fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}

/// The local variables of each function.
struct Variables(FxHashSet<(FunctionId, Name)>);

impl Variables {
    fn declared_by(outline: &Outline, mentions: &[Mention]) -> Self {
        let in_functions = || {
            let variables = mentions.iter().filter(|mention| mention.lookup != Lookup::Member);
            variables.filter_map(|mention| {
                // A call may be what first sets such a variable.
                let is_output = mention.role == Role::Pass && mention.lookup == Lookup::Local;
                Some((if is_output { Role::Define } else { mention.role }, (mention.scope?, mention.name)))
            })
        };
        let outer: FxHashSet<_> = in_functions().filter(|found| found.0 == Role::Outer).map(|found| found.1).collect();
        let mut variables = Self(FxHashSet::default());
        for (role, (function, name)) in in_functions() {
            let is_new = match role {
                Role::Parameter | Role::Reference | Role::Result | Role::Declare => true,
                // A closure assigns to the variables around it; a function makes its own.
                Role::Define | Role::Update if outer.contains(&(function, name)) => false,
                Role::Define if outline.functions[function].is_closure => {
                    variables.holder(outline, Some(function), name).is_none()
                }
                Role::Define => true,
                _ => false,
            };
            if is_new {
                variables.0.insert((function, name));
            }
        }
        variables
    }

    fn holder(&self, outline: &Outline, scope: Option<FunctionId>, name: Name) -> Option<FunctionId> {
        let mut outwards = std::iter::successors(scope, |&function| outline.functions[function].parent);
        outwards.find(|&id| self.0.contains(&(id, name)) || (name == Name::OBJECT && !outline.functions[id].is_closure))
    }

    fn place(&self, outline: &Outline, mention: &Mention) -> Place {
        if mention.lookup == Lookup::Member {
            return Place::Member(mention.name);
        }
        let is_new = matches!(mention.role, Role::Declare | Role::Define);
        match self.holder(outline, mention.scope, mention.name) {
            Some(function) => Place::Local(function, mention.name),
            None if mention.lookup == Lookup::VariableOrMember && !is_new => Place::Member(mention.name),
            None => Place::Global(mention.name),
        }
    }
}
