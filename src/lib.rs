//! A merge gate for CI: policy as code, bug risk learned from history, and suspicious lines when tests fail.
//!
//! - [`policy`] parses a policy and evaluates it on facts of your own, with no git, network or model.
//! - [`check`] runs the whole pipeline on a repository, and returns an [`outcome::Outcome`].
//!
//! Bad input is an [`Error`]. A fact that could not be had is an [`Unknown`], which no rule can pass on.

pub mod check;
pub mod outcome;
pub mod policy;

// The binary, the tests and the fitting of the prior reach into these. They may change in any release.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod locate;
#[doc(hidden)]
pub mod reports;
#[doc(hidden)]
pub mod risk;
#[doc(hidden)]
pub mod syntax;

mod backtest;
mod collect;
mod conversation;
mod error;
mod files;
mod history;
mod host;
mod progress;
mod render;
mod scaffold;

pub use error::{Context, Error, Known, Result, Unknown};
