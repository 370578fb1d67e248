//! CNN-FL's two convolutions, each with ReLU and max-pooling.

use ndarray::Array2;

use super::kernel::{flat, flat_mut, zeros};
use super::{Activation, Backward, Dense, Layer, Network, Random};

const KERNEL: usize = 3;
const CHANNELS: [usize; 2] = [15, 30];
/// After both poolings, a position sees this many input columns, and the next position starts `STRIDE` further on.
const WINDOW: usize = 10;
const STRIDE: usize = 4;

/// Both convolutions, on rows of zeros and ones. It must be a network's first layer.
///
/// A position's output depends only on the ten bits in its window, and coverage repeats few of the 1,024 patterns, so
/// each distinct window of a batch is computed once.
pub struct Convolutions {
    on_windows: Network,
    positions: usize,
    /// For each row and position of the last batch, its index among the distinct windows.
    windows: Vec<usize>,
    distinct: usize,
}

impl Convolutions {
    pub fn new(columns: usize, random: &mut Random) -> Self {
        Self { on_windows: stages(WINDOW, random), positions: positions(columns), windows: Vec::new(), distinct: 0 }
    }

    /// The size of the output for rows of this length.
    pub fn outputs(columns: usize) -> usize {
        positions(columns) * CHANNELS[1]
    }
}

/// Rounds up, as if the row ended in zeros, so that no column goes unseen.
fn positions(columns: usize) -> usize {
    columns.saturating_sub(WINDOW).div_ceil(STRIDE) + 1
}

fn stages(length: usize, random: &mut Random) -> Network {
    let first = Stage::new(length, 1, CHANNELS[0], random);
    let second = Stage::new(first.pooled, CHANNELS[0], CHANNELS[1], random);
    Network::default().then(first).then(second)
}

impl Layer for Convolutions {
    fn forward(&mut self, input: &Array2<f32>, _: Option<&mut Random>) -> Array2<f32> {
        let mut index_of = [None; 1 << WINDOW];
        let mut patterns = Vec::new();
        self.windows.clear();
        for row in flat(input).chunks(input.ncols()) {
            for position in 0..self.positions {
                let bits = row[position * STRIDE..].iter().take(WINDOW);
                let pattern = bits.rev().fold(0, |pattern, &bit| pattern << 1 | usize::from(bit != 0.0));
                self.windows.push(*index_of[pattern].get_or_insert_with(|| {
                    patterns.push(pattern);
                    patterns.len() - 1
                }));
            }
        }
        self.distinct = patterns.len();
        let mut distinct = zeros(self.distinct, WINDOW);
        distinct.indexed_iter_mut().for_each(|((window, bit), value)| *value = (patterns[window] >> bit & 1) as f32);
        let features = self.on_windows.forward(distinct, None);
        let mut output = zeros(input.nrows(), self.positions * CHANNELS[1]);
        let width = output.ncols();
        for (row, windows) in flat_mut(&mut output).chunks_mut(width).zip(self.windows.chunks(self.positions)) {
            for (channels, window) in row.chunks_exact_mut(CHANNELS[1]).zip(windows) {
                channels.copy_from_slice(&flat(features)[window * features.ncols()..][..CHANNELS[1]]);
            }
        }
        output
    }

    fn backward(
        &mut self,
        _: &Array2<f32>,
        _: &Array2<f32>,
        gradient: Array2<f32>,
        pass: Backward,
    ) -> Option<Array2<f32>> {
        assert!(!pass.to_input, "bits have no gradient");
        let mut summed = zeros(self.distinct, CHANNELS[1]);
        let (width, sums) = (summed.ncols(), flat_mut(&mut summed));
        for (row, windows) in flat(&gradient).chunks(gradient.ncols()).zip(self.windows.chunks(self.positions)) {
            for (channels, window) in row.chunks_exact(CHANNELS[1]).zip(windows) {
                add(&mut sums[window * width..][..CHANNELS[1]], channels);
            }
        }
        self.on_windows.backward(summed, pass)
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut super::weights::Weights> {
        self.on_windows.weights()
    }
}

/// One convolution, ReLU and max-pooling by 2. A row holds the channels of each position in turn.
struct Stage {
    filters: Dense,
    inputs: usize,
    outputs: usize,
    /// Positions in the output.
    pooled: usize,
    /// What the filters saw and gave in the last forward pass, a row for each position before pooling.
    patches: Array2<f32>,
    responses: Array2<f32>,
}

impl Stage {
    fn new(length: usize, inputs: usize, outputs: usize, random: &mut Random) -> Self {
        let filters = Dense::new(KERNEL * inputs, outputs, Activation::Relu, random);
        let pooled = (length + 1 - KERNEL) / 2;
        Self { filters, inputs, outputs, pooled, patches: zeros(0, 0), responses: zeros(0, 0) }
    }

    /// Where each patch starts in the numbers of `input`.
    fn patch_starts(&self, input: &Array2<f32>) -> impl Iterator<Item = usize> + use<> {
        let (positions, channels, width) = (2 * self.pooled, self.inputs, input.ncols());
        (0..input.nrows()).flat_map(move |row| (0..positions).map(move |position| row * width + position * channels))
    }

    /// Where each pooled position starts in the numbers of `output`.
    fn pool_starts(&self, output: &Array2<f32>) -> impl Iterator<Item = usize> + use<> {
        let (positions, channels, width) = (self.pooled, self.outputs, output.ncols());
        (0..output.nrows()).flat_map(move |row| (0..positions).map(move |position| row * width + position * channels))
    }
}

impl Layer for Stage {
    fn forward(&mut self, input: &Array2<f32>, _: Option<&mut Random>) -> Array2<f32> {
        let size = KERNEL * self.inputs;
        self.patches = zeros(input.nrows() * 2 * self.pooled, size);
        let width = self.patches.ncols();
        for (start, patch) in self.patch_starts(input).zip(flat_mut(&mut self.patches).chunks_mut(width)) {
            patch[..size].copy_from_slice(&flat(input)[start..][..size]);
        }
        self.responses = self.filters.forward(&self.patches, None);
        let width = self.responses.ncols();
        let mut output = zeros(input.nrows(), self.pooled * self.outputs);
        for (start, pair) in self.pool_starts(&output).zip(flat(&self.responses).chunks(2 * width)) {
            let pooled = &mut flat_mut(&mut output)[start..][..self.outputs];
            for (pooled, (&first, &second)) in pooled.iter_mut().zip(pair.iter().zip(&pair[width..])) {
                *pooled = if second > first { second } else { first };
            }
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
        let width = self.responses.ncols();
        let mut unpooled = zeros(self.responses.nrows(), width);
        let pairs = flat(&self.responses).chunks(2 * width).zip(flat_mut(&mut unpooled).chunks_mut(2 * width));
        for (start, (responses, unpooled)) in self.pool_starts(output).zip(pairs) {
            for (channel, &gradient) in flat(&gradient)[start..][..self.outputs].iter().enumerate() {
                let second_won = responses[width + channel] > responses[channel];
                unpooled[usize::from(second_won) * width + channel] = gradient;
            }
        }
        let at_patches = self.filters.backward(&self.patches, &self.responses, unpooled, pass)?;
        let mut at_input = zeros(input.nrows(), input.ncols());
        for (start, patch) in self.patch_starts(input).zip(flat(&at_patches).chunks(at_patches.ncols())) {
            add(&mut flat_mut(&mut at_input)[start..][..KERNEL * self.inputs], patch);
        }
        Some(at_input)
    }

    #[cfg(test)]
    fn weights(&mut self) -> Vec<&mut super::weights::Weights> {
        self.filters.weights()
    }
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::super::batch;
    use super::*;

    #[test]
    fn sharing_windows_gives_what_convolving_whole_rows_gives() {
        let rows = batch([vec![0, 1, 2, 9, 13, 14, 21], vec![], vec![3, 4, 5, 6, 7, 20]].iter(), 22);
        let shared = Convolutions::new(22, &mut Random::seed_from_u64(1)).forward(&rows, None);
        assert_eq!(&shared, stages(22, &mut Random::seed_from_u64(1)).forward(rows, None));
    }
}
