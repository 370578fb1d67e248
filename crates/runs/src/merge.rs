//! Several suites' reports as one.

use itertools::Itertools;
use patchgate_core::Unknown;

use super::{Coverage, Line, LineId, Reports, Row, TestRun};

impl Reports {
    /// The tests are unknown if any suite's are. The coverage is unknown if a suite's was named or read
    /// but is not whole; a suite without any only leaves its files unlisted.
    pub fn merge(suites: Vec<Self>) -> Self {
        let nothing = Unknown::because("no report was read");
        let mut suites = match suites.into_iter().exactly_one() {
            Ok(only) => return only,
            Err(suites) => suites.collect_vec(),
        };
        let test_gap = suites.iter().find_map(|suite| suite.tests.as_ref().err()).cloned();
        let has_coverage = |suite: &&Self| suite.expects_coverage;
        let coverage_gap = match suites.iter().filter(has_coverage).collect_vec() {
            measured if measured.is_empty() => suites.iter().find_map(|suite| suite.coverage.as_ref().err()).cloned(),
            measured => measured.iter().find_map(|suite| suite.coverage.as_ref().err()).cloned(),
        };
        let mut all = Self {
            tests: Err(test_gap.clone().unwrap_or(nothing.clone())),
            partial_tests: TestRun::default(),
            coverage: Err(coverage_gap.clone().unwrap_or(nothing)),
            expects_coverage: suites.iter().any(|suite| suite.expects_coverage),
            files: Vec::new(),
            matching: Default::default(),
            warnings: Vec::new(),
        };
        let (any, mut parts) = (!suites.is_empty(), Vec::new());
        for suite in suites.drain(..) {
            parts.extend(suite.coverage.map(|coverage| (all.partial_tests.cases.len(), coverage)));
            let run = suite.tests.unwrap_or(suite.partial_tests);
            all.partial_tests.cases.extend(run.cases);
            all.partial_tests.suite_errors.extend(run.suite_errors);
            all.files.extend(suite.files);
            all.warnings.extend(suite.warnings);
        }
        if any && test_gap.is_none() {
            all.tests = Ok(std::mem::take(&mut all.partial_tests));
        }
        if any && coverage_gap.is_none() {
            all.coverage = Ok(union(parts, all.tests.is_ok()));
        }
        all
    }
}

/// Each part comes with the position of its first test.
fn union(parts: Vec<(usize, Coverage)>, with_rows: bool) -> Coverage {
    let paths = parts.iter().flat_map(|(_, part)| part.paths.iter().cloned()).sorted().dedup().collect_vec();
    let renumbered = |part: &Coverage| {
        let files = part.paths.iter().map(|path| paths.partition_point(|other| other < path) as u32).collect_vec();
        part.lines.iter().map(|line| Line { file: files[line.file as usize], ..*line }).collect_vec()
    };
    let place = |line: &Line| (line.file, line.number);
    let mut lines = parts.iter().flat_map(|(_, part)| renumbered(part)).sorted_by_key(place).collect_vec();
    lines.dedup_by(|next, kept| {
        let same = place(next) == place(kept);
        kept.ran |= same && next.ran;
        kept.ran_outside_tests |= same && next.ran_outside_tests;
        kept.coverable |= same && next.coverable;
        same
    });
    let mut rows = Vec::new();
    for (first_test, part) in parts.into_iter().filter(|_| with_rows) {
        let column = |line: &Line| lines.partition_point(|other| place(other) < place(line)) as LineId;
        let columns = renumbered(&part).iter().map(column).collect_vec();
        let moved =
            |row: Row| Row::new(first_test + row.test, row.lines().map(|line| columns[line as usize]).collect());
        rows.extend(part.rows.into_iter().map(moved));
    }
    Coverage { paths, lines, rows }
}
