//! Turns results into text, a file per format. All escaping of outside text happens here.

pub mod backtest;
pub mod code_quality;
pub mod collect;
mod comparison;
mod failures;
pub mod findings;
pub mod headline;
pub mod health;
pub mod html;
pub mod init;
pub mod json;
pub mod markdown;
pub mod paper;
pub mod policy;
pub mod ranking;
pub mod reports;
pub mod risk;
pub mod sarif;
mod style;
pub mod summary;
mod table;
pub mod text;
pub mod trace;
pub mod train;
pub mod workflow_commands;
