//! Tells coverage that cannot be trusted: of other sources, or with most of each test's lines missing.

use patchgate_core::Language;
use rustc_hash::FxHashSet;

use super::measured::flag;
use super::{Row, TestCase, TestStatus};

/// With xdist or shards, each process credits a line to one test.
const MAX_PROCESSES: usize = 32;

/// Whether lines that a report lists can be those of `text`. Lines past its end are dropped.
pub fn fits(path: &str, text: &str, flags: &mut Vec<u8>) -> bool {
    use Language::{Java, Kotlin, Php, Python, Ruby, Scala};
    let language = Language::of(path);
    let length = text.lines().count();
    // Some tools count the end of the file as a line. Inlined functions get lines past it.
    let overruns = flags.len() > length + 2 && !matches!(language, Some(Kotlin | Scala));
    flags.truncate(length + 1);
    // Tools for other languages list every line of a block.
    if overruns || !matches!(language, Some(Java | Php | Python | Ruby)) {
        return !overruns;
    }
    let ran = || text.lines().zip(flags.iter().skip(1)).filter(|(_, flags)| **flags & flag::RAN != 0);
    let blank = ran().filter(|(line, _)| line.trim().is_empty()).count();
    blank == 0 || (blank == 1 && !(2..=10).contains(&ran().count()))
}

/// coverage.py's `sysmon` core credits a line only to the first test that runs it. No line is then
/// shared, and many tests have no lines at all.
pub fn credits_first_test_only(rows: &[&Row], cases: &[TestCase], lines: usize) -> bool {
    let with_lines = || rows.iter().filter(|row| row.ranges().next().is_some());
    let processes = (rows.len() / 20).clamp(1, MAX_PROCESSES);
    let mut sharers = vec![0_u8; lines];
    for line in with_lines().flat_map(|row| row.lines()) {
        sharers[line as usize] += 1;
        if usize::from(sharers[line as usize]) > processes {
            return false;
        }
    }
    let classes: FxHashSet<&str> = with_lines().map(|row| cases[row.test].id.classname.as_str()).collect();
    // The JUnit reports may also hold another language's tests.
    let is_python = |case: &&TestCase| case.id.name.starts_with("test_") || classes.contains(&*case.id.classname);
    let ran = cases.iter().filter(is_python).filter(|case| case.status != TestStatus::Skipped).count();
    let without_lines = ran.saturating_sub(with_lines().count());
    let one_process = sharers.iter().all(|&tests| tests <= 1);
    !classes.is_empty() && without_lines >= 2 && without_lines * if one_process { 5 } else { 3 } >= ran
}
