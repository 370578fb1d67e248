//! The JSON of `llvm-cov export`, turned into lines as its LCOV export does.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::json::{self, Entries, Entry};
use crate::input::invalid;
use crate::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    let Document { data: [Export { files: Entries { report, .. } }] } = json::read(path)?;
    Ok(report)
}

#[derive(Deserialize)]
struct Document {
    data: [Export; 1],
}

#[derive(Deserialize)]
struct Export {
    files: Entries<File>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    segments: Option<Vec<Segment>>,
    /// Each starts with its line, column, last line, last column, and how often it was true and false.
    #[serde(default)]
    branches: Vec<Vec<f64>>,
}

/// Written as a list. Its count holds until the next segment.
#[derive(Deserialize)]
struct Segment {
    line: u64,
    _column: u64,
    count: f64,
    has_count: bool,
    starts_region: bool,
    #[serde(default)]
    is_gap: bool,
}

impl Entry for File {
    fn record(self, _: &str, report: &mut Measured) -> io::Result<()> {
        let segments = self.segments.ok_or_else(|| invalid("it has no lines; export it without --summary-only"))?;
        let source = report.source(&self.filename)?;
        let mut open: Option<&Segment> = None;
        for here in segments.chunk_by(|a, b| a.line == b.line) {
            let line = here[0].line;
            if let Some(open) = open {
                report.span(source, open.line.saturating_add(1), line.saturating_sub(1), open.count != 0.0)?;
            }
            let entered = || here.iter().filter(|segment| segment.has_count && segment.starts_region);
            let skipped = here[0].starts_region && !here[0].has_count;
            if entered().next().is_some() || (open.is_some() && !skipped) {
                let ran = entered().filter(|segment| !segment.is_gap).chain(open).any(|segment| segment.count != 0.0);
                report.line(source, line, ran, None)?;
            }
            open = here.last().filter(|segment| segment.has_count);
        }
        let conditions = self.branches.iter().filter_map(|branch| branch.first_chunk());
        let ways = conditions.flat_map(|&[line, _, _, _, when_true, when_false]| {
            [when_true, when_false].map(|count| (line as u64, count != 0.0))
        });
        report.branch_list(source, ways.collect());
        Ok(())
    }
}
