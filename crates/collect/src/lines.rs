//! Lines that ran, and their LCOV files.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use patchgate_core::words::count;
use patchgate_core::{Context, Result, files};
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::junit::one_line;
use super::rig::{Completion, Rig, Site, Trial};
use super::session::{self, Session};
use patchgate_core::paths::relative;
use patchgate_runs::{TestId, TestStatus};
use std::time::Instant;

/// How often each line of each file ran.
#[derive(Default)]
pub struct Counts(BTreeMap<String, BTreeMap<u32, i128>>);

impl Counts {
    pub fn file(&mut self, path: &str) -> &mut BTreeMap<u32, i128> {
        self.0.entry(path.to_owned()).or_default()
    }

    pub fn add(&mut self, other: Self) {
        for (path, lines) in other.0 {
            let own = self.file(&path);
            lines.into_iter().for_each(|(line, count)| *own.entry(line).or_default() += count);
        }
    }

    pub fn subtract(&mut self, earlier: &Self) {
        for (path, lines) in &mut self.0 {
            for (line, count) in lines {
                let before = earlier.0.get(path).and_then(|lines| lines.get(line));
                // A counter that fell was reset by a rebuild.
                *count -= before.filter(|before| *before <= count).unwrap_or(&0);
            }
        }
    }

    /// Writes the report of a whole run, with the lines that did not run.
    pub fn write(&self, session: &Session) -> Result<()> {
        self.write_as("coverage", session)
    }

    /// The same, under another name.
    pub fn write_as(&self, name: &str, session: &Session) -> Result<()> {
        let mut lcov = String::new();
        for (path, lines) in &self.0 {
            lcov += &format!("SF:{}\n", one_line(&relative(&session.root, Path::new(path))));
            lcov.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
            lcov += "end_of_record\n";
        }
        if lcov.is_empty() { Ok(()) } else { files::write_atomically(&session.report(name, "info"), lcov.as_bytes()) }
    }

    /// Keeps the lines that ran as those of one test.
    pub fn record(self, id: &TestId, session: &Session) -> Result<()> {
        let ran =
            |lines: BTreeMap<u32, i128>| lines.into_iter().filter(|(_, n)| *n > 0).map(|(line, _)| line).collect();
        let files = self.0.into_iter().map(|(path, lines)| (path, ran(lines))).collect();
        session.append("lines", &TestLines { id: id.clone(), files })
    }
}

/// The lines that one test ran; with no names, lines that ran outside any test.
#[derive(Serialize, Deserialize)]
pub struct TestLines {
    #[serde(flatten)]
    pub id: TestId,
    pub files: BTreeMap<String, Vec<u32>>,
}

/// Runs all of a unit's tests again, and keeps their lines and second verdicts with the first run's records.
pub fn measure_again(site: Site, rig: &mut dyn Rig, deadline: Instant) -> Result<()> {
    let first = site.session;
    let (session, _work) = first.for_trial(site.root)?;
    let checkout = &first.root;
    let trial = Trial {
        tests: None,
        with_lines: true,
        stop_at_failure: false,
        is_brief: false,
        edited: &[],
        checkout,
        session: &session,
        deadline,
    };
    if rig.run(&trial)? == Completion::TimedOut {
        first.warn("per-test coverage is partial: the second run took longer than --budget");
    }
    for (from, to) in [("lines", "lines"), ("journal", "again")] {
        for file in session::files_in(&session.work.join(from))? {
            let name = format!("{}-again-{}", site.unit.id, file.file_name().unwrap_or_default().display());
            std::fs::rename(&file, first.work.join(to).join(name)).context(file.display())?;
        }
    }
    Ok(())
}

/// Joins every process's records into one file, and returns the number of tests in it.
pub fn write_by_test(session: &Session, journal: &Journal) -> Result<usize> {
    let again = Journal::read_place(session, "again")?;
    let failed = |journal: &Journal, id: &TestId| journal.status(id).map(|status| status == TestStatus::Failed);
    let path = session.folder.join("per-test.info");
    let file = tempfile::Builder::new().make_in(&session.folder, |path| std::fs::File::create_new(path));
    let mut out = BufWriter::new(file.context(path.display())?);
    let (mut written, mut changed) = (HashSet::new(), HashSet::new());
    for record in session::records::<TestLines>(&session.work.join("lines"))? {
        let mut record = record?;
        record.files.retain(|_, lines| !lines.is_empty());
        let (first, second) = (failed(journal, &record.id), failed(&again, &record.id));
        // A runner may write its own JUnit file, and nothing to the journal.
        let known = record.id != TestId::default() && (first.is_some() || !journal.has_verdicts());
        if first.is_some() && second.is_some() && first != second {
            // These are not the lines of the run that was judged.
            changed.insert(record.id);
        } else if record.id == TestId::default() || (known && !record.files.is_empty()) {
            write_test(&mut out, &mut record, &session.root).context(path.display())?;
            written.extend(known.then_some(record.id));
        }
    }
    if !changed.is_empty() {
        let tests = count(changed.len(), "test");
        session.warn(format!("no coverage for {tests} whose verdict changed when run again"));
    }
    if !written.is_empty() {
        out.into_inner().context(path.display())?.persist(&path).context(path.display())?;
    }
    Ok(written.len())
}

fn write_test(out: &mut impl Write, TestLines { id, files }: &mut TestLines, root: &Path) -> io::Result<()> {
    let name = if *id == TestId::default() { String::new() } else { format!("{}::{}", id.classname, id.name) };
    writeln!(out, "TN:{}", one_line(&name))?;
    for (path, lines) in files {
        writeln!(out, "SF:{}", one_line(&relative(root, Path::new(path))))?;
        lines.sort_unstable();
        lines.dedup();
        lines.iter().try_for_each(|line| writeln!(out, "DA:{line},1"))?;
        writeln!(out, "end_of_record")?;
    }
    Ok(())
}
