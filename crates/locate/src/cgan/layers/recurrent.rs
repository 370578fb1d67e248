//! A bidirectional recurrent layer. As in the authors' RNN-FL, the sequence is the batch: a step for each row.

use ndarray::{Array2, ArrayView2, s};

use super::activation::{activate, pass_back};
use super::kernel::{add_product, add_transposed_product, flat, flat_mut, zeros};
use super::weights::Weights;
use super::{Activation, Backward, Dense, Layer, Random};

/// Two Elman layers with tanh, one running down the rows and one up. Its output is their states, side by side.
pub struct Bidirectional {
    directions: [Direction; 2],
    units: usize,
}

struct Direction {
    input: Dense,
    state: Weights,
    /// 1 to go down the rows, -1 to go up.
    stride: isize,
}

impl Bidirectional {
    pub fn new(inputs: usize, units: usize, random: &mut Random) -> Self {
        let directions = [1, -1].map(|stride| Direction {
            input: Dense::new(inputs, units, Activation::Identity, random),
            state: Weights::new(units, units, units, random),
            stride,
        });
        Self { directions, units }
    }
}

impl Direction {
    /// A padded copy of `rows`, turned from the batch's order to the order of the steps, or back.
    fn turned(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let mut turned = zeros(rows.nrows(), rows.ncols());
        turned.slice_mut(s![..;self.stride, ..rows.ncols()]).assign(&rows);
        turned
    }

    /// The states, in the order of the steps.
    fn run(&mut self, input: &Array2<f32>) -> Array2<f32> {
        let (units, width) = self.state.values.dim();
        let driven = self.input.forward(input, None);
        let mut states = self.turned(driven.view());
        let mut previous: &[f32] = &vec![0.0; units];
        for state in flat_mut(&mut states).chunks_mut(width) {
            let row = ArrayView2::from_shape((1, units), &previous[..units]).expect("a state has that many units");
            add_product(state, row, &self.state.values);
            activate(Activation::Tanh, state, None);
            previous = state;
        }
        states
    }

    /// Backpropagation through time. `states` and `gradient` are in the order of the steps.
    fn unwind(
        &mut self,
        input: &Array2<f32>,
        states: &Array2<f32>,
        mut gradient: Array2<f32>,
        pass: Backward,
    ) -> Option<Array2<f32>> {
        let (units, width) = self.state.values.dim();
        let all_units: Vec<usize> = (0..units).collect();
        let mut later: &[f32] = &vec![0.0; width];
        for (gradient, state) in flat_mut(&mut gradient).chunks_mut(width).zip(flat(states).chunks(width)).rev() {
            add_transposed_product(gradient, later, &self.state.values, &all_units);
            pass_back(Activation::Tanh, state, gradient);
            later = gradient;
        }
        if let Some(step) = pass.step {
            let mut previous = Array2::zeros((states.nrows(), units));
            previous.slice_mut(s![1.., ..]).assign(&states.slice(s![..-1, ..units]));
            self.state.learn(previous.view(), &gradient, step);
        }
        // The identity's derivative ignores the output, so the states can stand in for it.
        self.input.backward(input, states, self.turned(gradient.view()), pass)
    }
}

impl Layer for Bidirectional {
    fn forward(&mut self, input: &Array2<f32>, _: Option<&mut Random>) -> Array2<f32> {
        let units = self.units;
        let mut output = zeros(input.nrows(), 2 * units);
        for (side, direction) in self.directions.iter_mut().enumerate() {
            let states = direction.run(input);
            let half = s![..;direction.stride, side * units..(side + 1) * units];
            output.slice_mut(half).assign(&states.slice(s![.., ..units]));
        }
        output
    }

    fn backward(
        &mut self,
        input: &Array2<f32>,
        output: &Array2<f32>,
        gradient: Array2<f32>,
        pass: Backward,
    ) -> Option<Array2<f32>> {
        let [down, up] = [0, 1].map(|side| {
            let direction = &mut self.directions[side];
            let half = s![.., side * self.units..(side + 1) * self.units];
            let (states, gradient) = (direction.turned(output.slice(half)), direction.turned(gradient.slice(half)));
            direction.unwind(input, &states, gradient, pass)
        });
        Some(down? + up?)
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut Weights> {
        let directions = self.directions.iter_mut();
        directions.flat_map(|Direction { input, state, .. }| input.weights().into_iter().chain([state])).collect()
    }
}
