//! The Common Test Report Format: <https://github.com/ctrf-io/ctrf>.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use patchgate_core::words::{clip, count};
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::{Place, Repeat, Results, failure};
use crate::json;
use crate::{SuiteError, TestCase, TestId, TestStatus};

/// Whether a JSON file that starts so is such a report. Early writers leave out `reportFormat`.
pub fn opens(head: &str) -> bool {
    let has = |key: &str| head.contains(&format!("\"{key}\""));
    (has("reportFormat") && has("CTRF")) || ["results", "tool", "summary", "pending", "other"].into_iter().all(has)
}

pub fn read(path: &Path) -> io::Result<Results> {
    let Run { summary, tests: Tests(mut results) } = json::read::<Document>(path)?.results;
    if summary.failed > 0 && !results.cases.iter().any(|case| case.failure.is_some()) {
        let message = format!("the report counts {}, but lists none", count(summary.failed, "failure"));
        results.add_error(SuiteError { name: "test run".into(), failure: failure(&message, "") })?;
    }
    Ok(results)
}

#[derive(Deserialize)]
struct Document {
    results: Run,
}

#[derive(Deserialize)]
struct Run {
    #[serde(default)]
    summary: Summary,
    tests: Tests,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failed: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: String,
    status: String,
    raw_status: Option<String>,
    /// In milliseconds.
    duration: Option<f64>,
    suite: Option<Suite>,
    file_path: Option<String>,
    message: Option<String>,
    trace: Option<String>,
    flaky: Option<bool>,
    browser: Option<String>,
}

/// Early versions of the format have one name where later ones have a list.
#[derive(Deserialize)]
#[serde(untagged)]
enum Suite {
    Name(String),
    Names(Vec<String>),
}

impl Test {
    fn status(&self) -> Result<TestStatus, String> {
        Ok(match (self.status.trim().to_ascii_lowercase().as_str(), self.raw_status.as_deref()) {
            ("passed", _) if self.flaky == Some(true) => TestStatus::Flaky,
            ("passed", _) => TestStatus::Passed,
            ("skipped" | "pending", _) | ("other", Some("todo" | "disabled" | "skipped")) => TestStatus::Skipped,
            // `other` also stands for a test that timed out or was interrupted.
            ("failed" | "other", _) => TestStatus::Failed,
            _ => return Err(format!("`{}` is not a status of CTRF", clip(&self.status, 40))),
        })
    }

    fn into_case(self, status: TestStatus) -> TestCase {
        let class = match self.suite {
            Some(Suite::Name(name)) => name,
            Some(Suite::Names(names)) => names.join(" > "),
            None => String::new(),
        };
        let has_failed = matches!(status, TestStatus::Failed | TestStatus::Flaky);
        let (message, trace) = (self.message.unwrap_or_default(), self.trace.unwrap_or_default());
        TestCase {
            id: TestId::new(class, self.name),
            file: self.file_path,
            seconds: self.duration.map(|milliseconds| milliseconds / 1000.0),
            failure: has_failed.then(|| Box::new(failure(&message, &trace))),
            status,
        }
    }
}

/// The list of tests, each recorded and dropped as soon as it is parsed.
struct Tests(Results);

impl<'de> Deserialize<'de> for Tests {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Results::in_order()))
    }
}

impl<'de> Visitor<'de> for Tests {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of tests")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        let mut place = Arc::new(Place::default());
        while let Some(mut test) = list.next_element::<Test>()? {
            let host = test.browser.take().unwrap_or_default();
            if place.host != host {
                place = Arc::new(Place { host, ..Place::default() });
            }
            let status = test.status().map_err(de::Error::custom)?;
            self.0.add(test.into_case(status), &place, Repeat::OtherTest).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}
