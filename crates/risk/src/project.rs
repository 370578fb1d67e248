//! Where a change stands among the changes to its own project, in a repository that holds several.

use std::path::Path;

use git2::{Oid, Tree};
use itertools::Itertools;
use patchgate_core::Result;

use super::fitted::{self, Fitted};
use super::{FileRisk, ProjectRisk, Risk};
use crate::history::{History, Node};

/// A folder with one of these is a project.
const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "Package.swift",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pubspec.yaml",
    "pyproject.toml",
    "setup.py",
];
const MANIFEST_ENDINGS: &[&str] = &[".csproj", ".fsproj", ".gemspec"];
/// How far back a project's changes are looked for, and how many of them a percentile needs and uses.
const MOST_SEARCHED: usize = 1_000;
const LEAST_CHANGES: usize = 30;
const MOST_CHANGES: usize = 200;
/// A project that more of all changes touch is as good as the repository.
const LARGEST_SHARE: f64 = 0.75;
/// The files that are asked for their project.
const MOST_FILES: usize = 200;

/// The change's percentile in the project that has most of its risk, if one has.
#[tracing::instrument(name = "project", skip_all)]
pub(crate) fn standing(history: &mut History, base: Node, model: &Fitted, risk: &Risk) -> Result<Option<ProjectRisk>> {
    let Some(path) = main_project(&history.repo().tree(history[base].id)?, history, &risk.files) else {
        return Ok(None);
    };
    let changes = changes_to(history, base, &path)?;
    if changes.len() < LEAST_CHANGES {
        return Ok(None);
    }
    history.measure_merges(&changes)?;
    let scores =
        changes.iter().filter_map(|&node| Some(model.scorer.probability(&history[node].features?))).collect_vec();
    let percentile = fitted::percentile(risk.probability, &scores);
    Ok(Some(ProjectRisk { path, percentile, changes: scores.len() }))
}

fn main_project(base: &Tree, history: &History, files: &[FileRisk]) -> Option<String> {
    let is_project = |folder: &&str| {
        let tree = folder_in(base, folder).and_then(|id| history.repo().raw().find_tree(id).ok());
        tree.is_some_and(|tree| tree.iter().any(|entry| is_manifest(&String::from_utf8_lossy(entry.name_bytes()))))
    };
    let shares = files.iter().take(MOST_FILES).filter_map(|file| {
        let mut folders = file.path.rmatch_indices('/').map(|(end, _)| &file.path[..end]);
        Some((folders.find(is_project)?, file.share))
    });
    let (project, _) = shares.into_grouping_map().sum().into_iter().find(|&(_, share)| share > 0.5 + 1e-9)?;
    Some(project.to_owned())
}

fn is_manifest(name: &str) -> bool {
    MANIFESTS.contains(&name) || MANIFEST_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn folder_in(tree: &Tree, folder: &str) -> Option<Oid> {
    Some(tree.get_path(Path::new(folder)).ok()?.id())
}

/// The last changes by people that touched the folder, newest first. None if nearly all changes did.
fn changes_to(history: &History, base: Node, folder: &str) -> Result<Vec<Node>> {
    let content =
        |node: Node| -> Result<Option<Oid>> { Ok(folder_in(&history.repo().tree(history[node].id)?, folder)) };
    let (mut changes, mut searched, mut after) = (Vec::new(), 0, content(base)?);
    for landing in history.landings(base).iter().rev().take(MOST_SEARCHED) {
        // Before the folder was made there is nothing to find.
        let Some(parent) = history[landing.head()].parent.filter(|_| after.is_some()) else { break };
        let before = content(parent)?;
        if !landing.is_by_bot {
            searched += 1;
            changes.extend((before != after).then(|| landing.head()));
        }
        if changes.len() == MOST_CHANGES {
            break;
        }
        after = before;
    }
    Ok(if changes.len() as f64 > LARGEST_SHARE * f64::from(searched) { Vec::new() } else { changes })
}
