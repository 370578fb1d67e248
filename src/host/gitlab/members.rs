//! Who belongs to a project or a group.

use patchgate_core::{Known, Result, Role};
use serde::Deserialize;
use serde_json::Value;

use super::api::{Api, User};
use crate::host::memo::Memo;
use crate::host::network::{Reply, none_if_missing, segment};

const READ_GROUPS: &str =
    "the token of one of the group's members, with the `read_api` scope, in PATCHGATE_TEAMS_TOKEN or PATCHGATE_TOKEN";

/// GitLab's roles by their names and access levels, highest first.
/// <https://docs.gitlab.com/api/members/#roles>
const ROLES: [(&str, u64, Role); 6] = [
    ("Owner", 50, Role::Admin),
    ("Maintainer", 40, Role::Maintain),
    ("Developer", 30, Role::Write),
    ("Reporter", 20, Role::Triage),
    ("Planner", 15, Role::Read),
    ("Guest", 10, Role::Read),
];

#[derive(Deserialize)]
struct Member {
    state: String,
    access_level: u64,
}

pub struct Members {
    groups_api: Option<Api>,
    /// Members are looked up by number. `None` if nobody has the name.
    user_ids: Memo<Reply<Option<u64>>>,
}

impl Members {
    pub fn from_environment() -> Result<Self> {
        Ok(Self { groups_api: Api::for_groups()?, user_ids: Memo::default() })
    }

    /// Saves looking up the number of someone whom a reply has named.
    pub fn remember(&self, user: &User) {
        let _ = self.user_ids.get_or(user.username.to_lowercase(), || Ok(Some(user.id)));
    }

    pub fn user_id(&self, api: &Api, name: &str) -> Reply<Option<u64>> {
        self.user_ids.get_or(name.to_lowercase(), || {
            let found: Vec<User> = api.get(&format!("/users?username={}", segment(name)))?;
            Ok(found.first().map(|user| user.id))
        })
    }

    /// The user of that name, or else the direct members of that group.
    pub fn named_by(&self, api: &Api, name: &str) -> Known<Vec<User>> {
        let read = || {
            if !name.contains('/')
                && let Some(id) = self.user_id(api, name)?
            {
                return Ok(vec![User { id, username: name.to_owned(), bot: false }]);
            }
            self.groups_api.as_ref().unwrap_or(api).list(&format!("/groups/{}/members", segment(name)))
        };
        read().map_err(|failure| failure.explain(format_args!("find {name} to ask for a review"), READ_GROUPS))
    }

    /// `None` if the project does not list `user`. It hides those who come through a private invited group.
    pub fn listed_role(&self, api: &Api, project_route: &str, user: &str) -> Reply<Option<Role>> {
        let Some(id) = self.user_id(api, user)? else { return Ok(Some(Role::None)) };
        let member = none_if_missing(api.get::<Member>(&format!("{project_route}/members/all/{id}")))?;
        Ok(member.map(|member| member.role()))
    }

    /// Everyone in `acme` inherits a place in `acme/dba`, so only a group's direct members count.
    pub fn is_in_group(&self, api: &Api, group: &str, user: &str) -> Known<bool> {
        let (groups_api, route) = (self.groups_api.as_ref().unwrap_or(api), format!("/groups/{}", segment(group)));
        let read = || {
            let Some(id) = self.user_id(api, user)? else { return Ok(false) };
            match none_if_missing(groups_api.get::<Member>(&format!("{route}/members/{id}")))? {
                Some(member) => Ok(member.state == "active"),
                // A list that the token cannot see gives the same 404 as someone who is not on it.
                None => groups_api.get::<Value>(&format!("{route}/members?per_page=1")).map(|_| false),
            }
        };
        match read() {
            // GitLab writes a user and a top-level group alike, and no name is both.
            Err(_) if !group.contains('/') && matches!(self.user_id(api, group), Ok(Some(_))) => Ok(false),
            read => read.map_err(|failure| failure.explain(format_args!("read the group {group}"), READ_GROUPS)),
        }
    }
}

impl Member {
    fn role(&self) -> Role {
        let reached = ROLES.iter().find(|(_, level, _)| self.state == "active" && self.access_level >= *level);
        reached.map_or(Role::None, |(_, _, role)| *role)
    }
}

/// `None` for a custom role.
pub fn role_named(name: &str) -> Option<Role> {
    ROLES.iter().find(|(known, ..)| *known == name).map(|(_, _, role)| *role)
}
