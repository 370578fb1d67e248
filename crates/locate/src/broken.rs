//! Failures whose cause is code that does not compile or load. The tool has named the line, so nothing is ranked.

use std::cmp::Reverse;

use itertools::Itertools;

use super::failure::Failure;
use super::program::Program;
use super::ranking::MAX_TESTS_NAMED;
use super::{Cause, Ranking, Suspect};

/// Takes out the failures that broken lines explain, and gives each such line as a cause of its own.
pub(crate) fn take_broken(failures: &mut Vec<Failure>, most_causes: usize, program: &Program) -> Ranking {
    if failures.iter().all(|failure| failure.broken.is_none()) {
        return Ranking::default();
    }
    // What fails beside a broken build with no trace of its own, such as the command's exit status, follows from it.
    let follows = |failure: &Failure| !failure.is_traced() && (failure.case.is_none() || failure.frames.is_empty());
    let taken = failures.extract_if(.., |failure| failure.broken.is_some() || follows(failure)).collect_vec();
    let place_of = |failure: &Failure| failure.broken.as_ref().map(|broken| broken.place.clone());
    let mut by_place = taken.iter().into_group_map_by(|failure| place_of(failure));
    let followers = by_place.remove(&None).unwrap_or_default();
    let largest_first = by_place.into_values().sorted_by_key(|group| (Reverse(group.len()), place_of(group[0])));
    let mut groups = largest_first.collect_vec();
    let beyond_the_limit = groups.split_off(most_causes.clamp(1, groups.len()));
    groups[0].extend(followers.into_iter().chain(beyond_the_limit.into_iter().flatten()));

    let mut ranking = Ranking::default();
    for group in groups {
        let Some(place) = place_of(group[0]) else { continue };
        let message = group[0].summary();
        let tests = group.iter().map(|failure| failure.name.clone()).sorted().collect_vec();
        ranking.suspects.push(Suspect {
            confident: true,
            source: program.file(&place.path).text_of(place.line),
            reasons: vec![format!("the error is reported here: {message}")],
            cause: ranking.causes.len(),
            tests: tests.iter().take(MAX_TESTS_NAMED).cloned().collect(),
            ..Suspect::new(&place.path, place.line, 1.0)
        });
        ranking.causes.push(Cause { summary: message, tests });
    }
    ranking
}
