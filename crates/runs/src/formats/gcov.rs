//! The JSON of `gcov --json-format` and of gcovr, and the text that is all that Clang's gcov writes.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::json::{self, Entries, Entry, Ran};
use crate::input;
use crate::measured::Measured;

pub type LineCounts = BTreeMap<String, BTreeMap<u32, i128>>;

/// `gcov --stdout` prints a document for each object file.
pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    for document in json::read_each(path)? {
        let Document::<Entries<File<FxHashSet<Line<Ran>>>>> { files, current_working_directory } = document?;
        report.add_whole_run(files.report)?;
        if let Some(root) = current_working_directory.filter(|root| !report.roots.contains(root)) {
            report.add_root(root)?;
        }
    }
    Ok(report)
}

/// How often each line ran, with each file's path joined to the folder in which it was compiled.
pub fn json_counts(path: &Path) -> io::Result<LineCounts> {
    let mut counts = LineCounts::new();
    for document in json::read_each(path)? {
        let Document::<Vec<File<Vec<Line<f64>>>>> { files, current_working_directory } = document?;
        let folder = current_working_directory.unwrap_or_default();
        for File { file, lines } in files {
            let totals = counts.entry(Path::new(&folder).join(file).display().to_string()).or_default();
            for line in lines {
                *totals.entry(u32::try_from(line.line_number).unwrap_or(0)).or_default() += line.count as i128;
            }
        }
    }
    Ok(counts)
}

/// How often each line ran, by lines of `COUNT:NUMBER:SOURCE`: <https://llvm.org/docs/CommandGuide/llvm-cov.html#gcov-command>
pub fn text_counts(path: &Path) -> io::Result<LineCounts> {
    let (mut counts, mut file) = (LineCounts::new(), String::new());
    input::each_line(input::text(path)?, |line| {
        let line = String::from_utf8_lossy(line);
        let mut fields = line.splitn(3, ':').map(str::trim);
        let (count, number) = (fields.next().unwrap_or_default(), fields.next().and_then(|number| number.parse().ok()));
        let count =
            if matches!(count, "#####" | "=====") { Some(0) } else { count.trim_end_matches('*').parse::<i128>().ok() };
        match (number, count, fields.next().and_then(|text| text.strip_prefix("Source:"))) {
            (Some(0), _, Some(source)) => source.clone_into(&mut file),
            (Some(number), Some(count), _) => {
                *counts.entry(file.clone()).or_default().entry(number).or_default() += count
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(counts)
}

#[derive(Deserialize)]
struct Document<Files> {
    files: Files,
    current_working_directory: Option<String>,
}

#[derive(Deserialize)]
struct File<Lines> {
    file: String,
    /// A template's lines repeat for each instance.
    lines: Lines,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Line<Count> {
    line_number: u64,
    count: Count,
    #[serde(default, rename = "gcovr/excluded")]
    excluded: bool,
    #[serde(default, rename = "gcovr/noncode")]
    not_code: bool,
    #[serde(default)]
    branches: Vec<Branch>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Branch {
    count: Ran,
    #[serde(default, rename = "gcovr/excluded")]
    excluded: bool,
}

impl Entry for File<FxHashSet<Line<Ran>>> {
    fn record(self, _: &str, report: &mut Measured) -> io::Result<()> {
        let source = report.source(&self.file)?;
        for line in self.lines.iter().filter(|line| !line.excluded && !line.not_code) {
            report.line(source, line.line_number, line.count.0 == Some(true), None)?;
            let branches = line.branches.iter().filter(|branch| !branch.excluded);
            report.branches(source, line.line_number, branches.map(|branch| branch.count.0 == Some(true)));
        }
        Ok(())
    }
}
