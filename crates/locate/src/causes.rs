//! Groups failures by cause, so that one fault does not bury another.

use std::cmp::Reverse;

use itertools::Itertools;

use super::failure::Failure;
use super::fusion::{Fusion, Ranked};
use super::{Cause, Ranking, Suspect};

/// Failures, and the lines that may have caused them.
struct Explained<'g, 'a> {
    failures: Vec<&'g Failure<'a>>,
    ranked: Ranked,
}

pub(crate) struct Causes {
    /// Without notes.
    pub ranking: Ranking,
    /// How many failures ran nothing that the change touches outside the tests.
    pub untouched_failures: usize,
}

/// Ranks each cause by itself, and merges the rankings.
pub(crate) fn rank_by_cause<'a>(failures: &[Failure<'a>], fusion: &Fusion<'a>) -> Causes {
    let (traced, untraced): (Vec<_>, Vec<_>) = failures.iter().partition(|failure| failure.is_traced());
    let most = fusion.options.causes.max(1);
    let mut causes = by_coverage(traced, most, fusion);
    causes.extend(by_throw_site(untraced, most.saturating_sub(causes.len()).max(1), fusion));
    let untouched = causes.iter().filter(|cause| cause.ranked.is_untouched);
    let untouched_failures = untouched.map(|cause| cause.failures.len()).sum();
    let mut causes = join_alike(causes);
    causes.sort_by_key(|cause| Reverse(cause.failures.len()));
    Causes { ranking: merge(causes, fusion.options.most()), untouched_failures }
}

/// The failures that ran the best suspect are one cause; those left over are searched again. So a line
/// that breaks many tests in many ways is still one cause.
fn by_coverage<'g, 'a>(mut left: Vec<&'g Failure<'a>>, most: usize, fusion: &Fusion<'a>) -> Vec<Explained<'g, 'a>> {
    let mut causes = Vec::new();
    while !left.is_empty() {
        let together = fusion.rank(&left);
        let pivot = together.pivot.filter(|_| causes.len() + 1 < most);
        let (failures, rest): (Vec<_>, Vec<_>) =
            left.iter().partition(|failure| pivot.is_none_or(|line| failure.ran(line)));
        let ranked = if rest.is_empty() { together } else { fusion.rank(&failures) };
        causes.push(Explained { failures, ranked });
        left = rest;
    }
    causes
}

/// Without coverage of their own, failures are told apart by where they were thrown. One fault often throws in several
/// places, so groups that one statement may explain are ranked together.
fn by_throw_site<'g, 'a>(failures: Vec<&'g Failure<'a>>, most: usize, fusion: &Fusion<'a>) -> Vec<Explained<'g, 'a>> {
    let by_site = failures.into_iter().into_group_map_by(|failure| failure.throw_site(&fusion.program));
    let largest_first = by_site.into_iter().sorted_by_key(|(site, group)| (Reverse(group.len()), *site));
    let mut groups = largest_first.map(|(_site, group)| group);
    let mut kept = groups.by_ref().take(most).collect_vec();
    if let Some(last) = kept.last_mut() {
        last.extend(groups.flatten());
    }
    let mut causes: Vec<Explained> = Vec::new();
    for failures in kept {
        let ranked = fusion.rank(&failures);
        match causes.iter_mut().find(|earlier| !earlier.ranked.plausible.is_disjoint(&ranked.plausible)) {
            Some(earlier) => {
                earlier.failures.extend(failures);
                earlier.ranked = fusion.rank(&earlier.failures);
            }
            None => causes.push(Explained { failures, ranked }),
        }
    }
    causes
}

/// A group whose best suspect is the best or a confident one of an earlier group has the same cause after all.
fn join_alike<'g, 'a>(causes: Vec<Explained<'g, 'a>>) -> Vec<Explained<'g, 'a>> {
    let mut joined: Vec<Explained> = Vec::new();
    for cause in causes {
        match joined.iter_mut().find(|earlier| points_at(&earlier.ranked.suspects, cause.ranked.suspects.first())) {
            Some(earlier) => earlier.failures.extend(cause.failures),
            None => joined.push(cause),
        }
    }
    joined
}

fn points_at(suspects: &[Suspect], best: Option<&Suspect>) -> bool {
    let Some(best) = best else { return suspects.is_empty() };
    let mut likely = suspects.first().into_iter().chain(suspects.iter().filter(|suspect| suspect.confident));
    likely.any(|suspect| place(suspect) == place(best))
}

fn place(suspect: &Suspect) -> (&str, u32) {
    (&suspect.path, suspect.line)
}

/// One list, in which a line stands under the cause that it explains best.
fn merge(causes: Vec<Explained>, most: usize) -> Ranking {
    let mut ranking = Ranking::default();
    for cause in causes {
        let (causes, suspects) = (vec![describe(&cause.failures)], cause.ranked.suspects);
        ranking.append(Ranking { causes, suspects, ..Ranking::default() });
    }
    let by_score = |one: &Suspect, other: &Suspect| other.score.total_cmp(&one.score);
    ranking.suspects.sort_by(|one, other| other.confident.cmp(&one.confident).then(by_score(one, other)));
    let distinct = ranking.suspects.into_iter().unique_by(|suspect| (suspect.path.clone(), suspect.line));
    let best_first = distinct.sorted_by(|one, other| by_score(one, other).then_with(|| place(one).cmp(&place(other))));
    let shown = best_first.enumerate().filter(|(rank, suspect)| *rank < most || suspect.confident);
    Ranking { suspects: shown.map(|(_rank, suspect)| suspect).collect(), ..ranking }
}

/// Names failures by their most common message.
pub(crate) fn describe(failures: &[&Failure]) -> Cause {
    let summaries = failures.iter().map(|failure| failure.summary()).collect_vec();
    let counts = summaries.iter().counts();
    let summary = summaries.iter().min_by_key(|summary| Reverse(counts[summary])).cloned().unwrap_or_default();
    Cause { summary, tests: failures.iter().map(|failure| failure.name.clone()).sorted().collect() }
}
