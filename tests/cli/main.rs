//! What users see, through the binary, on real git repositories.

mod backtest;
mod check;
mod collect;
mod docs;
mod evidence;
mod host;
mod init;
mod locate;
mod pages;
mod policy;
mod records;
mod reports;
mod risk;
mod slice;
mod support;
