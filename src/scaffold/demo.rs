//! A small repository with a failing pull request. Its data is in `examples/demo/`.

use std::fs;
use std::path::Path;

use git2::build::CheckoutBuilder;
use git2::{Diff, Repository, RepositoryInitOptions, Signature, Time};
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::manifest::REPORTS_FOLDER;

/// Commits, oldest first, as `commit SUBJECT` and a diff. The last is the pull request.
const HISTORY: &str = include_str!("../../examples/demo/history.patch");
/// What `collect --try-edits -- pytest` left on the pull request.
const RUN: [(&str, &str); 5] = [
    ("patchgate-run.json", include_str!("../../examples/demo/run/patchgate-run.json")),
    ("junit.xml", include_str!("../../examples/demo/run/junit.xml")),
    ("coverage.info", include_str!("../../examples/demo/run/coverage.info")),
    ("per-test.info", include_str!("../../examples/demo/run/per-test.info")),
    ("trials.json", include_str!("../../examples/demo/run/trials.json")),
];
/// Fixed dates give every run the same commit ids and the same score.
const FIRST_COMMIT_TIME: i64 = 1_767_225_600;
const SECONDS_BETWEEN_COMMITS: i64 = 30 * 86_400;

/// Builds the repository in `folder`, which must be new or empty, with the pull request checked out.
pub fn build(folder: &Path) -> Result<()> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(format!("{}: not empty", folder.display())).with_help("name a new folder"));
    }
    commit_history(folder).map_err(|error| error.message().to_owned()).context(folder.display())?;
    let reports = folder.join(REPORTS_FOLDER);
    files::write_atomically(&reports.join(".gitignore"), b"*\n")?;
    RUN.iter().try_for_each(|(name, text)| files::write_atomically(&reports.join("pytest").join(name), text.as_bytes()))
}

fn commit_history(folder: &Path) -> Result<(), git2::Error> {
    let repo =
        Repository::init_opts(folder, RepositoryInitOptions::new().initial_head("main")?.external_template(false))?;
    let steps: Vec<&str> = HISTORY.trim_start_matches("commit ").split("\ncommit ").collect();
    let mut tree = repo.find_tree(repo.treebuilder(None)?.write()?)?;
    let mut parent = None;
    for (step, number) in steps.iter().zip(1..) {
        let (subject, patch) = step.split_once("\n\n").unwrap_or_default();
        let diff = Diff::from_buffer(format!("{}\n", patch.trim_end_matches('\n')).as_bytes())?;
        tree = repo.find_tree(repo.apply_to_tree(&tree, &diff, None)?.write_tree_to(&repo)?)?;
        let time = Time::new(FIRST_COMMIT_TIME + (number - 1) * SECONDS_BETWEEN_COMMITS, 0);
        let author = Signature::new("patchgate demo", "demo@example.com", &time)?;
        let branch = if number == steps.len() as i64 { "refs/heads/coupons" } else { "refs/heads/main" };
        let id = repo.commit(Some(branch), &author, &author, subject, &tree, &parent.iter().collect::<Vec<_>>())?;
        parent = Some(repo.find_commit(id)?);
        repo.set_head(branch)?;
    }
    repo.checkout_head(Some(CheckoutBuilder::new().force()))
}
