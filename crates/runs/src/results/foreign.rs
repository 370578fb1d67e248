//! Formats of test results that patchgate does not read. It still tells whether one holds a failure.

use std::io::{self, Read};
use std::path::Path;

use patchgate_core::files::MIB;
use regex::Regex;

use crate::input;

/// Most formats have their totals at one end, so a larger file counts as red.
const MAX_BYTES: u64 = 256 * MIB;

#[derive(Debug)]
pub struct Foreign {
    pub name: &'static str,
    /// Texts that all stand near the start of such a file.
    marks: &'static [&'static str],
    /// A regular expression that matches only if something failed.
    failure: &'static str,
}

const FAILSAFE: &str = "Failsafe";
const LAST_RUN: &str = "Playwright's last run";
const TAP: &str = "TAP";

const FORMATS: &[Foreign] = &[
    Foreign { name: "TestNG", marks: &["<testng-results"], failure: r#"<testng-results[^>]* failed="[1-9]"# },
    Foreign { name: FAILSAFE, marks: &["<failsafe-summary"], failure: r"<(failures|errors)>[1-9]" },
    Foreign { name: "CTest", marks: &["<Site", "<Testing>"], failure: r#"<Test Status="failed""# },
    Foreign { name: "Robot Framework", marks: &["<robot "], failure: r#"<stat [^>]*fail="[1-9]"# },
    Foreign { name: "Catch2", marks: &["<Catch"], failure: r#"<OverallResult success="false""# },
    Foreign { name: "doctest", marks: &["<doctest "], failure: r#"<OverallResultsTestCases [^>]*failures="[1-9]"# },
    Foreign { name: "Boost.Test", marks: &["<TestResult", "<TestSuite "], failure: r#"result="(failed|aborted)""# },
    Foreign { name: "Jest", marks: &[r#""numFailedTests""#], failure: r#""numFailedTest(s|Suites)":\s*[1-9]"# },
    Foreign { name: "Mocha", marks: &[r#""stats""#, r#""passes""#], failure: r#""failures":\s*[1-9]"# },
    Foreign { name: "Playwright", marks: &[r#""config""#, r#""forbidOnly""#], failure: r#""unexpected":\s*[1-9]"# },
    Foreign {
        name: "RSpec",
        marks: &[r#""examples""#, r#""full_description""#],
        failure: r#""(failure_count|errors_outside_of_examples_count)":\s*[1-9]"#,
    },
    Foreign {
        name: "pytest-json-report",
        marks: &[r#""exitcode""#, r#""summary""#],
        failure: r#""exitcode":\s*[1-4]"#,
    },
    Foreign { name: "GoogleTest", marks: &[r#""testsuites""#, r#""disabled""#], failure: r#""failures":\s*[1-9]"# },
    Foreign { name: "Cucumber", marks: &[r#""elements""#, r#""keyword""#], failure: r#""status":\s*"failed""# },
    Foreign { name: "Dart", marks: &[r#""protocolVersion""#, r#""runnerVersion""#], failure: r#""success":\s*false"# },
    Foreign { name: "libtest", marks: &[r#""test_count""#, r#""event""#], failure: r#""event":\s*"failed""# },
    Foreign { name: "CppUnit", marks: &["<TestRun", "<FailedTests"], failure: r"<FailedTest\s" },
    Foreign { name: "Sonar", marks: &["<testExecutions"], failure: r"<(failure|error)\b" },
    Foreign {
        name: "Open Test Reporting",
        marks: &["opentest4j.org/reporting"],
        failure: r#"status="(FAILED|ERRORED)""#,
    },
    Foreign { name: "pytest-reportlog", marks: &[r#""$report_type""#], failure: r#""exitstatus":\s*[1-4]"# },
    Foreign { name: "Allure", marks: &[r#""uuid""#, r#""historyId""#], failure: r#""status":\s*"(failed|broken)""# },
    Foreign { name: LAST_RUN, marks: &[r#""status""#, r#""failedTests""#], failure: r#""failedTests":\s*\[\s*""# },
    // A test that is marked TODO may fail.
    Foreign { name: TAP, marks: &["ok 1"], failure: r"(?miR)^(Bail out!|not ok[^#\r\n]*(#\s*([^t\s]|t[^o]).*)?$)" },
];

impl Foreign {
    pub fn recognise(head: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.marks.iter().all(|mark| head.contains(mark)))
    }

    /// Some have only totals or ids.
    pub fn lists_tests(&self) -> bool {
        ![FAILSAFE, LAST_RUN].contains(&self.name)
    }

    /// The report's text, if it holds a failure.
    pub fn text_if_red(&self, path: &Path) -> io::Result<Option<String>> {
        let mut text = String::new();
        let is_too_large = input::text(path)?.take(MAX_BYTES).read_to_string(&mut text)? as u64 == MAX_BYTES;
        let failure = Regex::new(self.failure).map_err(input::invalid)?;
        let is_cut_short = self.name == TAP && falls_short_of_its_plan(&text);
        Ok((is_too_large || is_cut_short || failure.is_match(&text)).then_some(text))
    }
}

/// TAP's line `1..N` promises N results.
fn falls_short_of_its_plan(tap: &str) -> bool {
    let plans = tap.lines().filter_map(|line| line.strip_prefix("1..")?.trim().parse::<usize>().ok());
    let results = tap.lines().filter(|line| line.starts_with("ok") || line.starts_with("not ok"));
    results.count() < plans.fold(0, usize::saturating_add)
}
