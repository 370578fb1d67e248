//! SimpleCov's `.resultset.json`, and the `coverage.json` of its JSON formatter.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, io};

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::json::{self, Entries, Entry, Ran};
use crate::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    Ok(json::read::<Entries<Run>>(path)?.report)
}

pub fn read_formatted(path: &Path) -> io::Result<Measured> {
    Ok(json::read::<Run>(path)?.coverage.report)
}

/// A result set has one for each command name, such as `RSpec` or a parallel worker's.
#[derive(Deserialize)]
struct Run {
    coverage: Entries<Lines>,
}

impl Entry for Run {
    fn record(self, command: &str, report: &mut Measured) -> io::Result<()> {
        report.label = report.sources.is_empty().then(|| command.to_owned());
        report.add_whole_run(self.coverage.report)
    }
}

/// A count for each line from the first: a bare list before SimpleCov 0.18, under `lines` since.
#[derive(Default)]
struct Lines {
    counts: Vec<Ran>,
    branches: Option<Branches>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Branches {
    /// By condition and then by branch, each spelled as `[:if, id, line, column, last line, last column]`.
    Raw(BTreeMap<String, BTreeMap<String, Ran>>),
    Formatted(Vec<Branch>),
}

#[derive(Deserialize)]
struct Branch {
    start_line: u64,
    coverage: Ran,
}

impl Branches {
    fn by_line(self) -> Vec<(u64, bool)> {
        match self {
            Self::Formatted(all) => {
                all.iter().filter_map(|branch| Some((branch.start_line, branch.coverage.0?))).collect()
            }
            Self::Raw(conditions) => {
                let line = |condition: &str| condition.split(',').nth(2)?.trim().parse().ok();
                let ways =
                    conditions.iter().flat_map(|(condition, ways)| ways.values().map(move |ran| (condition, ran)));
                ways.filter_map(|(condition, ran)| Some((line(condition)?, ran.0?))).collect()
            }
        }
    }
}

impl Entry for Lines {
    fn record(self, path: &str, report: &mut Measured) -> io::Result<()> {
        let source = report.source(path)?;
        let mut counted = (1..).zip(self.counts).filter_map(|(number, ran)| Some((number, ran.0?)));
        counted.try_for_each(|(number, ran)| report.line(source, number, ran, None))?;
        report.branch_list(source, self.branches.map(Branches::by_line).unwrap_or_default());
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Lines {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a file's line counts")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(list))
            .map(|counts| Self { counts, branches: None })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "lines" => self.counts = map.next_value()?,
                "branches" => self.branches = map.next_value()?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
