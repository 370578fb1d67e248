//! Runs Rust's own test harness and reads the verdicts from its output. On stable Rust it has no other report.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use patchgate_core::{Error, Result};
use patchgate_runs::{TestId, TestStatus};
use regex::Regex;

use super::failure;
use super::suite::Suite;
use crate::events::Event;
use crate::runners::compiled::{output_unseen, watch_unseen};
use crate::runners::support::{flag, mentions};
use crate::session::Session;
use crate::watch::{Echo, Stream, Tail, watch};

/// Listing doctests may compile them.
const TIME_TO_LIST: Duration = Duration::from_secs(300);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Clone, Copy)]
pub enum Shown {
    /// The first run.
    Yes,
    /// A trial, with its deadline.
    No(Instant),
}

/// One start of a suite.
pub struct Harness<'a> {
    pub suite: &'a Suite,
    pub session: &'a Session,
    pub shown: Shown,
    pub arguments: Vec<OsString>,
}

impl Harness<'_> {
    /// None if a trial ran out of time. In a trial all lines count as standard output.
    fn watch(&self, mut on_line: impl FnMut(Stream, &str) + Send) -> Result<Option<ExitStatus>> {
        let command = self.suite.command(&self.arguments);
        let mut plain = |stream, line: &[u8]| {
            on_line(stream, &anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string())
        };
        match self.shown {
            Shown::Yes => watch(command, Echo::Apart, plain).map(Some),
            Shown::No(deadline) => watch_unseen(command, deadline, |line| plain(Stream::Out, line)),
        }
    }

    /// Runs the tests, and records the verdicts of the chosen ones or of all.
    pub fn run(&self, chosen: Option<&HashSet<&TestId>>) -> Result<Option<ExitStatus>> {
        let mut transcript = Transcript::new(self, chosen);
        let Some(status) = self.watch(|stream, line| transcript.read(stream, line))? else { return Ok(None) };
        transcript.finish(status).map(|()| Some(status))
    }

    /// Runs one test that is judged by its exit status, as nextest does.
    pub fn run_one(&self, id: &TestId, is_retry: bool) -> Result<Option<ExitStatus>> {
        self.session.record(&Event::Start(id.clone()))?;
        let (started, mut output, mut errors) = (Instant::now(), Tail::default(), Tail::default());
        let keep = |stream, line: &str| if stream == Stream::Err { errors.push(line) } else { output.push(line) };
        let Some(status) = self.watch(keep)? else { return Ok(None) };
        if status.success() && output.text().contains("test result: ok. 0 passed;") {
            return self.session.record(&Event::Stop(id.clone())).map(|()| Some(status));
        }
        let mut verdict =
            self.suite.verdict(id.clone(), if status.success() { TestStatus::Passed } else { TestStatus::Failed });
        (verdict.case.seconds, verdict.is_retry) = (Some(started.elapsed().as_secs_f64()), is_retry);
        if !status.success() {
            verdict.failure.text = format!("{}{}{status}", errors.text(), output.text());
            verdict.failure.message = failure::last_words(&[errors.text(), output.text()].concat(), status);
        }
        self.session.record(&verdict.into()).map(|()| Some(status))
    }

    /// The tests that the arguments select, in the order in which they start.
    fn list(&self, flags: &[&str]) -> Vec<String> {
        let arguments = self.arguments.iter().cloned().chain(flags.iter().chain(&["--list"]).map(OsString::from));
        let command = self.suite.counting_in(&self.session.work.join("unused")).command(&arguments.collect_vec());
        let listing = output_unseen(command, Instant::now() + TIME_TO_LIST).ok().flatten().map(|listing| listing.text);
        let name =
            |line: &str| [": test", ": benchmark"].iter().find_map(|kind| line.strip_suffix(kind)).map(str::to_owned);
        listing.unwrap_or_default().lines().filter_map(name).collect()
    }

    fn has(&self, names: &[&str]) -> bool {
        flag(&self.arguments, names).is_some()
    }

    /// Whether it is sure to be Rust's own harness, in a format that starts with `running N tests`.
    fn must_announce_tests(&self) -> bool {
        !mentions(&self.suite.invocation.folder, "Cargo.toml", "harness") && !self.has(&["-Z", "-Zunstable-options"])
    }

    /// How many tests run at once. It is 0 if the output cannot show which ones do.
    fn threads(&self) -> usize {
        let is_terse =
            self.has(&["-q", "--quiet"]) || flag(&self.arguments, &["--format"]).is_some_and(|it| it != "pretty");
        if is_terse || self.has(&["--shuffle", "--shuffle-seed"]) {
            return 0;
        }
        let mut variables = self.suite.invocation.variables.iter();
        let by_variable =
            variables.rfind(|(name, _)| name == "RUST_TEST_THREADS").and_then(|(_, value)| value.to_str());
        let set = flag(&self.arguments, &["--test-threads"]).as_deref().or(by_variable).and_then(|it| it.parse().ok());
        set.or(thread::available_parallelism().ok().map(usize::from)).unwrap_or(1)
    }
}

/// The harness names no test before it ends. But it starts them in order, each as soon as a thread is free.
#[derive(Default)]
struct Schedule {
    threads: usize,
    waiting: VecDeque<String>,
    running: HashMap<String, Instant>,
}

struct Transcript<'a> {
    harness: &'a Harness<'a>,
    chosen: Option<&'a HashSet<&'a TestId>>,
    /// The tests of the listing. Doctests are listed only if the output leaves some out.
    listed: HashSet<String>,
    schedule: Schedule,
    has_begun: bool,
    /// How many tests the harness has announced and not yet summed up. rustdoc may run several in turn.
    unsummed: Option<usize>,
    total: usize,
    statuses: HashMap<String, TestStatus>,
    seconds: HashMap<String, f64>,
    /// A test whose name was printed, and whose verdict comes after its own output.
    awaited: Option<String>,
    /// What each failed test printed, and whose output is being shown.
    outputs: HashMap<String, Tail>,
    section: Option<String>,
    /// The names under the last `failures:`.
    failures: Option<Vec<String>>,
    /// What was printed past the harness.
    loose: Tail,
    lost: Option<Error>,
}

impl<'a> Transcript<'a> {
    fn new(harness: &'a Harness<'a>, chosen: Option<&'a HashSet<&'a TestId>>) -> Self {
        Self {
            harness,
            chosen,
            listed: HashSet::new(),
            schedule: Schedule::default(),
            has_begun: false,
            unsummed: None,
            total: 0,
            statuses: HashMap::new(),
            seconds: HashMap::new(),
            awaited: None,
            outputs: HashMap::new(),
            section: None,
            failures: None,
            loose: Tail::default(),
            lost: None,
        }
    }

    fn read(&mut self, stream: Stream, whole: &str) {
        static RUNNING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^running ([0-9]+) tests?$"));
        let line = whole.trim_end();
        if stream == Stream::Err {
            self.loose.push(whole);
        } else if self.unsummed.is_none() {
            match RUNNING.captures(line).and_then(|found| found[1].parse().ok()) {
                Some(tests) => self.begin(tests),
                None => self.loose.push(whole),
            }
        } else if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" ----")) {
            (self.section, self.failures) = (Some(name.trim_end_matches(" stdout").to_owned()), None);
        } else if line == "failures:" || line == "successes:" {
            (self.section, self.failures) = (None, (line == "failures:").then(Vec::new));
        } else if let Some(name) = &self.section {
            // A test's captured output may quote another harness's.
            self.outputs.entry(name.clone()).or_default().push(whole);
        } else if line.starts_with("test result: ") {
            self.sum_up(line);
        } else if let Some((failures, name)) = self.failures.as_mut().zip(line.strip_prefix("    ")) {
            failures.push(name.to_owned());
        } else if !self.read_verdict(line) {
            self.loose.push(whole);
        }
    }

    fn begin(&mut self, tests: usize) {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        (self.unsummed, self.total) = (Some(tests), self.total + tests);
        // Only now is it known that the binary has a harness, which understands `--list`.
        if is_first && tests > 0 && !self.harness.suite.is_doctests {
            let names = self.harness.list(&[]);
            let planned = names.iter().map(|name| self.id(name)).filter(|id| self.is_wanted(id)).collect();
            self.record(&Event::Plan { tests: planned });
            self.listed = names.iter().cloned().collect();
            self.schedule =
                Schedule { threads: self.harness.threads(), waiting: names.into(), running: HashMap::new() };
            self.start_next();
        }
    }

    /// A summary counts only if it adds up, since a test may print another harness's.
    fn sum_up(&mut self, line: &str) {
        static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+) (?:passed|failed|ignored|measured)"));
        let sum: usize = COUNT.captures_iter(line).filter_map(|count| count[1].parse::<usize>().ok()).sum();
        let failures = self.failures.take().into_iter().flatten();
        if self.unsummed.take_if(|tests| *tests == sum).is_some() {
            self.statuses.extend(failures.map(|name| (name, TestStatus::Failed)));
        }
    }

    /// Reads `test NAME ... ok`, in the midst of which a test may print.
    fn read_verdict(&mut self, line: &str) -> bool {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"test (\S.*?)(?: - should panic| - compile fail| - compile)? +\.\.\.(?: (.*))?$")
        });
        let named = NAME.captures(line).filter(|found| self.listed.is_empty() || self.listed.contains(&found[1]));
        let rest = named.as_ref().map_or(line, |found| found.get(2).map_or("", |rest| rest.as_str()));
        self.awaited = named.as_ref().map(|found| found[1].to_owned()).or(self.awaited.take());
        let status = match rest.split([',', '<']).next().map(str::trim_end) {
            Some("ok") => TestStatus::Passed,
            Some("FAILED") => TestStatus::Failed,
            Some("ignored") => TestStatus::Skipped,
            _ => return false,
        };
        let Some(name) = self.awaited.take() else { return false };
        if let Some(started) = self.schedule.running.remove(&name) {
            self.seconds.insert(name.clone(), started.elapsed().as_secs_f64());
            self.record_for(&name, Event::Stop);
        }
        self.statuses.insert(name.clone(), status);
        // It is recorded at once, since the binary may be killed before it prints its failures.
        if !self.listed.is_empty() {
            self.record_verdict(&name, self.id(&name), status, Default::default());
        }
        self.start_next();
        true
    }

    fn start_next(&mut self) {
        while self.schedule.running.len() < self.schedule.threads
            && let Some(name) = self.schedule.waiting.pop_front()
        {
            if !self.statuses.contains_key(&name) {
                self.record_for(&name, Event::Start);
                self.schedule.running.insert(name, Instant::now());
            }
        }
    }

    fn id(&self, name: &str) -> TestId {
        TestId::new(&self.harness.suite.classname, name)
    }

    fn is_wanted(&self, id: &TestId) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(id))
    }

    fn record(&mut self, event: &Event) {
        self.lost = self.harness.session.record(event).err().or(self.lost.take());
    }

    fn record_for(&mut self, name: &str, event: fn(TestId) -> Event) {
        if self.is_wanted(&self.id(name)) {
            self.record(&event(self.id(name)));
        }
    }

    fn record_verdict(&mut self, name: &str, id: TestId, status: TestStatus, (message, text): (String, String)) {
        if self.is_wanted(&id) {
            let mut verdict = self.harness.suite.verdict(id.clone(), status);
            (verdict.failure.message, verdict.failure.text) = (message, text);
            verdict.case.seconds = self.seconds.get(name).copied();
            // The journal pairs each result with a start.
            self.record(&Event::Start(id));
            self.record(&verdict.into());
        }
    }

    fn finish(mut self, status: ExitStatus) -> Result<()> {
        let running = std::mem::take(&mut self.schedule.running).into_keys().sorted().collect_vec();
        running.iter().for_each(|name| self.record_for(name, Event::Stop));
        if !self.has_begun {
            self.finish_without_harness(status);
        } else if self.unsummed.is_some() {
            self.record_verdicts();
            self.finish_cut_short(&running, status);
        } else {
            self.add_unnamed_tests();
            self.record_verdicts();
            // The harness exits with 101 for failed tests, and rustdoc with that or 1.
            let is_explained = self.statuses.values().contains(&TestStatus::Failed) && status.code().is_some();
            if !status.success() && !is_explained {
                self.record_error(&format!("after its last test it ended with {status}"));
            }
        }
        self.lost.map_or(Ok(()), Err)
    }

    /// With `harness = false`, a binary is one test.
    fn finish_without_harness(&mut self, status: ExitStatus) {
        let suite = self.harness.suite;
        if suite.is_doctests {
            if !status.success() {
                self.record_error(&format!("rustdoc ended with {status}"));
            }
        } else if !suite.runner.is_empty() && status.success() {
            let reason = format!("the runner `{}` showed no tests of {}", suite.runner[0].display(), suite.classname);
            self.record(&Event::Cut { reason });
        } else if status.success() && self.harness.must_announce_tests() {
            self.record(&Event::Cut { reason: format!("{} exited before its first test", suite.classname) });
        } else if status.success() {
            self.record_verdict("", self.id(&suite.classname), TestStatus::Passed, Default::default());
        } else {
            let said = (failure::last_words(self.loose.text(), status), self.loose.text().to_owned());
            self.record_verdict("", self.id(&suite.classname), TestStatus::Failed, said);
        }
    }

    /// The binary crashed or exited among its tests. The one to blame is known if it ran alone, or if Rust names it.
    fn finish_cut_short(&mut self, running: &[String], status: ExitStatus) {
        let unended = self.listed.iter().filter(|name| !self.statuses.contains_key(*name));
        let named = unended.filter(|name| self.panic_of(name).is_some()).cloned().collect_vec();
        match (named.as_slice(), running) {
            ([name], _) | ([], [name]) => {
                let text = self.panic_of(name).unwrap_or(self.loose.text());
                let said = (failure::last_words(text, status), format!("{text}{status}"));
                self.record_verdict(name, self.id(name), TestStatus::Failed, said);
            }
            (_, []) => self.record_error(&format!("it ended with {status} before all its tests had")),
            _ => self.record_error(&format!("it ended with {status} in one of these tests: {}", running.join(", "))),
        }
        if self.listed.is_empty() {
            self.record(&Event::Cut {
                reason: format!("the tests of {} crashed or exited", self.harness.suite.classname),
            });
        }
    }

    /// With `--quiet`, a test that passes or is ignored has no line of its own.
    fn add_unnamed_tests(&mut self) {
        if self.statuses.len() >= self.total {
            return;
        }
        let listed =
            if self.listed.is_empty() { self.harness.list(&[]) } else { self.listed.iter().cloned().collect() };
        let runs_ignored = self.harness.has(&["--ignored", "--include-ignored"]);
        let ignored: HashSet<_> =
            if runs_ignored { HashSet::new() } else { self.harness.list(&["--ignored"]).into_iter().collect() };
        for name in listed {
            let status = if ignored.contains(&name) { TestStatus::Skipped } else { TestStatus::Passed };
            self.statuses.entry(name).or_insert(status);
        }
    }

    /// Records each verdict with its failure's text. The journal keeps one result of a test that it is given twice.
    fn record_verdicts(&mut self) {
        let mut namesakes: HashMap<String, u32> = HashMap::new();
        let in_order = self.statuses.iter().map(|(name, status)| (name.clone(), *status));
        for (name, status) in in_order.sorted_by_cached_key(|(name, _)| without_line(name)).collect_vec() {
            let (lasting_name, _) = without_line(&name);
            let earlier = namesakes.entry(lasting_name.clone()).or_default();
            let id = TestId { occurrence: *earlier, ..self.id(&lasting_name) };
            *earlier += 1;
            if status == TestStatus::Failed {
                let text =
                    [self.panic_of(&name), self.outputs.get(&name).map(Tail::text)].into_iter().flatten().join("");
                self.record_verdict(&name, id, status, (failure::message(&text), text));
            } else if !self.seconds.contains_key(&name) {
                self.record_verdict(&name, id, status, Default::default());
            }
        }
    }

    /// With `--nocapture`, or in a crash, a test's panic is printed past the harness.
    fn panic_of(&self, name: &str) -> Option<&str> {
        let text = &self.loose.text()[self.loose.text().find(&format!("thread '{name}'"))?..];
        text.split("\nthread '").next()
    }

    fn record_error(&mut self, what: &str) {
        let name = self.harness.suite.classname.clone();
        self.record(&Event::Error { text: format!("{name}: {what}\n{}", self.loose.text().trim()), name });
    }
}

/// Splits `src/lib.rs - Cart::add (line 12)`. An edit above a doctest must not make it another test.
fn without_line(name: &str) -> (String, u32) {
    let split = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (line "));
    let split = split.and_then(|(item, line)| Some((item.trim_end_matches([' ', '-']), line.parse().ok()?)));
    let (item, line) = split.unwrap_or((name, 0));
    (item.to_owned(), line)
}
