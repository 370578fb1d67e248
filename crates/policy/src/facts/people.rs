//! People, and the ways in which a policy names them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::Range;

use patchgate_core::{Known, Role, Unknown};

use super::Fact;
use crate::Needs;
use crate::layout::{PERSON, ROLES};
use crate::problem::{Code, Problem, nearest};
use crate::values::{Eval, Type, Value};
use crate::yaml::{Node, Reader};

/// An account, with whatever the policy [needs](crate::Needs) to know about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    /// The login, without `@`.
    pub login: String,
    /// Their access to the repository.
    pub role: Known<Role>,
    /// Whether they belong to each team, by its name in [`Needs::teams`](crate::Needs::teams).
    /// A team that is not listed is unknown.
    pub teams: BTreeMap<String, Known<bool>>,
}

impl Person {
    /// Someone whose role and teams are unknown.
    pub fn named(login: impl Into<String>) -> Self {
        let login = login.into();
        let role = Err(Unknown::because(format_args!("the role of {login} was not supplied")));
        Self { login, role, teams: BTreeMap::new() }
    }
}

impl Fact for Person {
    fn ty() -> Type {
        Type::Person
    }

    fn value(&self) -> Eval<'_> {
        Ok(Value::Str(&self.login))
    }

    fn blank() -> Self {
        Self { role: Ok(Role::Write), ..Self::named("author") }
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let bare = |name: &str| name.trim_start_matches('@').to_owned();
        if let Some(login) = node.scalar() {
            return Some(Self { login: bare(login), ..Self::blank() });
        }
        let fields = reader.fields(node, PERSON);
        let role = fields.get("role").map_or(Some(Role::Write), |role| reader.word(role, ROLES));
        let teams =
            reader.texts(fields.get("teams")).iter().map(|team| (bare(team).to_lowercase(), Ok(true))).collect();
        Some(Self { login: bare(reader.text(fields.get("login")?)?), role: Ok(role?), teams })
    }
}

/// Some people. Names are in lower case, as both hosts ignore case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Who {
    User(String),
    Team(String),
    /// That role or a stronger one, by the name that the policy uses.
    Role(&'static str, Role),
}

impl Who {
    pub fn parse(written: &str, span: Range<usize>) -> Result<Self, Problem> {
        let lower = written.trim().to_lowercase();
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.[]".contains(c))
        };
        match (lower.strip_prefix('@'), ROLES.iter().find(|(name, _)| *name == lower)) {
            (_, Some(&(name, role))) => Ok(Self::Role(name, role)),
            (Some(name), _) if is_name(name) => Ok(Self::User(name.to_owned())),
            (Some(name), _) if name.split('/').all(is_name) => Ok(Self::Team(name.to_owned())),
            _ => {
                let problem =
                    Problem::new(Code::BadPattern, span, format_args!("`{written}` is not a role, a user or a team"));
                Err(match nearest(written, &ROLES.iter().map(|&(name, _)| name).collect::<Vec<_>>()) {
                    Some(role) => problem.help(format_args!("did you mean `{role}`?")),
                    None => problem.help("write one of \"@user\", \"@org/team\", write, maintain or admin"),
                })
            }
        }
    }

    pub fn add_to(&self, needs: &mut Needs) {
        match self {
            Self::User(_) => {}
            Self::Team(team) => needs.teams.extend([team.clone()]),
            Self::Role(..) => needs.roles = true,
        }
    }

    pub fn includes(&self, person: &Person) -> Known<bool> {
        match self {
            Self::User(login) => Ok(person.login.to_lowercase() == *login),
            Self::Role(_, least) => person.role.clone().map(|role| role >= *least),
            Self::Team(team) => {
                person.teams.get(team).cloned().unwrap_or_else(|| {
                    Err(Unknown(format!("it was not supplied whether {} is in @{team}", person.login)))
                })
            }
        }
    }
}

impl Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) | Self::Team(name) => write!(f, "@{name}"),
            Self::Role(name, _) => f.write_str(name),
        }
    }
}
