//! How well scores tell the changes that needed a fix from the rest.

use itertools::Itertools;
use serde::Serialize;

/// A change's score, and whether it needed a fix.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scored {
    pub score: f64,
    pub is_buggy: bool,
}

const BINS: usize = 10;

/// How well a score puts buggy changes first. Ties count as if broken at random.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Ranking {
    pub roc_auc: f64,
    /// Average precision.
    pub pr_auc: f64,
    /// The share of buggy changes that are among the riskiest fifth.
    pub recall_at_20: f64,
    /// The share of the riskiest twentieth that are buggy.
    pub precision_at_5: f64,
}

impl Ranking {
    /// There is none unless some changes are buggy and some are not.
    pub fn of(scored: &[Scored]) -> Option<Self> {
        let tiers = Tiers::of(scored);
        let (total, buggy) = (tiers.total, tiers.buggy);
        let (mut seen, mut found, mut pairs, mut precision) = (0.0, 0.0, 0.0, 0.0);
        for &Tier { size, bugs } in &tiers.tiers {
            pairs += (size - bugs) * (found + bugs / 2.0);
            (seen, found) = (seen + size, found + bugs);
            precision += bugs * found / seen;
        }
        (buggy > 0.0 && buggy < total).then(|| Self {
            roc_auc: pairs / (buggy * (total - buggy)),
            pr_auc: precision / buggy,
            recall_at_20: tiers.caught(0.2),
            precision_at_5: tiers.caught(0.05) * buggy / (0.05 * total),
        })
    }
}

/// Changes grouped by score, riskiest first.
pub struct Tiers {
    tiers: Vec<Tier>,
    total: f64,
    buggy: f64,
}

/// The changes with one score.
struct Tier {
    size: f64,
    bugs: f64,
}

impl Tiers {
    pub fn of(scored: &[Scored]) -> Self {
        let sorted = scored.iter().copied().sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
        let tiers = sorted
            .chunk_by(|a, b| a.score == b.score)
            .map(|tier| Tier { size: tier.len() as f64, bugs: bugs(tier) })
            .collect();
        Self { tiers, total: scored.len() as f64, buggy: bugs(scored) }
    }

    /// The share of buggy changes caught by flagging this share of all changes.
    pub fn caught(&self, flagged: f64) -> f64 {
        let (mut left, mut caught) = (flagged * self.total, 0.0);
        for &Tier { size, bugs } in &self.tiers {
            caught += bugs * (left / size).clamp(0.0, 1.0);
            left -= size;
        }
        caught / self.buggy.max(1.0)
    }
}

/// A tenth of the changes, by probability.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Bin {
    pub changes: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that needed a fix.
    pub observed: f64,
}

/// Ten bins of equal count, least risky first.
pub fn calibration(scored: &[Scored]) -> Vec<Bin> {
    let sorted = scored.iter().copied().sorted_by(|a, b| a.score.total_cmp(&b.score)).collect_vec();
    let rows = (0..BINS).map(|at| &sorted[sorted.len() * at / BINS..sorted.len() * (at + 1) / BINS]);
    let bin = |rows: &[Scored]| Bin {
        changes: rows.len(),
        predicted: rows.iter().map(|row| row.score).sum::<f64>() / rows.len() as f64,
        observed: bugs(rows) / rows.len() as f64,
    };
    rows.filter(|rows| !rows.is_empty()).map(bin).collect()
}

/// The mean gap between what was predicted and what was observed.
pub fn calibration_error(bins: &[Bin]) -> f64 {
    let gaps: f64 = bins.iter().map(|bin| bin.changes as f64 * (bin.predicted - bin.observed).abs()).sum();
    gaps / bins.iter().map(|bin| bin.changes).sum::<usize>().max(1) as f64
}

fn bugs(scored: &[Scored]) -> f64 {
    scored.iter().filter(|row| row.is_buggy).count() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_count_half() {
        // Of the six pairs, the buggy change is ahead in four and level in one.
        let scored = [(0.9, true), (0.7, false), (0.5, true), (0.5, false), (0.1, false)]
            .map(|(score, is_buggy)| Scored { score, is_buggy });
        let ranking = Ranking::of(&scored).unwrap();
        assert_eq!((ranking.roc_auc, ranking.pr_auc, ranking.recall_at_20), (4.5 / 6.0, 0.75, 0.5));
        assert_eq!(Ranking::of(&scored[..1]), None);
    }
}
