//! Turns V8's ranges of compiled code into lines of the project's sources.
//!
//! V8 counts without changing the code, and needs no package. The lines are those that the project's tool would list.

mod script;
mod source;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::words::some_of;
use patchgate_core::{Context, FileKinds, Kind, Result};
use patchgate_git::Repo;
use patchgate_runs::TestId;
use script::{Probe, Script};
use serde::Deserialize;
use source::{Counting, Sources};

use crate::journal::Unit;
use crate::lines::{Counts, TestLines};
use crate::runner::AfterRun;
use crate::session::{self, Session};

/// Code that git ignores elsewhere is mostly generated, and has no sources to cover.
const BUILD_FOLDERS: [&str; 4] = ["dist", "build", "lib", "out"];

/// What ran between two looks at V8's counters.
#[derive(Deserialize)]
struct Look {
    /// The tests that were running, if they are measured one by one.
    tests: Vec<TestId>,
    scripts: Vec<Measured>,
}

#[derive(Deserialize)]
struct Measured {
    script: Script,
    /// Start, end, and 1 if it ran. A range overrides those before it.
    ranges: Vec<(u32, u32, u8)>,
}

/// The files that the project's own tool would count.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scope {
    /// What its settings are about.
    folder: PathBuf,
    /// None if the hook has chosen already.
    only: Option<HashSet<PathBuf>>,
    /// Those that count even if no test loads them.
    unloaded: Vec<PathBuf>,
    /// As c8 counts: every line, and not only where a statement starts.
    #[serde(default)]
    is_by_line: bool,
}

/// Reads looks, and keeps what it has worked out about each script.
struct Reader<'a> {
    session: &'a Session,
    sources: Sources,
    probes: HashMap<Script, Vec<Probe>>,
}

impl<'a> Reader<'a> {
    fn new(session: &'a Session, counting: Counting) -> Result<Self> {
        Ok(Self { session, sources: Sources::new(&session.root, counting)?, probes: HashMap::new() })
    }

    /// The lines that ran, each with its source's number.
    fn lines_run(&mut self, measured: Measured) -> Vec<(usize, u32)> {
        let probes = self
            .probes
            .entry(measured.script)
            .or_insert_with_key(|script| script.probes(self.session, &mut self.sources));
        let mut ran = vec![false; probes.len()];
        let first_from = |offset: u32| probes.partition_point(|probe| probe.offset < offset);
        for (start, end, count) in measured.ranges {
            ran[first_from(start)..first_from(end.max(start))].fill(count > 0);
        }
        probes.iter().zip(ran).filter(|(_, ran)| *ran).map(|(probe, _)| (probe.source, probe.line)).collect()
    }

    /// Each test's lines, and under no name those that ran outside tests, as lines of JSON.
    fn by_test(&mut self, files: &[PathBuf]) -> Result<String> {
        let mut json = String::new();
        // A test runs within one process, so only one's lines are in memory at a time.
        for file in files {
            let mut lines: BTreeMap<TestId, BTreeSet<(usize, u32)>> = BTreeMap::new();
            for look in session::records_in::<Look>(file) {
                let Look { tests, scripts } = look?;
                let ran = scripts.into_iter().flat_map(|script| self.lines_run(script)).collect_vec();
                for id in if tests.is_empty() { vec![TestId::default()] } else { tests } {
                    lines.entry(id).or_default().extend(&ran);
                }
            }
            for (id, ran) in lines {
                let by_source = ran.into_iter().into_group_map().into_iter();
                let files = by_source.map(|(source, lines)| (self.sources[source].name.clone(), lines)).collect();
                json += &(serde_json::to_string(&TestLines { id, files }).context(file.display())? + "\n");
            }
        }
        Ok(json)
    }
}

/// Writes the lines of each test of a trial.
pub fn write_lines(session: &Session) -> Result<()> {
    write_lines_of(session, &session::files_in(&session.work.join("probes"))?, session::unit())
}

fn write_lines_of(session: &Session, looks: &[PathBuf], unit: &str) -> Result<()> {
    let json = Reader::new(session, Counting::Statements)?.by_test(looks)?;
    let path = session.work.join("lines").join(format!("{unit}.v8"));
    fs::write(&path, json).context(path.display())
}

/// Writes the coverage of all units of one runner, and each test's lines if they were measured too.
pub fn write_report(runner: &str, after: &AfterRun) -> Result<()> {
    let session = after.session;
    let mut report = Counts::default();
    for unit in after.journal.units_of(runner) {
        let looks = session.files_of("probes", &unit.id);
        add_unit(&mut report, session, unit, &looks)?;
        let mut all_looks = looks.iter().flat_map(|file| session::records_in::<Look>(file));
        if after.keep_lines && all_looks.any(|look| look.is_ok_and(|look| !look.tests.is_empty())) {
            write_lines_of(session, &looks, &unit.id)?;
        }
    }
    report.write_as(&format!("coverage-{runner}"), session)
}

fn add_unit(report: &mut Counts, session: &Session, unit: &Unit, looks: &[PathBuf]) -> Result<()> {
    let scope = Scope::read(session, unit)?;
    let counting = if scope.as_ref().is_some_and(|it| it.is_by_line) { Counting::Lines } else { Counting::Statements };
    let mut reader = Reader::new(session, counting)?;
    let mut ran: HashSet<(usize, u32)> = HashSet::new();
    for look in looks.iter().flat_map(|file| session::records_in::<Look>(file)) {
        ran.extend(look?.scripts.into_iter().flat_map(|script| reader.lines_run(script)));
    }
    let mut sources = reader.sources;
    for path in scope.iter().flat_map(|scope| &scope.unloaded) {
        sources.load(path);
    }
    let (repo, kinds) = (Repo::open(&session.root).ok(), FileKinds::default());
    let mut unmapped_builds = Vec::new();
    for (number, source) in sources.iter() {
        let by_settings = scope.as_ref().and_then(|scope| scope.counts(&source.path));
        let is_output = repo.as_ref().is_some_and(|repo| repo.raw().is_path_ignored(&source.name).unwrap_or(false));
        let is_build = is_output && source.name.split('/').any(|folder| BUILD_FOLDERS.contains(&folder));
        if is_build && source.map.is_none() && source.spots.iter().any(|spot| ran.contains(&(number, spot.line()))) {
            unmapped_builds.push(&source.name);
        }
        if by_settings.unwrap_or_else(|| kinds.of(&source.name) != Kind::Test) && !is_output && source.is_listed() {
            let lines = report.file(&source.name);
            for spot in source.spots.iter().filter(|spot| !spot.is_ignored) {
                *lines.entry(spot.line()).or_default() |= i128::from(ran.contains(&(number, spot.line())));
            }
        }
    }
    if !unmapped_builds.is_empty() {
        let names = some_of(&unmapped_builds, 2);
        session
            .warn(format!("the tests ran {names}, whose sources count as not run; have the build write source maps"));
    }
    Ok(())
}

impl Scope {
    fn read(session: &Session, unit: &Unit) -> Result<Option<Self>> {
        let path = session.work.join("units").join(format!("{}.scope", unit.id));
        let Ok(json) = fs::read(&path) else { return Ok(None) };
        let scope: Self = serde_json::from_slice(&json).context(path.display())?;
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let only = scope.only.map(|only| only.into_iter().map(real).collect());
        Ok(Some(Self { folder: real(scope.folder), only, ..scope }))
    }

    /// None if the settings have no say.
    fn counts(&self, path: &Path) -> Option<bool> {
        path.starts_with(&self.folder).then(|| self.only.as_ref().is_none_or(|only| only.contains(path)))
    }
}
