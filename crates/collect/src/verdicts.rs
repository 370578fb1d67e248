//! Joins the units of a journal into one run, and decides whether it is whole.

use std::collections::HashMap;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use itertools::Itertools;
use patchgate_core::words::{count, some_of};
use patchgate_runs::{Failure, SuiteError, TestCase, TestId, TestRun, TestStatus};

use crate::command::Script;
use crate::journal::{Journal, Unit, weight};
use crate::process::shell_status;

/// How the command ended.
pub struct Exit {
    pub status: ExitStatus,
    /// The `--timeout` that stopped it.
    pub timeout: Option<Duration>,
    /// The signal that asked it to stop.
    pub signal: Option<i32>,
}

/// A run, and where each of its failures came from.
pub struct Verdicts<'a> {
    pub run: TestRun,
    pub failures: Vec<Failed<'a>>,
    /// The exit status stands for failed tests, and for nothing else.
    pub status_is_explained: bool,
}

/// A test of the run, as one unit saw it fail. A test that ran in several may be here several times.
pub struct Failed<'a> {
    /// Its id in the run, which differs from its unit's if another folder has a test of that name.
    pub id: TestId,
    pub unit: &'a Unit,
    pub case: &'a TestCase,
}

pub fn judge<'a>(journal: &'a Journal, script: &Script, exit: &Exit) -> Verdicts<'a> {
    let (cases, failures) = join(journal);
    let mut run = TestRun { cases, suite_errors: journal.errors().cloned().collect(), ..TestRun::default() };
    let mut gaps = stop_from_outside(exit).into_iter().chain(journal.units.iter().filter_map(gap));
    run.cut_short = gaps.next().or_else(|| journal.loss.clone());
    if let Some(limit) = exit.timeout {
        name_hung_tests(&mut run, &failures, limit);
    }
    if let Some(reason) = run.cut_short.clone().filter(|_| !journal.has_failures() && journal.has_verdicts()) {
        let failure = Failure { message: reason, ..Failure::default() };
        run.suite_errors.push(SuiteError { name: "the run".into(), failure });
    }
    // A script that stopped at a failure still exits 0 behind `| tee` or `|| true`.
    if journal.has_failures() && run.cut_short.is_none() {
        run.cut_short = script.why_it_may_have_stopped(&journal.units);
    }
    let failed_by_tests = !exit.status.success() && journal.has_failures();
    let status_is_explained = failed_by_tests && explains(journal, script, shell_status(exit.status));
    Verdicts { run, failures, status_is_explained }
}

/// The same name in the same folder is one test run twice, as on two versions of Python, and its worst result stands.
fn join(journal: &Journal) -> (Vec<TestCase>, Vec<Failed<'_>>) {
    let (mut cases, mut failures) = (Vec::<TestCase>::new(), Vec::new());
    let mut positions: HashMap<(&Path, &TestId), usize> = HashMap::new();
    let mut namesakes: HashMap<(&str, &str), u32> = HashMap::new();
    for unit in journal.units.iter().sorted_by_key(|unit| &unit.invocation.folder) {
        for case in unit.cases().sorted_by_key(|case| &case.id) {
            let at = *positions.entry((&unit.invocation.folder, &case.id)).or_insert_with(|| {
                let earlier = namesakes.entry((&case.id.classname, &case.id.name)).or_default();
                cases.push(TestCase { id: TestId { occurrence: *earlier, ..case.id.clone() }, ..case.clone() });
                *earlier += 1;
                cases.len() - 1
            });
            if weight(case.status) > weight(cases[at].status) {
                cases[at] = TestCase { id: cases[at].id.clone(), ..case.clone() };
            }
            if case.status == TestStatus::Failed {
                failures.push(Failed { id: cases[at].id.clone(), unit, case });
            }
        }
    }
    (cases, failures)
}

fn stop_from_outside(exit: &Exit) -> Option<String> {
    let timeout =
        exit.timeout.map(|limit| format!("the command was stopped by --timeout, after {} s", limit.as_secs()));
    timeout.or_else(|| exit.signal.map(|signal| format!("the command was interrupted by signal {signal}")))
}

/// Why some of a unit's tests may not have run.
fn gap(unit: &Unit) -> Option<String> {
    let runner = if unit.runner.is_empty() { "the runner" } else { &unit.runner };
    if !unit.missing.is_empty() {
        let names = some_of(&unit.missing.iter().collect_vec(), 3);
        return Some(format!("{runner} left out {}: {names}", count(unit.missing.len(), "planned test")));
    }
    let died = !unit.unfinished.is_empty() || (!unit.runner.is_empty() && unit.status.is_none());
    unit.cut.clone().or_else(|| died.then(|| format!("{runner} crashed or exited before its end")))
}

fn name_hung_tests(run: &mut TestRun, failures: &[Failed], limit: Duration) {
    let hung = failures.iter().filter(|failed| failed.unit.unfinished.contains(&failed.case.id));
    let hung = hung.map(|failed| &failed.id).collect_vec();
    for failure in run.cases.iter_mut().filter(|case| hung.contains(&&case.id)).filter_map(|it| it.failure.as_mut()) {
        failure.message =
            format!("the test was still running when --timeout ended the run, after {} s", limit.as_secs());
    }
}

/// Whether each runner that failed did so for its tests, and the command only passed that on.
fn explains(journal: &Journal, script: &Script, status: i32) -> bool {
    let red = journal.units.iter().filter(|unit| unit.status != Some(0)).collect_vec();
    let was_retried = |unit: &Unit| unit.cases().any(|case| case.status == TestStatus::Flaky);
    let all_have_a_cause = red.iter().all(|unit| unit.status.is_some() && (unit.has_failures() || was_retried(unit)));
    all_have_a_cause && (red.iter().any(|unit| unit.status == Some(status)) || script.own_statuses.contains(&status))
}
