//! Joins reports into one list of tests, each with an id that no other has.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use itertools::Itertools;
use patchgate_core::Language;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_128;

use crate::results::{Place, Results, keep_worse, names_key};
use crate::{TestCase, TestRun, TestStatus};

/// Whether the test of this full name is allowed to fail.
pub type Quarantine<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// The joined reports.
#[derive(Default)]
pub struct Verdicts {
    pub run: TestRun,
    /// Each test that shares its names with another: the id that its own report gives it, and its position.
    pub namesakes: Vec<(String, usize)>,
    /// For each report, the position that each of its cases got.
    pub positions: Vec<Vec<usize>>,
}

/// Where a test was first seen.
struct Source<'a> {
    project: &'a str,
    place: Arc<Place>,
}

/// The latest case of one identity in the report that is being joined.
struct Sighting {
    /// How many such cases the report has had.
    times: u32,
    /// Its position among the joined tests.
    at: usize,
    place: Arc<Place>,
}

/// Joins reports, each given with the project that it is about.
pub fn join(reports: Vec<(&str, Results)>, quarantine: Quarantine) -> Verdicts {
    let mut verdicts = match reports.into_iter().exactly_one() {
        Ok((_, only)) if !only.has_namesakes => {
            let positions = vec![(0..only.cases.len()).collect()];
            let run = TestRun { cases: only.cases, suite_errors: only.suite_errors, ..TestRun::default() };
            Verdicts { run, namesakes: Vec::new(), positions }
        }
        Ok(only) => join_tests([only]),
        Err(several) => join_tests(several),
    };
    for case in &mut verdicts.run.cases {
        if case.status == TestStatus::Failed && quarantine(&case.id.to_string()) {
            case.status = TestStatus::Quarantined;
        }
    }
    verdicts
}

/// Each case of a report is a test of its own. The same test in several reports, as from two platforms, is one.
fn join_tests<'a>(reports: impl IntoIterator<Item = (&'a str, Results)>) -> Verdicts {
    let (mut run, mut sources) = (TestRun::default(), Vec::<Source>::new());
    let (mut known, mut positions) = (FxHashMap::<(u128, u32), usize>::default(), Vec::new());
    for (project, report) in reports {
        let mut placed = Vec::with_capacity(report.cases.len());
        let mut seen = FxHashMap::<u128, Sighting>::default();
        for (case, place) in report.cases.into_iter().zip(report.places) {
            let identity = identity(project, &case, &place);
            let earlier = seen.get(&identity);
            // Shards that were joined into one file each list the others' tests as skipped.
            if let Some(earlier) = earlier
                && earlier.place.suite == place.suite
                && !Arc::ptr_eq(&earlier.place, &place)
                && [&case, &run.cases[earlier.at]].iter().any(|case| case.status == TestStatus::Skipped)
            {
                keep_worse(&mut run.cases[earlier.at], case);
                placed.push(earlier.at);
                continue;
            }
            let times = earlier.map_or(0, |earlier| earlier.times);
            let at = match known.entry((identity, times)) {
                Entry::Occupied(slot) => {
                    keep_worse(&mut run.cases[*slot.get()], case);
                    *slot.get()
                }
                Entry::Vacant(slot) => {
                    run.cases.push(case);
                    sources.push(Source { project, place: Arc::clone(&place) });
                    *slot.insert(run.cases.len() - 1)
                }
            };
            placed.push(at);
            if report.has_namesakes {
                seen.insert(identity, Sighting { times: times + 1, at, place });
            }
        }
        positions.push(placed);
        run.suite_errors.extend(report.suite_errors);
    }
    let mut errors = FxHashSet::default();
    run.suite_errors.retain(|error| errors.insert((error.name.clone(), error.failure.message.clone())));
    let namesakes = tell_apart(&mut run.cases, &sources);
    Verdicts { run, namesakes, positions }
}

/// Equal for the same test, in whichever report.
fn identity(project: &str, case: &TestCase, place: &Place) -> u128 {
    // Elsewhere a suite's name is often a shard's or a platform's. Node's runner gives every case the class `test`.
    let has_no_class = matches!(case.id.classname.as_str(), "" | "test") || case.id.classname == case.id.name;
    let names_a_file = Language::of(&place.suite).is_some() || place.suite.ends_with(".dll");
    let suite = if has_no_class || names_a_file { place.suite.as_str() } else { "" };
    xxh3_128([project, &case.id.classname, &case.id.name, &file_of(case), suite].join("\0").as_bytes())
}

/// The test's file, without the folders that differ between machines.
fn file_of(case: &TestCase) -> String {
    let file = case.file.as_deref().unwrap_or_default().replace('\\', "/");
    let is_absolute = file.starts_with('/') || file.contains(":/");
    let kept = if is_absolute { patchgate_core::paths::name(&file) } else { file.trim_start_matches("./") };
    kept.to_owned()
}

/// Puts before the class of tests that share their names whatever differs between them, and numbers the rest.
fn tell_apart(cases: &mut [TestCase], sources: &[Source]) -> Vec<(String, usize)> {
    let by_names =
        cases.iter().map(|case| names_key(&case.id)).zip(0..).sorted_unstable().collect::<Vec<(u128, usize)>>();
    let mut namesakes = Vec::new();
    for group in by_names.chunk_by(|(one, _), (next, _)| one == next).filter(|group| group.len() > 1) {
        let marks_of = |at: usize| {
            let Source { project, place } = &sources[at];
            [(*project).to_owned(), file_of(&cases[at]), place.suite.clone(), place.host.clone()]
        };
        let marks = group.iter().map(|&(_, at)| marks_of(at)).collect_vec();
        let differing =
            (0..marks[0].len()).filter(|&kind| !marks.iter().map(|own| &own[kind]).all_equal()).collect_vec();
        let mut occurrences = FxHashMap::<String, u32>::default();
        for (&(_, at), own) in group.iter().zip(&marks) {
            let id = &mut cases[at].id;
            namesakes.push((id.to_string(), at));
            let class = Some(&id.classname).filter(|class| **class != id.name);
            let parts = differing.iter().map(|&kind| &own[kind]).chain(class).filter(|part| !part.is_empty());
            if !differing.is_empty() {
                id.classname = parts.dedup().join("::");
            }
            let earlier = occurrences.entry(id.classname.clone()).or_default();
            id.occurrence = *earlier;
            *earlier += 1;
        }
    }
    namesakes
}
