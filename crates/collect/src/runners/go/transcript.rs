//! Follows a Go test binary's framed output, records its verdicts, and gives back what the user asked to see.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::process::ExitStatus;

use itertools::Itertools;
use patchgate_core::{Error, Result};
use patchgate_runs::{TestId, TestStatus};

use super::failure::{self, Sources};
use crate::events::{Event, Verdict};
use crate::session::Session;
use crate::watch::Tail;

/// Starts each line of the harness's own: <https://pkg.go.dev/cmd/test2json>
const FRAME: u8 = 0x16;
/// Before each line of a test's log, and once more for each level of subtests.
const INDENT: &str = "    ";

/// The output that the user's own flags ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Quiet,
    Verbose,
    Framed,
}

/// A test that has started and has no verdict yet.
#[derive(Default)]
struct Open {
    /// It waits for its turn among the parallel tests.
    is_paused: bool,
    /// The journal has it as running. While its subtests run, they are.
    is_in_journal: bool,
    has_subtests: bool,
    has_failed_subtest: bool,
    log: Tail,
    /// What it printed beside its log.
    printed: Tail,
    /// What go holds back until the test ends.
    held_back: Vec<u8>,
}

/// A failed test. A panic, or an example's wrong output, is printed only after the verdict.
struct Failed {
    name: String,
    test: Open,
    seconds: Option<f64>,
}

/// How a binary's run went.
pub struct Summary {
    pub has_ended: bool,
    /// The package has a `TestMain`.
    pub has_main: bool,
    /// It crashed or exited among its tests.
    pub was_cut: bool,
    /// That happened in a subtest, and no listing can show the later ones.
    pub may_hide_subtests: bool,
    pub started: HashSet<String>,
    pub seed: Option<String>,
}

pub struct Transcript<'a> {
    pub style: Style,
    pub is_retry: bool,
    /// If set, only these tests get verdicts, and those that have subtests get them too.
    pub chosen: Option<&'a HashSet<&'a str>>,
    session: &'a Session,
    package: &'a str,
    sources: Sources,
    open: BTreeMap<String, Open>,
    started: HashSet<String>,
    /// Failures whose output may not be complete yet.
    just_failed: Vec<Failed>,
    has_failure: bool,
    /// The test whose output comes next, and the one that `-v` named last.
    current: String,
    last_shown: String,
    /// What was printed since a test last took over.
    recent: Tail,
    has_ended: bool,
    seed: Option<String>,
    lost: Option<Error>,
}

impl<'a> Transcript<'a> {
    /// Has the binary frame its lines, and give each subtest's verdict at once.
    pub const FLAG: &'static str = "-test.v=test2json";

    pub fn new(session: &'a Session, package: &'a str, folder: &Path) -> Self {
        Self {
            style: Style::Framed,
            is_retry: false,
            chosen: None,
            session,
            package,
            sources: Sources::read(folder),
            open: BTreeMap::new(),
            started: HashSet::new(),
            just_failed: Vec::new(),
            has_failure: false,
            current: String::new(),
            last_shown: String::new(),
            recent: Tail::default(),
            has_ended: false,
            seed: None,
            lost: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Takes a line, and returns what to print in its place.
    pub fn read<'b>(&mut self, raw: &'b [u8]) -> Cow<'b, [u8]> {
        // A test's own output may lack a line break, so a frame or a log can start anywhere.
        let frame = raw.iter().rposition(|byte| *byte == FRAME).filter(|at| is_the_harness(&raw[at + 1..]));
        let (printed, framed) = raw.split_at(frame.unwrap_or(raw.len()));
        let (unended, log) = printed.split_at(failure::late_log_in(printed).unwrap_or(0));
        let mut shown =
            [unended, log].iter().filter(|part| !part.is_empty()).flat_map(|part| self.read_output(part)).collect_vec();
        if let Some(line) = framed.get(1..) {
            shown.extend(self.read_harness(&String::from_utf8_lossy(line)));
        }
        if self.style == Style::Framed { raw.into() } else { shown.into() }
    }

    fn read_output(&mut self, raw: &[u8]) -> Vec<u8> {
        let line = String::from_utf8_lossy(raw);
        if let Some(seed) = line.strip_prefix("-test.shuffle ").filter(|_| self.started.is_empty()) {
            self.seed = Some(seed.trim().to_owned());
        }
        self.recent.push(&line);
        let Some(test) = self.open.get_mut(&self.current) else { return raw.into() };
        if !line.starts_with(INDENT) {
            test.printed.push(&line);
            return raw.into();
        }
        test.log.push(&line);
        if self.style == Style::Quiet {
            test.held_back.extend(raw);
            return Vec::new();
        }
        let is_another = self.last_shown != self.current;
        self.last_shown.clone_from(&self.current);
        let heading = if is_another { format!("=== NAME  {}\n", self.current) } else { String::new() };
        [heading.as_bytes(), raw].concat()
    }

    fn read_harness(&mut self, line: &str) -> Vec<u8> {
        let mut words = line.split_whitespace();
        match (words.next(), words.next(), words.next().unwrap_or_default()) {
            (Some("==="), Some(action), name) => {
                self.take_over(action, name);
                if self.style == Style::Verbose && action != "NAME" {
                    name.clone_into(&mut self.last_shown);
                    return line.into();
                }
                Vec::new()
            }
            (Some("---"), Some(verdict), name) => {
                let seconds = words.next().and_then(|time| time.trim_matches(['(', ')', 's']).parse().ok());
                self.close(name, verdict, seconds, line)
            }
            _ => {
                self.record_failures();
                (self.has_ended, self.recent) = (true, Tail::default());
                line.into()
            }
        }
    }

    fn take_over(&mut self, action: &str, name: &str) {
        self.record_failures();
        self.recent = Tail::default();
        name.clone_into(&mut self.current);
        if action == "RUN" {
            if let Some(parent) = self.parent_of(name) {
                self.set_running(&parent, false);
                self.open.entry(parent).or_default().has_subtests = true;
            }
            self.open.insert(name.to_owned(), Open::default());
            self.started.insert(name.to_owned());
            self.has_ended = false;
        }
        if let Some(test) = self.open.get_mut(name).filter(|_| ["RUN", "PAUSE", "CONT"].contains(&action)) {
            test.is_paused = action == "PAUSE";
            self.set_running(name, action != "PAUSE");
        }
    }

    /// A subtest's own name may hold a slash.
    fn parent_of(&self, name: &str) -> Option<String> {
        name.rmatch_indices('/')
            .map(|(end, _)| &name[..end])
            .find(|parent| self.open.contains_key(*parent))
            .map(Into::into)
    }

    fn close(&mut self, name: &str, verdict: &str, seconds: Option<f64>, line: &str) -> Vec<u8> {
        let status = match verdict {
            "PASS:" => TestStatus::Passed,
            "SKIP:" => TestStatus::Skipped,
            _ => TestStatus::Failed,
        };
        // A benchmark has no start.
        let Some(mut test) = self.open.remove(name) else {
            self.recent.push(line);
            return line.into();
        };
        let failed = status == TestStatus::Failed;
        let is_shown = failed || self.style == Style::Verbose;
        let mut report =
            if is_shown { [line.as_bytes(), &std::mem::take(&mut test.held_back)].concat() } else { Vec::new() };
        if let Some(parent) = self.parent_of(name).and_then(|parent| self.open.get_mut(&parent)) {
            parent.has_failed_subtest |= failed;
            for line in std::mem::take(&mut report).split_inclusive(|byte| *byte == b'\n') {
                parent.held_back.extend([INDENT.as_bytes(), line].concat());
            }
        }
        name.clone_into(&mut self.last_shown);
        if failed {
            self.just_failed.push(Failed { name: name.to_owned(), test, seconds });
        } else if !test.has_subtests || self.chosen.is_some() {
            self.record_verdict(self.verdict(name, status, seconds), &test);
        }
        report
    }

    /// Records the failures since a test last took over. The first is the innermost, so what followed is its own.
    fn record_failures(&mut self) {
        let failures = std::mem::take(&mut self.just_failed);
        let recent = if failures.is_empty() { String::new() } else { self.recent.text().to_owned() };
        for (at, Failed { name, test, seconds }) in failures.into_iter().enumerate() {
            let mut complaints = self.sources.complaints(test.log.text());
            // A parent only sums up its subtests, unless it has a complaint of its own.
            if test.has_failed_subtest && complaints.is_empty() {
                if self.chosen.is_some() {
                    self.record_verdict(self.verdict(&name, TestStatus::Passed, seconds), &test);
                }
                continue;
            }
            let crash = failure::crash_in(&recent).filter(|_| at == 0 && !self.has_ended);
            let example = recent.rfind("got:\n").filter(|_| name.starts_with("Example")).map(|start| &recent[start..]);
            complaints.extend(crash.map(failure::crash_message).or(example.map(|text| text.trim_end().to_owned())));
            let aftermath = crash.or(example).filter(|text| !test.printed.text().contains(text)).unwrap_or_default();
            let mut verdict = self.verdict(&name, TestStatus::Failed, seconds);
            verdict.failure.message = complaints.join("\n");
            verdict.failure.text = [test.log.text(), test.printed.text(), aftermath].concat();
            self.record_verdict(verdict, &test);
        }
    }

    fn verdict(&self, name: &str, status: TestStatus, seconds: Option<f64>) -> Verdict {
        let mut verdict = Verdict::new(TestId::new(self.package, name), status);
        (verdict.case.seconds, verdict.case.file) = (seconds, self.sources.file_of(name));
        Verdict { lane: self.package.to_owned(), is_retry: self.is_retry, ..verdict }
    }

    fn record_verdict(&mut self, verdict: Verdict, test: &Open) {
        self.has_failure |= verdict.case.status == TestStatus::Failed;
        if self.is_wanted(&verdict.case.id.name) {
            // The journal pairs each result with a start.
            if !test.is_in_journal {
                self.record(&Event::Start(verdict.case.id.clone()));
            }
            self.record(&verdict.into());
        }
    }

    fn set_running(&mut self, name: &str, is_running: bool) {
        let Some(test) = self.open.get_mut(name).filter(|test| test.is_in_journal != is_running) else { return };
        test.is_in_journal = is_running;
        if self.is_wanted(name) {
            let id = TestId::new(self.package, name);
            self.record(&if is_running { Event::Start(id) } else { Event::Stop(id) });
        }
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(name))
    }

    fn record(&mut self, event: &Event) {
        self.lost = self.session.record(event).err().or(self.lost.take());
    }

    /// Records what the binary's end means for the tests that were still open.
    pub fn finish(mut self, status: ExitStatus) -> Result<Summary> {
        let was_cut = !self.has_ended && !self.started.is_empty();
        let failed_names = self.just_failed.iter().map(|failed| &failed.name);
        let may_hide_subtests = self.open.keys().chain(failed_names).any(|name| name.contains('/'))
            || self.open.values().any(|test| test.has_subtests);
        let recent = self.recent.text().to_owned();
        let crash = failure::crash_in(&recent);
        let culprits = if self.just_failed.is_empty() || crash.is_none() { self.culprits(crash) } else { Vec::new() };
        self.record_failures();

        for name in culprits {
            let test = self.open.remove(&name).unwrap_or_default();
            let mut verdict = self.verdict(&name, TestStatus::Failed, None);
            let ended = || format!("the test did not finish: its process ended with {status}");
            verdict.failure.message = crash.map_or_else(ended, failure::crash_message);
            verdict.failure.text = [test.log.text(), crash.unwrap_or(test.printed.text())].concat();
            self.record_verdict(verdict, &test);
        }
        let bystanders = self.open.iter().filter(|(_, test)| !test.has_subtests).map(|(name, _)| name.clone());
        for name in bystanders.collect_vec() {
            self.set_running(&name, false);
            if self.is_wanted(&name) {
                self.record(&Event::Plan { tests: vec![TestId::new(self.package, name)] });
            }
        }
        // go exits with 1 for failed tests. Any other end after the last test is a failure of its own.
        let is_explained = self.has_failure && (was_cut || status.code() == Some(1));
        if !status.success() && !is_explained {
            let text = format!("{}{status}", crash.unwrap_or(&recent));
            self.record(&Event::Error { name: self.package.to_owned(), text });
        }
        let has_main = self.sources.file_of("TestMain").is_some();
        let Self { has_ended, started, seed, lost, .. } = self;
        lost.map_or(Ok(Summary { has_ended, has_main, was_cut, may_hide_subtests, started, seed }), Err)
    }

    /// The tests that were running: those that the first stack names, or else all.
    fn culprits(&self, crash: Option<&str>) -> Vec<String> {
        let waits_for_subtest =
            |name: &str| self.open.keys().any(|other| self.parent_of(other).as_deref() == Some(name));
        let running =
            self.open.iter().filter(|(name, test)| !test.is_paused && (!test.has_subtests || !waits_for_subtest(name)));
        let running = running.map(|(name, _)| name.clone()).collect_vec();
        let stack = crash.and_then(|crash| crash.split("\n\n").nth(1)).unwrap_or_default();
        let is_named = |name: &&String| {
            ['(', '.', ' '].iter().any(|after| stack.contains(&format!(".{}{after}", failure::top_level(name))))
        };
        let named = running.iter().filter(is_named).cloned().collect_vec();
        if named.is_empty() { running } else { named }
    }
}

/// Whether the rest of a line after a frame is the harness's, and no binary output of a test.
fn is_the_harness(line: &[u8]) -> bool {
    line.starts_with(b"=== ") || line.starts_with(b"--- ") || matches!(line.trim_ascii_end(), b"PASS" | b"FAIL")
}
