//! The events of `go test -json`: <https://pkg.go.dev/cmd/test2json>.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::excerpt::Excerpt;
use super::{Place, Repeat, Results, failure};
use crate::input::{self, invalid};
use crate::measured::{MAX_TESTS, too_many_tests};
use crate::{SuiteError, TestCase, TestId, TestStatus};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    elapsed: Option<f64>,
    output: String,
    /// The package that a `build-output` event is about.
    import_path: String,
    /// The import path whose build made this package fail.
    failed_build: String,
}

/// A package that has begun and not ended.
#[derive(Default)]
struct Package {
    output: Excerpt,
    /// The tests that have begun and not ended, with their output.
    running: BTreeMap<String, Excerpt>,
    has_failed_test: bool,
}

/// Whether a file that starts so holds these events. Go's own messages, such as downloads, may come first.
pub fn opens(head: &str) -> bool {
    let first = head
        .split(['\n', '\r'])
        .find(|line| line.starts_with('{'))
        .and_then(|line| serde_json::from_str::<Event>(line).ok());
    let has_subject =
        |event: &Event| [&event.package, &event.import_path, &event.test].iter().any(|name| !name.is_empty());
    first.is_some_and(|event| !event.action.is_empty() && has_subject(&event))
}

pub fn read(path: &Path) -> io::Result<Results> {
    let mut reader = Reader { results: Results::in_order(), ..Reader::default() };
    input::each_line(input::text(path)?, |line| match line {
        [b'{', ..] => {
            reader.take(serde_json::from_slice(line).map_err(|_| invalid("not a whole event of `go test -json`"))?)
        }
        _ => reader.take_plain(&String::from_utf8_lossy(line)),
    })?;
    for (name, package) in std::mem::take(&mut reader.packages) {
        reader.results.cut_short = Some(format!("the tests of {name} did not end"));
        reader.end_package(name, package, Some("the report ends before this package's tests do"))?;
    }
    Ok(reader.results)
}

#[derive(Default)]
struct Reader {
    results: Results,
    place: Arc<Place>,
    packages: BTreeMap<String, Package>,
    build_output: BTreeMap<String, Excerpt>,
}

impl Reader {
    fn take(&mut self, event: Event) -> io::Result<()> {
        if event.action.starts_with("build-") {
            self.build_output.entry(event.import_path).or_default().push(&event.output);
            return Ok(());
        }
        let package = self.packages.entry(event.package.clone()).or_default();
        match (event.action.as_str(), event.test.is_empty()) {
            ("run", false) => drop(package.running.insert(event.test, Excerpt::default())),
            ("output", _) => {
                if event.output.starts_with("panic: ") {
                    self.results.cut_short = Some(format!("a panic stopped the tests of {}", event.package));
                }
                let is_progress = event.output.starts_with("=== ");
                let output = package.running.get_mut(&event.test).unwrap_or(&mut package.output);
                output.push(if is_progress { "" } else { &event.output });
            }
            (action @ ("pass" | "bench" | "fail" | "skip"), false) => {
                let output = package.running.remove(&event.test).unwrap_or_default();
                let status = match action {
                    "fail" => TestStatus::Failed,
                    "skip" => TestStatus::Skipped,
                    _ => TestStatus::Passed,
                };
                package.has_failed_test |= status == TestStatus::Failed;
                return self.add(TestId::new(event.package, event.test), status, event.elapsed, output);
            }
            (action @ ("pass" | "fail" | "skip"), true) => {
                let mut package = self.packages.remove(&event.package).unwrap_or_default();
                if let Some(output) = self.build_output.get(&event.failed_build) {
                    package.output.push(&output.clone().finish());
                }
                return self.end_package(
                    event.package,
                    package,
                    (action == "fail").then_some("the package failed outside any test"),
                );
            }
            _ => {}
        }
        if package.running.len() > MAX_TESTS { Err(too_many_tests()) } else { Ok(()) }
    }

    /// Before Go 1.24, a package that did not build was reported outside the JSON.
    fn take_plain(&mut self, line: &str) -> io::Result<()> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["FAIL", name, "[build" | "[setup", "failed]"] => {
                self.results.add_error(SuiteError { name: name.to_owned(), failure: failure(line, "") })
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, id: TestId, status: TestStatus, seconds: Option<f64>, output: Excerpt) -> io::Result<()> {
        let failure = (status == TestStatus::Failed).then(|| Box::new(failure("", &output.finish())));
        // A package has one test of each name, which `-count` repeats.
        self.results.add(TestCase { id, status, seconds, failure, file: None }, &self.place, Repeat::SameTest)
    }

    fn end_package(&mut self, name: String, package: Package, problem: Option<&str>) -> io::Result<()> {
        let mut is_explained = package.has_failed_test;
        // A benchmark that passes gets no event of its own.
        let unended =
            package.running.into_iter().filter(|(test, _)| problem.is_some() || !test.starts_with("Benchmark"));
        for (test, mut output) in unended {
            output.push("the test began and never ended");
            self.results.cut_short.get_or_insert_with(|| format!("{test} began and never ended"));
            self.add(TestId::new(&name, test), TestStatus::Failed, None, output)?;
            is_explained = true;
        }
        match problem.filter(|_| !is_explained) {
            Some(message) => {
                self.results.add_error(SuiteError { name, failure: failure(message, &package.output.finish()) })
            }
            None => Ok(()),
        }
    }
}
