//! Decides which files to read: named or discovered, loose or from a run of `collect`.

mod checkout;
mod names;
mod patterns;
pub mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use patchgate_core::{Error, Result, Unknown};
use rayon::prelude::*;

use self::checkout::{CLOCK_SLACK, Checkout, Edits, modified};
pub use self::patterns::fixed_start;
use self::runs::Run;
use super::Request;
use super::formats::{Content, Format, recognise, source_folder};
use super::manifest::{Manifest, REPORTS_FOLDER};

/// XML that test runners leave beside their JUnit files.
const COMPANIONS: &[&str] = &["failsafe-summary", "testng-results", "suite", "Site"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Junit,
    Coverage,
}

pub struct JunitFile {
    pub path: PathBuf,
    /// A position in [`Found::runs`].
    pub run: Option<usize>,
}

pub struct CoverageFile {
    pub path: PathBuf,
    pub format: Format,
    /// The repository's folder that it lies in, or that its tests ran in.
    pub folder: String,
    /// Where its paths start, if an index beside or above it says so, as PHPUnit's does.
    pub root: Option<String>,
}

impl CoverageFile {
    /// The path without extensions, or the folder of an `lcov.info`. It names a test if there is a file for each.
    pub fn stem(&self) -> String {
        if let Some(folder) = self.path.parent().filter(|_| names::is_generic(&self.path)) {
            return folder.to_string_lossy().replace('\\', "/");
        }
        let path = self.path.to_string_lossy().replace('\\', "/");
        let path = path.trim_end_matches(".gz");
        let stem =
            path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem);
        stem.trim_end_matches(".gcov").to_owned()
    }
}

/// Candidates, before any is opened.
#[derive(Default, Clone)]
struct Listing {
    /// Each file, and whether it was named alone.
    files: BTreeMap<PathBuf, bool>,
    runs: BTreeSet<PathBuf>,
}

impl Listing {
    /// A file in a run's folder stands for that run, so that its exit status and retries count.
    fn add(&mut self, path: PathBuf, alone: bool) {
        let mut folders = path.ancestors().skip(1).take(4).filter(|folder| *folder != Path::new(""));
        match folders.find(|folder| self.runs.contains(*folder) || Manifest::is_in(folder)) {
            Some(run) => drop(self.runs.insert(run.to_owned())),
            None => *self.files.entry(path).or_default() |= alone,
        }
    }
}

#[derive(Default)]
pub struct Found {
    pub junit: Vec<JunitFile>,
    pub coverage: Vec<CoverageFile>,
    pub runs: Vec<Run>,
    /// Runs that the named patterns do not reach, with their JUnit files. How they ended still counts.
    pub unnamed_runs: Vec<(Run, Vec<PathBuf>)>,
    /// Fresh JUnit files that were discovered beside runs of `collect`, and are taken for copies.
    pub copies: Vec<PathBuf>,
    /// Why the tests, and why the coverage, cannot be whole.
    pub gaps: [Option<Unknown>; 2],
    pub warnings: Vec<String>,
}

impl Found {
    pub fn gap(&mut self, role: Role, reason: impl Display) {
        self.gaps[role as usize].get_or_insert_with(|| Unknown::because(reason));
    }

    /// A broken report is bad input if the user named it, and else a warning and an unknown.
    pub fn broken(&mut self, request: &Request, role: Role, path: &Path, cause: impl Display) -> Result<()> {
        let message = format!("{}: {cause}", request.shown(path));
        let help = "check that the step which writes it ran to its end, or leave the file out";
        self.unusable(request, role, Error::new(message).with_help(help))
    }

    fn unusable(&mut self, request: &Request, role: Role, error: Error) -> Result<()> {
        if !request.patterns(role).is_empty() {
            return Err(error);
        }
        self.warnings.push(error.to_string());
        self.gap(role, error);
        Ok(())
    }
}

#[tracing::instrument(name = "find reports", skip_all)]
pub fn find(request: &Request) -> Result<Found> {
    let mut search = Search { request, checkout: None, edits: Edits::default(), found: Found::default() };
    let discovered = search.discover()?;
    let junit = search.named(Role::Junit)?;
    let coverage = search.named(Role::Coverage)?;
    let runs = search.choose_runs(Role::Junit, junit.as_ref().unwrap_or(&discovered))?;
    search.take_junit(junit.as_ref().unwrap_or(&discovered), &runs)?;
    if let Some(named) = &junit {
        search.take_unnamed_runs(named)?;
    }
    match &coverage {
        Some(named) => {
            let own = search.choose_runs(Role::Coverage, named)?;
            search.take_coverage(named, &own, true)?;
        }
        None if runs.is_empty() && junit.is_some() => search.take_coverage(&discovered, &[], true)?,
        None => search.take_coverage(&discovered, &runs, false)?,
    }
    Ok(Found { runs, ..search.found })
}

struct Search<'a> {
    request: &'a Request,
    checkout: Option<Checkout>,
    edits: Edits,
    found: Found,
}

impl Search<'_> {
    fn discover(&mut self) -> Result<Listing> {
        let wanted = self.request.junit.is_empty() || self.request.coverage.is_empty();
        let Some(top) = self.request.workdir.as_deref().filter(|_| wanted) else { return Ok(Listing::default()) };
        let checkout = Checkout::open(top)?;
        let listing = checkout.discover(&mut self.found.warnings);
        let manifests = listing.runs.iter().map(|run| run.join(Manifest::FILE));
        if let Some(oldest) = listing.files.keys().cloned().chain(manifests).filter_map(|path| modified(&path)).min() {
            self.edits = checkout.edits(oldest);
        }
        self.checkout = Some(checkout);
        Ok(listing)
    }

    fn named(&mut self, role: Role) -> Result<Option<Listing>> {
        let mut listing = Listing::default();
        for pattern in self.request.patterns(role) {
            let start = self.request.relative_to.as_deref().unwrap_or(Path::new(""));
            if !patterns::expand(pattern, start, &mut listing)? {
                let help = "check the path, and that the tests ran before this step";
                self.found.gap(role, format_args!("the report {pattern} is missing; {help}"));
            }
        }
        Ok((!self.request.patterns(role).is_empty()).then_some(listing))
    }

    fn choose_runs(&mut self, role: Role, listing: &Listing) -> Result<Vec<Run>> {
        let mut all = Vec::new();
        for folder in &listing.runs {
            match Manifest::read(folder) {
                Ok(manifest) => all.push(Run { folder: folder.clone(), manifest }),
                Err(error) => self.found.unusable(self.request, role, error)?,
            }
        }
        let chosen = runs::latest(&runs::of_suite(all, self.request.suite.as_deref()));
        let mut gaps =
            Vec::from_iter(runs::missing_shards(&chosen, self.request.shards).filter(|_| !chosen.is_empty()));
        let has_own = chosen.iter().any(|run| run.manifest.suite.is_some());
        let lacks_own = self.request.needs_own_runs && role == Role::Junit && !has_own;
        let lacks_runs = lacks_own || (chosen.is_empty() && !listing.runs.is_empty());
        if let Some(suite) = self.request.suite.as_ref().filter(|_| lacks_runs) {
            gaps.push(format!(
                "no run of the suite {suite} was found; run it with `patchgate collect --suite {suite}`, or give it `junit` patterns"
            ));
        }
        for run in &chosen {
            if run.manifest.exit_status.is_none() {
                gaps.push(run.unfinished());
            } else if let Some(file) = self.edited_after(role, &run.folder.join(Manifest::FILE), Some(run)) {
                let folder = self.request.shown(&run.folder);
                gaps.push(format!("{file} changed after the run of {}; run it again, or delete {folder}", run.name()));
            }
        }
        for gap in gaps {
            self.found.gap(role, &gap);
            self.found.gap(Role::Coverage, &gap);
        }
        Ok(chosen)
    }

    fn take_unnamed_runs(&mut self, named: &Listing) -> Result<()> {
        let Some(top) = &self.request.workdir else { return Ok(()) };
        let mut all = Vec::new();
        for folder in patterns::runs_under(&top.join(REPORTS_FOLDER)) {
            match Manifest::read(&folder) {
                Ok(manifest) => all.push(Run { folder, manifest }),
                Err(error) => self.found.gap(Role::Junit, error),
            }
        }
        // On a laptop, tests that ran later without `collect` are a new try.
        let written = self.found.junit.iter().filter_map(|file| modified(&file.path)).min();
        all.retain(|Run { folder, manifest }| {
            let ended = modified(&folder.join(Manifest::FILE));
            let is_local = manifest.origin.is_none() && manifest.commit.is_some() && manifest.exit_status.is_some();
            !(is_local && ended.zip(written).is_some_and(|(ended, written)| ended + CLOCK_SLACK < written))
        });
        let latest = runs::latest(&runs::of_suite(all, self.request.suite.as_deref()));
        runs::missing_shards(&latest, None).into_iter().for_each(|gap| self.found.gap(Role::Junit, gap));
        let reached: BTreeSet<PathBuf> = named.runs.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        for run in latest.into_iter().filter(|run| !run.folder.canonicalize().is_ok_and(|real| reached.contains(&real)))
        {
            match run.manifest.exit_status {
                None => self.found.gap(Role::Junit, run.unfinished()),
                Some(0) => {}
                Some(_) => {
                    let own = in_run(&run)?.into_keys().filter(|path| matches!(recognise(path), Content::Junit));
                    self.found.unnamed_runs.push((run, own.collect()));
                }
            }
        }
        Ok(())
    }

    fn take_junit(&mut self, listing: &Listing, runs: &[Run]) -> Result<()> {
        let mut without_report = Vec::new();
        for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.manifest.exit_status.is_some()) {
            let files = self.sift(Role::Junit, in_run(run)?)?;
            without_report.extend(files.is_empty().then_some(run));
            self.found.junit.extend(files.into_iter().map(|(path, _)| JunitFile { path, run: Some(at) }));
        }
        let mut loose = listing.files.clone();
        let discovering = self.request.junit.is_empty();
        if discovering && !runs.is_empty() {
            let Some(started) = without_report.iter().map(|run| SystemTime::from(run.manifest.started)).min() else {
                let fresh = loose.into_keys().filter(|path| self.edited_after(Role::Junit, path, None).is_none());
                let is_junit = |path: &PathBuf| match recognise(path) {
                    Content::Broken(_) | Content::Unrecognised => names::promises_junit(path),
                    content => matches!(content, Content::Junit),
                };
                self.found.copies = fresh.filter(is_junit).collect();
                return Ok(());
            };
            // `collect` could not hook into that runner, so its reports are wherever it left them.
            loose.retain(|path, _| modified(path).is_some_and(|at| at + CLOCK_SLACK >= started));
        }
        for (path, _) in self.sift(Role::Junit, loose)? {
            if let Some(file) = self.edited_after(Role::Junit, &path, None) {
                let report = self.request.shown(&path);
                self.found.gap(
                    Role::Junit,
                    format!("{file} changed after {report} was written; run the tests again, or delete that report"),
                );
            }
            self.found.junit.push(JunitFile { path, run: None });
        }
        Ok(())
    }

    fn take_coverage(&mut self, listing: &Listing, runs: &[Run], with_loose: bool) -> Result<()> {
        let mut each_run_has_some = !runs.is_empty();
        for run in runs.iter().filter(|run| run.manifest.exit_status.is_some()) {
            let files = self.sift(Role::Coverage, in_run(run)?)?;
            each_run_has_some &= !files.is_empty();
            self.add_coverage(files, |_| run.manifest.directory.clone());
        }
        if each_run_has_some && !with_loose {
            return Ok(());
        }
        let mut files = self.sift(Role::Coverage, listing.files.clone())?;
        files.retain(|(path, _)| {
            let Some(file) = self.edited_after(Role::Coverage, path, None) else { return true };
            let warning =
                format!("{} is left out, since {file} changed after it was written", self.request.shown(path));
            self.found.warnings.push(warning);
            false
        });
        let top = self.request.workdir.as_ref().and_then(|top| top.canonicalize().ok());
        self.add_coverage(files, |path| {
            let inside = |path: PathBuf| {
                Some(
                    path.parent()?
                        .strip_prefix(top.as_ref()?)
                        .ok()?
                        .iter()
                        .map(|part| part.to_string_lossy())
                        .join("/"),
                )
            };
            path.canonicalize().ok().and_then(inside).unwrap_or_default()
        });
        Ok(())
    }

    fn add_coverage(&mut self, files: Vec<(PathBuf, Content)>, folder: impl Fn(&Path) -> String) {
        let indexes = files.iter().map(|(path, _)| path).filter(|path| path.ends_with("index.xml"));
        let roots: BTreeMap<PathBuf, String> =
            indexes.filter_map(|index| Some((index.parent()?.to_owned(), source_folder(index)?))).collect();
        for (path, content) in files {
            if let Content::Coverage(format) = content {
                let root = path.ancestors().find_map(|above| roots.get(above)).cloned();
                self.found.coverage.push(CoverageFile { folder: folder(&path), root, path, format });
            }
        }
    }

    /// A source file that changed after a discovered report. Named ones are taken on trust.
    fn edited_after(&self, role: Role, report: &Path, run: Option<&Run>) -> Option<String> {
        let checkout = self.checkout.as_ref().filter(|_| self.request.patterns(role).is_empty())?;
        let project = run.map_or_else(|| checkout.project_of(report), |run| run.manifest.directory.clone());
        // In CI the tests may have run on a merge commit, and no checkout outlives its job.
        let local_commit = run.filter(|run| run.manifest.origin.is_none()).and_then(|run| run.manifest.commit.as_ref());
        let edited = self.edits.after(report, &project).map(str::to_owned);
        edited.or_else(|| checkout.switched_after(report, local_commit?, &project))
    }

    /// The files that hold what `role` asks for. Others are passed over, unless they should have held it.
    fn sift(&mut self, role: Role, files: BTreeMap<PathBuf, bool>) -> Result<Vec<(PathBuf, Content)>> {
        let named = !self.request.patterns(role).is_empty();
        let mut kept = Vec::new();
        for (content, path, alone) in
            files.into_par_iter().map(|(path, alone)| (recognise(&path), path, alone)).collect::<Vec<_>>()
        {
            let suspect = alone
                || match (role, &content) {
                    (_, Content::Junit | Content::Coverage(_)) => false,
                    (Role::Junit, Content::OtherResults(_)) => named && names::is_xml(&path),
                    (Role::Junit, Content::OtherXml(root)) => {
                        named && names::promises_junit(&path) && !COMPANIONS.contains(&root.as_str())
                    }
                    (Role::Junit, _) if named => names::is_xml(&path) && !names::promises_coverage(&path),
                    (Role::Junit, _) => names::promises_junit(&path),
                    (Role::Coverage, Content::Broken(_) | Content::Unrecognised) => names::promises_coverage(&path),
                    (Role::Coverage, _) => false,
                };
            match (role, &content) {
                (Role::Junit, Content::Junit) | (Role::Coverage, Content::Coverage(_)) => kept.push((path, content)),
                (_, Content::Broken(cause)) if suspect => self.found.broken(self.request, role, &path, cause)?,
                _ if suspect => {
                    let error = wrong_kind(&self.request.shown(&path), role, &content);
                    self.found.unusable(self.request, role, error)?;
                }
                _ => {}
            }
        }
        Ok(kept)
    }
}

fn in_run(run: &Run) -> Result<BTreeMap<PathBuf, bool>> {
    Ok(patterns::files_of_run(&run.folder)?.into_iter().map(|path| (path, false)).collect())
}

fn wrong_kind(path: &str, role: Role, content: &Content) -> Error {
    let (wanted, formats) = match role {
        Role::Junit => ("JUnit XML", "have the test runner write JUnit XML, or run it under `patchgate collect`"),
        Role::Coverage => {
            ("a coverage report", "convert it to LCOV or Cobertura; `patchgate reports --help` lists the formats")
        }
    };
    let (found, help) = match content {
        Content::Junit => (", but JUnit XML".into(), "name it with --junit"),
        Content::Coverage(format) => (format!(", but coverage ({})", format.name), "name it with --coverage"),
        Content::OtherResults(name) => (format!(", but test results of {name}"), formats),
        Content::OtherXml(root) => (format!(": its root element is <{root}>"), formats),
        Content::Unrecognised | Content::Broken(_) => (", or it ends early".into(), formats),
    };
    Error::new(format!("{path}: not {wanted}{found}")).with_help(help)
}
