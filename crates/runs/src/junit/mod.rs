//! JUnit XML: one streaming clean-up pass feeds `junit-parser`, a batch of cases at a time.

mod clean;
mod excerpt;

use std::io::{self, Read};
use std::path::Path;

use junit_parser::TestStatus as Parsed;

use self::clean::Cleaner;
pub use self::clean::Origin;
use super::input::{self, invalid};
use super::measured::{MAX_TESTS, too_many_tests};
use super::verdicts::Verdicts;
use super::xml::each_node;
use super::{Failure, TestCase, TestId, TestStatus};

const BATCH_BYTES: usize = 64 << 10;

/// One file's tests, with their retries merged. If the command that wrote it passed, so did every test in the end.
pub fn read(path: &Path, command_passed: bool) -> io::Result<Verdicts> {
    let (mut cleaner, mut verdicts) = (Cleaner::default(), Verdicts::default());
    each_node(input::text(path)?, |node| {
        cleaner.take(node)?;
        if cleaner.xml.len() > BATCH_BYTES || cleaner.suite_errors.len() > 1000 {
            parse_batch(&mut cleaner, &mut verdicts, command_passed)?;
        }
        Ok(())
    })?;
    parse_batch(&mut cleaner, &mut verdicts, command_passed)?;
    Ok(verdicts)
}

fn parse_batch(cleaner: &mut Cleaner, verdicts: &mut Verdicts, command_passed: bool) -> io::Result<()> {
    let xml = b"<testsuite>".chain(cleaner.xml.as_bytes()).chain(&b"</testsuite>"[..]);
    let cases = junit_parser::from_reader(xml).map_err(invalid)?.suites.into_iter().flat_map(|suite| suite.cases);
    for (case, origin) in cases.zip(cleaner.origins.drain(..)) {
        verdicts.add_attempt(convert(case), origin, command_passed);
    }
    cleaner.xml.clear();
    cleaner.suite_errors.drain(..).for_each(|error| verdicts.add_suite_error(error));
    if verdicts.len() > MAX_TESTS { Err(too_many_tests()) } else { Ok(()) }
}

fn convert(mut case: junit_parser::TestCase) -> TestCase {
    let failure = |kind, message, text| Some(Box::new(Failure { kind, message, text, ..Failure::default() }));
    let (status, failure) = match (case.status, case.reruns.pop()) {
        (Parsed::Failure(found), _) => (TestStatus::Failed, failure(found.failure_type, found.message, found.text)),
        (Parsed::Error(found), _) => (TestStatus::Failed, failure(found.error_type, found.message, found.text)),
        (Parsed::Skipped(_), _) => (TestStatus::Skipped, None),
        (Parsed::Success, Some(retry)) => (TestStatus::Flaky, failure(retry.rerun_type, retry.message, retry.text)),
        (Parsed::Success, None) => (TestStatus::Passed, None),
    };
    TestCase {
        id: TestId::new(case.classname.unwrap_or_default(), case.original_name),
        seconds: Some(case.time).filter(|seconds| *seconds > 0.0),
        file: case.file,
        status,
        failure,
    }
}
