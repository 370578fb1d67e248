//! A run as JUnit XML.

use std::time::Duration;

use patchgate_core::words::clip;
use patchgate_core::{Context, Result, secrets};
use patchgate_runs::{Failure, TestCase, TestRun, TestStatus};
use quick_junit::{NonSuccessKind, Report, TestCaseStatus, TestRerun, TestSuite};

/// Its name in a run's folder.
pub const FILE: &str = "junit.xml";

/// Bytes kept of a failure's text, and characters of its message.
const MAX_TEXT: usize = 1 << 17;
const MAX_MESSAGE: usize = 4000;

pub fn render(run: &TestRun) -> Result<String> {
    let mut tests = TestSuite::new("tests");
    tests.add_test_cases(run.cases.iter().map(case));
    let mut report = Report::new("patchgate");
    report.add_test_suite(tests);
    for error in &run.suite_errors {
        let mut suite = TestSuite::new(one_line(&error.name));
        suite.errors = 1;
        let Failure { message, text, .. } = &error.failure;
        suite.set_system_err(excerpt(if text.is_empty() { message } else { text }));
        report.add_test_suite(suite);
    }
    report.to_string().context("cannot write the verdicts")
}

fn case(test: &TestCase) -> quick_junit::TestCase {
    let failure = test.failure.as_deref().cloned().unwrap_or_default();
    let status = match test.status {
        TestStatus::Passed => TestCaseStatus::success(),
        TestStatus::Skipped => TestCaseStatus::skipped(),
        TestStatus::Failed | TestStatus::Quarantined => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type(&failure.kind).set_message(message(&failure)).set_description(excerpt(&failure.text));
            status
        }
        TestStatus::Flaky => {
            let mut attempt = TestRerun::new(NonSuccessKind::Failure);
            attempt.set_type(&failure.kind).set_message(message(&failure)).set_description(excerpt(&failure.text));
            TestCaseStatus::Success { flaky_runs: vec![attempt] }
        }
    };
    let mut case = quick_junit::TestCase::new(one_line(&test.id.name), status);
    case.set_classname(one_line(&test.id.classname));
    case.time = test.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    case.extra.extend(test.file.as_deref().map(|file| ("file".into(), one_line(file).into())));
    case
}

fn message(failure: &Failure) -> String {
    let first_line = || failure.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let message = if failure.message.trim().is_empty() { first_line() } else { &failure.message };
    clip(excerpt(message).trim(), MAX_MESSAGE).into_owned()
}

/// Both ends of a long text, since some runners print a failure's place first, and some last.
fn excerpt(text: &str) -> String {
    // The run's folder is uploaded, where the CI's masking does not reach.
    let text = secrets::redact(text);
    let head = text.floor_char_boundary(MAX_TEXT / 2);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(MAX_TEXT / 2));
    if head < tail { format!("{}\n…\n{}", &text[..head], &text[tail..]) } else { text.into_owned() }
}

/// `text` as both XML and a line of LCOV can hold it.
pub fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
