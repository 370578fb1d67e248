//! Who belongs to a project or a group.

use patchgate_core::{Known, Result, Role};
use serde::Deserialize;
use serde_json::Value;

use super::api::{Api, User};
use crate::host::memo::Memo;
use crate::host::network::{Reply, none_if_missing, segment};

const READ_GROUPS: &str =
    "the token of one of the group's members, with the `read_api` scope, in PATCHGATE_TEAMS_TOKEN or PATCHGATE_TOKEN";

/// One of GitLab's roles, and what it counts as in a policy.
struct GitLabRole {
    name: &'static str,
    access_level: u64,
    counts_as: Role,
}

/// Highest first. <https://docs.gitlab.com/api/members/#roles>
const ROLES: [GitLabRole; 6] = [
    GitLabRole { name: "Owner", access_level: 50, counts_as: Role::Admin },
    GitLabRole { name: "Maintainer", access_level: 40, counts_as: Role::Maintain },
    GitLabRole { name: "Developer", access_level: 30, counts_as: Role::Write },
    GitLabRole { name: "Reporter", access_level: 20, counts_as: Role::Triage },
    GitLabRole { name: "Planner", access_level: 15, counts_as: Role::Read },
    GitLabRole { name: "Guest", access_level: 10, counts_as: Role::Read },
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
        let groups_api = self.groups_api.as_ref().unwrap_or(api);
        let route = format!("/groups/{}", segment(group));
        let read = || {
            let Some(id) = self.user_id(api, user)? else { return Ok(false) };
            match none_if_missing(groups_api.get::<Member>(&format!("{route}/members/{id}")))? {
                Some(member) => Ok(member.is_active()),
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
    fn is_active(&self) -> bool {
        self.state == "active"
    }

    fn role(&self) -> Role {
        match ROLES.iter().find(|role| self.access_level >= role.access_level) {
            Some(reached) if self.is_active() => reached.counts_as,
            _ => Role::None,
        }
    }
}

/// `None` for a custom role.
pub fn role_named(name: &str) -> Option<Role> {
    ROLES.iter().find(|role| role.name == name).map(|role| role.counts_as)
}
