//! The choices that the paper leaves open.

use clap::ValueEnum;

use super::Formula;
use super::neural::Architecture;

/// How to run the published method.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    pub ranker: Ranker,
    pub balance: Balance,
    /// The GAN's epochs, if not the published 1,000.
    pub epochs: Option<u32>,
    /// A neural ranker's epochs, if not the published 200, 160 or 140.
    pub ranker_epochs: Option<u32>,
    /// Decides every random draw.
    pub seed: u64,
}

/// What turns the matrix into scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Ranker {
    /// The Ochiai formula
    #[default]
    Ochiai,
    /// The DStar formula, with exponent 2
    Dstar,
    /// The Barinel formula
    Barinel,
    /// The GP02 formula
    Gp02,
    /// MLP-FL, a multi-layer perceptron
    Mlp,
    /// CNN-FL, a convolutional network
    Cnn,
    /// RNN-FL, a recurrent network
    Rnn,
}

/// The two kinds of ranker.
pub(super) enum Scorer {
    Formula(Formula),
    Network(Architecture),
}

impl Ranker {
    pub(super) fn scorer(self) -> Scorer {
        match self {
            Self::Ochiai => Scorer::Formula(Formula::Ochiai),
            Self::Dstar => Scorer::Formula(Formula::DStar),
            Self::Barinel => Scorer::Formula(Formula::Barinel),
            Self::Gp02 => Scorer::Formula(Formula::Gp02),
            Self::Mlp => Scorer::Network(Architecture::Mlp),
            Self::Cnn => Scorer::Network(Architecture::Cnn),
            Self::Rnn => Scorer::Network(Architecture::Rnn),
        }
    }
}

/// How to get as many failing rows as passing ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Balance {
    /// Add failing rows made by a GAN
    #[default]
    Gan,
    /// Add copies of the failing rows
    Resample,
    /// Drop passing rows at random
    Undersample,
    /// Leave the rows as they are
    None,
}
