//! Runs Go tests again. `go test -c` builds each package into the scratch space, and Go's cache keeps that quick.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result};
use patchgate_runs::{TestCase, TestId, TestStatus};
use tempfile::TempDir;

use super::call::Call;
use super::failure::top_level;
use super::flags;
use super::package::{self, Package};
use super::trace::{self, TRACE, Trace};
use super::transcript::Transcript;
use crate::events::Event;
use crate::invocation::Invocation;
use crate::lines::Counts;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runners::compiled::{self, output_unseen, watch_unseen};
use crate::session::Session;
use crate::solo::{self, Solo};

/// Each costs a start of the package's binary.
const MAX_TRACED_ALONE: usize = 10;

/// Variables for the toolchain and its caches, which may lie inside the checkout and have no twin in a copy.
const TOOLCHAIN: &[&str] = &["GOBIN", "GOCACHE", "GOENV", "GOMODCACHE", "GOPATH", "GOROOT", "GOTMPDIR"];
/// The test binary's flags that bear on a verdict. The others select tests or write files.
const KEPT_FLAGS: &[&str] = &["count", "cpu", "fullpath", "paniconexit0", "parallel", "short", "timeout"];
/// Windows allows a command line of 32,767 characters.
const MAX_PATTERN_BYTES: usize = 24_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Build {
    Plain,
    /// Also checked by `go vet`, as `go test` does. That is too slow for each trial of an edit.
    Vetted,
    Covered,
    Traced,
}

enum Built {
    Binary(PathBuf),
    NoTests,
    Broken(String),
    TimedOut,
}

pub struct GoRig<'a> {
    site: Site<'a>,
    call: Call,
    packages: Vec<Package>,
    folder: TempDir,
    /// The binaries that no edit has outdated.
    binaries: HashMap<(String, Build), PathBuf>,
    /// For each package that was checked, what it would take from outside the copy.
    leaks: HashMap<String, Vec<String>>,
    /// None if the tests cannot be traced.
    overlay: Option<PathBuf>,
}

impl<'a> GoRig<'a> {
    pub fn new(site: Site<'a>) -> Result<Self> {
        let call = Call::of(site.unit)?;
        let folder = tempfile::tempdir_in(&site.session.work).context(site.session.work.display())?;
        let mut packages: Vec<Package> = compiled::kept_by(site)?;
        let has_failure = |package: &Package| site.unit.failures().any(|test| test.id.classname == package.path);
        packages.sort_by_cached_key(|package| (!has_failure(package), package.path.clone()));
        let has_own_overlay =
            flags::value(&call.settings.with_defaults(&site.unit.invocation.arguments), "overlay").is_some();
        let overlay = trace::write_overlay(&call.settings.goroot, folder.path()).ok().filter(|_| !has_own_overlay);
        Ok(Self { site, call, packages, folder, binaries: HashMap::new(), leaks: HashMap::new(), overlay })
    }

    /// A go command with the first run's build flags.
    fn go(&self, verb: &str) -> Command {
        let mut command = compiled::moved(self.site, &self.site.unit.invocation, TOOLCHAIN).bare();
        let flags = self.call.build_flags.iter().filter(|flag| verb == "test" || !flag.starts_with("-vet="));
        command.arg(verb).args(flags.map(|flag| self.site.relocate(flag)));
        command
    }

    fn build(&mut self, package: &str, build: Build, deadline: Instant) -> Result<Built> {
        let key = (package.to_owned(), build);
        if let Some(binary) = self.binaries.get(&key) {
            return Ok(Built::Binary(binary.clone()));
        }
        let place = self.folder.path().join(self.binaries.len().to_string());
        let name = package.rsplit(['/', '\\']).next().unwrap_or(package);
        let binary = place.join(format!("{name}.test{}", env::consts::EXE_SUFFIX));
        // go writes nothing for a package without tests, so no earlier binary may lie there.
        let _ = fs::remove_dir_all(&place);
        let mut command = self.go("test");
        // The compiler and the linker then collect less garbage, which no test sees.
        command.env("GOGC", "400");
        command.args(["-c", "-o"]).arg(&binary).args((build != Build::Vetted).then_some("-vet=off"));
        if flags::value(&self.call.settings.with_defaults(&self.site.unit.invocation.arguments), "ldflags").is_none() {
            // As `go test` links when it runs the tests itself.
            command.arg("-ldflags=-s -w");
        }
        if matches!(build, Build::Covered | Build::Traced) {
            command.args(["-covermode=atomic", &self.call.cover_all()]);
        }
        if let Some(overlay) = self.overlay.as_ref().filter(|_| build == Build::Traced) {
            command.arg("-overlay").arg(overlay);
        }
        command.arg(self.site.relocate(package));
        Ok(match output_unseen(command, deadline)? {
            None => Built::TimedOut,
            Some(output) if !output.status.success() => Built::Broken(output.text),
            Some(_) if !binary.exists() => Built::NoTests,
            Some(_) => Built::Binary(self.binaries.entry(key).or_insert(binary).clone()),
        })
    }

    /// Builds for a trial. With lines, a plain build with coverage stands in for a traced one that fails.
    fn build_for(&mut self, package: &str, trial: &Trial) -> Result<(Built, Build)> {
        // Counters may be out of the reach of a binary behind the user's `-exec`.
        let build = match (trial.with_lines && self.call.exec.is_empty(), &self.overlay) {
            (true, Some(_)) => Build::Traced,
            (true, None) => Build::Covered,
            (false, _) if trial.tests.is_none() => Build::Vetted,
            (false, _) => Build::Plain,
        };
        let built = self.build(package, build, trial.deadline)?;
        if build != Build::Traced || !matches!(built, Built::Broken(_)) {
            return Ok((built, build));
        }
        let built = self.build(package, Build::Covered, trial.deadline)?;
        self.overlay.take_if(|_| matches!(built, Built::Binary(_)));
        Ok((built, Build::Covered))
    }

    /// What a package's tests would take from the checkout or from an installed twin.
    fn find_leaks(&self, package: &str, deadline: Instant) -> Result<Vec<String>> {
        let mut list = self.go("list");
        let format = "uses\t{{.ImportPath}}\t{{with .Module}}{{.Path}}\t{{with .Replace}}{{.Version}}{{else}}{{.Version}}{{end}}{{else}}\t{{end}}\t{{.Dir}}";
        list.args(["-e", "-deps", "-test", "-f", format]).arg(self.site.relocate(package));
        let Some(listing) = output_unseen(list, deadline)?.filter(|listing| listing.status.success()) else {
            return Ok(vec![format!("{package}, whose imports go cannot list")]);
        };
        let mut leaks = Vec::new();
        let uses = listing.text.lines().filter_map(|line| line.strip_prefix("uses\t")?.split('\t').collect_tuple());
        for (import, module, version, folder) in uses {
            let is_under_test = self.call.modules.iter().any(|ours| ours.path == module);
            let is_in_checkout = Path::new(folder).starts_with(&self.site.session.root);
            let is_local_module = !module.is_empty() && version.is_empty();
            if !Path::new(folder).starts_with(self.site.root) && (is_under_test || (is_local_module && is_in_checkout))
            {
                leaks.push(folder.to_owned());
            }
            if import == "os/exec" {
                leaks.extend(self.installed_programs(deadline)?);
            }
        }
        Ok(leaks)
    }

    /// Programs on the PATH that were built from the modules under test.
    fn installed_programs(&self, deadline: Instant) -> Result<Vec<String>> {
        let mut list = self.go("list");
        list.args(["-e", "-f", "{{if eq .Name \"main\"}}{{.ImportPath}}{{end}}"]);
        list.args(self.call.modules.iter().map(|module| format!("{}/...", module.path)));
        let programs = output_unseen(list, deadline)?.map(|listing| listing.text).unwrap_or_default();
        // A program is named after its folder, or after the one above a major version.
        let names = programs.lines().flat_map(|import| import.rsplit('/').take(2)).unique();
        let mut twins = Vec::new();
        for program in names.filter_map(|name| compiled::on_path(&self.site.unit.invocation, name)) {
            let mut version = self.site.unit.invocation.bare();
            version.args(["version", "-m"]).arg(&program);
            let origin = output_unseen(version, deadline)?.map(|origin| origin.text).unwrap_or_default();
            if self.call.modules.iter().any(|module| origin.contains(&format!("\tmod\t{}\t", module.path))) {
                twins.push(program.display().to_string());
            }
        }
        Ok(twins)
    }

    fn record_leaks(&mut self, package: &str, trial: &Trial) -> Result<()> {
        if self.site.is_copy() && !self.leaks.contains_key(package) {
            let leaks = self.find_leaks(package, trial.deadline)?;
            if Instant::now() >= trial.deadline {
                return Ok(());
            }
            self.leaks.insert(package.to_owned(), leaks);
        }
        let mut leaks = self.leaks.get(package).into_iter().flatten();
        leaks.try_for_each(|path| trial.session.record(&Event::Leak { path: path.clone() }))
    }

    fn run_package(&mut self, at: usize, trial: &Trial) -> Result<Completion> {
        let path = self.packages[at].path.clone();
        let tests =
            trial.tests.map(|tests| tests.iter().filter(|test| test.id.classname == path).cloned().collect_vec());
        let mut invocation = compiled::moved(self.site, &self.packages[at].invocation, TOOLCHAIN);
        if tests.as_ref().is_some_and(Vec::is_empty) || !has_go_files(&invocation.folder) {
            return Ok(Completion::InTime);
        }
        let (built, build) = self.build_for(&path, trial)?;
        invocation.program = match built {
            Built::Binary(binary) => binary,
            Built::NoTests => return Ok(Completion::InTime),
            Built::TimedOut => return Ok(Completion::TimedOut),
            Built::Broken(text) => {
                return trial.session.record(&Event::Error { name: path, text }).map(|()| Completion::InTime);
            }
        };
        self.record_leaks(&path, trial)?;
        invocation.variables.retain(|(name, _)| name != "GOCOVERDIR");
        let binary = Binary { rig: self, package: &self.packages[at], invocation };
        let trial = Trial { tests: tests.as_deref(), ..*trial };
        let is_measured = matches!(build, Build::Covered | Build::Traced);
        if (!is_measured || solo::needs_a_run_for_verdicts(&trial))
            && binary.run(trial.tests, trial.session, trial.deadline, |_| ())? == Completion::TimedOut
        {
            return Ok(Completion::TimedOut);
        }
        match build {
            Build::Traced => binary.trace(&trial),
            Build::Covered => solo::measure(&binary, &binary.tests_of(&trial), &trial),
            Build::Plain | Build::Vetted => Ok(Completion::InTime),
        }
    }
}

impl Rig for GoRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        if !trial.edited.is_empty() {
            self.binaries.clear();
        }
        if trial.edited.iter().any(|path| path.ends_with("go.mod") || path.ends_with("go.work")) {
            self.leaks.clear();
        }
        let site = self.site;
        compiled::trial_of(site, trial, self.packages.len(), |at| self.run_package(at, trial))
    }
}

fn has_go_files(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "go"))
}

/// One package's test binary, built for a trial.
struct Binary<'a> {
    rig: &'a GoRig<'a>,
    package: &'a Package,
    invocation: Invocation,
}

impl Binary<'_> {
    fn first_run(&self) -> impl Iterator<Item = &TestCase> {
        self.rig.site.unit.cases().filter(|test| test.id.classname == self.package.path)
    }

    fn tests_of(&self, trial: &Trial) -> Vec<TestCase> {
        let ran = || self.first_run().filter(|test| test.status != TestStatus::Skipped).cloned().collect();
        trial.tests.map_or_else(ran, <[TestCase]>::to_vec)
    }

    /// The value of `-test.run` for these tests. Go keeps its own order, which is that of the first run.
    fn pattern(&self, names: &HashSet<&str>) -> String {
        let left_out = self.first_run().map(|test| test.id.name.as_str()).filter(|name| !names.contains(name));
        let partly_chosen: HashSet<&str> = left_out.map(top_level).collect();
        let join = |names: &mut dyn Iterator<Item = &str>| names.sorted().dedup().map(flags::pattern_for).join("|");
        // If all of many subtests are chosen, their parent runs as it did the first time.
        let sizes = names.iter().counts_by(|name| top_level(name));
        let is_whole = |name: &str| sizes[top_level(name)] > 1 && !partly_chosen.contains(top_level(name));
        let exact = join(&mut names.iter().map(|name| if is_whole(name) { top_level(name) } else { name }));
        let by_parents = join(&mut names.iter().map(|name| top_level(name)));
        [exact, by_parents].into_iter().find(|pattern| pattern.len() <= MAX_PATTERN_BYTES).unwrap_or_default()
    }

    fn command(&self, chosen: Option<&HashSet<&str>>, adjust: &impl Fn(&mut Command)) -> Command {
        let exec = self.rig.call.exec.iter().map(|word| self.rig.site.relocate(word).to_string_lossy().into_owned());
        let mut command = package::bare_command(&self.invocation, &exec.collect_vec());
        command.arg(Transcript::FLAG).args(self.package.seed.iter().map(|seed| format!("-test.shuffle={seed}")));
        command.args(chosen.map(|names| format!("-test.run={}", self.pattern(names))));
        let name_of = |word: &OsString| Some(word.to_str()?.strip_prefix("-test.")?.split('=').next()?.to_owned());
        let is_kept = |name: &str| KEPT_FLAGS.contains(&name) || name == "skip" || (name == "run" && chosen.is_none());
        let (go_flags, own): (Vec<_>, Vec<_>) =
            self.invocation.arguments.iter().partition(|word| name_of(word).is_some());
        command.args(go_flags.into_iter().filter(|word| name_of(word).is_some_and(|name| is_kept(&name))));
        adjust(&mut command);
        command.args(own);
        command
    }

    /// Runs the tests. After a crash, another process runs the chosen ones that are left.
    fn run(
        &self,
        tests: Option<&[TestCase]>,
        session: &Session,
        deadline: Instant,
        adjust: impl Fn(&mut Command),
    ) -> Result<Completion> {
        let mut left: Option<HashSet<&str>> =
            tests.map(|tests| tests.iter().map(|test| test.id.name.as_str()).collect());
        loop {
            let mut transcript = Transcript::new(session, &self.package.path, &self.invocation.folder);
            transcript.chosen = left.as_ref();
            let command = self.command(left.as_ref(), &adjust);
            let Some(status) = watch_unseen(command, deadline, |line| _ = transcript.read(line))? else {
                return Ok(Completion::TimedOut);
            };
            let summary = transcript.finish(status)?;
            if summary.has_ended || (!summary.was_cut && self.rig.call.exec.is_empty()) {
                return Ok(Completion::InTime);
            }
            let before = left.as_ref().map(HashSet::len);
            left.iter_mut().for_each(|left| left.retain(|name| !summary.started.contains(*name)));
            match left.as_ref().map(HashSet::len) {
                Some(0) => return Ok(Completion::InTime),
                after if after < before => {}
                _ => {
                    session.record(&Event::Cut {
                        reason: format!("the tests of {} crashed or exited", self.package.path),
                    })?;
                    return Ok(Completion::InTime);
                }
            }
        }
    }

    /// Records each test's lines from one run.
    fn trace(&self, trial: &Trial) -> Result<Completion> {
        let (aside, work) = trial.session.for_trial(&trial.session.root)?;
        let verdicts = if solo::needs_a_run_for_verdicts(trial) { &aside } else { trial.session };
        let path = work.path().join("trace");
        // Tests that overlap would share their lines.
        let one_at_a_time = |command: &mut Command| _ = command.env(TRACE, &path).arg("-test.parallel=1");
        let mut completion = self.run(trial.tests, verdicts, trial.deadline, one_at_a_time)?;
        let read = || Trace::read(&path, |file| self.locate(file));
        let (tests, mut trace) = (self.tests_of(trial), read());
        // Of parallel tests that panic, another may come first this time.
        let is_missed = |test: &&TestCase| test.status == TestStatus::Failed && !trace.saw_end_of(&test.id);
        let missed = tests.iter().filter(is_missed).take(MAX_TRACED_ALONE).collect_vec();
        if !missed.is_empty() && trial.tests.is_none() && completion == Completion::InTime {
            for test in missed {
                completion = self.run(Some(std::slice::from_ref(test)), &aside, trial.deadline, one_at_a_time)?;
            }
            trace = read();
        }
        let ended = tests.into_iter().map(|test| test.id).filter(|id| trace.saw_end_of(id));
        ended.chain([TestId::default()]).try_for_each(|id| trace.record(&id, trial.session))?;
        Ok(completion)
    }

    fn locate(&self, file: &str) -> PathBuf {
        self.rig.site.relocate(self.rig.call.locate(file)).into()
    }
}

impl Solo for Binary<'_> {
    fn run_alone(&self, test: &TestCase, session: &Session, counters: &Path, deadline: Instant) -> Result<Completion> {
        let profile = format!("-test.coverprofile={}", counters.join("cover.out").display());
        self.run(Some(std::slice::from_ref(test)), session, deadline, |command| _ = command.arg(&profile))
    }

    fn counts(&self, _test: &TestCase, counters: &Path) -> Result<Counts> {
        // A test that panics writes no profile.
        let files = patchgate_runs::counts::of_go_profile(&counters.join("cover.out")).unwrap_or_default();
        Ok(compiled::counts(files, |file| Some(self.locate(file))))
    }
}
