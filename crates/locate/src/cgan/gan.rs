//! The generative adversarial network that learns the failing rows.

use ndarray::{Array2, s};
use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::layers::{Activation, Backward, Dense, Network, Step, batch, loss_gradient, stacked, zeros};
use super::{Random, Row};

/// Rows generated at a time, which bounds the memory.
const GENERATED_AT_ONCE: usize = 64;
/// The authors' cut. At 0, the middle of tanh's range, half the statements that never ran would count as run.
const RAN: f32 = 0.5;

/// A GAN's sizes and training.
#[derive(Debug, Clone, Copy)]
pub struct Design {
    pub noise: usize,
    /// Units in each of the two hidden layers of both networks.
    pub hidden: usize,
    pub rate: f32,
    pub epochs: usize,
    /// With more real rows than this, each epoch draws this many.
    pub batch: usize,
}

impl Design {
    /// As in the authors' code.
    pub const PUBLISHED: Self = Self { noise: 100, hidden: 256, rate: 3e-4, epochs: 1000, batch: usize::MAX };

    /// The weights of both networks, for rows of this length.
    pub fn weights(&self, columns: usize) -> usize {
        self.hidden * (self.noise + 2 * self.hidden + 2 * columns + 1)
    }
}

/// A trained generator.
pub struct Generator {
    network: Network,
    noise: usize,
    columns: usize,
}

impl Generator {
    /// Trains against a discriminator on `real`, which has at least one row. `watch` sees each epoch's fake rows.
    pub fn train(
        real: &[Row],
        columns: usize,
        design: Design,
        random: &mut Random,
        mut watch: impl FnMut(&Array2<f32>),
    ) -> Self {
        let _span = tracing::debug_span!("gan", rows = real.len(), columns).entered();
        let Design { noise, hidden, .. } = design;
        let mut three_layers = |inputs, inner, outputs, last| {
            Network::default()
                .then(Dense::new(inputs, hidden, inner, random))
                .then(Dense::new(hidden, hidden, inner, random))
                .then(Dense::new(hidden, outputs, last, random))
        };
        let mut generator =
            Self { network: three_layers(noise, Activation::Relu, columns, Activation::Tanh), noise, columns };
        let mut discriminator = three_layers(columns, Activation::LeakyRelu, 1, Activation::Identity);
        let rows = real.len().min(design.batch);
        for step in Step::adam(design.rate).take(design.epochs) {
            let real = batch(real.choose_multiple(random, rows), columns);
            let [to_judge, to_improve] = generator.two_batches(rows, random);
            teach_discriminator(&mut discriminator, &real, &to_judge, step);
            watch(&to_improve);
            let gradient = gradient_towards_real(&mut discriminator, to_improve);
            generator.network.backward(gradient, Backward::learn(step));
        }
        generator
    }

    /// Fake rows for both steps of an epoch, from one pass over the weights. Only the second batch is learned from.
    fn two_batches(&mut self, rows: usize, random: &mut Random) -> [Array2<f32>; 2] {
        let outputs = self.outputs(2 * rows, random);
        let batches = [s![..rows, ..], s![rows.., ..]].map(|half| stacked(&[outputs.slice(half)]));
        self.network.forget_rows(rows);
        batches
    }

    /// Synthetic rows, made as they are asked for.
    pub fn rows(mut self, random: &mut Random) -> impl Iterator<Item = Row> {
        let columns = self.columns;
        std::iter::repeat_with(move || {
            let outputs = self.outputs(GENERATED_AT_ONCE, random).rows().into_iter();
            outputs
                .map(|row| (0..columns as u32).filter(|&column| row[column as usize] > RAN).collect())
                .collect::<Vec<_>>()
        })
        .flatten()
    }

    fn outputs(&mut self, rows: usize, random: &mut Random) -> &Array2<f32> {
        let mut noise = zeros(rows, self.noise);
        noise.slice_mut(s![.., ..self.noise]).mapv_inplace(|_| random.sample(StandardNormal));
        self.network.forward(noise, None)
    }
}

/// One step of the discriminator, on as many fake rows as real ones.
fn teach_discriminator(discriminator: &mut Network, real: &Array2<f32>, fake: &Array2<f32>, step: Step) {
    let rows = real.nrows();
    let logits = discriminator.forward(stacked(&[real.view(), fake.view()]), None);
    let gradient = loss_gradient(logits, |row, judged| cross_entropy_slope(judged, row < rows, rows));
    discriminator.backward(gradient, Backward::learn(step));
}

/// The gradient, at the `fake` rows, of the loss for not passing as real.
fn gradient_towards_real(discriminator: &mut Network, fake: Array2<f32>) -> Array2<f32> {
    let rows = fake.nrows();
    let gradient =
        loss_gradient(discriminator.forward(fake, None), |_, judged| cross_entropy_slope(judged, true, rows));
    discriminator.backward(gradient, Backward::to_input()).expect("the pass asked for it")
}

/// The slope, at one row's logit, of the mean binary cross-entropy of so many rows.
fn cross_entropy_slope(probability: f32, is_real: bool, rows: usize) -> f32 {
    (probability - f32::from(is_real)) / rows as f32
}

/// For each column, the generator's mean output over the last three quarters of its training, within 0 and 1.
///
/// A GAN circles the real distribution, visiting one kind of row after another, so this mean is much nearer to the real
/// rows' than a mean of the final generator's outputs is.
pub fn expected_row(real: &[Row], columns: usize, design: Design, random: &mut Random) -> Vec<f64> {
    let (mut sums, mut rows, mut epoch) = (vec![0.0; columns], 0.0, 0);
    Generator::train(real, columns, design, random, |fake| {
        epoch += 1;
        for row in fake.rows().into_iter().filter(|_| epoch > design.epochs / 4) {
            sums.iter_mut().zip(row).for_each(|(sum, &output)| *sum += f64::from(output));
            rows += 1.0;
        }
    });
    sums.into_iter().map(|sum| (sum / rows).clamp(0.0, 1.0)).collect()
}
