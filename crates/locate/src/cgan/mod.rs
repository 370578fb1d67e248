//! CGAN4FL on a coverage matrix: balancing, formulas and neural rankers.
//!
//! `published` is the paper's method: `gan` balances the `matrix`, and a `formula` or a `neural` ranker scores it.
//! `quick` is the small form that the default ranking uses. Both kinds of network are made of `layers`.
//!
//! Everything runs on one thread, and a seed decides every random draw.

mod formula;
mod gan;
mod layers;
mod limits;
mod matrix;
mod neural;
mod options;
mod published;
mod quick;
#[cfg(test)]
mod tests;

pub use formula::{Counts, Formula};
pub use matrix::{Matrix, Row, Tally};
pub use options::{Balance, Options, Ranker};
pub use published::paper;
pub use quick::quick;

/// A generator whose stream is the same on every system and in every release of its crate.
type Random = rand_xoshiro::Xoshiro256PlusPlus;
