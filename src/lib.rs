//! A merge gate for CI: policy as code, bug risk learned from history, and suspicious lines when tests fail.
//!
//! - [`policy`] parses a policy and evaluates it on facts of your own, with no git, network or model.
//! - [`check`] runs the whole pipeline on a repository, and returns an [`outcome::Outcome`]. It can
//!   also score a change, or locate a fault, alone.
//! - [`view`] renders an outcome as text, Markdown or HTML.
//!
//! Structs gain fields from one release to the next. Build yours with `..Default::default()`.
//!
//! Bad input is an [`Error`]. A fact that could not be had is an [`Unknown`], which no rule can pass on.

pub mod check;
pub mod outcome;
pub mod view;

// The binary reaches into this. It may change in any release.
#[doc(hidden)]
pub mod cli;

mod backtest;
mod conversation;
mod facts;
mod gate;
mod host;
mod overview;
mod render;
mod scaffold;
mod subject;

pub use patchgate_core::{Context, Error, Known, Result, Unknown};
pub use patchgate_policy as policy;
