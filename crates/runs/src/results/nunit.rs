//! NUnit's XML, in the layouts of versions 2 and 3: <https://docs.nunit.org/articles/nunit/technical-notes/usage/Test-Result-XML-Format.html>.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::xml_tree::{Layout, Record, each_record, file_name, without_class};
use super::{Place, Repeat, Results, seconds};
use crate::{SuiteError, TestCase, TestId, TestStatus};

const LAYOUT: Layout<11> = Layout {
    records: &["test-run", "test-suite", "test-case"],
    attributes: [
        "name",
        "fullname",
        "classname",
        "type",
        "result",
        "label",
        "site",
        "success",
        "executed",
        "duration",
        "time",
    ],
    messages: &["message"],
    traces: &["stack-trace"],
};

pub fn read(path: &Path) -> io::Result<Results> {
    let mut results = Results::default();
    let mut place = Arc::new(Place::default());
    each_record(path, &LAYOUT, |record, around| {
        let status = status_of(record);
        let failed = status == TestStatus::Failed;
        if record.get("label") == "Cancelled" || record.get("result") == "Cancelled" {
            results.cut_short = Some("the test run was cancelled".into());
        }
        if record.element == "test-case" {
            let assembly = around.iter().find(|suite| suite.get("type") == "Assembly");
            let assembly = assembly.map_or("", |suite| file_name(suite.get("name")));
            if place.suite != assembly {
                place = Arc::new(Place::default().inside(assembly));
            }
            let case = TestCase {
                id: id_of(record),
                seconds: seconds(record.get("duration")).or_else(|| seconds(record.get("time"))),
                failure: failed.then(|| Box::new(record.take_failure())),
                status,
                file: None,
            };
            results.add(case, &place, Repeat::OtherTest)?;
        } else if failed && (!record.holds_failure || record.get("site") == "TearDown") {
            let names = [record.get("fullname"), record.get("name"), "test run"];
            let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
            results.add_error(SuiteError { name, failure: record.take_failure() })?;
        }
        Ok(failed)
    })?;
    Ok(results)
}

fn status_of(record: &Record<11>) -> TestStatus {
    let says = |attribute, value: &str| record.get(attribute).eq_ignore_ascii_case(value);
    match record.get("result").to_ascii_lowercase().as_str() {
        "passed" | "success" | "warning" => TestStatus::Passed,
        "skipped" | "ignored" | "inconclusive" => TestStatus::Skipped,
        // Before version 2.5 there was no result, and a suite need not have one.
        "" if says("executed", "false") => TestStatus::Skipped,
        "" if !says("success", "false") => TestStatus::Passed,
        _ => TestStatus::Failed,
    }
}

/// Version 2 has only a full name, whose arguments may hold dots.
fn id_of(record: &Record<11>) -> TestId {
    let full_name = Some(record.get("fullname")).filter(|name| !name.is_empty()).unwrap_or(record.get("name"));
    let class = match record.get("classname") {
        "" => full_name.split('(').next().and_then(|head| head.rsplit_once('.')).map_or("", |(class, _)| class),
        class => class,
    };
    TestId::new(class, without_class(record.get("name"), class))
}
