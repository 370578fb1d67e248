//! JUnit XML: one streaming clean-up pass feeds `junit-parser`, a batch of cases at a time.

mod clean;

use std::io::{self, Read};
use std::path::Path;

use junit_parser::TestStatus as Parsed;

use self::clean::{Cleaner, Context};
use super::Results;
use crate::input::{self, invalid};
use crate::xml::each_node;
use crate::{Failure, TestCase, TestId, TestStatus};

const BATCH_BYTES: usize = 64 << 10;
const BATCH_ERRORS: usize = 1000;

pub fn read(path: &Path) -> io::Result<Results> {
    let (mut cleaner, mut results) = (Cleaner::default(), Results::in_order());
    each_node(input::text(path)?, |node| {
        cleaner.take(node)?;
        if cleaner.xml.len() > BATCH_BYTES || cleaner.suite_errors.len() > BATCH_ERRORS {
            parse_batch(&mut cleaner, &mut results)?;
        }
        Ok(())
    })?;
    parse_batch(&mut cleaner, &mut results)?;
    Ok(results)
}

fn parse_batch(cleaner: &mut Cleaner, results: &mut Results) -> io::Result<()> {
    let xml = b"<testsuite>".chain(cleaner.xml.as_bytes()).chain(&b"</testsuite>"[..]);
    let cases = junit_parser::from_reader(xml).map_err(invalid)?.suites.into_iter().flat_map(|suite| suite.cases);
    for (case, Context { place, repeat, seconds }) in cases.zip(cleaner.contexts.drain(..)) {
        results.add(TestCase { seconds, ..convert(case) }, &place, repeat)?;
    }
    cleaner.xml.clear();
    cleaner.suite_errors.drain(..).try_for_each(|error| results.add_error(error))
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
        seconds: None,
        file: case.file,
        status,
        failure,
    }
}
