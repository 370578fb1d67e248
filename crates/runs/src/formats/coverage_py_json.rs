//! The output of `coverage json`, per test with `--show-contexts`.

use std::path::Path;
use std::{fmt, io};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::coverage_py_data::test_in;
use super::json::{self, Entries, Entry};
use crate::measured::Measured;
use crate::packed::Packer;

pub fn read(path: &Path) -> io::Result<Measured> {
    Ok(json::read::<Document>(path)?.files.report)
}

#[derive(Deserialize)]
struct Document {
    files: Entries<File>,
}

#[derive(Deserialize)]
struct File {
    executed_lines: FxHashSet<u32>,
    missing_lines: FxHashSet<u32>,
    #[serde(default)]
    contexts: Contexts,
    /// Each a line, and the line that it leads to.
    #[serde(default)]
    executed_branches: Vec<(u64, i64)>,
    #[serde(default)]
    missing_branches: Vec<(u64, i64)>,
}

impl Entry for File {
    fn record(self, path: &str, report: &mut Measured) -> io::Result<()> {
        let source = report.source(path)?;
        for number in self.missing_lines {
            report.line(source, number.into(), false, None)?;
        }
        for number in self.executed_lines.into_iter().filter(|number| !self.contexts.lines.contains(number)) {
            report.line(source, number.into(), true, None)?;
        }
        for (context, lines) in self.contexts.by_name {
            let test = report.test(test_in(&context))?;
            lines.finish().runs().flatten().try_for_each(|number| report.line(source, number, true, test))?;
        }
        let taken = self.executed_branches.into_iter().map(|jump| (jump, true));
        let branches = taken.chain(self.missing_branches.into_iter().map(|jump| (jump, false))).sorted_unstable();
        report.branch_list(source, branches.map(|((line, _), was_taken)| (line, was_taken)).collect());
        Ok(())
    }
}

/// The report repeats a test's id for each of its lines, so one source file's part can be most of a gigabyte.
#[derive(Default)]
struct Contexts {
    lines: FxHashSet<u32>,
    by_name: FxHashMap<String, Packer>,
}

impl<'de> Deserialize<'de> for Contexts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Contexts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("each line's contexts")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((number, names)) = map.next_entry::<u32, FxHashSet<String>>()? {
            self.lines.insert(number);
            names.into_iter().for_each(|name| self.by_name.entry(name).or_default().push(number.into()));
        }
        Ok(self)
    }
}
