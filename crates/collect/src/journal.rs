//! What the hooks reported, by each start of a runner.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use patchgate_core::{Error, Result};
use patchgate_runs::{Failure, SuiteError, TestCase, TestId, TestStatus};

use crate::events::{Begin, Event, Verdict};
use crate::invocation::Invocation;
use crate::session::{self, Session};
use patchgate_core::paths::relative;

#[derive(Default)]
pub struct Journal {
    pub units: Vec<Unit>,
    pub notes: Vec<String>,
    /// Why it could not be read.
    pub loss: Option<String>,
}

/// One start of a runner.
#[derive(Default)]
pub struct Unit {
    /// As its journal files are named.
    pub id: String,
    /// Empty if the hook did not announce itself.
    pub runner: String,
    pub invocation: Invocation,
    pub details: serde_json::Value,
    /// In the order in which they ended. Files are named from the repository's top.
    pub tests: Vec<Tested>,
    pub errors: Vec<SuiteError>,
    /// Planned tests that got no result.
    pub missing: BTreeSet<TestId>,
    /// Tests that started and never ended. They are among `tests`, as failures.
    pub unfinished: BTreeSet<TestId>,
    pub cut: Option<String>,
    pub leaks: Vec<String>,
    /// The runner's exit status, if it came to its end.
    pub status: Option<i32>,
    positions: HashMap<TestId, usize>,
}

pub struct Tested {
    pub case: TestCase,
    /// Equal for tests that shared a process.
    pub lane: String,
}

impl Journal {
    pub fn read(session: &Session) -> Result<Self> {
        Self::read_place(session, "journal")
    }

    pub fn read_place(session: &Session, place: &str) -> Result<Self> {
        let mut readers: BTreeMap<String, UnitReader> = BTreeMap::new();
        let mut notes = Vec::new();
        for file in session::files_in(&session.work.join(place))? {
            let reader = readers.entry(session::unit_of(&file)).or_default();
            for event in session::records_in(&file) {
                reader.take(event?, &session.root, &mut notes);
            }
        }
        let retried: HashSet<TestId> = readers.values().flat_map(|reader| &reader.recovered).cloned().collect();
        let mut units: Vec<Unit> = readers.into_iter().map(|(id, reader)| reader.finish(id)).collect();
        units.retain(|unit| !unit.runner.is_empty() || !unit.tests.is_empty() || !unit.errors.is_empty());
        // A retry may be another start of the runner, as under gotestsum.
        for test in units.iter_mut().flat_map(|unit| &mut unit.tests) {
            if test.case.status == TestStatus::Failed && retried.contains(&test.case.id) {
                test.case.status = TestStatus::Flaky;
            }
        }
        Ok(Self { units, notes, loss: None })
    }

    pub fn lost(cause: &Error) -> Self {
        let loss = "its verdicts were lost; if a test clears the temporary folder, give the tests one of their own, \
                    as in `patchgate collect -- env TMPDIR=FOLDER COMMAND`";
        let notes = vec![format!("the tests' verdicts were lost: {cause}")];
        Self { notes, loss: Some(loss.to_owned()), ..Self::default() }
    }

    pub fn units_of<'a>(&'a self, runner: &'a str) -> impl Iterator<Item = &'a Unit> {
        self.units.iter().filter(move |unit| unit.runner == runner)
    }

    pub fn cases(&self) -> impl Iterator<Item = &TestCase> {
        self.units.iter().flat_map(Unit::cases)
    }

    pub fn errors(&self) -> impl Iterator<Item = &SuiteError> {
        self.units.iter().flat_map(|unit| &unit.errors)
    }

    /// Whether a hook reported a test or an error.
    pub fn has_verdicts(&self) -> bool {
        self.cases().next().is_some() || self.errors().next().is_some()
    }

    pub fn has_failures(&self) -> bool {
        self.units.iter().any(Unit::has_failures)
    }

    /// The worst result of this test in any unit.
    pub fn case(&self, id: &TestId) -> Option<&TestCase> {
        self.units.iter().filter_map(|unit| unit.case(id)).max_by_key(|case| weight(case.status))
    }

    pub fn status(&self, id: &TestId) -> Option<TestStatus> {
        self.case(id).map(|case| case.status)
    }
}

impl Unit {
    pub fn cases(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().map(|test| &test.case)
    }

    pub fn case(&self, id: &TestId) -> Option<&TestCase> {
        self.positions.get(id).map(|at| &self.tests[*at].case)
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestCase> {
        self.cases().filter(|case| case.status == TestStatus::Failed)
    }

    pub fn has_failures(&self) -> bool {
        !self.errors.is_empty() || self.failures().next().is_some()
    }

    fn add(&mut self, test: Tested) {
        let Some(&at) = self.positions.get(&test.case.id) else {
            self.positions.insert(test.case.id.clone(), self.tests.len());
            return self.tests.push(test);
        };
        // The same test again, as with `go test -count=2` or an error in its teardown.
        let rank = |case: &TestCase| (weight(case.status), case.failure.as_ref().is_some_and(|it| !it.text.is_empty()));
        if rank(&test.case) > rank(&self.tests[at].case) {
            self.tests[at] = test;
        }
    }
}

/// Which of two results of one test stands.
pub fn weight(status: TestStatus) -> u8 {
    match status {
        TestStatus::Skipped => 0,
        TestStatus::Passed => 1,
        TestStatus::Flaky => 2,
        TestStatus::Failed | TestStatus::Quarantined => 3,
    }
}

#[derive(Default)]
struct UnitReader {
    unit: Unit,
    planned: BTreeSet<TestId>,
    /// Starts less stops. Two processes may report the two, in either order.
    running: HashMap<TestId, i32>,
    /// Tests that passed when the runner tried them again.
    recovered: Vec<TestId>,
}

impl UnitReader {
    fn take(&mut self, event: Event, root: &Path, notes: &mut Vec<String>) {
        match event {
            Event::Begin(begin) => self.begin(begin),
            Event::Plan { tests } => self.planned.extend(tests),
            Event::Start(id) => *self.running.entry(id).or_default() += 1,
            Event::Stop(id) => *self.running.entry(id).or_default() -= 1,
            Event::Result(verdict) => self.result(*verdict, root),
            Event::Error { name, text } => {
                let error = SuiteError { name, failure: Failure { text, ..Failure::default() } };
                if !self.unit.errors.contains(&error) {
                    self.unit.errors.push(error);
                }
            }
            Event::Note { text } if notes.contains(&text) => {}
            Event::Note { text } => notes.push(text),
            Event::Cut { reason } => self.unit.cut = Some(reason),
            Event::Leak { path } => self.unit.leaks.push(path),
            Event::End { status } => self.unit.status = Some(status),
        }
    }

    fn begin(&mut self, begin: Begin) {
        let mut words = begin.command.into_iter().map(OsString::from);
        self.unit.invocation = Invocation {
            program: words.next().unwrap_or_default().into(),
            arguments: words.collect(),
            folder: begin.folder,
            variables: begin.variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        };
        (self.unit.runner, self.unit.details) = (begin.runner, begin.details);
    }

    fn result(&mut self, verdict: Verdict, root: &Path) {
        let Verdict { mut case, failure, lane, is_retry } = verdict;
        *self.running.entry(case.id.clone()).or_default() -= 1;
        case.file = case.file.filter(|file| !file.is_empty()).map(|file| relative(root, Path::new(&file)));
        if matches!(case.status, TestStatus::Failed | TestStatus::Flaky) {
            case.failure = Some(Box::new(failure));
        }
        if is_retry && case.status == TestStatus::Passed {
            self.recovered.push(case.id.clone());
        }
        self.unit.add(Tested { case, lane });
    }

    fn finish(self, id: String) -> Unit {
        let mut unit = Unit { id, ..self.unit };
        unit.unfinished = self.running.into_iter().filter(|(_, open)| *open > 0).map(|(id, _)| id).collect();
        for id in unit.unfinished.clone() {
            let message = "the test did not finish: its process crashed, exited or was stopped".to_owned();
            let failure = Some(Box::new(Failure { message, ..Failure::default() }));
            unit.add(Tested { case: TestCase { id, failure, ..TestCase::default() }, lane: String::new() });
        }
        unit.missing = self.planned.into_iter().filter(|id| unit.case(id).is_none()).collect();
        unit
    }
}
