//! What `patchgate reports` prints.

use std::ops::RangeInclusive;

use itertools::Itertools;
use patchgate_core::Known;
use patchgate_core::terminal::inert;
use patchgate_core::words::{clip, count, some_of, with_commas};
use patchgate_runs::{
    ChangedCoverage, Coverage, Failure, Listing, Reports, Request, Tally, TestCase, TestRun, TestStatus, Uncovered,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::style::BOLD;

const LISTED: usize = 10;

/// What was read, and the coverage of the change if there is one.
pub struct Reading<'a> {
    pub request: &'a Request,
    pub reports: &'a Reports,
    pub changed: Option<Known<ChangedCoverage>>,
}

impl Reading<'_> {
    fn run(&self) -> &TestRun {
        self.reports.tests.as_ref().unwrap_or(&self.reports.partial_tests)
    }

    fn with_status(&self, status: TestStatus) -> impl Iterator<Item = &TestCase> {
        self.run().cases.iter().filter(move |case| case.status == status)
    }

    pub fn json(&self) -> impl Serialize {
        /// The one large member stays out of `Value`, which takes 20 times the memory.
        #[derive(Serialize)]
        struct Document<'a> {
            #[serde(flatten)]
            rest: Value,
            covered: std::collections::BTreeMap<&'a str, Vec<u32>>,
        }
        let Reports { tests, coverage, files, matching, warnings, .. } = self.reports;
        let ids = |status| {
            self.with_status(status)
                .map(|case| json!({"classname": case.id.classname, "name": case.id.name}))
                .collect_vec()
        };
        let tally =
            |tally: Tally| json!({"covered": tally.covered, "coverable": tally.coverable, "percent": tally.percent()});
        let changed = self.changed_lines().map(|changed| match changed {
            Err(unknown) => json!({"unknown": unknown}),
            Ok((lines, uncovered)) => json!({
                "lines": tally(lines),
                "uncovered": uncovered.iter().map(|file| json!({
                    "path": file.path,
                    "ranges": file.ranges.iter().map(|range| [range.start(), range.end()]).collect_vec(),
                    "unlisted": file.listing != Listing::Listed,
                })).collect_vec(),
            }),
        });
        let rest = json!({
            "files": files.iter().map(|file| json!({
                "path": self.request.shown(&file.path), "format": file.format, "discovered": file.discovered,
            })).collect_vec(),
            "tests": {
                "unknown": tests.as_ref().err(),
                "passed": self.run().count(TestStatus::Passed),
                "failed": self.run().count(TestStatus::Failed),
                "skipped": self.run().count(TestStatus::Skipped),
                "flaky": self.run().count(TestStatus::Flaky),
                "failing": ids(TestStatus::Failed),
                "flaky_tests": ids(TestStatus::Flaky),
                "suite_errors": self.run().suite_errors.iter().map(|error| &error.name).collect_vec(),
            },
            "coverage": {
                "unknown": coverage.as_ref().err(),
                "total": coverage.as_ref().ok().and_then(|coverage| coverage.total().ok()).map(tally),
                "branches": coverage.as_ref().ok().and_then(branches).map(tally),
                "changed": changed,
                "tests_with_lines": coverage.as_ref().map_or(0, |coverage| coverage.rows.len()),
                "unmatched_paths": matching.unmatched_paths,
                "ambiguous_paths": matching.ambiguous_paths,
                "mismatched_files": matching.mismatched_files,
                "unmatched_tests": matching.unmatched_tests,
            },
            "warnings": warnings,
        });
        let covered = coverage.iter().flat_map(Coverage::files);
        let covered =
            covered.map(|(path, lines)| (path, lines.iter().filter(|line| line.ran).map(|line| line.number).collect()));
        Document { rest, covered: covered.collect() }
    }

    pub fn text(&self) -> String {
        let mut sections = vec![self.files(), self.tests()];
        match &self.reports.coverage {
            Ok(coverage) => sections.extend([self.coverage(coverage), self.per_test(coverage), self.changed()]),
            Err(unknown) => sections.push(section("coverage", &format!("unknown: {unknown}"), [])),
        }
        sections.concat()
    }

    fn files(&self) -> String {
        let files = &self.reports.files;
        let found = |discovered| if discovered { ", found among untracked files" } else { "" };
        let lines = files
            .iter()
            .map(|file| format!("{} ({}{})", self.request.shown(&file.path), file.format, found(file.discovered)));
        section("read", &count(files.len(), "file"), lines)
    }

    /// `8 passed, 2 failed, 1 suite error`, without the counts that are 0.
    fn counts(&self) -> String {
        use TestStatus::{Failed, Flaky, Passed, Skipped};
        let run = self.run();
        let mut counts = Vec::new();
        for (status, word) in [(Passed, "passed"), (Failed, "failed"), (Flaky, "flaky"), (Skipped, "skipped")] {
            let number = run.count(status);
            if number > 0 {
                counts.push(format!("{} {word}", with_commas(number)));
            }
        }
        if !run.suite_errors.is_empty() {
            counts.push(count(run.suite_errors.len(), "suite error"));
        }
        counts.join(", ")
    }

    fn tests(&self) -> String {
        use TestStatus::{Failed, Flaky};
        let run = self.run();
        let counts = self.counts();
        let (headline, so_far) = match &self.reports.tests {
            Ok(_) => (counts, None),
            Err(unknown) => {
                (format!("unknown: {unknown}"), (!counts.is_empty()).then(|| format!("read so far: {counts}")))
            }
        };
        let cases = |status, mark| {
            self.with_status(status).map(move |case| problem(mark, &case.id.to_string(), case.failure.as_deref()))
        };
        let errors = run.suite_errors.iter().map(|error| problem("suite error", &error.name, Some(&error.failure)));
        section(
            "tests",
            &headline,
            so_far.into_iter().chain(errors).chain(cases(Failed, "failed")).chain(cases(Flaky, "flaky")),
        )
    }

    fn coverage(&self, coverage: &Coverage) -> String {
        // Per-test reports also list the tests' own files, which add nothing to the total.
        let counted = coverage.files().filter(|(_, lines)| lines.iter().any(|line| line.coverable));
        let headline = match coverage.total() {
            Ok(total) => format!("{}, in {}", share(total), count(counted.count(), "file")),
            Err(unknown) => format!("{}, but no total: {unknown}", count(coverage.paths.len(), "file")),
        };
        let unmatched =
            self.reports.matching.unmatched_paths.iter().map(|path| format!("not in the repository: {path}"));
        let ambiguous = self.reports.matching.ambiguous_paths.iter();
        let ambiguous = ambiguous.map(|(path, files)| format!("ambiguous: {path} could be {}", some_of(files, 3)));
        let branches = branches(coverage).map(|all| format!("branches: {} of {} taken", all.covered, all.coverable));
        section("coverage", &headline, branches.into_iter().chain(ambiguous).chain(unmatched))
    }

    fn per_test(&self, coverage: &Coverage) -> String {
        let Ok(run) = &self.reports.tests else { return String::new() };
        let matching = &self.reports.matching;
        let unmatched = matching.unmatched_tests.iter().map(|id| format!("matches no single JUnit case: {id}"));
        if coverage.rows.is_empty() {
            let advice = "none; to rank lines by the tests that ran them, run the tests under `patchgate collect`";
            return section(
                "per test",
                if matching.distrust.is_some() { "not used; see the warning" } else { advice },
                unmatched,
            );
        }
        let has_row = |test: usize| coverage.rows.binary_search_by_key(&test, |row| row.test).is_ok();
        let unmeasured =
            run.cases.iter().enumerate().filter(|(at, case)| case.status == TestStatus::Failed && !has_row(*at));
        let unmeasured = unmeasured.map(|(_, case)| format!("failed and has no coverage: {}", case.id));
        let ran = count(run.cases.len() - run.count(TestStatus::Skipped), "test");
        let with_rows = with_commas(coverage.rows.len());
        section("per test", &format!("coverage for {with_rows} of the {ran} that ran"), unmeasured.chain(unmatched))
    }

    fn changed_lines(&self) -> Option<Known<(Tally, Vec<Uncovered>)>> {
        let changed = self.changed.clone()?;
        Some(changed.and_then(|changed| Ok((changed.tally()?, changed.uncovered()))))
    }

    fn changed(&self) -> String {
        match self.changed_lines() {
            None => String::new(),
            Some(Err(unknown)) => section("changed lines", &format!("unknown: {unknown}"), []),
            Some(Ok((tally, _))) if tally.coverable == 0 => section("changed lines", "none that can run", []),
            Some(Ok((tally, uncovered))) => {
                let files = uncovered.iter().map(|file| {
                    let note = file.explanation().map(|why| format!(" ({why})")).unwrap_or_default();
                    format!(
                        "not covered: {}: {}{note}",
                        file.path,
                        some_of(&file.ranges.iter().map(range).collect_vec(), 20)
                    )
                });
                section("changed lines", &share(tally), files)
            }
        }
    }
}

/// None if no report counts any.
fn branches(coverage: &Coverage) -> Option<Tally> {
    let lines = coverage.branches.values().flatten();
    let tallies = lines.map(|line| Tally { covered: line.taken as usize, coverable: line.total as usize });
    tallies.reduce(|sum, line| Tally { covered: sum.covered + line.covered, coverable: sum.coverable + line.coverable })
}

fn section(title: &str, headline: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut lines = lines.into_iter();
    let mut text = format!("{BOLD}{title}:{BOLD:#} {}\n", inert(headline));
    text.extend(lines.by_ref().take(LISTED).map(|line| format!("    {}\n", inert(&clip(&line, 300)))));
    match lines.count() {
        0 => text,
        more => format!("{text}    and {} more; --format json lists them all\n", with_commas(more)),
    }
}

fn problem(mark: &str, name: &str, failure: Option<&Failure>) -> String {
    let lines = failure.into_iter().flat_map(|failure| failure.message.lines().chain(failure.text.lines()));
    let reason = lines.map(str::trim).find(|line| !line.is_empty()).map(|line| format!(" ({})", clip(line, 100)));
    format!("{mark}: {}{}", clip(name, 180), reason.unwrap_or_default())
}

/// Rounded down, so that 100% means every line.
fn share(tally: Tally) -> String {
    let percent = (tally.covered * 1000 / tally.coverable.max(1)) as f64 / 10.0;
    format!("{percent}%, {} of {}", with_commas(tally.covered), count(tally.coverable, "line"))
}

fn range(lines: &RangeInclusive<u32>) -> String {
    [lines.start(), lines.end()].iter().dedup().join("-")
}
