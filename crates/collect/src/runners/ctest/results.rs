//! ctest's verdicts. Its output shows which tests are running, and its JUnit file how each one ended.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use junit_parser::TestStatus as Parsed;
use patchgate_core::{Context, Result};
use patchgate_runs::{TestId, TestStatus};
use regex::Regex;

use crate::events::{Event, Verdict};
use crate::session::Session;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub struct Results<'a> {
    session: &'a Session,
    /// The planned tests by name, in ctest's order.
    planned: HashMap<String, VecDeque<TestId>>,
    /// By ctest's numbers.
    running: HashMap<String, TestId>,
    /// `--repeat until-pass` leaves only the last try in the JUnit file.
    failed_once: HashSet<TestId>,
}

impl<'a> Results<'a> {
    pub fn plan(session: &'a Session, tests: Vec<TestId>) -> Result<Self> {
        let mut planned: HashMap<String, VecDeque<TestId>> = HashMap::new();
        tests.iter().for_each(|id| planned.entry(id.name.clone()).or_default().push_back(id.clone()));
        session.record(&Event::Plan { tests })?;
        Ok(Self { session, planned, running: HashMap::new(), failed_once: HashSet::new() })
    }

    pub fn read(&mut self, line: &[u8]) {
        static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +Start +([0-9]+): (.*?)\r?\n"));
        static END: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ 0-9/]* Test +#([0-9]+): (.*)"));
        let line = String::from_utf8_lossy(line);
        let event = if let Some(start) = START.captures(&line) {
            let id = self.planned.get(&start[2]).and_then(|namesakes| namesakes.iter().exactly_one().ok());
            let is_new = |id: &&TestId| self.running.insert(start[1].to_owned(), (*id).clone()).is_none();
            id.filter(is_new).map(|id| Event::Start(id.clone()))
        } else {
            END.captures(&line).and_then(|end| {
                let id = self.running.remove(&end[1])?;
                self.failed_once.extend(end[2].contains("***").then(|| id.clone()));
                Some(Event::Stop(id))
            })
        };
        // These only name a test that hangs. If they are lost, so are the verdicts, and that is reported.
        event.inspect(|event| _ = self.session.record(event));
    }

    /// Records the verdicts of the planned tests. Those of fixtures that ran for them are left out.
    pub fn finish(mut self, report: &Path) -> Result<()> {
        let file = fs::File::open(report).context("no reports: ctest 3.21 or later must write its JUnit file")?;
        let suites = junit_parser::from_reader(BufReader::new(file)).context(report.display())?;
        self.running.into_values().try_for_each(|id| self.session.record(&Event::Stop(id)))?;
        for case in suites.suites.into_iter().flat_map(|suite| suite.cases) {
            let Some(id) = self.planned.get_mut(&case.original_name).and_then(VecDeque::pop_front) else { continue };
            let output = case.system_out.unwrap_or_default();
            let (status, cause) = match case.status {
                Parsed::Success if output == "Disabled" => (TestStatus::Skipped, String::new()),
                Parsed::Success if self.failed_once.contains(&id) => (TestStatus::Flaky, String::new()),
                Parsed::Success => (TestStatus::Passed, String::new()),
                Parsed::Skipped(why) if why.message.starts_with("SKIP_") || why.message == "Disabled" => {
                    (TestStatus::Skipped, why.message)
                }
                // ctest also writes <skipped> for a program that is missing and for a fixture that failed.
                Parsed::Skipped(why) => (TestStatus::Failed, why.message),
                Parsed::Failure(why) => (TestStatus::Failed, why.message),
                Parsed::Error(why) => (TestStatus::Failed, why.message),
            };
            let mut verdict = Verdict { lane: "ctest".into(), ..Verdict::new(id, status) };
            verdict.case.seconds = Some(case.time);
            if status == TestStatus::Failed {
                (verdict.failure.message, verdict.failure.text) = (message(&output, &cause), output);
            }
            self.session.record(&verdict.into())?;
        }
        Ok(())
    }
}

/// A test is a whole program, so all that it prints is its message, but for GoogleTest's progress and times.
fn message(output: &str, cause: &str) -> String {
    static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^(?:\[(?: RUN +| +OK |-+|=+|  PASSED  )\]|Running main\(\) from |Note: Google Test filter).*\n| \([0-9]+ ms\)$",
        )
    });
    let said = PROGRESS.replace_all(output, "");
    [said.trim(), cause].into_iter().filter(|part| !part.is_empty() && *part != "Failed").join("\n")
}
