//! A fully connected layer.

use ndarray::{Array2, s};

use super::activation::{activate, pass_back};
use super::kernel::{add_product, add_transposed_product, flat, flat_mut, zeros};
use super::weights::Weights;
use super::{Activation, Backward, Layer, Random};

/// `activation(input · weights + bias)`.
pub struct Dense {
    weights: Weights,
    bias: Weights,
    activation: Activation,
}

impl Dense {
    pub fn new(inputs: usize, outputs: usize, activation: Activation, random: &mut Random) -> Self {
        let weights = Weights::new(inputs, outputs, inputs, random);
        Self { weights, bias: Weights::new(1, outputs, inputs, random), activation }
    }
}

impl Layer for Dense {
    fn forward(&mut self, input: &Array2<f32>, dropout: Option<&mut Random>) -> Array2<f32> {
        let (inputs, width) = self.weights.values.dim();
        let mut output = zeros(input.nrows(), width);
        flat_mut(&mut output).chunks_mut(width).for_each(|row| row.copy_from_slice(flat(&self.bias.values)));
        add_product(flat_mut(&mut output), input.slice(s![.., ..inputs]), &self.weights.values);
        activate(self.activation, flat_mut(&mut output), dropout);
        output
    }

    fn backward(
        &mut self,
        input: &Array2<f32>,
        output: &Array2<f32>,
        mut gradient: Array2<f32>,
        pass: Backward,
    ) -> Option<Array2<f32>> {
        let (rows, inputs) = (input.nrows(), self.weights.values.nrows());
        pass_back(self.activation, flat(output), flat_mut(&mut gradient));
        let at_input = pass.to_input.then(|| {
            let is_wanted =
                |&unit: &usize| !pass.zeros_are_flat || input.column(unit).iter().any(|&value| value != 0.0);
            let wanted: Vec<usize> = (0..inputs).filter(is_wanted).collect();
            let mut at_input = zeros(rows, inputs);
            add_transposed_product(flat_mut(&mut at_input), flat(&gradient), &self.weights.values, &wanted);
            at_input
        });
        if let Some(step) = pass.step {
            self.weights.learn(input.slice(s![.., ..inputs]), &gradient, step);
            self.bias.learn(Array2::ones((rows, 1)).view(), &gradient, step);
        }
        at_input
    }

    fn is_flat_at_zero(&self) -> bool {
        matches!(self.activation, Activation::Relu | Activation::ReluWithDropout)
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut Weights> {
        vec![&mut self.weights, &mut self.bias]
    }
}
