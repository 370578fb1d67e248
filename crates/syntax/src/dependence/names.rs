//! What an expression does to each name in it.

use tree_sitter::Node;

use super::marks::{Mark, Marks};
use super::{FunctionId, Name, StatementId};

/// What happens to the names in a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Role {
    #[default]
    Read,
    Ignore,
    Parameter,
    Reference,
    Result,
    Declare,
    Define,
    Write,
    Update,
    Change,
    /// One of its fields is set or changed.
    ChangeField,
    /// Handed to a call that is made for its effect, which may change it.
    Pass,
    Bound,
    Outer,
    Call {
        for_effect: bool,
    },
}

/// Where to look a name up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lookup {
    Variable,
    Local,
    VariableOrMember,
    Member,
}

/// One occurrence of a name, before scopes are known.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention {
    pub name: Name,
    pub role: Role,
    pub lookup: Lookup,
    pub statement: StatementId,
    pub scope: Option<FunctionId>,
    /// A variable that is set from it stands for the same value, or for a part of it.
    pub is_shared: bool,
}

const ROLES: &[(Mark, Role)] = &[
    (Mark::Ignore, Role::Ignore),
    (Mark::Read, Role::Read),
    (Mark::Reference, Role::Reference),
    (Mark::Result, Role::Result),
    (Mark::Parameter, Role::Parameter),
    (Mark::Declare, Role::Declare),
    (Mark::Define, Role::Define),
    (Mark::Write, Role::Write),
    (Mark::Update, Role::Update),
    (Mark::Change, Role::Change),
    (Mark::Bound, Role::Bound),
    (Mark::Outer, Role::Outer),
];

/// Library methods that change their object although their result is used.
#[rustfmt::skip]
const MUTATORS: &[&str] = &[
    "add", "append", "delete", "drain", "entry", "extend", "get_mut", "insert", "iter_mut", "last_mut", "next", "poll",
    "pop", "pop_back", "pop_front", "popitem", "popleft", "push", "push_back", "push_str", "put", "read", "readline",
    "remove", "set", "setdefault", "shift", "sort", "splice", "take", "unshift", "write", "Add", "Dequeue", "MoveNext",
    "Pop", "Read", "ReadLine", "Remove", "TryAdd", "TryDequeue", "TryPop", "TryRemove",
];

/// What a node inherits from its parent.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Inherited {
    pub marks: Marks,
    pub role: Role,
    /// It is a call whose result is dropped.
    pub for_effect: bool,
    pub has_one_child: bool,
}

/// The role of `node`. `after` is the text that follows it.
pub(super) fn role(marks: Marks, parent: Inherited, is_first_child: bool, after: &str) -> Role {
    if parent.role == Role::Ignore {
        return Role::Ignore;
    }
    if let Some(role) = marks.pick(ROLES) {
        return role;
    }
    let object_of_call = |for_effect: bool| match member_at(after) {
        Some(method) if for_effect || MUTATORS.contains(&method) => Role::Change,
        _ => Role::Read,
    };
    if parent.marks.has(Mark::Call) {
        let is_assigned = matches!(parent.role, Role::Define | Role::Update);
        return match () {
            () if marks.has(Mark::Arguments) && parent.for_effect => Role::Pass,
            () if marks.has_any(&[Mark::Arguments, Mark::Function]) => Role::Read,
            // Ruby's `a.b = c` is a call.
            () if marks.has(Mark::Base) && is_assigned => Role::ChangeField,
            () if marks.has(Mark::Base) => object_of_call(parent.for_effect),
            () if is_assigned => parent.role,
            () => Role::Call { for_effect: parent.for_effect },
        };
    }
    if parent.marks.has(Mark::Access) {
        return match parent.role {
            role if !is_first_child && marks.has(Mark::Member) => role,
            _ if !is_first_child => Role::Read,
            Role::Call { for_effect } => object_of_call(for_effect),
            Role::Read | Role::Pass => Role::Read,
            Role::ChangeField => Role::ChangeField,
            _ if member_at(after).is_some() => Role::ChangeField,
            _ => Role::Change,
        };
    }
    match parent.role {
        Role::Pass if parent.marks.has(Mark::Arguments) => Role::Pass,
        Role::Call { .. } if is_first_child => parent.role,
        Role::Change | Role::ChangeField | Role::Pass if parent.has_one_child => parent.role,
        Role::Change | Role::ChangeField | Role::Pass | Role::Call { .. } => Role::Read,
        role => role,
    }
}

/// The `b` of a text that starts with `.b`, `->b` or the like.
pub(super) fn member_at(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let rest = ["?.", "&.", "?->", "->", "."].iter().find_map(|operator| text.strip_prefix(operator))?;
    Some(first_word(rest.trim_start_matches('#'))).filter(|word| !word.is_empty())
}

pub(super) fn first_word(text: &str) -> &str {
    &text[..text.find(|c: char| !is_word(c)).unwrap_or(text.len())]
}

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A name without the sigil that sets it apart from the same name elsewhere: Ruby's `@a` and `:a`, PHP's `$a`.
pub(super) fn plain(text: &str) -> &str {
    text.trim_start_matches(['@', ':', '$'])
}

pub(super) fn is_own_object(text: &str) -> bool {
    matches!(text, "self" | "this" | "cls" | "$this")
}

/// Whether a name in a call suggests a test's check.
pub(super) fn is_assertion(text: &str, lookup: Lookup, after: &str) -> bool {
    const PREFIXES: &[&str] = &["assert", "debug_assert", "refute", "ASSERT_", "EXPECT_", "TEST_ASSERT", "ck_assert"];
    PREFIXES.iter().any(|prefix| text.starts_with(prefix))
        || matches!(text, "should" | "raises" | "REQUIRE" | "CHECK")
        || (text == "expect" && lookup != Lookup::Member)
        || (text == "require" && member_at(after).is_some_and(|method| method.starts_with(char::is_uppercase)))
        || (text == "t" && matches!(member_at(after), Some("Error" | "Errorf" | "Fatal" | "Fatalf" | "is" | "equal")))
}

pub(super) fn first_line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// A node that ends with its line break does not reach into the next line.
pub(super) fn last_line(node: Node) -> u32 {
    let end = node.end_position();
    (end.row as u32 + u32::from(end.column > 0)).max(first_line(node))
}
