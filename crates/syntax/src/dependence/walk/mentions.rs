//! The names that each statement mentions.

use tree_sitter::Node;

use super::{Open, Walk, Within};
use crate::dependence::marks::Mark;
use crate::dependence::names::{Inherited, Lookup, Mention, Role};
use crate::dependence::{Name, StatementId, aliases, names};

impl Walk<'_> {
    /// Records the names that `node` itself stands for.
    pub(super) fn name(&mut self, node: Node, statement: StatementId, open: &Open) {
        let Inherited { marks, role, .. } = open.inherited;
        let (text, after, within) = (self.source(node), self.after(node), open.within);
        let mut mention = Mention {
            name: Name::COMPUTED,
            role,
            lookup: Lookup::Variable,
            statement,
            scope: within.function,
            is_shared: false,
        };
        if marks.has(Mark::Title) {
            return self.title(text, mention, within);
        }
        self.describe(node, statement, open);
        if role == Role::Ignore {
            return;
        }
        if marks.has_any(&[Mark::Words, Mark::Format]) {
            let is_format = marks.has(Mark::Format);
            let pieces = text.split(|c| if is_format { c == '{' } else { !names::is_word(c) }).skip(is_format.into());
            let words = pieces.map(names::first_word).filter(|word| !word.is_empty());
            return self.mentions.extend(words.map(|word| Mention {
                name: Name::of(word),
                role: Role::Read,
                ..mention
            }));
        }
        let is_call = matches!(role, Role::Call { .. });
        let is_part = marks.has(Mark::Call) || (marks.has(Mark::Access) && text.ends_with(']'));
        if is_call && is_part {
            return self.mentions.push(mention);
        }
        let Some(lookup) = marks.pick(&[
            (Mark::Member, Lookup::Member),
            (Mark::Loose, Lookup::VariableOrMember),
            (Mark::Local, Lookup::Local),
            (Mark::Name, Lookup::Variable),
            (Mark::Type, Lookup::Variable),
        ]) else {
            return;
        };
        if marks.has(Mark::Type) && !is_call && role != Role::Read {
            return;
        }
        self.outline.statements[statement].asserts |= names::is_assertion(text, lookup, after);
        mention.lookup = lookup;
        mention.is_shared = aliases::is_shared(self.text.get(..node.start_byte()).unwrap_or_default(), after);
        mention.name = Name::of(if lookup == Lookup::Member { names::plain(text) } else { text });
        if lookup != Lookup::Member && (names::is_own_object(text) || self.receiver.is_some_and(|own| own.1 == text)) {
            (mention.name, mention.lookup) = (Name::OBJECT, Lookup::Variable);
            // `self.a` depends on what sets `a`, not on all that is done to `self`.
            match role {
                _ if names::member_at(after).is_none() => {}
                Role::Change | Role::ChangeField => mention.role = Role::Write,
                _ => return,
            }
        }
        if let Some(function) = within.function.filter(|_| role == Role::Result) {
            self.results.entry(function).or_default().push(mention);
        }
        self.mention(mention, within);
    }

    /// What the body of a class sets is a member, and what it reads may be one.
    pub(super) fn mention(&mut self, mention: Mention, within: Within) {
        let lookup = match mention.role {
            _ if within.class.is_none_or(|class| class == mention.statement) => mention.lookup,
            Role::Declare | Role::Define => Lookup::Member,
            _ if mention.lookup == Lookup::Variable => Lookup::VariableOrMember,
            _ => mention.lookup,
        };
        self.mentions.push(Mention { lookup, ..mention });
    }
}
