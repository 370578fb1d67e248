//! SZZ: from a fix's lines to the commit that most likely brought the bug.
//!
//! Each line that the fix removes or stands near votes for the commit that wrote it. A multinomial logit, with
//! "none of them" as one choice, turns the votes into a confidence. docs/figures/risk.md measures it.

use std::cmp::Reverse;

use itertools::Itertools;
use patchgate_core::Kind;

use super::Feature;
use super::diff::{FileEdit, Hunk, Line, Probe, Role};
use super::origins::{Before, DAY};
use super::store::{Commit, Node, Store, VersionId};

/// A commit that touches more files is seldom one fix, whatever it says.
pub(super) const MOST_FILES: usize = 30;
/// Naming a less likely commit adds more wrong links than right ones.
const LEAST_CONFIDENCE: f64 = 0.25;
/// A second commit is named only if it comes this close to the first.
const LEAST_SHARE_OF_BEST: f64 = 0.6;

pub(super) struct Culprit {
    pub commit: Node,
    pub confidence: f64,
    /// The lines that point to it, strongest first.
    pub votes: Vec<Vote>,
}

impl Culprit {
    pub fn versions(&self) -> impl Iterator<Item = VersionId> {
        self.votes.iter().filter_map(|vote| vote.origin).unique()
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Vote {
    origin: Option<VersionId>,
    /// The file's place in the fix.
    pub file: usize,
    /// Before the fix, from 0.
    pub line: u32,
    pub is_removed: bool,
    /// Whether it is removed code, rather than a comment or a line that only moves.
    is_lost_code: bool,
    /// Beside removed code, a line adds weight to a commit that other lines name, but names none itself.
    only_seconds: bool,
    weight: f64,
    /// Its weight as the neighbour of removed code.
    beside_removed: f64,
    /// Its weight as a removed line with a name that the fix adds or drops.
    with_changed_name: f64,
}

pub(super) struct Blame {
    /// The likeliest first.
    pub culprits: Vec<Culprit>,
    /// Every commit that wrote code which the fix removes.
    pub suspects: Vec<Node>,
}

pub(super) fn blame(before: Before, fix: Node, files: &[FileEdit]) -> Blame {
    let votes = votes(before, files);
    let counts = |vote: &&Vote| {
        vote.is_lost_code && files[vote.file].pair.kind != Kind::Docs && files[vote.file].pair.new.is_some()
    };
    let suspects = votes.iter().filter(counts).filter_map(|vote| Some(before.store[vote.origin?].commit)).unique();
    Blame { suspects: suspects.collect(), culprits: culprits(before.store, fix, votes) }
}

fn votes(before: Before, files: &[FileEdit]) -> Vec<Vote> {
    let mut votes = Vec::new();
    for (at, file) in files.iter().enumerate().filter(|(_, file)| !file.lines.probes.is_empty()) {
        let Some(version) = before.version_of(file) else { continue };
        for probes in file.lines.probes.chunk_by(|a, b| a.hunk == b.hunk) {
            let Some((first, last)) = probes.iter().map(|probe| probe.line).minmax().into_option() else { continue };
            let origins = before.origins(version, first..last + 1);
            let place = |vote: Vote| Vote { origin: origins[(vote.line - first) as usize], file: at, ..vote };
            votes.extend(weigh(file, &file.lines.hunks[probes[0].hunk as usize], probes).map(place));
        }
    }
    votes
}

fn culprits(store: &Store, fix: Node, mut votes: Vec<Vote>) -> Vec<Culprit> {
    let all = totals(&votes);
    let writer = |vote: &Vote| vote.origin.map(|origin| store[origin].commit);
    votes.retain(|vote| writer(vote).is_some_and(|commit| !store[commit].is_merge));
    votes.sort_by_key(|vote| writer(vote).map(|commit| (Reverse(store[commit].time), &store[commit].id)));
    let groups = votes.chunk_by(|a, b| writer(a) == writer(b)).filter_map(|votes| Some((writer(&votes[0])?, votes)));
    let odds = |(newer, (commit, votes)): (usize, (Node, _))| {
        (commit, votes, log_odds(&store[fix], &store[commit], newer, totals(votes), all).exp())
    };
    let is_named = |votes: &[Vote]| votes.iter().any(|vote| !vote.only_seconds);
    let candidates = groups.enumerate().filter(|(_, (_, votes))| is_named(votes)).map(odds).collect_vec();
    let total = 1.0 + candidates.iter().map(|(.., odds)| odds).sum::<f64>();
    let best = candidates.iter().map(|(.., odds)| *odds).fold(0.0, f64::max);
    let least = (LEAST_CONFIDENCE * total).max(LEAST_SHARE_OF_BEST * best);
    let likely = candidates.into_iter().filter(|(.., odds)| *odds >= least);
    let culprit = |(commit, votes, odds): (Node, &[Vote], f64)| Culprit {
        commit,
        confidence: odds / total,
        votes: votes.iter().copied().sorted_by(|a, b| b.weight.total_cmp(&a.weight)).collect(),
    };
    likely.map(culprit).sorted_by(|a, b| b.confidence.total_cmp(&a.confidence)).collect()
}

fn totals(votes: &[Vote]) -> Vote {
    votes.iter().fold(Vote::default(), |sum, vote| Vote {
        weight: sum.weight + vote.weight,
        beside_removed: sum.beside_removed + vote.beside_removed,
        with_changed_name: sum.with_changed_name + vote.with_changed_name,
        ..sum
    })
}

/// `newer` is the number of candidates that came after this one.
fn log_odds(fix: &Commit, candidate: &Commit, newer: usize, own: Vote, all: Vote) -> f64 {
    let days = fix.time.saturating_sub(candidate.time).max(0) as f64 / DAY as f64;
    let new_names = candidate.features.map_or(0.0, |features| f64::from(features[Feature::NewNames]));
    1.41 + 0.74 * (own.weight / all.weight + 1e-4).ln()
        + 0.74 * own.beside_removed / (all.beside_removed + 0.3)
        + 0.73 * own.with_changed_name / (all.with_changed_name + 0.3)
        + 1.57 * fix.topic.likeness(&candidate.topic)
        + 0.22 * new_names.ln_1p()
        - 0.22 * days.ln_1p()
        - 0.45 * (newer as f64).ln_1p()
}

fn weigh<'a>(file: &'a FileEdit, hunk: &'a Hunk, probes: &'a [Probe]) -> impl Iterator<Item = Vote> + 'a {
    // Documentation is compared by position only, so it has no lines here.
    let removed = file.lines.removed.get(hunk.deleted.clone()).unwrap_or_default();
    let added = file.lines.added.get(hunk.added.clone()).unwrap_or_default();
    let is_test = added.first().or(removed.first()).is_some_and(|line| line.is_test);
    let worth = match file.pair.kind {
        _ if is_test => 0.03,
        Kind::Source => 1.0,
        Kind::Docs => 0.05,
        _ => 0.3,
    };
    let is_moved =
        |probe: &Probe| removed.get((probe.line - hunk.old_start) as usize).is_some_and(|line| line.twin.is_some());
    let is_lost_code = move |probe: &Probe| probe.distance == 0 && probe.role == Role::Code && !is_moved(probe);
    let lost = probes.iter().filter(|probe| is_lost_code(probe)).count() as f64;
    let adds_code =
        file.pair.kind == Kind::Docs || added.iter().any(|line: &Line| line.role == Role::Code && line.twin.is_none());
    let nearby_worth = if lost > 0.0 || adds_code { worth } else { 0.2 * worth };
    probes.iter().map(move |probe| {
        let mut vote = Vote {
            line: probe.line,
            is_removed: probe.distance == 0,
            is_lost_code: is_lost_code(probe),
            ..Vote::default()
        };
        vote.only_seconds = lost > 0.0 && !vote.is_removed;
        let distance = f64::from(probe.distance);
        let (near, far, names) = (distance.powi(-2), distance.sqrt().recip(), f64::from(probe.shared_names.min(3)));
        vote.weight = match (vote.is_removed, probe.role == Role::Code, lost > 0.0) {
            (true, ..) if vote.is_lost_code => {
                vote.with_changed_name = names.min(1.0) * worth / lost.sqrt();
                worth / lost.sqrt()
            }
            (true, true, _) => 0.3 * worth / (probes.len() as f64).sqrt(),
            (true, false, _) => 0.1 * worth / hunk.old_lines().len() as f64,
            (false, true, true) => {
                vote.beside_removed = nearby_worth * near;
                nearby_worth * (0.01 + 0.02 * names) * far
            }
            (false, true, false) => nearby_worth * (0.25 * near + (0.03 + 0.05 * names) * far),
            (false, false, true) => nearby_worth * 0.002 * near,
            (false, false, false) => nearby_worth * 0.02 * near,
        };
        vote
    })
}
