//! TRX, which `dotnet test --logger trx` writes. Results come first, and their classes later.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::xml_tree::{Layout, Record, each_record, file_name, without_class};
use super::{Place, Repeat, Results, failure, seconds};
use crate::measured::{MAX_TESTS, too_many_tests};
use crate::{SuiteError, TestCase, TestId, TestStatus};

const LAYOUT: Layout<7> = Layout {
    records: &[
        "UnitTestResult",
        "TestResult",
        "TestResultAggregation",
        "WebTestResult",
        "UnitTest",
        "TestMethod",
        "ResultSummary",
        "RunInfo",
    ],
    attributes: ["testId", "testName", "outcome", "duration", "id", "className", "storage"],
    messages: &["Message", "Text"],
    traces: &["StackTrace"],
};

/// What a test's definition adds to its results.
struct Definition {
    class: String,
    assembly: Arc<Place>,
}

pub fn read(path: &Path) -> io::Result<Results> {
    let mut results = Results::default();
    let mut cases: Vec<(String, TestCase)> = Vec::new();
    let mut definitions = FxHashMap::<String, Definition>::default();
    let mut assemblies = FxHashMap::<String, Arc<Place>>::default();
    let (mut outcome, mut run_error) = (String::new(), String::new());
    each_record(path, &LAYOUT, |record, around| {
        match (record.element, around.last()) {
            ("TestMethod", Some(test)) => {
                let name = file_name(test.get("storage"));
                let assembly =
                    assemblies.entry(name.to_owned()).or_insert_with(|| Place::default().inside(name).into());
                // MSTest's older releases add the assembly after a comma.
                let class = record.get("className").split(", ").next().unwrap_or_default().to_owned();
                definitions.insert(test.get("id").to_owned(), Definition { class, assembly: Arc::clone(assembly) });
            }
            ("ResultSummary", _) => outcome = record.get("outcome").to_owned(),
            ("RunInfo", _) if matches!(record.get("outcome"), "Error" | "Aborted" | "Timeout") => {
                let text = record.take_failure().message;
                // xUnit.net repeats each failed test here.
                if !text.ends_with("[FAIL]") && !run_error.contains("was aborted") {
                    run_error = text;
                }
            }
            ("UnitTest" | "TestMethod" | "RunInfo", _) => {}
            _ => {
                let case = case_of(record);
                let failed = case.status == TestStatus::Failed;
                // A data-driven test holds its rows, and counts only if it failed where none of them did.
                if record.children == 0 || (failed && !record.holds_failure) {
                    cases.push((record.get("testId").to_owned(), case));
                }
                return if cases.len() > MAX_TESTS { Err(too_many_tests()) } else { Ok(failed) };
            }
        }
        Ok(false)
    })?;

    let nowhere = Arc::default();
    for (test, mut case) in cases {
        let definition = definitions.get(&test);
        if let Some(Definition { class, .. }) = definition {
            case.id = TestId::new(class, without_class(&case.id.name, class));
        }
        results.add(case, definition.map_or(&nowhere, |definition| &definition.assembly), Repeat::OtherTest)?;
    }
    let was_aborted = matches!(&*outcome, "Aborted" | "Timeout" | "Disconnected") || run_error.contains("was aborted");
    if was_aborted || (matches!(&*outcome, "Failed" | "Error") && !results.is_red()) {
        let failure = failure(&format!("the run's outcome is {outcome}"), &run_error);
        results.add_error(SuiteError { name: "test run".into(), failure })?;
    }
    results.cut_short = was_aborted.then(|| "the test run was aborted".into());
    Ok(results)
}

fn case_of(record: &mut Record<7>) -> TestCase {
    let status = match record.get("outcome") {
        "Passed" | "PassedButRunAborted" | "Warning" | "Completed" => TestStatus::Passed,
        "NotExecuted" | "Inconclusive" | "NotRunnable" | "Pending" => TestStatus::Skipped,
        // An absent outcome is the schema's default, which is an error.
        _ => TestStatus::Failed,
    };
    TestCase {
        id: TestId::new("", record.get("testName")),
        seconds: duration(record.get("duration")),
        failure: (status == TestStatus::Failed).then(|| Box::new(record.take_failure())),
        status,
        file: None,
    }
}

/// `hours:minutes:seconds`.
fn duration(text: &str) -> Option<f64> {
    text.split(':').try_fold(0.0, |total, part| Some(total * 60.0 + seconds(part)?))
}
