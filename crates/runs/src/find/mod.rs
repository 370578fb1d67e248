//! Decides which files to read: named or discovered, loose or from a run of `collect`, and of the judged code.

mod age;
pub mod checkout;
mod found;
mod listing;
mod names;
mod patterns;
pub mod runs;
pub mod shards;
pub mod sift;
mod site;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use patchgate_core::{Result, ci};

use self::age::CLOCK_SLACK;
pub use self::age::modified;
use self::checkout::Discovery;
pub use self::found::{CoverageFile, Found, Outdated, ResultFile};
use self::listing::Listing;
pub use self::patterns::fixed_start;
use self::runs::Run;
use self::sift::Opened;
pub use self::site::Site;
use crate::formats::{Content, source_folder};
use crate::manifest::Manifest;
use crate::request::{Request, Role};
use crate::results::TRX;

#[tracing::instrument(name = "find reports", skip_all)]
pub fn find(site: &Site, request: &Request) -> Result<Found> {
    let mut search = Search { site, request, found: Found::default() };
    let named_results = search.named(Role::Results)?;
    let named_coverage = search.named(Role::Coverage)?;
    let runs = match &named_results {
        Some(named) => search.take_named_results(named)?,
        None => search.take_discovered_results()?,
    };
    match &named_coverage {
        Some(named) => {
            let own = search.choose_runs(Role::Coverage, named)?;
            search.take_coverage(named, &own.current)?;
            search.refuse(&own.outdated, Role::Coverage);
        }
        None => {
            let discovery = site.discovery()?;
            search.found.warnings.extend(discovery.gave_up.clone());
            search.take_coverage(&discovery.listing, &runs)?;
        }
    }
    Ok(Found { runs, ..search.found })
}

struct Search<'a> {
    site: &'a Site,
    request: &'a Request,
    found: Found,
}

/// A suite's runs that no later one replaces.
struct Chosen {
    current: Vec<Run>,
    outdated: Vec<Run>,
}

impl Search<'_> {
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

    fn take_named_results(&mut self, named: &Listing) -> Result<Vec<Run>> {
        let own_runs = self.site.runs(&self.site.own_runs());
        let Chosen { current, outdated } = self.choose_runs(Role::Results, named)?;
        self.take_results_of(&current)?;
        self.take_loose_results(&named.files)?;
        self.set_aside(outdated, !current.is_empty())?;
        self.take_unnamed_runs(own_runs, named)?;
        Ok(current)
    }

    fn take_discovered_results(&mut self) -> Result<Vec<Run>> {
        let Discovery { listing, gave_up, .. } = self.site.discovery()?;
        if let Some(reason) = gave_up.as_ref().filter(|_| listing.runs.is_empty()) {
            self.found.gap(Role::Results, reason);
        }
        let Chosen { current, outdated } = self.choose_runs(Role::Results, listing)?;
        let without_results = self.take_results_of(&current)?;
        self.found.warnings.extend(runs::earlier_failure(&current));
        let written_since = |time: SystemTime| {
            let mut files = listing.files.clone();
            files.retain(|path, _| modified(path).is_some_and(|written| written > time));
            files
        };
        if let Some(started) = without_results.iter().map(|run| SystemTime::from(run.manifest.started)).min() {
            // No hook reached that runner, so its reports are wherever it left them.
            self.take_loose_results(&written_since(started - CLOCK_SLACK))?;
        } else if !current.is_empty() {
            for file in self.site.sieve.open(listing.files.keys()) {
                if matches!(file.content, Content::Results(_)) && self.site.why_stale(&file, false)?.is_none() {
                    self.found.beside_runs.extend(self.site.result_files(vec![file], None)?);
                }
            }
        } else if let Some(ended) = outdated.iter().filter_map(|run| modified(&run.folder.join(Manifest::FILE))).max() {
            // The tests may have run again since, without `collect`.
            self.take_loose_results(&written_since(ended))?;
        } else {
            self.take_loose_results(&listing.files)?;
        }
        self.set_aside(outdated, !current.is_empty() || !self.found.results.is_empty())?;
        Ok(current)
    }

    fn choose_runs(&mut self, role: Role, listing: &Listing) -> Result<Chosen> {
        let mut all = Vec::new();
        for run in self.site.runs(&listing.runs) {
            match run {
                Ok(run) => all.push(run),
                Err(error) => self.found.unusable(self.request, role, error)?,
            }
        }
        let latest = runs::latest(runs::of_suite(all, self.request.suite.as_deref()));
        let has_own = latest.iter().any(|run| run.manifest.suite.is_some());
        let lacks_own = self.request.needs_own_runs && role == Role::Results && !has_own;
        let lacks_runs = lacks_own || (latest.is_empty() && !listing.runs.is_empty());
        let (current, outdated): (Vec<_>, Vec<_>) = latest.into_iter().partition(|run| run.change_since.is_none());

        let mut gaps = Vec::new();
        if let Some(missing) = shards::missing_shards(&current, self.request.shards).filter(|_| !current.is_empty()) {
            let outdated_shard = outdated.iter().find(|run| run.manifest.shard.is_some());
            gaps.push(outdated_shard.map_or(missing, refusal));
        }
        if let Some(suite) = self.request.suite.as_ref().filter(|_| lacks_runs) {
            gaps.push(format!(
                "no run of the suite {suite} was found; run it with `patchgate collect --suite {suite}`, or give it `junit` patterns"
            ));
        }
        gaps.extend(current.iter().filter(|run| run.manifest.exit_status.is_none()).map(Run::unfinished));
        for gap in gaps {
            self.found.gap(role, &gap);
            self.found.gap(Role::Coverage, &gap);
        }
        Ok(Chosen { current, outdated })
    }

    /// A change of code replaces a laptop's earlier runs, once something has run since. In CI every job's run counts.
    fn set_aside(&mut self, outdated: Vec<Run>, has_successor: bool) -> Result<()> {
        let (refused, replaced): (Vec<_>, Vec<_>) =
            outdated.into_iter().partition(|run| !has_successor || run.manifest.is_from_ci() || ci::is_job());
        self.refuse(&refused, Role::Results);
        self.refuse(&refused, Role::Coverage);
        for run in replaced {
            self.found.outdated.push(Outdated { refusal: refusal(&run), results: self.site.results_of(&run)?, run });
        }
        Ok(())
    }

    fn refuse(&mut self, outdated: &[Run], role: Role) {
        if let Some(newest) = outdated.iter().max_by_key(|run| run.manifest.started) {
            self.found.gap(role, refusal(newest));
        }
    }

    /// Takes the results in the folders of finished runs, and returns the runs that have none.
    fn take_results_of<'r>(&mut self, runs: &'r [Run]) -> Result<Vec<&'r Run>> {
        let mut without_results = Vec::new();
        for run in runs.iter().filter(|run| run.manifest.exit_status.is_some()) {
            let files = self.sift(Role::Results, &files_of(run)?)?;
            without_results.extend(files.is_empty().then_some(run));
            self.found.results.extend(self.site.result_files(files, Some(run))?);
        }
        Ok(without_results)
    }

    fn take_loose_results(&mut self, files: &BTreeMap<PathBuf, bool>) -> Result<()> {
        let (mut current, mut stale) = (Vec::new(), Vec::new());
        for file in self.sift(Role::Results, files)? {
            match self.site.why_stale(&file, !self.request.junit.is_empty())? {
                None => current.push(file),
                Some(reason) => stale.push((file, reason)),
            }
        }
        // `dotnet test` gives each run's file a new name, and leaves the earlier ones.
        let is_trx = |file: &Opened| matches!(file.content, Content::Results(format) if format.name == TRX.name);
        let folders: BTreeSet<_> = current.iter().filter(|file| is_trx(file)).map(|file| file.path.parent()).collect();
        let is_replaced = |file: &Opened| is_trx(file) && folders.contains(&file.path.parent());
        if let Some((_, reason)) = stale.iter().find(|(file, _)| !is_replaced(file)) {
            self.found.gap(Role::Results, format_args!("{reason}; run the tests again, or delete that report"));
        }
        self.found.results.extend(self.site.result_files(current, None)?);
        Ok(())
    }

    fn take_unnamed_runs(&mut self, own_runs: Vec<Result<Run>>, named: &Listing) -> Result<()> {
        let (mut all, unreadable): (Vec<_>, Vec<_>) = own_runs.into_iter().partition_result();
        unreadable.into_iter().for_each(|error| self.found.gap(Role::Results, error));
        all.retain(|run| run.change_since.is_none());
        let latest = runs::latest(runs::of_suite(all, self.request.suite.as_deref()));
        shards::missing_shards(&latest, None).into_iter().for_each(|gap| self.found.gap(Role::Results, gap));
        let reached: BTreeSet<PathBuf> = named.runs.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        let is_reached = |run: &Run| run.folder.canonicalize().is_ok_and(|real| reached.contains(&real));
        for run in latest.into_iter().filter(|run| !is_reached(run)) {
            match run.manifest.exit_status {
                None => self.found.gap(Role::Results, run.unfinished()),
                Some(0) => {}
                Some(_) => {
                    let results = self.site.results_of(&run)?;
                    self.found.unnamed_runs.push((run, results));
                }
            }
        }
        Ok(())
    }

    fn take_coverage(&mut self, listing: &Listing, runs: &[Run]) -> Result<()> {
        let is_named = !self.request.coverage.is_empty();
        let mut each_run_has_some = !runs.is_empty();
        for run in runs.iter().filter(|run| run.manifest.exit_status.is_some()) {
            let files = self.sift(Role::Coverage, &files_of(run)?)?;
            each_run_has_some &= !files.is_empty();
            self.add_coverage(files, Some(run), false);
        }
        let is_extra = each_run_has_some && !is_named;
        // A project's own copy may be broken or old without harm.
        let loose = if is_extra {
            self.site.sieve.open(listing.files.keys())
        } else {
            self.sift(Role::Coverage, &listing.files)?
        };
        let mut current = Vec::new();
        for file in loose.into_iter().filter(|file| matches!(file.content, Content::Coverage(_))) {
            match self.site.why_stale(&file, is_named)? {
                None => current.push(file),
                Some(_) if is_extra => {}
                Some(reason) if is_named => {
                    self.found.gap(Role::Coverage, format_args!("{reason}; run the tests again"))
                }
                Some(reason) => self.found.warnings.push(format!("{reason}, so that report is left out")),
            }
        }
        self.add_coverage(current, None, is_extra);
        Ok(())
    }

    fn add_coverage(&mut self, files: Vec<Opened>, run: Option<&Run>, is_extra: bool) {
        let indexes = files.iter().map(|file| &file.path).filter(|path| path.ends_with("index.xml"));
        let roots: BTreeMap<PathBuf, String> =
            indexes.filter_map(|index| Some((index.parent()?.to_owned(), source_folder(index)?))).collect();
        for Opened { path, real_path, content } in files {
            let Content::Coverage(format) = content else { continue };
            let root = path.ancestors().find_map(|above| roots.get(above)).cloned();
            let folder = run.map(|run| run.manifest.directory.clone()).or_else(|| self.site.folder_of(&real_path));
            self.found.coverage.push(CoverageFile {
                folder: folder.unwrap_or_default(),
                root,
                path,
                real_path,
                format,
                is_extra,
            });
        }
    }

    fn sift(&mut self, role: Role, files: &BTreeMap<PathBuf, bool>) -> Result<Vec<Opened>> {
        self.site.sieve.sift(self.request, role, files, &mut self.found)
    }
}

fn files_of(run: &Run) -> Result<BTreeMap<PathBuf, bool>> {
    Ok(patterns::files_of_run(&run.folder)?.into_iter().map(|path| (path, false)).collect())
}

fn refusal(run: &Run) -> String {
    let change = run.change_since.as_deref().unwrap_or_default();
    format!("the run of {} is of other code: {change}; {}", run.name(), run.remedy())
}
