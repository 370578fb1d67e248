//! The choices that the paper leaves open.

use clap::ValueEnum;

use super::Formula;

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

impl Ranker {
    pub(super) fn formula(self) -> Option<Formula> {
        match self {
            Self::Ochiai => Some(Formula::Ochiai),
            Self::Dstar => Some(Formula::DStar),
            Self::Barinel => Some(Formula::Barinel),
            Self::Gp02 => Some(Formula::Gp02),
            Self::Mlp | Self::Cnn | Self::Rnn => None,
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
