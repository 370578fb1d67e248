//! Tells a report's format by its content, and reads coverage: a file per format.

mod clover;
mod cobertura;
pub mod counts;
mod coverage_py_data;
mod coverage_py_json;
mod gcov;
mod go;
mod istanbul;
mod jacoco;
mod json;
mod lcov;
mod llvm;
mod opencover;
mod phpunit;
mod simplecov;

use std::io::{self, Read};
use std::path::Path;

use patchgate_core::words::clip;

pub use self::phpunit::source_folder;
use super::input::{self, invalid};
use super::measured::Measured;
use super::results::foreign::Foreign;
use super::results::{self, ResultFormat};

const HEAD_BYTES: u64 = 32 << 10;

/// A coverage format.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    pub read: fn(&Path) -> io::Result<Measured>,
}

impl Format {
    pub fn is_coverage_py(self) -> bool {
        self.name.starts_with("coverage.py")
    }
}

/// What a file holds, judged from its start.
#[derive(Debug, Clone)]
pub enum Content {
    Results(ResultFormat),
    Coverage(Format),
    /// Test results in a format that patchgate does not read.
    OtherResults(&'static Foreign),
    /// XML with this root element.
    OtherXml(String),
    Unrecognised,
    /// Empty or unreadable, with the cause.
    Broken(String),
}

pub fn recognise(path: &Path) -> Content {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    match input::text(path).and_then(|text| text.take(HEAD_BYTES).read_to_end(&mut head)) {
        Ok(_) => {
            let head = String::from_utf8_lossy(&head);
            match content_of(head.trim_start()) {
                other @ (Content::Unrecognised | Content::OtherXml(_)) => {
                    Foreign::recognise(&head).map_or(other, Content::OtherResults)
                }
                known => known,
            }
        }
        Err(cause) => Content::Broken(cause.to_string()),
    }
}

fn coverage(name: &'static str, read: fn(&Path) -> io::Result<Measured>) -> Content {
    Content::Coverage(Format { name, read })
}

fn content_of(head: &str) -> Content {
    let has = |marks: &[&str]| marks.iter().any(|mark| head.contains(mark));
    let first_record = head.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let opens_with = |marks: &[&str]| first_record.is_some_and(|line| marks.iter().any(|mark| line.starts_with(mark)));
    match head {
        "" => Content::Broken("the file is empty".into()),
        _ if head.starts_with("SQLite format 3\0") => coverage("coverage.py data", coverage_py_data::read),
        _ if opens_with(&["TN:", "SF:", "KF:"]) => coverage("LCOV", lcov::read),
        _ if opens_with(&["mode: "]) => coverage("Go profile", go::read),
        _ if !head.starts_with('<') && results::go_json::opens(head) => Content::Results(results::GO_JSON),
        _ if !head.starts_with('{') => xml_content(head),
        _ if results::ctrf::opens(head) => Content::Results(results::CTRF),
        _ if has(&[r#""statementMap""#]) => coverage("Istanbul JSON", istanbul::read),
        _ if has(&[r#""executed_lines""#, r#""show_contexts""#]) => {
            coverage("coverage.py JSON", coverage_py_json::read)
        }
        _ if has(&[r#""gcc_version""#, r#""gcovr/format_version""#]) => coverage("gcov JSON", gcov::read),
        _ if has(&[r#""files""#]) && has(&[r#""line_number""#]) => coverage("gcov JSON", gcov::read),
        _ if has(&[r#""data""#]) && has(&[r#""files""#]) && has(&[r#""segments""#, r#""branches""#]) => {
            coverage("llvm-cov JSON", llvm::read)
        }
        _ if has(&[r#""simplecov_version""#]) => coverage("SimpleCov", simplecov::read_formatted),
        _ if has(&[r#""coverage""#]) && has(&[r#""lines""#, r#".rb""#]) => coverage("SimpleCov", simplecov::read),
        _ => Content::Unrecognised,
    }
}

fn xml_content(head: &str) -> Content {
    // A report redirected from standard output follows whatever was printed before it.
    let starts = ["<?xml", "\n<testsuite"];
    let start = if head.starts_with('<') { Some(0) } else { starts.iter().find_map(|mark| head.find(mark)) };
    let Some(xml) = start.map(|at| &head[at..]) else { return Content::Unrecognised };
    let mut reader = quick_xml::Reader::from_str(xml);
    let root = loop {
        use quick_xml::events::Event::{Empty, Eof, Start};
        match reader.read_event() {
            Ok(Start(root) | Empty(root)) => break root,
            Ok(Eof) | Err(_) => return Content::Unrecognised,
            Ok(_) => {}
        }
    };
    match root.local_name().into_inner() {
        "testrun" => Content::Results(results::JUNIT),
        name if ["testsuites", "testsuite"].iter().any(|suite| name.eq_ignore_ascii_case(suite)) => {
            Content::Results(results::JUNIT)
        }
        "coverage" if xml.contains("<project") => coverage("Clover", clover::read),
        // SonarQube, NCover and others have this root too.
        "coverage" if ["line-rate", "<package", "<source>", " filename="].iter().any(|mark| xml.contains(mark)) => {
            coverage("Cobertura", cobertura::read)
        }
        "report" if ["JACOCO", "<package", "<sessioninfo", "<group"].iter().any(|mark| xml.contains(mark)) => {
            coverage("JaCoCo", jacoco::read)
        }
        "phpunit" if root.attributes_raw().contains("/coverage/") => coverage("PHPUnit XML", phpunit::read),
        // CppUnit has this root too.
        "TestRun" if !xml.contains("<FailedTests") => Content::Results(results::TRX),
        "test-run" | "test-results" | "test-suite" => Content::Results(results::NUNIT),
        "assemblies" | "assembly" if xml.contains(" total=") || xml.contains("test-framework=") => {
            Content::Results(results::XUNIT)
        }
        "CoverageSession" => coverage("OpenCover", opencover::read),
        "html" | "HTML" => Content::Unrecognised,
        other => Content::OtherXml(clip(other, 40).into_owned()),
    }
}

/// A line number. What tools write for code without a place, such as a negative one, becomes 0.
#[inline]
fn line_number(text: &[u8]) -> io::Result<u64> {
    let digits = text.trim_ascii();
    let (negative, digits) = digits.strip_prefix(b"-").map_or((false, digits), |rest| (true, rest));
    let number = digits.iter().try_fold(0_u64, |number, digit| {
        digit.is_ascii_digit().then(|| number.saturating_mul(10).saturating_add(u64::from(digit - b'0')))
    });
    match number {
        Some(number) if !digits.is_empty() => Ok(if negative { 0 } else { number }),
        _ if is_javascripts_nothing(text) => Ok(0),
        _ => Err(not_a("line number", text)),
    }
}

/// Whether a count is not zero. Counts overflow every integer type, and racing threads make them negative.
#[inline]
fn ran(count: &[u8]) -> io::Result<bool> {
    match count {
        [b'0'] => Ok(false),
        [b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit) => Ok(true),
        // Old releases of lcov pass on gcov's marks for a line that did not run.
        b"=====" | b"#####" => Ok(false),
        _ if is_javascripts_nothing(count) => Ok(false),
        _ => {
            let number = str::from_utf8(count).ok().and_then(|text| text.trim().parse::<f64>().ok());
            number.map(|number| number.abs() > 0.0).ok_or_else(|| not_a("count", count))
        }
    }
}

/// Istanbul writes these where a source map lost a statement's place or counter.
fn is_javascripts_nothing(text: &[u8]) -> bool {
    matches!(text, b"undefined" | b"null" | b"NaN")
}

#[cold]
fn not_a(kind: &str, text: &[u8]) -> io::Error {
    invalid(format_args!("`{}` is not a {kind}", clip(&String::from_utf8_lossy(text), 40)))
}
