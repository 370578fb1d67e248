//! Platt scaling: the straight line from scores to the log-odds that a change ever needs a fix.
//!
//! A change shows a bug only with the chance that it has one, times the share of bugs that come to light by its age.
//! No library's logistic regression takes that second factor, so this is Fisher scoring written out.

use super::rows::Row;

/// How far the data must push each part of the line from where it started, as the inverse of a variance.
const STIFFNESS: Line = Line { slope: 8.0, offset: 1.0 };
const START: Line = Line { slope: 1.0, offset: 0.0 };
const LEAST_SLOPE: f64 = 0.1;
const MOST_STEPS: usize = 50;

#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub slope: f64,
    pub offset: f64,
}

/// `scores` has one for each row.
pub(crate) fn fit(scores: &[f64], rows: &[Row]) -> Line {
    let mut line = START;
    for _ in 0..MOST_STEPS {
        let step = step_from(line, scores, rows);
        line = Line { slope: line.slope + step.slope, offset: line.offset + step.offset };
        if step.slope.abs() + step.offset.abs() < 1e-6 {
            break;
        }
    }
    line
}

/// Newton's step, kept short enough not to overshoot.
fn step_from(line: Line, scores: &[f64], rows: &[Row]) -> Line {
    let mut gradient = Line {
        slope: STIFFNESS.slope * (START.slope - line.slope),
        offset: STIFFNESS.offset * (START.offset - line.offset),
    };
    // The diagonal of the information matrix, and its other entry.
    let (mut curvature, mut across) = (STIFFNESS, 0.0);
    for (row, score) in rows.iter().zip(scores) {
        let ever = sigmoid(line.slope * score + line.offset).clamp(1e-9, 1.0 - 1e-9);
        let by_now = ever * row.exposed;
        let gain = (1.0 - ever) / (1.0 - by_now);
        let error = (f64::from(row.is_buggy) - by_now) * gain;
        let information = by_now * (1.0 - ever) * gain;
        gradient.slope += error * score;
        gradient.offset += error;
        curvature.slope += information * score * score;
        curvature.offset += information;
        across += information * score;
    }
    let determinant = curvature.slope * curvature.offset - across * across;
    let slope = (curvature.offset * gradient.slope - across * gradient.offset) / determinant;
    let slope = slope.clamp(-0.5, 0.5).max(LEAST_SLOPE - line.slope);
    Line { slope, offset: ((gradient.offset - across * slope) / curvature.offset).clamp(-1.0, 1.0) }
}

/// The probability that has these log-odds.
pub(crate) fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
