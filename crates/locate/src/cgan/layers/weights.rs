//! Weights, and the optimizers that move them.

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::Rng;

use super::Random;
use super::kernel::{TILE_ROWS, add_product, flat_mut, zeros};

const MOMENTUM: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// An idle unit's averages decay into denormal numbers, which many processors handle a hundred times more slowly.
const NEGLIGIBLE: f32 = 1e-30;
/// How many gradients stay in a first-level cache between being summed and being used.
const CACHED_GRADIENTS: usize = 2048;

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

    /// Steps against `inputᵀ · gradient`, a few rows at a time, so that the whole of that product is never stored.
    pub fn learn(&mut self, input: ArrayView2<f32>, gradient: &Array2<f32>, step: Step) {
        let width = self.values.ncols();
        let rows = (CACHED_GRADIENTS / width).max(1).next_multiple_of(TILE_ROWS);
        let mut sums = zeros(rows.min(self.values.nrows()), width);
        let [values, trend, squares] = [&mut self.values, &mut self.trend, &mut self.squares]
            .map(|matrix| flat_mut(matrix).chunks_mut(rows * width));
        let inputs = input.axis_chunks_iter(Axis(1), rows);
        for (input, ((values, trend), squares)) in inputs.zip(values.zip(trend).zip(squares)) {
            add_product(flat_mut(&mut sums), input.t(), gradient);
            descend(step, values, trend, squares, flat_mut(&mut sums));
        }
    }
}

/// Moves `values`, and clears `gradients` for the next sum.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
fn descend(step: Step, values: &mut [f32], trend: &mut [f32], squares: &mut [f32], gradients: &mut [f32]) {
    let count = values.len();
    let (trend, squares, gradients) = (&mut trend[..count], &mut squares[..count], &mut gradients[..count]);
    match step {
        Step::Momentum { rate } => {
            for at in 0..count {
                trend[at] = flush(MOMENTUM.mul_add(trend[at], gradients[at]));
                values[at] = trend[at].mul_add(-rate, values[at]);
                gradients[at] = 0.0;
            }
        }
        Step::Adam { rate, epsilon } => {
            for at in 0..count {
                let gradient = gradients[at];
                trend[at] = flush(MOMENTUM.mul_add(trend[at], (1.0 - MOMENTUM) * gradient));
                let decayed = SQUARE_DECAY.mul_add(squares[at], NEGLIGIBLE);
                squares[at] = gradient.mul_add((1.0 - SQUARE_DECAY) * gradient, decayed);
                values[at] = (trend[at] / (squares[at].sqrt() + epsilon)).mul_add(-rate, values[at]);
                gradients[at] = 0.0;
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
            descend(step, &mut value, &mut trend, &mut square, &mut [gradient]);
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
