//! GitHub's syntax: gitignore patterns without negation or ranges.

use super::{Entry, Owner, Section, escape, split_pattern};

pub const PLACES: &[&str] = &[".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Section {
    Section { approvals: 1, entries: lines.filter_map(entry).collect() }
}

/// `None` for a line that GitHub skips as invalid.
fn entry(line: &str) -> Option<Entry> {
    let (pattern, rest) = split_pattern(line);
    let owners = rest.split_whitespace().take_while(|word| !word.starts_with('#')).map(owner).collect::<Option<_>>()?;
    (!pattern.starts_with('!')).then(|| Entry { globs: globs(pattern), owners, excludes: false })
}

fn owner(word: &str) -> Option<Owner> {
    match word.strip_prefix('@') {
        Some(team) if team.contains('/') => Some(Owner::Team(team.to_owned())),
        Some(user) => Some(Owner::User(user.to_owned())),
        None => word.contains('@').then(|| Owner::Email(word.to_owned())),
    }
}

fn globs(pattern: &str) -> Vec<String> {
    let name = escape(pattern.trim_matches('/'), &['[', ']', '{', '}']);
    let anchored = pattern.trim_end_matches('/').contains('/');
    let itself = if anchored { name } else { format!("**/{name}") };
    let inside = format!("{itself}/**");
    match pattern {
        "/" => vec!["**".to_owned()],
        _ if pattern.ends_with('/') => vec![inside],
        _ if pattern.ends_with("/*") => vec![itself],
        _ => vec![itself, inside],
    }
}
