//! A merge gate for CI.

pub mod backtest;
pub mod check;
pub mod cli;
pub mod collect;
pub mod conversation;
mod error;
pub mod files;
pub mod git;
pub mod history;
pub mod host;
pub mod locate;
pub mod outcome;
pub mod policy;
pub mod progress;
pub mod render;
pub mod reports;
pub mod risk;
pub mod scaffold;
pub mod syntax;

pub use error::{Context, Error, Known, Result, Unknown};
