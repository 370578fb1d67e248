//! After a failure, runs tests again to learn whose failure it is, and what makes it pass.
//!
//! `reruns`, `origins` and `flakes` answer the first question, `reverts` and `edits` the second. All run in a `lab`, which keeps
//! a `copy` of the project. What was seen is written to the run's folder after each step.

mod copy;
mod edits;
mod flakes;
mod lab;
mod origins;
mod probe;
mod reach;
mod reruns;
mod reverts;
mod subject;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use lab::Lab;
use patchgate_core::{Error, Known, Result, Unknown};
use patchgate_git::Repo;
use patchgate_locate::{Cause, Inputs, Options, Ranking, Suspect};
use patchgate_runs::signature::Signature;
use patchgate_runs::trials::{Explained, Trials};
use patchgate_runs::{Attribution, Origin, TestCase, TestId};
use reruns::{Behaviour, Failing};
use subject::Subject;

use crate::journal::Unit;
use crate::request::{Base, Request};
use crate::runner::AfterRun;
use crate::runners::runner_named;
use crate::session::Session;
use crate::verdicts::Failed;
use patchgate_core::paths::relative;

/// Failing tests that are run again. Of more, a few of each cause are chosen, and the others' origin stays unknown.
const MAX_SAMPLED: usize = 200;
/// The most trials of edits for each cause, the largest first. Further causes get none.
const EDIT_TRIALS: [usize; 3] = [60, 20, 20];
/// So many of those come before the search of the whole change.
const EARLY_EDIT_TRIALS: usize = 10;
const TESTS_PER_CAUSE: usize = 3;
const SUSPECTS_PER_CAUSE: usize = 20;
/// By default, reverts and edits may take as long as the run did, or this if it is more.
const LEAST_SEARCH_TIME: Duration = Duration::from_secs(30);
/// Edits that lead anywhere mostly do so early. The rest of that time is for following them up.
const SHARE_OF_WIDE_SEARCH: f64 = 0.4;
/// A copy may have to be built before its first trial.
const START_UP: Duration = Duration::from_secs(120);

/// What must outlive the trials.
pub struct Workshop {
    repo: Repo,
    copy_root: PathBuf,
    subject: Known<Subject>,
}

impl Workshop {
    pub fn open(session: &Session, find_base: &dyn Fn(&Repo) -> Known<Base>) -> Result<Self> {
        let base = find_base(&Repo::open(&session.root)?);
        // Only now does it see what was fetched.
        let repo = Repo::open(&session.root)?;
        let subject = base.and_then(|base| Subject::new(&repo, &base).map_err(Unknown::from));
        // Whoever runs the tests on the base itself wants to know which line is wrong, not whose fault it is.
        let subject = subject.and_then(|subject| match subject.change.files.is_empty() {
            true => Err(Unknown::because(format_args!("nothing differs from {}", subject.base_name))),
            false => Ok(subject),
        });
        // Some projects take their name from their folder. Some tools resolve links in a path, and some do not.
        let scratch = session.work.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| session.work.clone());
        let copy_root = scratch.join("copy").join(session.root.file_name().unwrap_or("project".as_ref()));
        Ok(Self { repo, copy_root, subject })
    }
}

pub struct Inquiry<'a> {
    after: &'a AfterRun<'a>,
    failures: &'a [Failed<'a>],
    subject: &'a Known<Subject>,
    lab: Lab<'a>,
    run_time: Duration,
    /// The failures that a copy of the project repeats, each with its name in the run.
    repeatable: Vec<(String, &'a Unit, Failing)>,
    pub trials: Trials,
}

/// What is known of the failures before any trial.
pub fn commands(failures: &[Failed], root: &Path) -> Trials {
    let explained = failures.iter().unique_by(|failed| &failed.id).map(|failed| {
        let command = runner_named(&failed.unit.runner).and_then(|runner| runner.command_for(failed.unit, failed.case));
        let command = command.map(|command| match relative(root, &failed.unit.invocation.folder).as_str() {
            "" => command,
            folder => format!("cd {} && {command}", shlex::try_quote(folder).unwrap_or_default()),
        });
        Explained { id: failed.id.clone(), command, attribution: Attribution::default() }
    });
    Trials { failures: explained.collect(), statements: Vec::new() }
}

impl<'a> Inquiry<'a> {
    pub fn new(
        workshop: &'a Workshop,
        after: &'a AfterRun<'a>,
        failures: &'a [Failed<'a>],
        run_time: Duration,
    ) -> Self {
        let lab = Lab::new(after.session, &workshop.repo, &workshop.copy_root, after.deadline);
        let trials = commands(failures, &after.session.root);
        Self { after, failures, subject: &workshop.subject, lab, run_time, repeatable: Vec::new(), trials }
    }

    fn limit(&self) -> Duration {
        2 * self.run_time + START_UP
    }

    #[tracing::instrument(skip_all)]
    pub fn find_origins(&mut self) -> Result<()> {
        let sampled = sample(self.failures);
        let mut by_unit: HashMap<&str, HashMap<TestId, Attribution>> = HashMap::new();
        for unit in self.after.journal.units.iter().filter(|unit| !unit.runner.is_empty()) {
            let tests =
                unit.failures().filter(|case| sampled.contains(&(unit.id.as_str(), &case.id))).cloned().collect_vec();
            let verdicts = by_unit.entry(&unit.id).or_default();
            if let Err(error) = self.hear(unit, &tests, verdicts) {
                for test in &tests {
                    let evidence = format!("its trials did not finish: {}", error.message());
                    verdicts.entry(test.id.clone()).or_insert_with(|| Attribution::counted(Origin::Unknown, evidence));
                }
            }
        }
        // A test that failed in several units is excused only if it is in each.
        let each = self.failures.iter().map(|failed| {
            let found = by_unit.get(failed.unit.id.as_str()).and_then(|verdicts| verdicts.get(&failed.case.id));
            (&failed.id, found.cloned().unwrap_or_default())
        });
        let mut gravest =
            each.into_grouping_map().min_by_key(|_, attribution| (attribution.excused, attribution.origin));
        for explained in &mut self.trials.failures {
            explained.attribution = gravest.remove(&explained.id).unwrap_or_default();
        }
        self.trials.write(&self.after.session.folder)
    }

    fn hear(&mut self, unit: &'a Unit, tests: &[TestCase], verdicts: &mut HashMap<TestId, Attribution>) -> Result<()> {
        let limit = self.limit();
        let failing = reruns::rerun(&mut self.lab, unit, tests, limit)?;
        for test in &failing {
            let attribution = match (test.behaviour, self.subject) {
                (Behaviour::Unrepeated, _) => Attribution::counted(Origin::Unknown, "could not be run again"),
                (Behaviour::Flaky, _) => Attribution::counted(Origin::Flaky, "passed when run again"),
                (_, Err(why)) => Attribution::counted(Origin::Unknown, format!("was not tried on the base: {why}")),
                (_, Ok(_)) => continue,
            };
            verdicts.insert(test.case.id.clone(), attribution);
        }
        let Ok(subject) = self.subject else { return Ok(()) };
        let mut hearing =
            origins::Hearing { lab: &mut self.lab, unit, subject, run_time: self.run_time, limit, verdicts };
        let repeated: HashSet<TestId> = hearing.hear(&failing)?.into_iter().map(|test| test.case.id.clone()).collect();
        for test in failing.into_iter().filter(|test| repeated.contains(&test.case.id)) {
            let in_run =
                self.failures.iter().find(|failed| failed.unit.id == unit.id && failed.case.id == test.case.id);
            self.repeatable.extend(in_run.map(|failed| (failed.id.to_string(), unit, test)));
        }
        Ok(())
    }

    /// Whether any failure may be the change's, so that lines are worth measuring.
    pub fn has_accusers(&self) -> bool {
        self.trials.failures.iter().any(|failure| failure.attribution.may_accuse())
    }

    #[tracing::instrument(skip_all)]
    pub fn find_remedies(&mut self, request: &Request) -> Result<()> {
        let Ok(subject) = self.subject else { return Ok(()) };
        if self.repeatable.is_empty() || self.lab.time_left().is_zero() {
            return Ok(());
        }
        let ranking = self.rank(subject)?;
        (self.after.tell)(if request.may_invent {
            "trying reverts and small edits, in a copy"
        } else {
            "trying reverts, in a copy"
        });
        let mut narrows_at = self.lab.deadline;
        if request.budget.is_none() {
            let (now, search_time) = (Instant::now(), self.run_time.max(LEAST_SEARCH_TIME));
            self.lab.deadline = self.lab.deadline.min(now + search_time);
            narrows_at = now + search_time.mul_f64(SHARE_OF_WIDE_SEARCH);
        }
        let texts = reverts::revertible_texts(subject);
        let reverter = reverts::Reverter::new(subject, &texts);
        let not_the_changes = self.trials.failures.iter().filter(|failure| !failure.attribution.may_accuse());
        let excused = not_the_changes.map(|failure| failure.id.clone()).collect();
        let limit = self.limit();
        let editing = edits::EditSearch {
            subject,
            journal: self.after.journal,
            excused: &excused,
            may_invent: request.may_invent,
            suite_limit: limit,
            narrows_at,
        };
        for (at, (cause, most_edits)) in ranking.causes.iter().zip(EDIT_TRIALS).enumerate() {
            let Some((name, unit, watched)) = watched_for(cause, &self.repeatable) else { continue };
            let suspects: Vec<&Suspect> =
                ranking.suspects.iter().filter(|it| it.cause == at).take(SUSPECTS_PER_CAUSE).collect();
            let mut probe = probe::Probe::new(&mut self.lab, unit, watched, name, limit);
            // Running out of time only ends the search. What was seen until then stands.
            let searched = search(&reverter, &editing, &mut probe, &suspects, most_edits);
            self.trials.statements.extend(probe.finish());
            self.trials.write(&self.after.session.folder)?;
            if !matches!(searched, Ok(false)) {
                break;
            }
        }
        Ok(())
    }

    /// The suspects by this run's reports alone.
    fn rank(&self, subject: &Subject) -> Result<Ranking> {
        let folder = &self.after.session.folder;
        let name = |path: &Path| vec![path.display().to_string()];
        let own = patchgate_runs::Request {
            junit: name(&folder.join("junit.xml")),
            coverage: name(folder),
            ..Default::default()
        };
        let mut reports = patchgate_runs::load(&own, Some(&subject.sources))?;
        let tests = reports.tests.as_mut().map_err(Error::new)?;
        self.trials.explain(&mut tests.cases);
        let (coverage, change) =
            (reports.coverage.as_ref().ok(), Some(&subject.change).filter(|it| !it.files.is_empty()));
        let inputs = Inputs { tests, coverage, sources: Some(&subject.sources), change, kinds: &subject.kinds };
        patchgate_locate::locate(
            &inputs,
            &Options { top: EDIT_TRIALS.len() * SUSPECTS_PER_CAUSE, ..Options::default() },
        )
    }
}

/// Reverts and edits for one cause. Returns whether they found a fix.
fn search<'a>(
    reverter: &reverts::Reverter,
    editing: &edits::EditSearch<'a, '_>,
    probe: &mut probe::Probe<'a, '_>,
    suspects: &[&Suspect],
    mut most_edits: usize,
) -> Result<bool> {
    let mut progress = edits::Progress::default();
    if !reverter.try_alone(probe, suspects)? {
        // New code seldom reverts in parts, so its search is long and fruitless. A slip there yields to a few edits.
        if editing.search(probe, suspects, &mut progress, EARLY_EDIT_TRIALS)? {
            return Ok(true);
        }
        most_edits -= EARLY_EDIT_TRIALS;
        reverter.search(probe)?;
    }
    editing.search(probe, suspects, &mut progress, most_edits)
}

/// A few of a cause's tests, all of one unit, the quickest first.
fn watched_for<'a, 'f>(
    cause: &Cause,
    repeatable: &'f [(String, &'a Unit, Failing)],
) -> Option<(String, &'a Unit, Vec<&'f Failing>)> {
    let own = repeatable.iter().filter(|(name, ..)| cause.tests.contains(name));
    let seconds = |test: &Failing| test.case.seconds.unwrap_or(0.0).round() as u64;
    let own = own.sorted_by_key(|(_, _, test)| (test.behaviour != Behaviour::FailsAlone, seconds(test))).collect_vec();
    let (name, unit, first) = own.first()?;
    // Tests of one file or class load together.
    let alike =
        own.iter().filter(|(_, other, test)| other.id == unit.id && test.case.id.classname == first.case.id.classname);
    Some((name.clone(), unit, alike.map(|(_, _, test)| test).take(TESTS_PER_CAUSE).collect()))
}

/// The failures to run again, by unit and id: the first of each kind, then the second of each, and so on.
fn sample<'a>(failures: &'a [Failed]) -> HashSet<(&'a str, &'a TestId)> {
    let mut seen_of_kind: HashMap<String, usize> = HashMap::new();
    let turns = failures.iter().map(|failed| {
        let said = failed.case.failure.as_deref().map(|failure| Signature::of(failure).said).unwrap_or_default();
        let kind = said.chars().filter(|letter| letter.is_alphabetic()).take(40).collect();
        let seen = seen_of_kind.entry(kind).or_default();
        *seen += 1;
        (*seen, failed)
    });
    let chosen = turns.sorted_by_key(|(turn, _)| *turn).take(MAX_SAMPLED);
    chosen.map(|(_, failed)| (failed.unit.id.as_str(), &failed.case.id)).collect()
}
