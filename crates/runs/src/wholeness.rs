//! Whether a suite's reports are all that there is to know: each run's exit status is explained, no runner stopped at a
//! failure, and the tests that ran on earlier code have run on this.

use std::collections::BTreeSet;

use itertools::Itertools;
use patchgate_core::words::has_word;
use patchgate_core::{FileKinds, Kind, Language, Result, paths, pattern};
use patchgate_git::Snapshot;
use rustc_hash::FxHashSet;

use crate::find::runs::Run;
use crate::find::{Found, Outdated, ResultFile, Site, modified};
use crate::results::{Results, failure, names_key};
use crate::shelf::Shelf;
use crate::{Failure, SuiteError, TestCase, TestStatus};

/// How commands end for failed tests: most runners, CTest, nextest and cargo. Mocha gives the number of failures.
const STATUSES_OF_FAILED_TESTS: [i32; 4] = [1, 8, 100, 101];

/// What a suite's runs and reports show besides verdicts.
#[derive(Default)]
pub struct Ending {
    /// Commands that failed with green reports.
    pub suite_errors: Vec<SuiteError>,
    /// Why some tests may not have run, and what settles it.
    pub cut_short: Option<String>,
    /// Why the tests are unknown.
    pub gap: Option<String>,
}

pub struct Inspection<'a> {
    pub site: &'a Site,
    pub shelf: &'a Shelf,
    pub snapshot: Option<&'a Snapshot>,
    pub found: &'a Found,
}

impl Inspection<'_> {
    pub fn ending(&self) -> Result<Ending> {
        let mut ending = Ending::default();
        let by_run = self.found.results.iter().cloned().into_group_map_by(|file| file.run.clone());
        let loose = by_run.get(&None).map_or(&[][..], Vec::as_slice);
        let with_results = self
            .found
            .runs
            .iter()
            .map(|run| (run, by_run.get(&Some(run.folder.clone())).map_or(&[][..], Vec::as_slice)));
        let unnamed = self.found.unnamed_runs.iter().map(|(run, own)| (run, own.as_slice()));
        for (run, own) in with_results.chain(unnamed) {
            // A run that left no results in its folder is judged by the loose files.
            self.explain_status(run, if own.is_empty() { loose } else { own }, &mut ending);
        }
        if ending.cut_short.is_none() {
            ending.cut_short = self.stop_in_plain_reports()?;
        }
        ending.gap = ending.gap.or_else(|| self.found.outdated.iter().find_map(|earlier| self.owed_by(earlier)));
        Ok(ending)
    }

    fn explain_status(&self, run: &Run, files: &[ResultFile], ending: &mut Ending) {
        let (manifest, name) = (&run.manifest, run.name());
        let Some(status) = manifest.exit_status else { return };
        let mut cut_short =
            manifest.cut_short.as_ref().map(|why| format!("the run of {name} may have left tests out: {why}"));
        if status == 0 {
            if files.is_empty() {
                let advice = format!("have the test runner write a JUnit report, or delete {}", run.shown);
                let why = manifest.cut_short.as_ref().unwrap_or(&advice);
                ending.gap.get_or_insert(format!("the run of {name} left no test results; {why}"));
            }
        } else if !self.shelf.each(files).any(Results::is_red) {
            let message = format!("the test command exited with status {status}, though no test is reported as failed");
            let failure = Failure { folder: manifest.directory.clone(), ..failure(&message, &run.error_lines()) };
            ending.suite_errors.push(SuiteError { name, failure });
        } else {
            let failures = self.shelf.each(files).flat_map(Results::failed).count();
            let is_usual = STATUSES_OF_FAILED_TESTS.contains(&status) || status as usize == failures;
            if !(manifest.status_is_explained || (manifest.runners.is_empty() && is_usual)) {
                cut_short.get_or_insert(format!(
                    "the run of {name} exited with status {status}, which its failed tests do not explain"
                ));
            }
        }
        if let Some(why) = cut_short {
            // Some reasons come with their own remedy.
            let remedy =
                if why.contains("; ") { "" } else { "; run the runner itself under `collect`, without fail-fast" };
            ending.cut_short.get_or_insert(why + remedy);
        }
    }

    /// No hook saw these runs, so only the shape of their reports can show that they went on after a failure.
    fn stop_in_plain_reports(&self) -> Result<Option<String>> {
        let hooked = self.found.runs.iter().chain(self.found.unnamed_runs.iter().map(|(run, _)| run));
        let hooked = hooked.filter(|run| !run.manifest.runners.is_empty()).collect_vec();
        let is_hooked = |file: &ResultFile| match &file.run {
            Some(folder) => hooked.iter().any(|run| run.folder == *folder),
            None => modified(&file.path).is_some_and(|written| hooked.iter().any(|run| run.was_running_at(written))),
        };
        let plain = self.found.results.iter().filter(|file| !is_hooked(file));
        let plain = plain.filter_map(|file| Some((file, self.shelf.get(file)?))).collect_vec();
        if plain.iter().all(|(_, results)| !results.is_red() && results.cut_short.is_none()) {
            return Ok(None);
        }
        // The JVM's runners write a file for each class, and only the newest is where the run ended.
        let is_per_class =
            |file: &ResultFile| file.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"TEST-"));
        let per_class = plain.iter().map(|(file, _)| *file).filter(|file| is_per_class(file));
        let newest =
            per_class.into_grouping_map_by(|file| file.path.parent()).max_by_key(|_, file| modified(&file.path));

        let advice = "run the tests under `patchgate collect`, which sees whether they all ran";
        for (file, results) in &plain {
            let shown = self.site.shown(&file.path);
            if let Some(why) = &results.cut_short {
                return Ok(Some(format!("according to {shown}, {why}; run the tests to their end")));
            }
            let is_last =
                newest.get(&file.path.parent()).is_none_or(|last| !is_per_class(file) || last.path == file.path);
            if let Some(case) = results.final_failure().filter(|_| is_last && !self.has_every_python_test(results)) {
                return Ok(Some(format!(
                    "{shown} ends with the failure of {}, so the run may have stopped there; {advice}",
                    case.id
                )));
            }
        }
        let failing = plain.iter().find(|(file, results)| results.is_red() && !file.project.is_empty());
        let Some((failing, _)) = failing else { return Ok(None) };
        Ok(self.project_without_report(&failing.project)?.map(|silent| {
            format!(
                "{} has a failure and {silent} has no report, so the build may have stopped early; {advice}",
                failing.project
            )
        }))
    }

    /// Python's tests can be told from their source, so a report that lists them all is whole, however it ends.
    fn has_every_python_test(&self, results: &Results) -> bool {
        pattern!(TEST, r"\bdef (test\w*)");
        let Some(Ok(all_files)) = self.snapshot.map(Snapshot::paths) else { return false };
        let modules = all_files.filter_map(|path| Some((path, paths::name(path).strip_suffix(".py")?)));
        let modules =
            modules.filter(|(_, module)| module.starts_with("test_") || module.ends_with("_test")).collect_vec();
        let is_python = results.final_failure().is_some_and(|case| {
            modules.iter().any(|(_, module)| case.id.classname.split('.').any(|part| part == *module))
        });
        // The source does not tell how many rows the last test has.
        let ends_with_a_row = results.cases.last().is_some_and(|case| title(case) != case.id.name);
        if !is_python || ends_with_a_row {
            return false;
        }
        // Classes, and modules of one name, may each have a test of the same name.
        let functions = results.cases.iter().map(|case| (case.id.classname.as_str(), title(case))).unique();
        let ran = functions.flat_map(|(class, name)| class.split('.').map(move |module| (module, name))).counts();
        let defined = modules.iter().flat_map(|&(path, module)| {
            let text = self.snapshot.and_then(|snapshot| snapshot.text(path).ok()?).unwrap_or_default();
            TEST.captures_iter(&text).map(|found| (module, found[1].to_owned())).collect_vec()
        });
        defined.counts().iter().all(|((module, name), times)| ran.get(&(*module, name.as_str())) >= Some(times))
    }

    /// Another project with tests in a language of `failing`, for which no report was found.
    fn project_without_report(&self, failing: &str) -> Result<Option<String>> {
        let Some(checkout) = self.site.checkout()? else { return Ok(None) };
        let found = self.site.discovery()?.listing.files.keys().map(|path| checkout.relative(path));
        let folders = found.chain(self.found.results.iter().map(|file| file.folder.clone())).collect_vec();
        let reported: BTreeSet<&str> = folders.iter().map(|path| checkout.project_of(path)).collect();
        let tests = checkout.files.iter().filter(|path| is_test(path));
        let tested: BTreeSet<(&str, Language)> =
            tests.filter_map(|path| Some((checkout.project_of(path), Language::of(path)?))).collect();
        let is_silent =
            |project: &str| !project.is_empty() && !reported.contains(project) && !is_test(&format!("{project}/"));
        let silent =
            tested.iter().find(|&&(project, language)| is_silent(project) && tested.contains(&(failing, language)));
        Ok(silent.map(|(project, _)| (*project).to_owned()))
    }

    /// A run of earlier code shows which tests there are. If some have not run since, only a part of them has.
    fn owed_by(&self, earlier: &Outdated) -> Option<String> {
        let (judged, wider) = (self.site.judged.as_ref()?, &earlier.run.manifest);
        let current = self.shelf.each(&self.found.results).flat_map(|results| &results.cases).collect_vec();
        let has_run: FxHashSet<u128> = current.iter().map(|case| names_key(&case.id)).collect();
        let earlier_cases = self.shelf.each(&earlier.results).flat_map(|results| &results.cases);
        let (run_again, not_run): (Vec<_>, Vec<_>) = earlier_cases
            .filter(|case| case.status != TestStatus::Skipped)
            .partition(|case| has_run.contains(&names_key(&case.id)));
        let is_same_work = !run_again.is_empty()
            || judged.content().is_ok_and(|now| wider.commit() == Some(&now.commit))
            || self.found.runs.iter().any(|run| run.manifest.narrows(wider) || run.manifest.commit() == wider.commit());
        if !is_same_work || not_run.is_empty() {
            return None;
        }
        let changed = judged.files_changed_since(wider.content.as_ref()?)?;
        let no_test_changed = !changed.iter().any(|path| is_test(path));
        // In an edited file, a test of the same title has taken the place of one in a renamed class, or of another row.
        let titles_run: FxHashSet<_> = current.iter().map(|case| (&case.file, title(case))).collect();
        let still_exists = |case: &&TestCase| match &case.file {
            Some(file) if changed.contains(file) => {
                let text = || self.snapshot.and_then(|snapshot| snapshot.text(file).ok()?);
                !titles_run.contains(&(&case.file, title(case)))
                    && text().is_some_and(|text| has_word(&text, title(case)))
            }
            Some(_) => true,
            None => no_test_changed,
        };
        let example = not_run.into_iter().filter(still_exists).min_by_key(|case| case.status != TestStatus::Failed)?;
        Some(format!("{} has not run on this code, and {}", example.id, earlier.refusal))
    }
}

fn is_test(path: &str) -> bool {
    FileKinds::default().of(path) == Kind::Test
}

/// A test's name without its row of data.
fn title(case: &TestCase) -> &str {
    case.id.name.split(['[', '(']).next().unwrap_or_default()
}
