//! Which CI a repository uses, and whether patchgate already runs there.

use std::path::Path;

use itertools::Itertools;
use patchgate_collect::Survey;
use patchgate_core::files::MIB;
use patchgate_core::{Error, Result, files};
use patchgate_git::Repo;
use regex::Regex;

use super::github;
use super::workflows::{GITHUB_FOLDER, GITLAB_PIPELINE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Github,
    Gitlab,
}

impl Host {
    /// By the server's name or, as a company's server can have any, by the CI's files.
    pub(super) fn detect(repo: &Repo, top: &Path) -> Result<Self> {
        let servers = |key| repo.settings(key).iter().map(|(_, url)| server(url).to_lowercase()).join(" ");
        let by_server = |key| Self::only_one(servers(key).contains("github"), servers(key).contains("gitlab"));
        let by_files = || Self::only_one(top.join(GITHUB_FOLDER).exists(), top.join(GITLAB_PIPELINE).exists());
        by_server(r"^remote\.origin\.url$").or_else(by_files).or_else(|| by_server(r"^remote\..*\.url$")).ok_or_else(
            || {
                Error::new("cannot tell from the remotes or the files whether this repository is on GitHub or GitLab")
                    .with_help("add --host github or --host gitlab")
            },
        )
    }

    fn only_one(github: bool, gitlab: bool) -> Option<Self> {
        (github != gitlab).then_some(if github { Self::Github } else { Self::Gitlab })
    }

    /// The CI's files that run the check.
    pub(super) fn gates(self, survey: &Survey) -> Vec<String> {
        let (paths, pattern) = match self {
            Self::Github => (github::workflow_paths(survey), r"(?im)^[^#\n]*(/patchgate@|patchgate check)"),
            Self::Gitlab => (vec![GITLAB_PIPELINE.to_owned()], r"(?im)^[^#\n]*(/patchgate(@|\.yml)|patchgate check)"),
        };
        let pattern = Regex::new(pattern).expect("the patterns are valid");
        let is_gate =
            |path: &String| files::read_text(&survey.path(path), MIB).is_ok_and(|text| pattern.is_match(&text));
        paths.into_iter().filter(is_gate).collect()
    }
}

/// The host in `scheme://user@host/path` or `user@host:path`.
fn server(url: &str) -> &str {
    let authority = url.rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or_default();
    authority.rsplit('@').next().and_then(|rest| rest.split(':').next()).unwrap_or_default()
}
