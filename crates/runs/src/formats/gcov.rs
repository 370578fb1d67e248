//! The JSON of `gcov --json-format` and of gcovr.

use std::io;
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::json::{self, Entries, Entry, Ran};
use crate::measured::Measured;

/// `gcov --stdout` prints a document for each object file.
pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    for document in json::read_each(path)? {
        let Document { files, current_working_directory } = document?;
        report.add_whole_run(files.report)?;
        if let Some(root) = current_working_directory.filter(|root| !report.roots.contains(root)) {
            report.add_root(root)?;
        }
    }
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
    /// A template's lines repeat for each instance.
    lines: FxHashSet<Line>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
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
