//! GitLab's syntax: sections, default owners, roles and exclusions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{Entry, Owner, Section, escape, split_pattern};
use crate::conversation::Role;

pub const PLACES: &[&str] = &["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];
pub const ROLES: &[(&str, Role)] =
    &[("developer", Role::Write), ("maintainer", Role::Maintain), ("owner", Role::Admin)];

pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Section> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\^?)\[([^\]]+)\](?:\[([0-9 ]*)\])?(\s.*)?$").expect("the pattern is valid"));
    let mut sections = BTreeMap::from([(String::new(), Section { approvals: 1, entries: Vec::new() })]);
    let (mut name, mut default_owners) = (String::new(), Vec::new());
    for line in lines {
        if let Some(heading) = HEADING.captures(line) {
            let part = |group| heading.get(group).map_or("", |found| found.as_str().trim());
            let approvals = if part(1).is_empty() { part(3).parse().unwrap_or(1).max(1) } else { 0 };
            (name, default_owners) = (part(2).to_lowercase(), owners(part(4)));
            let section = sections.entry(name.clone()).or_default();
            section.approvals = section.approvals.max(approvals);
        } else {
            sections.entry(name.clone()).or_default().entries.push(entry(line, &default_owners));
        }
    }
    sections.into_values().collect()
}

fn entry(line: &str, default_owners: &[Owner]) -> Entry {
    let (pattern, rest) = split_pattern(line);
    let excluded = pattern.strip_prefix('!');
    let pattern = escape(excluded.unwrap_or(pattern), &['{', '}']);
    let anchored = pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned);
    let glob = if pattern.ends_with('/') { anchored + "**" } else { anchored };
    let named = owners(rest);
    Entry {
        globs: vec![glob],
        owners: if named.is_empty() { default_owners.to_vec() } else { named },
        excludes: excluded.is_some(),
    }
}

/// GitLab has no inline comments: it reads every owner on the line.
fn owners(text: &str) -> Vec<Owner> {
    let owner = |word: &str| match (word.strip_prefix("@@"), word.strip_prefix('@')) {
        (Some(role), _) => {
            let role = role.strip_suffix(['s', 'S']).unwrap_or(role);
            ROLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(role)).map(|&(_, role)| Owner::Role(role))
        }
        (_, Some(group)) if group.contains('/') => Some(Owner::Team(group.to_owned())),
        (_, Some(name)) => Some(Owner::UserOrTeam(name.to_owned())),
        _ => word.contains('@').then(|| Owner::Email(word.to_owned())),
    };
    text.split([' ', '\t', ',']).filter_map(owner).collect()
}
