//! xUnit.net's XML, in the layouts of versions 1 and 2: <https://xunit.net/docs/format-xml-v2>.

use std::io;
use std::path::Path;
use std::sync::Arc;

use patchgate_core::words::count;

use super::xml_tree::{Layout, each_record, file_name, without_class};
use super::{Place, Repeat, Results, failure, seconds};
use crate::{SuiteError, TestCase, TestId, TestStatus};

const LAYOUT: Layout<7> = Layout {
    records: &["assembly", "test", "error"],
    attributes: ["name", "type", "result", "time", "source-file", "failed", "errors"],
    messages: &["message"],
    traces: &["stack-trace"],
};

pub fn read(path: &Path) -> io::Result<Results> {
    let mut results = Results::default();
    let mut place = Arc::new(Place::default());
    each_record(path, &LAYOUT, |record, around| match record.element {
        "test" => {
            let assembly = around.first().map_or("", |assembly| file_name(assembly.get("name")));
            if place.suite != assembly {
                place = Arc::new(Place::default().inside(assembly));
            }
            let status = match record.get("result") {
                "Pass" => TestStatus::Passed,
                "Skip" | "NotRun" => TestStatus::Skipped,
                _ => TestStatus::Failed,
            };
            let failed = status == TestStatus::Failed;
            let case = TestCase {
                id: TestId::new(record.get("type"), without_class(record.get("name"), record.get("type"))),
                file: Some(record.get("source-file").to_owned()).filter(|file| !file.is_empty()),
                seconds: seconds(record.get("time")),
                failure: failed.then(|| Box::new(record.take_failure())),
                status,
            };
            results.add(case, &place, Repeat::OtherTest).map(|()| failed)
        }
        "error" => {
            let name = format!("{} {}", record.get("type"), record.get("name")).trim().to_owned();
            results.add_error(SuiteError { name, failure: record.take_failure() }).map(|()| true)
        }
        _ => {
            let declared: usize =
                ["failed", "errors"].iter().filter_map(|name| record.get(name).parse().ok()).max().unwrap_or(0);
            if declared > 0 && !record.holds_failure {
                let message = format!("the report counts {} here, but lists none", count(declared, "failure"));
                let name = file_name(record.get("name")).to_owned();
                results.add_error(SuiteError { name, failure: failure(&message, "") })?;
            }
            Ok(false)
        }
    })?;
    Ok(results)
}
