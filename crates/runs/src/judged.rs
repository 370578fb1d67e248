//! The code that is being judged, and whether a run tested it.

use std::cell::OnceCell;

use git2::Oid;
use patchgate_core::{FileKinds, Kind, Language, Result, is_code};
use patchgate_git::{Health, Repo, Revision, parse_id, short};

use crate::content::{Content, Difference, Untracked, can_affect_tests, have_same_bytes, id_in_tree, id_on_disk};
use crate::manifest::Manifest;

/// The commits of a change that is about to be merged.
#[derive(Debug, Clone, Default)]
pub struct Merging {
    /// The change's last commit, if the judged revision is a merge of it.
    pub head: Option<Oid>,
    /// Commits that are known to be on the target branch.
    pub targets: Vec<Oid>,
}

/// The revision that runs are compared with.
pub struct Judged {
    repo: Repo,
    revision: Revision,
    merging: Merging,
    disk: OnceCell<Result<Content>>,
}

impl Judged {
    pub fn new(repo: Repo, revision: Revision, merging: Merging) -> Self {
        Self { repo, revision, merging, disk: OnceCell::new() }
    }

    /// The working tree, whose content was just read.
    pub fn working_tree(repo: Repo, disk: Content) -> Self {
        Self { disk: OnceCell::from(Ok(disk)), ..Self::new(repo, Revision::WorkingTree, Merging::default()) }
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.repo
    }

    pub(crate) fn revision(&self) -> Revision {
        self.revision
    }

    pub(crate) fn disk(&self) -> Result<&Content> {
        self.disk.get_or_init(|| Content::on_disk(&self.repo, Untracked::Code)).as_ref().map_err(Clone::clone)
    }

    pub(crate) fn content(&self) -> Result<Content> {
        match self.revision {
            Revision::WorkingTree => self.disk().cloned(),
            Revision::Commit(id) => Content::of_commit(self.repo.raw(), id),
        }
    }

    /// Whether the change starts from `commit`, as far as its target is known.
    pub(crate) fn may_have_base(&self, commit: &str) -> bool {
        let heads = self.repo.commit_at(self.revision).into_iter().chain(self.merging.head);
        let mut pairs = heads.flat_map(|head| self.merging.targets.iter().map(move |target| (head, *target)));
        let is_base =
            |(head, target)| self.repo.raw().merge_base(head, target).is_ok_and(|base| base.to_string() == commit);
        self.merging.targets.is_empty() || pairs.any(is_base)
    }

    /// How the judged code differs from what `run` tested, as a clause; none if it is the same code.
    ///
    /// What any of `all_runs` wrote is not a change.
    pub fn change_since(&self, run: &Manifest, all_runs: &[&Manifest]) -> Result<Option<String>> {
        let Some(tested) = &run.content else { return Ok(None) };
        let Some(change) = self.compare(run, tested, &self.content()?, all_runs)? else { return Ok(None) };
        let Some(head) = self.merging.head else { return Ok(Some(change)) };
        let head = Content::of_commit(self.repo.raw(), head)?;
        Ok(self.compare(run, tested, &head, all_runs)?.map(|_| change))
    }

    /// The files that differ from what a run tested, if the clone can tell.
    pub(crate) fn files_changed_since(&self, tested: &Content) -> Option<Vec<String>> {
        let differences = tested.differences(&self.content().ok()?, self.repo.raw()).ok()?;
        Some(differences.into_iter().map(|difference| difference.path).collect())
    }

    fn compare(
        &self,
        run: &Manifest,
        tested: &Content,
        judged: &Content,
        all_runs: &[&Manifest],
    ) -> Result<Option<String>> {
        let git = self.repo.raw();
        let mut tested = tested.clone();
        if self.merges_into_target(&tested, &judged.commit) {
            tested.tree.clone_from(&judged.tree);
        }
        let Ok(tested_tree) = tested.find_tree(git) else {
            return Ok(Some(format!("it tested commit {}, not {}", short(&tested.commit), short(&judged.commit))));
        };
        let is_harmless = |difference: &Difference| {
            let Difference { path, later } = difference;
            if later.is_none() && tested.untracked.contains_key(path) {
                // Only code that a person wrote and did not commit is missed.
                return !is_code(path) || run.is_from_ci() || all_runs.iter().any(|run| run.written.contains_key(path));
            }
            // Tracked code that changed during a run may be a person's edit, which the tests did not see.
            let is_new_source = id_in_tree(&tested_tree, path).is_none() && FileKinds::default().of(path) != Kind::Test;
            let may_be_output = !is_code(path) || judged.untracked.contains_key(path) || is_new_source;
            let is_as_committed = *later == id_in_tree(&tested_tree, path);
            (run.is_from_ci() && is_as_committed && self.is_set_up_by_job(difference, &tested, all_runs))
                || (may_be_output && all_runs.iter().any(|run| run.written.get(path) == Some(later)))
                || self.is_committed_as_tested(&tested, judged, path)
        };
        let differences = tested.differences(judged, git)?;
        let change = differences.iter().find(|file| can_affect_tests(&file.path) && !is_harmless(file));
        Ok(change.map(|change| describe(change, run, &tested, judged)))
    }

    /// A job's earlier steps rewrite lock files and settings, build and run `chmod`. Its earlier runs write what they will.
    fn is_set_up_by_job(
        &self,
        Difference { path, later }: &Difference,
        tested: &Content,
        all_runs: &[&Manifest],
    ) -> bool {
        let as_tested = tested.edited.get(path);
        let is_from_a_run = all_runs.iter().any(|run| as_tested.is_some() && run.written.get(path) == as_tested);
        let has_same_bytes =
            matches!((as_tested, later), (Some(Some(one)), Some(other)) if have_same_bytes(one, other));
        // Generated code may be built afresh, unless the change brings its own.
        let is_as_on_target = || {
            let target = self.merging.targets.first().and_then(|target| self.repo.tree(*target).ok());
            target.is_none_or(|target| id_in_tree(&target, path) == *later)
        };
        Language::of(path).is_none() || is_from_a_run || has_same_bytes || (!is_code(path) && is_as_on_target())
    }

    /// git's filters give a file another id when it is committed, though the bytes on disk stay the same.
    fn is_committed_as_tested(&self, tested: &Content, judged: &Content, path: &str) -> bool {
        let (Some(id), Some(top)) = (tested.uncommitted_id(path), self.repo.workdir()) else { return false };
        let is_checked_out = |disk: &Content| disk.tree == judged.tree && disk.uncommitted_id(path).is_none();
        *id == id_on_disk(&top.join(path), self.repo.raw().object_format()) && self.disk().is_ok_and(is_checked_out)
    }

    /// Whether the tested commit is a merge of `head` with the target branch, as CI makes for a pull request.
    fn merges_into_target(&self, tested: &Content, head: &str) -> bool {
        let other = match &tested.parents[..] {
            [other, own] | [own, other] if own == head => other,
            _ => return false,
        };
        let git = self.repo.raw();
        let Some(other) = parse_id(other).filter(|id| self.repo.has_commit(*id)) else {
            // The target has moved on since this clone was made.
            return true;
        };
        let default_branch = self.repo.default_branch().and_then(|name| self.repo.resolve(&name).ok());
        let mut targets = self.merging.targets.iter().copied().chain(default_branch);
        self.repo.health() == Health::Shallow
            || targets.any(|target| target == other || git.graph_descendant_of(target, other).unwrap_or(false))
    }
}

fn describe(Difference { path, later }: &Difference, run: &Manifest, tested: &Content, judged: &Content) -> String {
    let was_uncommitted = tested.commit == judged.commit && judged.uncommitted_id(path).is_none();
    if run.written.get(path) == Some(later) {
        format!("{path} changed while it ran")
    } else if was_uncommitted && run.is_from_ci() && tested.edited.contains_key(path) {
        format!("its job changed {path} first, which only the command under `collect` may do")
    } else if was_uncommitted && tested.uncommitted_id(path).is_some() {
        format!("it tested a version of {path} that is not committed")
    } else if later.is_none() {
        format!("{path} was deleted after it")
    } else {
        format!("{path} changed after it")
    }
}
