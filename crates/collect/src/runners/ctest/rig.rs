//! Runs CTest's tests again: in the checkout from its own build, and in a copy from an incremental build of that.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::{TestCase, TestId, TestStatus};
use tempfile::TempDir;

use super::call::Call;
use super::cmake::{self, Cache, Rebuild};
use super::gcov::{self, Gcov};
use super::listing::{self, Listed};
use super::results::Results;
use crate::events::Event;
use crate::invocation::Invocation;
use crate::lines::Counts;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runners::compiled::{self, output_unseen, watch_unseen};
use crate::runners::support::{flag, no_coverage};
use crate::session::Session;
use crate::solo::{self, Solo};

pub struct CtestRig<'a> {
    site: Site<'a>,
    call: Call,
    /// The copy's build.
    folder: TempDir,
    is_built: bool,
}

enum Built {
    Yes,
    Broken(String),
    TimedOut,
}

impl<'a> CtestRig<'a> {
    pub fn new(site: Site<'a>) -> Result<Self> {
        let call = Call::of(site.unit)?;
        let folder = tempfile::tempdir_in(&site.session.work).context(site.session.work.display())?;
        Ok(Self { site, call, folder, is_built: false })
    }

    fn build(&self, site: Site, folder: &Path, has_coverage: bool, deadline: Instant) -> Result<Built> {
        let home = PathBuf::from(site.relocate(Cache::read(&self.call.build).get("CMAKE_HOME_DIRECTORY")));
        if !home.starts_with(site.root) {
            return Ok(Built::Broken("the build's sources are not inside the repository".into()));
        }
        for step in (Rebuild { site, call: &self.call, folder, has_coverage }).steps()? {
            match output_unseen(step, deadline)? {
                None => return Ok(Built::TimedOut),
                Some(output) if !output.status.success() => return Ok(Built::Broken(output.text)),
                Some(_) => {}
            }
        }
        Ok(Built::Yes)
    }

    fn run_lane(&mut self, trial: &Trial) -> Result<Completion> {
        if self.site.is_copy() && !self.is_built {
            match self.build(self.site, self.folder.path(), false, trial.deadline)? {
                Built::Yes => self.is_built = true,
                Built::TimedOut => return Ok(Completion::TimedOut),
                Built::Broken(text) => {
                    return trial
                        .session
                        .record(&Event::Error { name: "cmake".into(), text })
                        .map(|()| Completion::InTime);
                }
            }
        }
        let build = if self.site.is_copy() { self.folder.path() } else { &self.call.build };
        let ran = || self.site.unit.cases().filter(|test| test.status != TestStatus::Skipped).cloned().collect();
        let tests: Vec<TestCase> = trial.tests.map_or_else(ran, <[TestCase]>::to_vec);
        let notes = if trial.with_lines { gcov::notes_in(build) } else { Vec::new() };
        // Another build may behave otherwise, so only a trial that is after lines alone gets one.
        if trial.with_lines && notes.is_empty() && trial.tests.is_none() && !self.site.is_copy() {
            return self.measure_in_second_build(&tests, trial);
        }
        let Some(tests_of_build) = Tests::of(self.site, &self.call, build, trial)? else {
            return Ok(Completion::TimedOut);
        };
        tests_of_build.leaks(&tests).try_for_each(|path| trial.session.record(&Event::Leak { path }))?;
        if (notes.is_empty() || solo::needs_a_run_for_verdicts(trial))
            && tests_of_build.run(&tests, trial.session, &trial.session.scratch()?, trial.deadline)?
                == Completion::TimedOut
        {
            return Ok(Completion::TimedOut);
        }
        if notes.is_empty() { Ok(Completion::InTime) } else { tests_of_build.measure(notes, &tests, trial) }
    }

    fn measure_in_second_build(&self, tests: &[TestCase], trial: &Trial) -> Result<Completion> {
        let refuse = |cause: &str| -> Error {
            no_coverage(format!("a second build with --coverage {cause}"))
                .with_help("add --coverage to CMAKE_C_FLAGS and CMAKE_CXX_FLAGS in the build that is tested")
        };
        let (copy, build) = (trial.session.scratch()?, trial.session.scratch()?);
        cmake::copy_sources(self.site.root, &copy)
            .map_err(|error| refuse(&format!("needs a copy of the sources: {error}")))?;
        let site = Site { root: &copy, ..self.site };
        match self.build(site, &build, true, trial.deadline)? {
            Built::Yes => {}
            Built::Broken(_) => return Err(refuse("failed")),
            Built::TimedOut => return Err(refuse("outlasted --budget")),
        }
        let Some(tests_of_build) = Tests::of(site, &self.call, &build, trial)? else { return Ok(Completion::TimedOut) };
        tests_of_build.measure(gcov::notes_in(&build), tests, trial)
    }
}

impl Rig for CtestRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        self.is_built &= trial.edited.is_empty();
        compiled::trial_of(self.site, trial, 1, |_| self.run_lane(trial))
    }
}

/// The tests of one build.
struct Tests<'a> {
    site: Site<'a>,
    /// Runs in a folder that only refers to the build, since ctest writes its logs where it runs.
    ctest: Invocation,
    /// In the order of ctest's numbers, which start at 1.
    listed: Vec<(TestId, Listed)>,
}

impl<'a> Tests<'a> {
    /// None if the time ran out.
    fn of(site: Site<'a>, call: &Call, build: &Path, trial: &Trial) -> Result<Option<Self>> {
        let folder = trial.session.scratch()?;
        let reference = format!("subdirs([==[{}]==])\n", build.display().to_string().replace('\\', "/"));
        files::write_atomically(&folder.join("CTestTestfile.cmake"), reference.as_bytes())?;
        for settings in ["CTestCustom.cmake", "DartConfiguration.tcl"] {
            // Most builds have neither.
            let _ = fs::copy(build.join(settings), folder.join(settings));
        }
        let first = &site.unit.invocation;
        let configuration = call.configuration.iter().flat_map(|name| ["-C".into(), name.into()]);
        let timeout =
            flag(&first.arguments, &["--timeout"]).into_iter().flat_map(|seconds| ["--timeout".into(), seconds.into()]);
        let ctest = Invocation {
            folder,
            arguments: configuration.chain(timeout).collect(),
            ..compiled::moved(site, first, &[])
        };
        let mut list = ctest.command();
        list.arg(listing::FLAG);
        let Some(printed) = output_unseen(list, trial.deadline)? else { return Ok(None) };
        let listed = Listed::all(&printed.text)?;
        Ok(Some(Self { site, ctest, listed: listing::ids(&listed).into_iter().zip(listed).collect() }))
    }

    /// These tests' numbers and entries. Namesakes are left out unless the first run had them all, and so can tell them apart.
    fn chosen(&self, tests: &[TestCase]) -> Vec<(usize, &TestId, &Listed)> {
        let wanted: HashSet<&TestId> = tests.iter().map(|test| &test.id).collect();
        let here = self.listed.iter().counts_by(|(id, _)| &id.name);
        let first = self.site.unit.cases().counts_by(|test| &test.id.name);
        let numbered = (1..).zip(&self.listed).map(|(number, (id, listed))| (number, id, listed));
        numbered.filter(|(_, id, _)| wanted.contains(id) && here.get(&id.name) == first.get(&id.name)).collect()
    }

    /// What these tests of a copy name in the checkout.
    fn leaks(&self, tests: &[TestCase]) -> impl Iterator<Item = String> {
        let words = self.chosen(tests).into_iter().flat_map(|(_, _, listed)| listed.words());
        words.filter(|word| self.site.relocate(word) != *word).unique().map(str::to_owned)
    }

    fn command(&self, numbers: &str, report: &Path, counters: &Path) -> Result<Command> {
        // ctest reads `FIRST,LAST,STRIDE,NUMBER,...` from a file too, which no limit on arguments applies to.
        let selection = self.ctest.folder.join("selection");
        files::write_atomically(&selection, format!("0,0,0,{numbers}\n").as_bytes())?;
        let mut command = self.ctest.command();
        command.arg("-I").arg(selection).arg("--output-junit").arg(report).args(["--parallel", "1"]);
        // The build's own counters stay as the first run left them.
        command.env("GCOV_PREFIX", counters).env_remove("GCOV_PREFIX_STRIP");
        Ok(command)
    }

    fn run(&self, tests: &[TestCase], session: &Session, counters: &Path, deadline: Instant) -> Result<Completion> {
        let chosen = self.chosen(tests);
        if chosen.is_empty() {
            return Ok(Completion::InTime);
        }
        let report = counters.join("junit.xml");
        let command = self.command(&chosen.iter().map(|(number, ..)| number).join(","), &report, counters)?;
        let mut results = Results::plan(session, chosen.iter().map(|(_, id, _)| (*id).clone()).collect())?;
        match watch_unseen(command, deadline, |line| results.read(line))? {
            None => Ok(Completion::TimedOut),
            Some(_) => results.finish(&report).map(|()| Completion::InTime),
        }
    }

    fn measure(&self, notes: Vec<PathBuf>, tests: &[TestCase], trial: &Trial) -> Result<Completion> {
        let gcov = Gcov::for_build(&Cache::read(&Call::of(self.site.unit)?.build));
        solo::measure(&Measured { tests: self, gcov, notes }, tests, trial)
    }
}

/// The tests of a build with coverage.
struct Measured<'a> {
    tests: &'a Tests<'a>,
    gcov: Gcov,
    notes: Vec<PathBuf>,
}

impl Solo for Measured<'_> {
    fn run_alone(&self, test: &TestCase, session: &Session, counters: &Path, deadline: Instant) -> Result<Completion> {
        self.tests.run(std::slice::from_ref(test), session, counters, deadline)
    }

    fn counts(&self, _test: &TestCase, counters: &Path) -> Result<Counts> {
        self.gcov.counts_under(counters, &self.notes, self.tests.site.root)
    }
}
