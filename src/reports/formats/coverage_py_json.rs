//! The output of `coverage json`, per test with `--show-contexts`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Deserialize;

use super::coverage_py_data::test_in;
use super::json::{self, Entries, Entry};
use crate::reports::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    Ok(json::read::<Document>(path)?.files.report)
}

#[derive(Deserialize)]
struct Document {
    files: Entries<File>,
}

#[derive(Deserialize)]
struct File {
    executed_lines: Vec<u64>,
    missing_lines: Vec<u64>,
    #[serde(default)]
    contexts: BTreeMap<u64, Vec<String>>,
}

impl Entry for File {
    fn record(self, path: &str, report: &mut Measured) -> io::Result<()> {
        let source = report.source(path)?;
        for &number in &self.missing_lines {
            report.line(source, number, false, None)?;
        }
        for &number in self.executed_lines.iter().filter(|number| !self.contexts.contains_key(number)) {
            report.line(source, number, true, None)?;
        }
        for (&number, contexts) in &self.contexts {
            for context in contexts {
                let test = report.test(test_in(context))?;
                report.line(source, number, true, test)?;
            }
        }
        Ok(())
    }
}
