//! The facts of coverage: of the whole, of its parts, and against the base.

use itertools::Itertools;
use patchgate_core::{Known, Unknown};
use patchgate_policy::facts::{self, FileTally};
use patchgate_policy::{Facts, Needs};
use patchgate_records::{Baseline, Edits, Lines, LostCoverage, SuiteRun};
use patchgate_risk::Passage;
use patchgate_runs::{ChangedCoverage, ChangedFile, Coverage, Listing, Tally};

use super::comparison::suite_runs;
use super::suites::{Scene, TestResults};

/// Fills in every fact of coverage, and returns the details of `coverage.lost`.
pub fn add_facts(
    facts: &mut Facts,
    needs: &Needs,
    scene: &Scene,
    results: &TestResults,
    baseline: &Known<Baseline>,
    edits: &Edits,
) -> Vec<LostCoverage> {
    let runs = &suite_runs(results);
    let all =
        Measurement { coverage: &results.reports.coverage, changed: &results.changed_lines, runs, baseline, edits };
    let (coverage, lost) = all.facts(needs);
    facts.coverage = coverage;
    if needs.reads("file.coverage") || needs.reads("line.covered") {
        all.describe_files(&mut facts.change.files);
    }
    for (part, run) in results.reports.parts.iter().zip(runs) {
        if let (Some(name), Some(coverage)) = (&part.suite, &part.coverage) {
            let changed = &ChangedCoverage::measure(coverage, scene.change, scene.sources, scene.trusted);
            let (own, _) = Measurement { coverage, changed, runs: std::slice::from_ref(run), ..all }.facts(needs);
            facts.suite_coverage.insert(name.clone(), own);
        }
    }
    let skipped = results.suites.iter().filter(|(_, tests)| tests.as_ref().is_ok_and(|tests| tests.not_needed));
    facts.suite_coverage.extend(skipped.map(|(name, _)| (name.clone(), facts::Coverage::not_needed())));
    lost
}

/// Notes how many lines of each passage no test ran, where a report lists its file.
pub fn note_untested(passages: &mut [Passage], changed: &ChangedCoverage, edits: &Edits) {
    for passage in passages {
        let measured = changed.file(&passage.path).filter(|file| file.listing == Listing::Listed && file.lines.is_ok());
        let Some((measured, own)) = measured.zip(edits.own.file(&passage.path)) else { continue };
        let added = own.added_lines().zip(tested_numbers(edits, &passage.path));
        let within = added.filter(|((number, _), _)| passage.lines().contains(number)).filter_map(|(_, tested)| tested);
        passage.lines_not_run = Some(within.filter(|&tested| matches!(measured.ran(tested), Ok(Some(false)))).count());
    }
}

/// For each line that the change adds to a file, its number where the tests ran. On a merge commit
/// the same lines are added in the same order, further up or down.
fn tested_numbers(edits: &Edits, path: &str) -> Vec<Option<u32>> {
    let (Some(own), Some(tested)) = (edits.own.file(path), edits.tested.file(path)) else {
        return Vec::new();
    };
    let mut places = tested.added_lines().into_group_map_by(|&(_, text)| text);
    places.values_mut().for_each(|places| places.reverse());
    own.added_lines().map(|(_, text)| places.get_mut(text)?.pop().map(|(number, _)| number)).collect()
}

/// The coverage of every suite that applies, or of one, with all that it is compared with.
struct Measurement<'a> {
    coverage: &'a Known<Coverage>,
    changed: &'a ChangedCoverage,
    /// The suites that it comes from.
    runs: &'a [SuiteRun<'a>],
    baseline: &'a Known<Baseline>,
    edits: &'a Edits<'a>,
}

impl Measurement<'_> {
    /// The facts, and the details of `coverage.lost`.
    fn facts(&self, needs: &Needs) -> (facts::Coverage, Vec<LostCoverage>) {
        let total = known(self.coverage).and_then(Coverage::total).map(Tally::percent);
        let now = known(self.coverage).map(Lines::of);
        let suites = self.runs.iter().map(|run| run.name).collect_vec();
        let base = total.clone().and_then(|_| known(self.baseline)?.coverage(self.runs));
        // Half a run covers less, which says nothing about the change.
        let comparable = || {
            self.runs.iter().try_for_each(|run| run.whole_coverage().map(drop))?;
            Ok((known(&base)?, known(&now)?))
        };
        let lost =
            comparable().and_then(|(base, now)| known(self.baseline)?.lost_coverage(&suites, base, now, self.edits));
        let mut facts = facts::Coverage {
            total,
            patch: self.changed.tally().map(Tally::percent),
            base: known(&base).and_then(line_share),
            delta: comparable().and_then(|(base, now)| Ok(line_share(now)? - line_share(base)?)),
            lost: known(&lost).map(|lost| lost.iter().map(|file| file.path.clone()).collect()),
            branch_total: known(&now).and_then(branch_share),
            branch_patch: known(&now).and_then(|now| self.branch_patch(now)),
            branch_delta: comparable().and_then(|(base, now)| Ok(branch_share(now)? - branch_share(base)?)),
            ..facts::Coverage::default()
        };
        if needs.coverage_by_path() {
            facts.total_by_file = known(&now).map(tallies);
            facts.base_by_file = comparable().map(|(base, _)| tallies(base));
            facts.patch_by_file = Ok(self.changed_files().map(|file| file_tally(&file.path, file.tally())).collect());
        }
        (facts, lost.unwrap_or_default())
    }

    /// Fills in `file.coverage` and `line.covered`.
    fn describe_files(&self, files: &mut [facts::File]) {
        for file in files {
            let changed = self.changed.file(&file.path);
            file.coverage = self.of_file(&file.path, changed);
            let tested_numbers = tested_numbers(self.edits, &file.path);
            for (position, line) in file.added_lines.iter_mut().flatten().enumerate() {
                line.covered = match changed {
                    None => Some(true),
                    Some(changed) => {
                        let number = tested_numbers.get(position).copied().flatten();
                        number.and_then(|number| changed.ran(number).ok()).map(|ran| ran != Some(false))
                    }
                };
            }
        }
    }

    /// A file that no report lists has only its new lines to go by, none of which ran.
    fn of_file(&self, path: &str, changed: Option<&ChangedFile>) -> Known<f64> {
        let new_lines = changed.map_or(Ok(Tally::default()), ChangedFile::tally)?;
        let listed = known(self.coverage)?.lines_of(path).unwrap_or_default().iter().filter(|line| line.coverable);
        let whole = Tally { covered: listed.clone().filter(|line| line.ran).count(), coverable: listed.count() };
        Ok(if whole.coverable > 0 { whole } else { new_lines }.percent())
    }

    fn branch_patch(&self, now: &Lines) -> Known<f64> {
        branch_share(now)?;
        let mut all = Tally::default();
        for changed in self.changed_files() {
            let new_lines = changed.tally()?;
            let own = match now.file(&changed.path) {
                Some(file) => file.branch_tally(|line| changed.ran(line).is_ok_and(|ran| ran.is_some())),
                None if new_lines.coverable == 0 => continue,
                None => return Err(Unknown(format!("no report counts the branches of {}", changed.path))),
            };
            all = Tally { covered: all.covered + own.covered, coverable: all.coverable + own.coverable };
        }
        Ok(all.percent())
    }

    fn changed_files(&self) -> impl Iterator<Item = &ChangedFile> {
        self.edits.tested.files.iter().filter_map(|file| self.changed.file(&file.path))
    }
}

fn known<T>(fact: &Known<T>) -> Known<&T> {
    fact.as_ref().map_err(Unknown::clone)
}

fn line_share(lines: &Lines) -> Known<f64> {
    lines.total().ok_or_else(|| Unknown::because("no line was measured"))
}

fn branch_share(lines: &Lines) -> Known<f64> {
    lines.branch_total().ok_or_else(|| {
        Unknown::because("no coverage report counts branches, here or on the base; turn that on, as with --cov-branch")
    })
}

fn tallies(lines: &Lines) -> Vec<FileTally> {
    lines.files.iter().map(|file| file_tally(&file.path, Ok(file.tally()))).collect()
}

fn file_tally(path: &str, tally: Known<Tally>) -> FileTally {
    let covered = tally.as_ref().map_or(0, |tally| tally.covered);
    FileTally { path: path.to_owned(), covered, coverable: tally.map(|tally| tally.coverable) }
}
