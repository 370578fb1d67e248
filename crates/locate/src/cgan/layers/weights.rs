//! Weights, and the optimizers that move them.

use std::ops::Range;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use ndarray::{Array2, ArrayView2, s};
use rand::Rng;

use super::Random;
use super::kernel::{LANES, Lanes, TILE_ROWS, Term, add_terms, flat_mut, nonzero_terms, vectors, zeros};

const MOMENTUM: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// An idle unit's averages decay into denormal numbers, which many processors handle a hundred times more slowly.
const NEGLIGIBLE: f32 = 1e-30;
/// Up to this many rows, memory sets the pace, and the weights are best read straight through. Beyond it, sums do.
const SMALL_BATCH: usize = 16;

/// One step of an optimizer, with PyTorch's definitions and defaults.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// Stochastic gradient descent with momentum 0.9.
    Momentum { rate: f32 },
    /// Adam, with its bias corrections folded into the two numbers.
    Adam { rate: f32, epsilon: f32 },
}

impl Step {
    /// Adam's steps, from the first.
    pub fn adam(rate: f32) -> impl Iterator<Item = Self> {
        let (mut mean_bias, mut square_bias) = (1.0, 1.0);
        std::iter::repeat_with(move || {
            mean_bias *= f64::from(MOMENTUM);
            square_bias *= f64::from(SQUARE_DECAY);
            let root = (1.0 - square_bias).sqrt();
            Self::Adam { rate: rate * (root / (1.0 - mean_bias)) as f32, epsilon: EPSILON * root as f32 }
        })
    }
}

/// A matrix with a row for each input and a padded column for each output, and its optimizer's state.
pub struct Weights {
    pub values: Array2<f32>,
    /// The running sum (momentum) or mean (Adam) of the gradients.
    pub trend: Array2<f32>,
    /// The running mean of their squares. Only Adam touches it, so it otherwise takes no memory.
    squares: Array2<f32>,
}

impl Weights {
    /// Uniform within ±1/√`fan_in`, as in PyTorch.
    pub fn new(inputs: usize, outputs: usize, fan_in: usize, random: &mut Random) -> Self {
        let bound = 1.0 / (fan_in as f32).sqrt();
        let mut values = zeros(inputs, outputs);
        values.slice_mut(s![.., ..outputs]).mapv_inplace(|_| (2.0 * random.r#gen::<f32>() - 1.0) * bound);
        Self { values, trend: zeros(inputs, outputs), squares: zeros(inputs, outputs) }
    }

    /// Steps against `inputᵀ · gradient`. Each part of that product is used as soon as it is summed, and never stored.
    pub fn learn(&mut self, input: ArrayView2<f32>, gradient: &Array2<f32>, step: Step) {
        learn(self, input, gradient, step);
    }

    #[inline(always)]
    fn learn_rows<const ROWS: usize, const WIDE: usize>(
        &mut self,
        rows: Range<usize>,
        input: ArrayView2<f32>,
        gradient: &Array2<f32>,
        step: Step,
    ) {
        let (batch, width) = (input.nrows(), gradient.ncols() / LANES);
        let tiled = width - width % WIDE;
        let mut terms = vec![Term::<ROWS>::EMPTY; batch];
        let mut state = State {
            values: flat_mut(&mut self.values),
            trend: flat_mut(&mut self.trend),
            squares: flat_mut(&mut self.squares),
        };
        let gradient = vectors(gradient);
        for row in rows.step_by(ROWS) {
            let terms = nonzero_terms(&mut terms, input.t(), row, 0..batch, width);
            for at in (0..tiled).step_by(WIDE) {
                state.learn_tile::<ROWS, WIDE>(row * width + at, width, terms, &gradient[at..], step);
            }
            for at in tiled..width {
                state.learn_tile::<ROWS, 1>(row * width + at, width, terms, &gradient[at..], step);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
fn learn(weights: &mut Weights, input: ArrayView2<f32>, gradient: &Array2<f32>, step: Step) {
    let (batch, rows) = input.dim();
    let tiled = if batch > SMALL_BATCH { rows - rows % TILE_ROWS } else { 0 };
    if target_cfg_f!(target_feature = "avx512f") {
        weights.learn_rows::<TILE_ROWS, 4>(0..tiled, input, gradient, step);
    } else {
        weights.learn_rows::<TILE_ROWS, 1>(0..tiled, input, gradient, step);
    }
    weights.learn_rows::<1, 4>(tiled..rows, input, gradient, step);
}

/// The numbers of [`Weights`], row after row.
struct State<'w> {
    values: &'w mut [f32],
    trend: &'w mut [f32],
    squares: &'w mut [f32],
}

impl State<'_> {
    /// `corner` is the tile's first vector, and `width` the vectors in a row.
    #[inline(always)]
    fn learn_tile<const ROWS: usize, const WIDE: usize>(
        &mut self,
        corner: usize,
        width: usize,
        terms: &[Term<ROWS>],
        gradient: &[Lanes],
        step: Step,
    ) {
        let tile = add_terms([[[0.0; LANES]; WIDE]; ROWS], terms, gradient);
        for (row, sums) in tile.iter().enumerate() {
            let from = (corner + row * width) * LANES;
            descend(
                step,
                &mut self.values[from..],
                &mut self.trend[from..],
                &mut self.squares[from..],
                sums.as_flattened(),
            );
        }
    }
}

/// Moves the first `values`, one for each of the `gradients`.
#[inline(always)]
fn descend(step: Step, values: &mut [f32], trend: &mut [f32], squares: &mut [f32], gradients: &[f32]) {
    let count = gradients.len();
    let (values, trend, squares) = (&mut values[..count], &mut trend[..count], &mut squares[..count]);
    match step {
        Step::Momentum { rate } => {
            for at in 0..count {
                trend[at] = flush(MOMENTUM.mul_add(trend[at], gradients[at]));
                values[at] = trend[at].mul_add(-rate, values[at]);
            }
        }
        Step::Adam { rate, epsilon } => {
            for at in 0..count {
                let gradient = gradients[at];
                trend[at] = flush(MOMENTUM.mul_add(trend[at], (1.0 - MOMENTUM) * gradient));
                let decayed = SQUARE_DECAY.mul_add(squares[at], NEGLIGIBLE);
                squares[at] = gradient.mul_add((1.0 - SQUARE_DECAY) * gradient, decayed);
                values[at] = (trend[at] / (squares[at].sqrt() + epsilon)).mul_add(-rate, values[at]);
            }
        }
    }
}

#[inline(always)]
fn flush(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(steps: impl Iterator<Item = Step>, gradients: &[f32]) -> [f32; 3] {
        let (mut value, mut trend, mut square) = ([1.0], [0.0], [0.0]);
        for (step, &gradient) in steps.zip(gradients) {
            descend(step, &mut value, &mut trend, &mut square, &[gradient]);
        }
        [value[0], trend[0], square[0]]
    }

    #[test]
    fn optimizers_end_where_pytorch_does() {
        let gradients = [0.5, -2.0, 0.25, 0.0];
        assert!((after(Step::adam(0.1), &gradients)[0] - 1.02006).abs() < 1e-5);
        assert!((after(std::iter::repeat(Step::Momentum { rate: 0.1 }), &gradients)[0] - 1.32255).abs() < 1e-5);
    }

    #[test]
    fn an_idle_weight_never_becomes_denormal() {
        let mut gradients = vec![0.0; 1000];
        gradients[0] = 1e-20;
        for steps in (1..1000).step_by(37) {
            assert!(!after(Step::adam(0.1), &gradients[..steps]).iter().any(|number| number.is_subnormal()));
        }
    }
}
