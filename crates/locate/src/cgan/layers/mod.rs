//! The layers that the GAN and the three neural rankers are made of.
//!
//! A batch is a matrix with a row for each example, padded with zeros by [`zeros`].

mod activation;
mod convolution;
mod dense;
#[cfg(test)]
mod gradient_tests;
mod kernel;
mod recurrent;
mod weights;

pub use activation::Activation;
use activation::sigmoid;
pub use convolution::Convolutions;
pub use dense::Dense;
pub use kernel::zeros;
use ndarray::{Array2, ArrayView2, s};
pub use recurrent::Bidirectional;
pub use weights::Step;

use super::{Random, Row};

/// What a backward pass is for.
#[derive(Debug, Clone, Copy)]
pub struct Backward {
    /// How to move the weights, if at all.
    pub step: Option<Step>,
    /// Whether the gradient at the input is needed.
    pub to_input: bool,
    /// The layer before passes no gradient back through an output of 0. After ReLU, that is most of them.
    zeros_are_flat: bool,
}

impl Backward {
    /// Only moves the weights.
    pub fn learn(step: Step) -> Self {
        Self { step: Some(step), to_input: false, zeros_are_flat: false }
    }

    /// Only finds the gradient at the input.
    pub fn to_input() -> Self {
        Self { step: None, to_input: true, zeros_are_flat: false }
    }
}

/// A differentiable function of a batch.
pub trait Layer {
    /// `dropout` is given while training.
    fn forward(&mut self, input: &Array2<f32>, dropout: Option<&mut Random>) -> Array2<f32>;

    /// Takes the gradient at the output of the last forward pass, and returns the one at its input if `pass` asks.
    fn backward(
        &mut self,
        input: &Array2<f32>,
        output: &Array2<f32>,
        gradient: Array2<f32>,
        pass: Backward,
    ) -> Option<Array2<f32>>;

    /// Whether it passes no gradient back through an output of 0.
    fn is_flat_at_zero(&self) -> bool {
        false
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut weights::Weights>;
}

/// Layers in sequence.
#[derive(Default)]
pub struct Network {
    layers: Vec<Box<dyn Layer>>,
    /// The last forward pass: its input, then each layer's output.
    values: Vec<Array2<f32>>,
}

impl Network {
    /// Adds a layer at the end.
    #[must_use]
    pub fn then(mut self, layer: impl Layer + 'static) -> Self {
        self.layers.push(Box::new(layer));
        self
    }

    /// `dropout` is given while training.
    pub fn forward(&mut self, input: Array2<f32>, mut dropout: Option<&mut Random>) -> &Array2<f32> {
        self.values.resize(self.layers.len() + 1, Array2::zeros((0, 0)));
        self.values[0] = input;
        for (at, layer) in self.layers.iter_mut().enumerate() {
            self.values[at + 1] = layer.forward(&self.values[at], dropout.as_deref_mut());
        }
        &self.values[self.layers.len()]
    }

    /// Leaves the first rows of the last forward pass out of the next backward one. Only for dense layers.
    pub fn forget_rows(&mut self, rows: usize) {
        self.values.iter_mut().for_each(|values| values.slice_collapse(s![rows.., ..]));
    }

    /// Takes the gradient at the output of the last forward pass, and returns the one at its input if `pass` asks.
    pub fn backward(&mut self, gradient: Array2<f32>, pass: Backward) -> Option<Array2<f32>> {
        (0..self.layers.len()).rev().try_fold(gradient, |gradient, at| {
            let zeros_are_flat = self.layers[..at].last().is_some_and(|before| before.is_flat_at_zero());
            let pass = Backward { step: pass.step, to_input: pass.to_input || at > 0, zeros_are_flat };
            self.layers[at].backward(&self.values[at], &self.values[at + 1], gradient, pass)
        })
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut weights::Weights> {
        self.layers.iter_mut().flat_map(|layer| layer.weights()).collect()
    }
}

/// Coverage rows as a batch of zeros and ones.
pub fn batch<'a>(rows: impl ExactSizeIterator<Item = &'a Row>, columns: usize) -> Array2<f32> {
    let mut batch = zeros(rows.len(), columns);
    for (row, mut values) in rows.zip(batch.rows_mut()) {
        row.iter().for_each(|&column| values[column as usize] = 1.0);
    }
    batch
}

/// Batches of one width, one below the other.
pub fn stacked(batches: &[ArrayView2<f32>]) -> Array2<f32> {
    let mut all = zeros(batches.iter().map(ArrayView2::nrows).sum(), batches[0].ncols());
    all.rows_mut().into_iter().zip(batches.iter().flat_map(ArrayView2::rows)).for_each(|(mut to, row)| to.assign(&row));
    all
}

/// The gradient of a loss at `logits`, a network's single output, from each row's index and predicted probability.
pub fn loss_gradient(logits: &Array2<f32>, slope: impl Fn(usize, f32) -> f32) -> Array2<f32> {
    let mut gradient = zeros(logits.nrows(), 1);
    for row in 0..logits.nrows() {
        gradient[(row, 0)] = slope(row, sigmoid(logits[(row, 0)]));
    }
    gradient
}
