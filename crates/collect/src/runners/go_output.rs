//! Reads the verdicts from a Go test binary's verbose output, and gives back what the user asked to see.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use patchgate_core::Result;
use regex::Regex;

use crate::events::{Event, Verdict};
use crate::session::Session;
use crate::watch::Tail;
use patchgate_runs::{TestId, TestStatus};

/// A test's own output may lack a line break, so these can start anywhere in a line.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:=== (RUN|PAUSE|CONT|NAME) +(\S*)| *--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\))\r?\n$")
        .expect("the pattern is valid")
});

#[derive(Default)]
struct Test {
    status: Option<TestStatus>,
    paused: bool,
    seconds: f64,
    log: Tail,
}

pub struct Transcript<'a> {
    session: &'a Session,
    package: &'a str,
    verbose: bool,
    hide_coverage: bool,
    tests: BTreeMap<String, Test>,
    current: String,
    /// What was printed outside the tests' logs, such as a panic.
    loose: Tail,
}

impl<'a> Transcript<'a> {
    pub fn new(session: &'a Session, package: &'a str, verbose: bool, hide_coverage: bool) -> Self {
        let (tests, current, loose) = Default::default();
        Self { session, package, verbose, hide_coverage, tests, current, loose }
    }

    /// Takes a line, and returns what to print in its place.
    pub fn read<'b>(&mut self, raw: &'b [u8]) -> Cow<'b, [u8]> {
        // With -json the binary frames its lines with control characters.
        let line = String::from_utf8_lossy(raw).replace(['\x16', '\x0e', '\x0f'], "");
        if self.hide_coverage && line.starts_with("coverage: ") {
            return Cow::default();
        }
        match self.follow(&line) {
            Some(quiet) if !self.verbose => quiet.into_bytes().into(),
            _ => raw.into(),
        }
    }

    /// What a run without -v prints for this line, if that differs.
    fn follow(&mut self, line: &str) -> Option<String> {
        let Some(mark) = MARK.captures(line) else {
            if let Some(test) = self.tests.get_mut(&self.current).filter(|test| test.status.is_none())
                && line.starts_with("    ")
            {
                test.log.push(line);
                return Some(String::new());
            }
            self.loose.push(line);
            return None;
        };
        let before = line[..mark.get_match().start()].to_owned();
        if let Some(action) = mark.get(1) {
            self.current = mark[2].to_owned();
            if action.as_str() == "RUN" {
                // With -count a test runs again, and one failure stands.
                let test = self.tests.entry(self.current.clone()).or_default();
                test.status.take_if(|status| *status != TestStatus::Failed);
                self.loose = Tail::default();
            }
            self.tests.entry(self.current.clone()).and_modify(|test| test.paused = action.as_str() == "PAUSE");
            return Some(before);
        }
        let test = self.tests.get_mut(&mark[4])?;
        let status = [("PASS", TestStatus::Passed), ("SKIP", TestStatus::Skipped)]
            .into_iter()
            .find(|(word, _)| *word == &mark[3]);
        let status = status.map_or(TestStatus::Failed, |(_, status)| status);
        (test.status, test.seconds) = (
            test.status.into_iter().chain([status]).max_by_key(|status| crate::journal::weight(*status)),
            mark[5].parse().unwrap_or(0.0),
        );
        if status != TestStatus::Failed {
            test.log = Tail::default();
            return Some(before);
        }
        let indent = "    ".repeat(mark[4].matches('/').count());
        Some(test.log.text().lines().fold(line.to_owned(), |shown, logged| shown + &indent + logged + "\n"))
    }

    /// Records the verdicts, and returns the tests that got one.
    pub fn finish(self, succeeded: bool) -> Result<Vec<String>> {
        let crash = ["panic: ", "fatal error: "].iter().find_map(|start| self.loose.text().find(start));
        let crash = crash.map_or("", |start| &self.loose.text()[start..]);
        // A test with no verdict was running when the binary died, unless it was waiting for its turn.
        let status = |test: &Test| test.status.or((!test.paused).then_some(TestStatus::Failed));
        let (mut parents, mut excused) = (HashSet::new(), HashSet::new());
        for (name, test) in &self.tests {
            parents.extend(name.match_indices('/').map(|(end, _)| &name[..end]));
            if status(test) == Some(TestStatus::Failed) {
                excused.extend(name.match_indices('/').map(|(end, _)| &name[..end]));
            }
        }
        let (mut recorded, mut explained) = (Vec::new(), succeeded);
        for (name, test) in &self.tests {
            let Some(status) = status(test) else { continue };
            // A parent only sums up its subtests, unless it failed on its own.
            if parents.contains(name.as_str()) && (status != TestStatus::Failed || excused.contains(name.as_str())) {
                continue;
            }
            let crashed = status == TestStatus::Failed && (test.status.is_none() || self.current.starts_with(name));
            let text = test.log.text().to_owned() + if crashed { crash } else { "" };
            let message = if test.status.is_none() && text.is_empty() { "the test did not finish" } else { "" };
            let mut verdict = Verdict::new(TestId::new(self.package, name), status);
            (verdict.case.seconds, verdict.failure.text, verdict.failure.message) =
                (Some(test.seconds), text, message.into());
            self.session.record(&Event::from(verdict))?;
            explained |= status == TestStatus::Failed;
            recorded.push(name.clone());
        }
        if !succeeded && !self.loose.text().lines().any(|line| line == "FAIL") {
            self.session.record(&Event::Cut { reason: format!("the tests of {} crashed", self.package) })?;
        }
        if !explained {
            self.session.record(&Event::Error { name: self.package.to_owned(), text: self.loose.text().to_owned() })?;
        }
        Ok(recorded)
    }
}
