//! Ranks the lines that may have made tests fail.

pub mod cgan;
mod ranking;

pub use ranking::{Cause, Ranking, Suspect};
