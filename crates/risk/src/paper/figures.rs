//! The measures that the paper records at each step.

use itertools::Itertools;
use serde::Serialize;

use super::Metric;
use crate::metrics::{Ranking, Scored};

/// How well a classifier did. All are from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Figures {
    pub buggy: ClassFigures,
    pub clean: ClassFigures,
    pub accuracy: f64,
    pub roc_auc: f64,
}

/// How well a classifier finds one class. A share of nothing is 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ClassFigures {
    pub precision: f64,
    pub recall: f64,
    pub f_measure: f64,
}

impl Figures {
    /// A positive score means buggy.
    pub(super) fn of(scored: &[Scored]) -> Self {
        // By what a change is, then by what it is called.
        let mut counts = [[0.0; 2]; 2];
        scored
            .iter()
            .for_each(|&Scored { score, is_buggy }| counts[usize::from(is_buggy)][usize::from(score > 0.0)] += 1.0);
        let class = |class: usize| {
            let (right, actual, called) =
                (counts[class][class], counts[class][0] + counts[class][1], counts[0][class] + counts[1][class]);
            ClassFigures {
                precision: right / f64::max(called, 1.0),
                recall: right / f64::max(actual, 1.0),
                f_measure: 2.0 * right / f64::max(actual + called, 1.0),
            }
        };
        Self {
            buggy: class(1),
            clean: class(0),
            accuracy: (counts[0][0] + counts[1][1]) / scored.len().max(1) as f64,
            roc_auc: Ranking::of(scored).map_or(0.5, |ranking| ranking.roc_auc),
        }
    }
}

impl Metric {
    /// Of steps that tie, the last: it has the fewest features.
    pub(super) fn best(self, steps: &[Figures]) -> usize {
        let value = |figures: &Figures| match self {
            Self::FMeasure => figures.buggy.f_measure,
            Self::Accuracy => figures.accuracy,
        };
        steps.iter().map(value).position_max_by(f64::total_cmp).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_follow_from_the_four_counts() {
        let scored = [vec![(1.0, true); 3], vec![(1.0, false)], vec![(-1.0, true); 2], vec![(-1.0, false); 4]].concat();
        let figures =
            Figures::of(&scored.into_iter().map(|(score, is_buggy)| Scored { score, is_buggy }).collect::<Vec<_>>());
        assert_eq!(figures.buggy, ClassFigures { precision: 0.75, recall: 0.6, f_measure: 6.0 / 9.0 });
        assert_eq!(figures.clean, ClassFigures { precision: 4.0 / 6.0, recall: 0.8, f_measure: 8.0 / 11.0 });
        assert_eq!((figures.accuracy, figures.roc_auc), (0.7, 0.7));
    }
}
