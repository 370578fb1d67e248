//! Groups failures by cause, so that one fault does not bury another.

use std::cmp::Reverse;

use itertools::Itertools;

use super::failure::Failure;
use super::fusion::Fusion;
use super::{Cause, Ranking, Suspect};

/// Failures, and the lines that may have caused them.
struct Explained<'g, 'a> {
    failures: Vec<&'g Failure<'a>>,
    suspects: Vec<Suspect>,
}

/// Ranks each cause by itself, and merges the rankings.
pub(crate) fn rank_by_cause<'a>(failures: &[Failure<'a>], fusion: &Fusion<'a>) -> Ranking {
    let (traced, untraced): (Vec<_>, Vec<_>) = failures.iter().partition(|failure| failure.is_traced());
    let most = fusion.options.causes.max(1);
    let mut causes = by_coverage(traced, most, fusion);
    causes.extend(by_throw_site(untraced, most.saturating_sub(causes.len()).max(1), fusion));
    let mut causes = join_alike(causes);
    causes.sort_by_key(|cause| Reverse(cause.failures.len()));
    merge(causes, fusion.options.most())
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
        let suspects = if rest.is_empty() { together.suspects } else { fusion.rank(&failures).suspects };
        causes.push(Explained { failures, suspects });
        left = rest;
    }
    causes
}

/// Without coverage of their own, failures are told apart by where they were thrown.
fn by_throw_site<'g, 'a>(failures: Vec<&'g Failure<'a>>, most: usize, fusion: &Fusion<'a>) -> Vec<Explained<'g, 'a>> {
    let sites = failures.into_iter().into_group_map_by(|failure| failure.throw_site(&fusion.program));
    let mut groups = sites.into_iter().sorted_by_key(|(site, group)| (Reverse(group.len()), *site)).map(|site| site.1);
    let mut kept = groups.by_ref().take(most).collect_vec();
    if let Some(last) = kept.last_mut() {
        last.extend(groups.flatten());
    }
    kept.into_iter().map(|failures| Explained { suspects: fusion.rank(&failures).suspects, failures }).collect()
}

/// A group whose best suspect is the best or a confident one of an earlier group has the same cause after all.
fn join_alike<'g, 'a>(causes: Vec<Explained<'g, 'a>>) -> Vec<Explained<'g, 'a>> {
    let points_at = |cause: &Explained, best: Option<&Suspect>| {
        let mut likely = cause.suspects.iter().enumerate().filter(|(at, suspect)| *at == 0 || suspect.confident);
        best.map_or(cause.suspects.is_empty(), |best| {
            likely.any(|(_, one)| (&one.path, one.line) == (&best.path, best.line))
        })
    };
    let mut joined: Vec<Explained> = Vec::new();
    for cause in causes {
        match joined.iter_mut().find(|earlier| points_at(earlier, cause.suspects.first())) {
            Some(earlier) => earlier.failures.extend(cause.failures),
            None => joined.push(cause),
        }
    }
    joined
}

/// One list, in which a line stands under the cause that it explains best.
fn merge(causes: Vec<Explained>, most: usize) -> Ranking {
    let summaries = causes.iter().map(|cause| describe(&cause.failures)).collect();
    let suspects = causes
        .into_iter()
        .enumerate()
        .flat_map(|(cause, explained)| explained.suspects.into_iter().map(move |suspect| Suspect { cause, ..suspect }));
    let marked_first = suspects.sorted_by(|a, b| b.confident.cmp(&a.confident).then(b.score.total_cmp(&a.score)));
    let distinct = marked_first.unique_by(|suspect| (suspect.path.clone(), suspect.line));
    let ordered =
        distinct.sorted_by(|a, b| b.score.total_cmp(&a.score).then_with(|| (&a.path, a.line).cmp(&(&b.path, b.line))));
    let shown = ordered.enumerate().filter(|(at, suspect)| *at < most || suspect.confident);
    Ranking { suspects: shown.map(|found| found.1).collect(), causes: summaries, notes: Vec::new() }
}

/// Names failures by their most common message.
pub(crate) fn describe(failures: &[&Failure]) -> Cause {
    let summaries = failures.iter().map(|failure| failure.summary()).collect_vec();
    let counts = summaries.iter().counts();
    let summary = summaries.iter().min_by_key(|summary| Reverse(counts[summary])).cloned().unwrap_or_default();
    Cause { summary, tests: failures.iter().map(|failure| failure.name.clone()).sorted().collect() }
}
