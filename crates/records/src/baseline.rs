//! Finds the record that a change is compared with.

use patchgate_core::{Known, Unknown};
use patchgate_git::{Oid, Repo, short};
use rustc_hash::FxHashSet;

use crate::record::key_of;
use crate::store::checked;
use crate::{Ancestry, Record, Store, SuiteRun};

/// Each may cost a request, and a store may list commits that turn out to have no record.
const MOST_READS: usize = 3;

/// The record that stands for the commit that a change was tested against.
pub struct Baseline {
    pub record: Record,
    /// How many commits older than that the record is.
    pub commits_older: usize,
}

impl Baseline {
    /// The record of `base`, or else of its nearest ancestor that has one. A broken one is an unknown.
    #[tracing::instrument(name = "find record", skip_all)]
    pub fn find(store: &dyn Store, repo: &Repo, base: Oid) -> Known<Option<Self>> {
        let (base_id, recorded) = (base.to_string(), store.commits(&base.to_string())?);
        // The usual case needs no walk through history.
        let has_own = recorded.contains(&base_id);
        if has_own && let Some(record) = read(store, &base_id)? {
            return Ok(Some(Self { record, commits_older: 0 }));
        }
        if recorded.len() == usize::from(has_own) {
            return Ok(None);
        }
        let ancestry = Ancestry::of(repo, base);
        for commit in ancestry.among(recorded).iter().take(MOST_READS).skip(usize::from(has_own)) {
            if let Some(record) = read(store, commit)? {
                return Ok(Some(Self { record, commits_older: ancestry.age(commit) }));
            }
        }
        Ok(None)
    }

    /// Whether `run` only repeats the others of `runs`, and the record lacks it. A policy without suites that is
    /// given beside one with them brings a suite of every report, which `record` may not have been told of.
    pub(crate) fn can_do_without(&self, run: &SuiteRun, runs: &[SuiteRun]) -> bool {
        if !run.name.is_empty() || runs.len() == 1 || self.record.suite(run.name).is_some() {
            return false;
        }
        let named = runs.iter().filter(|other| !other.name.is_empty()).flat_map(|other| &other.cases);
        let named: FxHashSet<_> = named.map(|case| key_of(&case.id)).collect();
        run.cases.iter().all(|case| named.contains(&key_of(&case.id)))
    }

    pub(crate) fn lacks(&self, what: &str, suite: &str) -> Unknown {
        let of_suite = if suite.is_empty() { String::new() } else { format!(" of the suite `{suite}`") };
        let commit = short(&self.record.commit);
        Unknown(format!(
            "the record of {commit} has no {what}{of_suite}; record a run of the default branch with all its reports"
        ))
    }
}

fn read(store: &dyn Store, commit: &str) -> Known<Option<Record>> {
    store.read(commit)?.map(|bytes| checked(&bytes, commit, store)).transpose()
}
