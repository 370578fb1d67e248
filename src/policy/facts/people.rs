//! People, and the ways in which a policy names them.

use std::collections::BTreeMap;

use crate::conversation::Role;
use crate::{Known, Unknown};

/// An account, with whatever the policy [needs](crate::policy::Needs) to know about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    /// The login, without `@`.
    pub login: String,
    /// Their access to the repository.
    pub role: Known<Role>,
    /// Whether they belong to each team, by its name in [`Needs::teams`](crate::policy::Needs::teams).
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
