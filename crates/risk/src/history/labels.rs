//! A team's own list of fixes and bad commits.

use patchgate_core::{Context, Error, Result};

const COLUMNS_HELP: &str = "start the file with a line of column names: `fix`, `bug` or both, each holding commit ids";
const SHORTEST_ID: usize = 7;

/// Commits that a team knows to be fixes, or to have brought a bug.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    pub(super) rows: Vec<Label>,
}

/// The starts of commit ids, in lower case. One of the two at least is there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Label {
    pub fix: Option<String>,
    pub bug: Option<String>,
}

impl Labels {
    /// Larger files are refused.
    pub const MAX_BYTES: u64 = 64 * patchgate_core::files::MIB;

    /// Reads CSV text. `name` is the file's, for errors.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        // Spreadsheets save with a semicolon where the comma is the decimal mark.
        let delimiter = [b',', b';', b'\t'].into_iter().find(|&mark| first_line.contains(char::from(mark)));
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(delimiter.unwrap_or(b',')).trim(csv::Trim::All).flexible(true).has_headers(false);
        let records = format.from_reader(text.as_bytes()).into_records();
        let mut records = records.filter(|record| !record.as_ref().is_ok_and(|cells| cells.iter().all(str::is_empty)));

        let header = records.next().transpose().context(name)?.unwrap_or_default();
        let column = |names: &[&str]| {
            header.iter().position(|cell| names.contains(&&*cell.to_lowercase().replace([' ', '-'], "_")))
        };
        let (fix, buggy) = (column(&["fix", "fix_sha"]), column(&["buggy"]));
        let bug = column(&["bug", "bug_sha"]).or(buggy.and(column(&["sha", "commit"])));
        if fix.is_none() && bug.is_none() {
            return Err(Error::new(format!("{name}: no column is named `fix` or `bug`")).with_help(COLUMNS_HELP));
        }
        let mut rows = Vec::new();
        for record in records {
            let record = record.context(name)?;
            let line = record.position().map_or(0, csv::Position::line);
            let cell =
                |column: Option<usize>| Some(record.get(column?)?.to_lowercase()).filter(|cell| !cell.is_empty());
            let refuse = |cell: &str, wanted| Error::new(format!("{name}:{line}: `{cell:.80}` is not {wanted}"));
            match cell(buggy).as_deref() {
                Some("1" | "true" | "yes") => {}
                None if buggy.is_none() => {}
                None | Some("0" | "false" | "no") => continue,
                Some(other) => return Err(refuse(other, "0 or 1")),
            }
            let id = |column| match cell(column) {
                Some(cell) if !is_id(&cell) => Err(refuse(&cell, "a commit id of 7 digits or more")),
                found => Ok(found),
            };
            let label = Label { fix: id(fix)?, bug: id(bug)? };
            rows.extend((label.fix.is_some() || label.bug.is_some()).then_some(label));
        }
        if rows.is_empty() {
            return Err(
                Error::new(format!("{name}: it names no commit")).with_help("add a line for each fix or bad commit")
            );
        }
        Ok(Self { rows })
    }

    /// Whether the team gave none, so that messages decide.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Equal for two values that label alike; for keying caches.
    pub fn key(&self) -> String {
        format!("{:?}", self.rows)
    }
}

fn is_id(text: &str) -> bool {
    (SHORTEST_ID..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
