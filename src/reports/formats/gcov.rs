//! The JSON of `gcov --json-format` and of gcovr.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::json::{self, Entries, Entry, Ran};
use crate::reports::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    let Document { files: Entries { mut report, .. }, current_working_directory } = json::read(path)?;
    report.roots.extend(current_working_directory);
    Ok(report)
}

#[derive(Deserialize)]
struct Document {
    files: Entries<File>,
    current_working_directory: Option<String>,
}

#[derive(Deserialize)]
struct File {
    file: String,
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    line_number: u64,
    count: Ran,
    #[serde(default, rename = "gcovr/excluded")]
    excluded: bool,
    #[serde(default, rename = "gcovr/noncode")]
    not_code: bool,
}

impl Entry for File {
    fn record(self, _: &str, report: &mut Measured) -> io::Result<()> {
        let source = report.source(&self.file)?;
        let mut lines = self.lines.iter().filter(|line| !line.excluded && !line.not_code);
        lines.try_for_each(|line| report.line(source, line.line_number, line.count.0 == Some(true), None))
    }
}
