//! MLP-FL, CNN-FL and RNN-FL: a network learns pass or fail from a row, then judges each statement alone.

use patchgate_core::progress;
use rand::seq::SliceRandom;

use super::layers::{Activation, Backward, Bidirectional, Convolutions, Dense, Network, Step, batch, loss_gradient};
use super::{Random, Row};

const BATCH: usize = 40;
const STEP: Step = Step::Momentum { rate: 0.01 };

/// The networks of the paper.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    Mlp,
    Cnn,
    Rnn,
}

impl Architecture {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mlp => "MLP-FL",
            Self::Cnn => "CNN-FL",
            Self::Rnn => "RNN-FL",
        }
    }

    pub fn published_epochs(self) -> usize {
        match self {
            Self::Mlp => 200,
            Self::Cnn => 160,
            Self::Rnn => 140,
        }
    }

    /// The weights of the large layers, for rows of this length.
    pub fn weights(self, columns: usize) -> usize {
        let hidden = self.hidden_units(columns);
        match self {
            Self::Mlp => (columns + 3 * hidden) * hidden,
            Self::Cnn => Convolutions::outputs(columns) * hidden,
            Self::Rnn => 11 * hidden * hidden,
        }
    }

    fn hidden_units(self, columns: usize) -> usize {
        match self {
            Self::Mlp => 10 * ((columns + 15) / 30).max(30),
            Self::Cnn => Convolutions::outputs(columns).isqrt(),
            Self::Rnn => columns,
        }
    }

    fn build(self, columns: usize, random: &mut Random) -> Network {
        let hidden = self.hidden_units(columns);
        let start = Network::default();
        let (network, features) = match self {
            Self::Mlp => {
                let add = |network: Network, inputs| {
                    network.then(Dense::new(inputs, hidden, Activation::ReluWithDropout, random))
                };
                ([columns, hidden, hidden, hidden].into_iter().fold(start, add), hidden)
            }
            Self::Cnn => {
                let dense_inputs = Convolutions::outputs(columns);
                let network = start.then(Convolutions::new(columns, random)).then(Dense::new(
                    dense_inputs,
                    hidden,
                    Activation::ReluWithDropout,
                    random,
                ));
                (network, hidden)
            }
            Self::Rnn => {
                let network = start
                    .then(Dense::new(columns, hidden, Activation::Identity, random))
                    .then(Bidirectional::new(hidden, hidden, random))
                    .then(Bidirectional::new(2 * hidden, hidden, random));
                (network, 2 * hidden)
            }
        };
        network.then(Dense::new(features, 1, Activation::Identity, random))
    }

    /// Trains on `examples`, each a row and whether it failed. Returns each column's probability of failing alone.
    pub fn scores(
        self,
        mut examples: Vec<(&Row, bool)>,
        columns: usize,
        epochs: usize,
        random: &mut Random,
    ) -> Vec<f64> {
        let _span = tracing::debug_span!("neural ranker", name = self.name(), rows = examples.len(), columns).entered();
        let mut network = self.build(columns, random);
        let bar = progress::bar("training the ranker", epochs);
        for _ in 0..epochs {
            examples.shuffle(random);
            for examples in examples.chunks(BATCH) {
                let logits = network.forward(batch(examples.iter().map(|(row, _)| *row), columns), Some(random));
                // The slope of mean squared error at a logit.
                let gradient = loss_gradient(logits, |row, fails| {
                    2.0 * (fails - f32::from(examples[row].1)) * fails * (1.0 - fails) / examples.len() as f32
                });
                network.backward(gradient, Backward::learn(STEP));
            }
            bar.inc(1);
        }
        let alone: Vec<Row> = (0..columns as u32).map(|column| vec![column]).collect();
        let logits =
            alone.chunks(BATCH).flat_map(|rows| network.forward(batch(rows.iter(), columns), None).column(0).to_vec());
        // In `f32`, the probabilities near 1 would tie.
        logits.map(|logit| 1.0 / (1.0 + (-f64::from(logit)).exp())).collect()
    }
}
