//! Whose failure it is, by the record, where trials did not tell.

use itertools::Itertools;
use patchgate_core::Known;
use patchgate_core::words::count;
use patchgate_runs::signature::{Place, Signature, gist};
use patchgate_runs::{Attribution, Failure, Origin, TestCase, TestStatus};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::definitions::{Label, block, labels_in, labels_of_test};
use crate::record::{self, Key, Test, Verdict, key_of};
use crate::{Baseline, Edits};

/// The words of messages such as `Failed` and `test failure`, which some runners give every failure.
const STOCK_WORDS: [&str; 8] = ["test", "assertion", "assertionerror", "fail", "failed", "failure", "error", "unknown"];

/// What the record knows of a test that failed.
#[derive(Clone, Copy)]
struct Witness<'a> {
    test: &'a Test,
    /// Its verdict is of the very commit that the change was tested against.
    is_current: bool,
    /// The change edits its definition.
    is_rewritten: bool,
    /// Its last recorded failure is the same as this one.
    failed_alike: bool,
}

impl Baseline {
    /// Gives each failure in `cases` what the record can add to its attribution. `branch` is what
    /// people call the default branch. It tells whether there was any failure.
    #[tracing::instrument(name = "origins from the record", skip_all)]
    pub fn attribute(&self, cases: &mut [TestCase], edits: &Edits, branch: &str) -> bool {
        let failed = cases.iter().positions(|case| case.status == TestStatus::Failed).collect_vec();
        if failed.is_empty() {
            return false;
        }
        let witnesses = self.witnesses();
        let rewritten = rewritten(&failed.iter().map(|&at| &cases[at]).collect_vec(), edits);
        for (position, &at) in failed.iter().enumerate() {
            let case = &cases[at];
            let failure = case.failure.as_deref().cloned().unwrap_or_default();
            // A test that cannot be shown to be unchanged is not excused.
            let is_rewritten = rewritten.as_ref().map_or(true, |rewritten| rewritten[position]);
            let witness = witnesses.get(&key_of(&case.id)).map(|&(test, is_current)| Witness {
                test,
                is_current,
                is_rewritten,
                failed_alike: failed_alike(test, &failure, edits),
            });
            let attribution = match (failure.attribution.origin, witness) {
                (Origin::Unknown, Some(witness)) => self.origin(witness, branch),
                (Origin::Unknown, None) if self.lists_every_test() => {
                    Some(Attribution::counted(Origin::Change, format!("{branch} has no test of this name")))
                }
                (Origin::Flaky, Some(witness)) => self.flake(&failure.attribution, witness, branch),
                _ => None,
            };
            if let Some(attribution) = attribution {
                cases[at].failure = Some(Box::new(Failure { attribution, ..failure }));
            }
        }
        true
    }

    /// Each recorded test, and whether its verdict is of the base itself. Where suites share a test,
    /// one in which it passed speaks for it, as that excuses least.
    fn witnesses(&self) -> FxHashMap<Key<'_>, (&Test, bool)> {
        let mut witnesses = FxHashMap::default();
        for suite in &self.record.suites {
            let ran_on_base = self.commits_older == 0 && suite.commit == self.record.commit;
            for test in &suite.tests {
                if test.verdict == Verdict::Passed || !witnesses.contains_key(&test.key()) {
                    witnesses.insert(test.key(), (test, ran_on_base && !test.is_carried));
                }
            }
        }
        witnesses
    }

    fn lists_every_test(&self) -> bool {
        let commit = Some(&self.record.commit);
        self.commits_older == 0 && self.record.suites.iter().all(|suite| suite.whole_at.as_ref() == commit)
    }

    fn origin(&self, witness: Witness, branch: &str) -> Option<Attribution> {
        let Witness { test, is_current, is_rewritten, failed_alike } = witness;
        let counted = |origin, evidence: String| Some(Attribution::counted(origin, evidence));
        let is_known_flake = failed_alike && test.history.looks_flaky(&self.record.runs);
        match test.verdict {
            Verdict::Failed if is_current && failed_alike && !is_rewritten => {
                Some(Attribution::excused(Origin::Base, format!("fails the same way on {branch}")))
            }
            _ if is_known_flake && !is_rewritten => {
                counted(Origin::Unknown, format!("failed in {}; run it again", self.rate(test, branch)))
            }
            Verdict::Failed if !is_current => {
                counted(Origin::Unknown, format!("failed on an older commit of {branch}, which excuses nothing"))
            }
            _ if !is_current => None,
            Verdict::Failed if is_rewritten => {
                counted(Origin::Change, format!("fails on {branch} too, but the change rewrites the test"))
            }
            Verdict::Failed if test.failure.as_deref().and_then(signature).is_none() => None,
            Verdict::Failed => counted(Origin::Change, format!("fails in another way on {branch}")),
            Verdict::Skipped => counted(Origin::Change, format!("is skipped on {branch}")),
            Verdict::Passed | Verdict::Flaky => counted(Origin::Change, format!("passes on {branch}")),
        }
    }

    /// For a failure that passed when run again. The record excuses it if it is as flaky on the base.
    fn flake(&self, tried: &Attribution, witness: Witness, branch: &str) -> Option<Attribution> {
        let Witness { test, is_current, is_rewritten, failed_alike } = witness;
        if !test.history.looks_flaky(&self.record.runs) {
            return None;
        }
        let is_proven = test.history.proven_flakes(&self.record.runs) != 0 && failed_alike;
        let evidence = format!("passed when run again; {}", self.rate(test, branch));
        let excused = tried.excused || (is_current && is_proven && !is_rewritten);
        Some(Attribution { excused, evidence, ..tried.clone() })
    }

    /// `4 of main's last 60 runs`.
    fn rate(&self, test: &Test, branch: &str) -> String {
        let runs = count(test.history.ran.count_ones() as usize, "run");
        format!("{} of {branch}'s last {runs}", test.history.troubled().count_ones())
    }
}

fn failed_alike(test: &Test, now: &Failure, edits: &Edits) -> bool {
    let Some(mut before) = test.failure.as_deref().cloned() else { return false };
    let mut now = record::Failure::of(now);
    // A runner's own report may lack the type that `collect` writes.
    if before.kind.is_empty() || now.kind.is_empty() {
        (before.kind, now.kind) = Default::default();
    }
    let line_on_base = |place: &Place| match edits.tested.files.iter().find(|file| place.may_be_in(&file.path)) {
        Some(file) => file.old_line(place.line),
        None => Some(place.line),
    };
    signature(&now).zip(signature(&before)).is_some_and(|(now, before)| now.is_like(&before, line_on_base))
}

/// Nothing for a failure that says no more than that it failed, since any other failure would look the same.
fn signature(failure: &record::Failure) -> Option<Signature> {
    let record::Failure { kind, message, text } = failure.clone();
    let failure = Failure { kind, message, text, ..Failure::default() };
    let is_telling = |line: &&str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.any(|word| !STOCK_WORDS.contains(&word.to_lowercase().as_str()))
    };
    Some(Signature::of(&failure)).filter(|it| !it.places.is_empty() || gist(&failure).iter().any(is_telling))
}

/// For each test, whether the change edits a definition of its name.
fn rewritten(cases: &[&TestCase], edits: &Edits) -> Known<Vec<bool>> {
    let wanted: FxHashSet<Label> = cases.iter().flat_map(|case| labels_of_test(&case.id.name)).collect();
    let files = edits.versions()?;
    let mut edited = FxHashSet::<Label>::default();
    for file in &files {
        let (before, after) = (definitions(&file.before, &wanted), definitions(&file.after, &wanted));
        edited.extend(before.keys().chain(after.keys()).filter(|label| before.get(label) != after.get(label)));
    }
    let is_edited = |case: &&TestCase| labels_of_test(&case.id.name).iter().any(|label| edited.contains(label));
    Ok(cases.iter().map(is_edited).collect())
}

/// The lines of every definition in `text` that has one of the `wanted` labels.
fn definitions<'a>(text: &'a str, wanted: &FxHashSet<Label>) -> FxHashMap<Label<'a>, Vec<&'a str>> {
    let lines = text.lines().collect_vec();
    let mut found = FxHashMap::<Label, Vec<&str>>::default();
    for (start, line) in lines.iter().enumerate() {
        for label in labels_in(line).filter(|label| wanted.contains(label)) {
            found.entry(label).or_default().extend(block(&lines, start));
        }
    }
    found
}
