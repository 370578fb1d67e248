//! Istanbul's `coverage-final.json`. A line ran if any statement that starts on it did.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::json::{self, Entries, Entry, Ran};
use crate::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    Ok(json::read::<Entries<File>>(path)?.report)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    path: Option<String>,
    statement_map: FxHashMap<String, Statement>,
    s: FxHashMap<String, Ran>,
    branch_map: BTreeMap<String, Branching>,
    b: FxHashMap<String, Vec<Ran>>,
    /// Some releases of Jest wrap each file in this.
    data: Option<Box<File>>,
}

#[derive(Deserialize)]
struct Statement {
    start: Position,
}

/// An `if`, a `switch` or an expression that chooses. Early releases give only its line.
#[derive(Deserialize)]
struct Branching {
    line: Option<u64>,
    loc: Option<Statement>,
}

#[derive(Deserialize)]
struct Position {
    line: Option<u64>,
}

impl Entry for File {
    fn record(self, key: &str, report: &mut Measured) -> io::Result<()> {
        if let Some(wrapped) = self.data {
            return wrapped.record(key, report);
        }
        let source = report.source(self.path.as_deref().unwrap_or(key))?;
        self.statement_map.iter().try_for_each(|(id, statement)| {
            let ran = self.s.get(id).is_some_and(|ran| ran.0 == Some(true));
            report.line(source, statement.start.line.unwrap_or(0), ran, None)
        })?;
        let branches = self.branch_map.iter().flat_map(|(id, branching)| {
            let line = branching.loc.as_ref().and_then(|place| place.start.line).or(branching.line).unwrap_or(0);
            self.b.get(id).into_iter().flatten().map(move |ran| (line, ran.0 == Some(true)))
        });
        report.branch_list(source, branches.collect());
        Ok(())
    }
}
