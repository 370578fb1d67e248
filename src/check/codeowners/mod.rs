//! Who owns which file, in each host's own CODEOWNERS syntax.

mod github;
mod gitlab;

use patchgate_core::globs::{self, GlobSet};
use patchgate_core::{Context, Error, Result};
use patchgate_git::Snapshot;

use crate::conversation::{Platform, Role};

/// GitHub ignores a larger file:
/// <https://docs.github.com/en/repositories/managing-your-repositorys-settings-and-features/customizing-your-repository/about-code-owners#codeowners-file-size>
const MAX_BYTES: usize = 3_000_000;

/// A parsed CODEOWNERS file.
pub struct CodeOwners {
    sections: Vec<CompiledSection>,
}

struct CompiledSection {
    section: Section,
    globs: GlobSet,
    /// For each glob, the position of its entry in the section.
    entries: Vec<usize>,
}

/// Rules that are enforced on their own. GitHub's whole file is one section.
#[derive(Default)]
struct Section {
    approvals: usize,
    entries: Vec<Entry>,
}

struct Entry {
    globs: Vec<String>,
    owners: Vec<Owner>,
    /// It exempts its files from the section, whatever follows.
    excludes: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    User(String),
    Team(String),
    /// GitLab spells a user and a top-level group alike.
    UserOrTeam(String),
    /// Exactly this role.
    Role(Role),
    Email(String),
}

/// So many of these owners must approve.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement<'a> {
    pub owners: &'a [Owner],
    pub approvals: usize,
}

impl CodeOwners {
    /// The file that `platform` would use. With no platform, as on a laptop, either host's.
    pub fn read(trusted: &Snapshot, platform: Option<Platform>) -> Result<Option<Self>> {
        let platform = match platform {
            Some(platform) => platform,
            None if trusted.read(".gitlab-ci.yml")?.is_some() => Platform::GitLab,
            None if trusted.read(".gitlab/CODEOWNERS")?.is_some() => Platform::GitLab,
            None => Platform::GitHub,
        };
        let places = match platform {
            Platform::GitHub => github::PLACES,
            Platform::GitLab => gitlab::PLACES,
        };
        for path in places {
            if let Some(text) = trusted.text(path)? {
                return Self::parse(&text, platform).context(path).map(Some);
            }
        }
        Ok(None)
    }

    fn parse(text: &str, platform: Platform) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::new("larger than the limit of 3 MB"));
        }
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let sections = match platform {
            Platform::GitHub => vec![github::parse(lines)],
            Platform::GitLab => gitlab::parse(lines),
        };
        if sections.iter().flat_map(|section| &section.entries).all(|entry| entry.owners.is_empty()) {
            return Err(Error::new("no line of it names an owner"));
        }
        let compile = |section: Section| {
            let globs = section
                .entries
                .iter()
                .enumerate()
                .flat_map(|(at, entry)| entry.globs.iter().map(move |glob| (at, glob)));
            // Both hosts skip a line that they cannot read.
            let (entries, globs): (Vec<_>, Vec<_>) =
                globs.filter_map(|(at, glob)| Some((at, globs::compile(glob).ok()?))).unzip();
            Ok(CompiledSection { section, globs: GlobSet::new(globs).context("its patterns")?, entries })
        };
        Ok(Self { sections: sections.into_iter().map(compile).collect::<Result<_>>()? })
    }

    /// What a change to `path` needs: in each section, the owners on the last line that matches.
    pub fn requirements(&self, path: &str, may_be_folder: bool) -> impl Iterator<Item = Requirement<'_>> {
        self.sections.iter().filter_map(move |CompiledSection { section, globs, entries }| {
            let mut matched = globs.matches(path);
            if may_be_folder {
                matched.extend(globs.matches(format!("{path}/")));
                matched.sort_unstable();
            }
            let matched: Vec<&Entry> = matched.into_iter().map(|at| &section.entries[entries[at]]).collect();
            let last = matched.last().filter(|entry| !entry.owners.is_empty())?;
            let applies = section.approvals > 0 && !matched.iter().any(|entry| entry.excludes);
            applies.then_some(Requirement { owners: &last.owners, approvals: section.approvals })
        })
    }
}

impl std::fmt::Display for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::User(name) | Self::Team(name) | Self::UserOrTeam(name) => write!(f, "@{name}"),
            Self::Email(address) => f.write_str(address),
            Self::Role(role) => {
                let name = gitlab::ROLES.iter().find(|(_, known)| known == role).map_or("", |(name, _)| name);
                write!(f, "@@{name}")
            }
        }
    }
}

/// A line's pattern, which ends at the first unescaped space, and the rest.
fn split_pattern(line: &str) -> (&str, &str) {
    let end = line.char_indices().find(|&(at, character)| character.is_whitespace() && !line[..at].ends_with('\\'));
    line.split_at(end.map_or(line.len(), |(at, _)| at))
}

/// `pattern` with the characters in `plain` stripped of their meaning in a glob.
fn escape(pattern: &str, plain: &[char]) -> String {
    let mut escaped = String::new();
    for character in pattern.chars() {
        if plain.contains(&character) && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn needs(text: &str, platform: Platform, path: &str) -> String {
        let owners = CodeOwners::parse(text, platform).unwrap();
        owners
            .requirements(path, false)
            .map(|need| format!("{} of {}", need.approvals, need.owners.iter().join(" ")))
            .join(", ")
    }

    #[test]
    fn github_takes_the_last_line_that_matches() {
        let text = "* @all\r\n*.js @web # not @this\n\n/build/logs/ @ops\nguide/* @acme/docs\n**/tmp @tmp\n/apps/ @apps\n\
                    /apps/free\napp/[id]/ @routes\nmy\\ files/ @me\n*.go nobody\n!*.c @c";
        for (path, expected) in [
            ("README", "1 of @all"),
            ("a/b.js", "1 of @web"),
            ("build/logs/2/x.js", "1 of @ops"),
            ("x/build/logs/y", "1 of @all"),
            ("guide/a.md", "1 of @acme/docs"),
            ("guide/deep/a.md", "1 of @all"),
            ("deep/tmp/a/b", "1 of @tmp"),
            ("apps/free/a", ""),
            ("app/[id]/page", "1 of @routes"),
            ("app/i/page", "1 of @all"),
            ("my files/a", "1 of @me"),
            ("a.go", "1 of @all"),
            ("a.c", "1 of @all"),
        ] {
            assert_eq!(needs(text, Platform::GitHub, path), expected, "{path}");
        }
    }

    #[test]
    fn gitlab_enforces_each_section() {
        let text = "* @all\n!pom.xml\npom.xml @late\n[Data base][2] @acme/dba\ndb/\ndb/notes.md @@maintainers\n\
                    ^[Go]\n*.go @go\n^[Web]\n*.js @web\n[WEB]\ninternal/a.css @css";
        for (path, expected) in [
            ("pom.xml", ""),
            ("x/db/1.sql", "1 of @all, 2 of @acme/dba"),
            ("db/notes.md", "1 of @all, 2 of @@maintainer"),
            ("a.go", "1 of @all"),
            ("a.js", "1 of @all, 1 of @web"),
            ("deep/internal/a.css", "1 of @all, 1 of @css"),
        ] {
            assert_eq!(needs(text, Platform::GitLab, path), expected, "{path}");
        }
    }
}
