//! The lines of one report as plain numbers, for `collect`, which turns compilers' counters into reports of its own.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

pub use super::gcov::{json_counts as of_gcov_json, text_counts as of_gcov_text};
pub use super::go::{Block as GoBlock, each_block as each_go_block};
use super::{go, lcov};
use crate::measured::{Measured, flag};

/// For each file as the report spells it, how often each listed line ran.
pub type LineCounts = super::gcov::LineCounts;

/// A line that ran counts as 1.
pub fn of_go_profile(path: &Path) -> io::Result<LineCounts> {
    go::read(path).map(zero_or_one)
}

/// A line that ran counts as 1.
pub fn of_lcov(path: &Path) -> io::Result<LineCounts> {
    lcov::read(path).map(zero_or_one)
}

fn zero_or_one(report: Measured) -> LineCounts {
    let lines = |flags: Vec<u8>| -> BTreeMap<u32, i128> {
        let listed = (0..).zip(flags).filter(|(_, flags)| flags & flag::LISTED != 0);
        listed.map(|(number, flags)| (number, (flags & flag::RAN != 0).into())).collect()
    };
    report.sources.into_iter().map(|source| (source.path, lines(source.flags))).collect()
}
