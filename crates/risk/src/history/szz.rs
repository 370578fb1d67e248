//! SZZ: from a fix's lines to the commit that most likely brought the bug.
//!
//! Each line that the fix removes or stands near votes for the commit that wrote it. [`Clues`] turn the votes
//! into a confidence. docs/figures/risk.md measures it.

use std::cmp::Reverse;

use itertools::Itertools;
use patchgate_core::Kind;

use super::clues::{Clues, Tally, WEIGHTS};
use super::diff::{FileEdit, Hunk, Line, Probe, Role};
use super::origins::Before;
use super::store::{Node, Store, VersionId};

/// A commit that touches more files is seldom one fix, whatever it says.
pub(super) const MOST_FILES: usize = 30;
/// What a line counts for, beside one of the product's code.
const OTHER_WORTH: f64 = 0.3;
const DOCS_WORTH: f64 = 0.05;
const TEST_WORTH: f64 = 0.03;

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

/// A commit that some line points to.
pub(super) struct Candidate {
    pub commit: Node,
    pub clues: Clues,
    votes: Vec<Vote>,
}

/// One line's word on who brought the bug.
#[derive(Clone, Copy, Default)]
pub(super) struct Vote {
    origin: Option<VersionId>,
    /// The file's place in the fix.
    pub file: usize,
    /// Before the fix, from 0.
    pub line: u32,
    /// In lines of code from its hunk.
    pub distance: u8,
    pub is_removed: bool,
    /// Whether it is removed code, rather than a comment or a line that only moves.
    pub is_lost_code: bool,
    /// Whether it is beside removed code, or was replaced before the fix. Alone, such lines are weak evidence.
    pub only_seconds: bool,
    /// What a line of its kind of file counts for: 1 in the product's code.
    pub worth: f64,
    pub weight: f64,
    /// Its weight as the neighbour of removed code.
    pub beside_removed: f64,
    /// Its weight as a nearby line with a name that the fix adds or drops.
    pub near_changed_name: f64,
    /// Its weight as the earlier form of a removed line.
    pub earlier: f64,
}

impl Vote {
    /// Whether its line is code or configuration, rather than a test or prose.
    pub fn is_on_product(&self) -> bool {
        self.worth >= OTHER_WORTH
    }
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
    Blame { suspects: suspects.collect(), culprits: culprits(candidates(before.store, fix, votes)) }
}

pub(super) fn votes(before: Before, files: &[FileEdit]) -> Vec<Vote> {
    let mut votes = Vec::new();
    for (at, file) in files.iter().enumerate().filter(|(_, file)| !file.lines.probes.is_empty()) {
        let Some(version) = before.version_of(file) else { continue };
        // If the fix brings back an earlier state of the file, the lines that it keeps were right then.
        let earlier_state = before
            .base
            .zip(file.pair.new)
            .and_then(|(base, blob)| before.store.version_at(base, &file.pair.path, blob));
        let is_heard = |vote: &Vote| earlier_state.is_none() || !vote.only_seconds;
        for probes in file.lines.probes.chunk_by(|a, b| a.hunk == b.hunk) {
            let hunk = &file.lines.hunks[probes[0].hunk as usize];
            let lines = probes.iter().map(|probe| probe.line).minmax().into_option();
            let Some((first, last)) = lines.filter(|_| !is_inert(file, hunk)) else { continue };
            let origins = before.places(version, first..last + 1);
            for vote in weigh(file, hunk, probes).filter(is_heard) {
                let origin = origins[(vote.line - first) as usize];
                let vote = Vote { origin: origin.map(|origin| origin.version), file: at, ..vote };
                votes.push(vote);
                // The last commit to touch a line may have left an older bug in it.
                let earlier = origin
                    .filter(|_| vote.is_lost_code && vote.is_on_product() && earlier_state.is_none())
                    .and_then(|origin| before.replaced_by(origin));
                votes.extend(earlier.map(|earlier| Vote {
                    origin: Some(earlier.version),
                    file: at,
                    line: vote.line,
                    only_seconds: true,
                    earlier: vote.weight,
                    ..Vote::default()
                }));
            }
        }
    }
    votes
}

/// Whether the hunk only renames or annotates, or is in one of patchgate's own files.
fn is_inert(file: &FileEdit, hunk: &Hunk) -> bool {
    let removed = file.lines.removed.get(hunk.deleted.clone()).unwrap_or_default();
    let lines = || removed.iter().chain(file.lines.added.get(hunk.added.clone()).unwrap_or_default());
    lines().any(|line| line.is_inert) && !lines().any(Line::is_changed_code)
}

/// Newest first.
pub(super) fn candidates(store: &Store, fix: Node, mut votes: Vec<Vote>) -> Vec<Candidate> {
    let all = Tally::of(&votes);
    let writer = |vote: &Vote| vote.origin.map(|origin| store[origin].commit);
    votes.retain(|vote| writer(vote).is_some_and(|commit| !store[commit].is_merge));
    votes.sort_by_key(|vote| writer(vote).map(|commit| (Reverse(store[commit].time), &store[commit].id)));
    let candidate = |(newer, votes): (usize, &[Vote])| {
        let commit = writer(&votes[0])?;
        Some(Candidate {
            commit,
            clues: Clues::of(&store[fix], &store[commit], newer, votes, &all),
            votes: votes.to_vec(),
        })
    };
    votes.chunk_by(|a, b| writer(a) == writer(b)).enumerate().filter_map(candidate).collect()
}

fn culprits(candidates: Vec<Candidate>) -> Vec<Culprit> {
    let odds = candidates.iter().map(|candidate| candidate.clues.weighed_by(&WEIGHTS.clues).exp()).collect_vec();
    let (total, best) = (1.0 + odds.iter().sum::<f64>(), odds.iter().copied().fold(0.0, f64::max));
    let least = (WEIGHTS.least_confidence * total).max(WEIGHTS.least_share_of_best * best);
    let likely = candidates.into_iter().zip(odds).filter(|(_, odds)| *odds >= least);
    let culprit = |(Candidate { commit, mut votes, .. }, odds): (Candidate, f64)| {
        votes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Culprit { commit, confidence: odds / total, votes }
    };
    likely.map(culprit).sorted_by(|a, b| b.confidence.total_cmp(&a.confidence)).collect()
}

fn weigh<'a>(file: &'a FileEdit, hunk: &'a Hunk, probes: &'a [Probe]) -> impl Iterator<Item = Vote> + 'a {
    // Documentation is compared by position only, so it has no lines here.
    let removed = file.lines.removed.get(hunk.deleted.clone()).unwrap_or_default();
    let added = file.lines.added.get(hunk.added.clone()).unwrap_or_default();
    let is_test = added.first().or(removed.first()).is_some_and(|line| line.is_test);
    let worth = match file.pair.kind {
        _ if is_test => TEST_WORTH,
        Kind::Source => 1.0,
        Kind::Docs => DOCS_WORTH,
        _ => OTHER_WORTH,
    };
    let is_moved =
        |probe: &Probe| removed.get((probe.line - hunk.old_start) as usize).is_some_and(|line| line.twin.is_some());
    let is_lost_code = move |probe: &Probe| probe.distance == 0 && probe.role == Role::Code && !is_moved(probe);
    let lost = probes.iter().filter(|probe| is_lost_code(probe)).count() as f64;
    let adds_code = file.pair.kind == Kind::Docs || added.iter().any(Line::is_changed_code);
    let nearby_worth = if lost > 0.0 || adds_code { worth } else { 0.2 * worth };
    probes.iter().map(move |probe| {
        let mut vote = Vote {
            line: probe.line,
            distance: probe.distance,
            worth,
            is_removed: probe.distance == 0,
            is_lost_code: is_lost_code(probe),
            ..Vote::default()
        };
        vote.only_seconds = lost > 0.0 && !vote.is_removed;
        let distance = f64::from(probe.distance);
        let (near, far, names) = (distance.powi(-2), distance.sqrt().recip(), f64::from(probe.shared_names.min(3)));
        vote.near_changed_name = if vote.is_removed { 0.0 } else { nearby_worth * names * far };
        vote.weight = match (vote.is_removed, probe.role == Role::Code, lost > 0.0) {
            (true, ..) if vote.is_lost_code => worth / lost.sqrt(),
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
