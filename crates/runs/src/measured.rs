//! One coverage report, whatever its format, with paths and test ids still as it spells them.

use std::io;

use rustc_hash::FxHashMap;

use super::branches::FileBranches;
use super::input::invalid;
use super::packed::Packer;

/// The sum, over all files, of the last line listed. Each line takes a byte.
pub const MAX_LINES: usize = 50_000_000;
const MAX_FILES: usize = 1_000_000;
pub const MAX_TESTS: usize = 2_000_000;
/// A reader holds one file's branches at a time, and passes over any more.
pub const MAX_BRANCHES_PER_FILE: usize = 2_000_000;
const MAX_ROOTS: usize = 1000;
pub const MAX_NAME_BYTES: usize = 4096;
/// A few bytes can name a block of millions of lines, over and over.
const MAX_BLOCK_LINES: u64 = 2_000_000;

/// What is known of a line.
pub mod flag {
    pub const LISTED: u8 = 1;
    pub const RAN: u8 = 2;
    /// It ran while no test was named.
    pub const UNCLAIMED: u8 = 4;
    /// Listed by a report that also lists the lines that did not run.
    pub const COVERABLE: u8 = 8;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceId(u32);

#[derive(Debug, Clone, Copy)]
pub struct TestId(u32);

#[derive(Debug, Default)]
pub struct Source {
    pub path: String,
    /// The module that the report puts it in, if it says.
    pub module: String,
    /// By line number.
    pub flags: Vec<u8>,
    pub branches: FileBranches,
}

#[derive(Debug, Default)]
pub struct Measured {
    pub sources: Vec<Source>,
    /// Each test's id, and the lines it ran as `source << 32 | line`.
    pub tests: Vec<(String, Packer)>,
    /// Folders that relative paths may start from.
    pub roots: Vec<String>,
    /// The whole report's name, which is a test's id if it is one of a file per test.
    pub label: Option<String>,
    /// Lines that did not run are left out.
    pub omits_misses: bool,
    source_ids: FxHashMap<String, SourceId>,
    test_ids: FxHashMap<String, TestId>,
    lines: usize,
    /// Lines marked through [`Self::span`], less an allowance for each call.
    spanned: u64,
}

impl Measured {
    pub fn source(&mut self, path: &str) -> io::Result<SourceId> {
        self.source_in("", path)
    }

    pub fn source_in(&mut self, module: &str, path: &str) -> io::Result<SourceId> {
        let key = if module.is_empty() { path } else { &format!("{module}\0{path}") };
        if let Some(&id) = self.source_ids.get(key) {
            return Ok(id);
        }
        if key.len() > MAX_NAME_BYTES {
            return Err(invalid(format_args!("a path is longer than the limit of {MAX_NAME_BYTES} bytes")));
        }
        if self.sources.len() == MAX_FILES {
            return Err(invalid(format_args!("it lists more than the limit of {MAX_FILES} files")));
        }
        let id = SourceId(self.sources.len() as u32);
        self.source_ids.insert(key.to_owned(), id);
        self.sources.push(Source { path: path.to_owned(), module: module.to_owned(), ..Source::default() });
        Ok(id)
    }

    /// An empty id names no test.
    pub fn test(&mut self, id: &str) -> io::Result<Option<TestId>> {
        if id.is_empty() {
            return Ok(None);
        }
        if let Some(&known) = self.test_ids.get(id) {
            return Ok(Some(known));
        }
        if self.tests.len() == MAX_TESTS {
            return Err(too_many_tests());
        }
        let new = TestId(self.tests.len() as u32);
        self.test_ids.insert(id.to_owned(), new);
        self.tests.push((id.to_owned(), Packer::default()));
        Ok(Some(new))
    }

    /// Records a line that can run. Line 0, which tools use for code without a place, is dropped.
    #[inline]
    pub fn line(&mut self, source: SourceId, number: u64, ran: bool, test: Option<TestId>) -> io::Result<()> {
        if number == 0 {
            return Ok(());
        }
        let flags = &mut self.sources[source.0 as usize].flags;
        if number >= flags.len() as u64 {
            let more = number - flags.len() as u64;
            if more >= (MAX_LINES - self.lines) as u64 {
                return Err(too_many_lines());
            }
            self.lines += more as usize + 1;
            flags.resize(number as usize + 1, 0);
        }
        flags[number as usize] |= match test {
            _ if !ran => flag::LISTED,
            Some(test) => {
                self.tests[test.0 as usize].1.push(u64::from(source.0) << 32 | number);
                flag::LISTED | flag::RAN
            }
            None => flag::LISTED | flag::RAN | flag::UNCLAIMED,
        };
        Ok(())
    }

    /// Records whether each branch of a line was taken. Only a line within those listed so far can have any.
    pub fn branches(&mut self, source: SourceId, number: u64, were_taken: impl IntoIterator<Item = bool>) {
        let source = &mut self.sources[source.0 as usize];
        if (1..source.flags.len() as u64).contains(&number) {
            source.branches.add(number as u32, were_taken);
        }
    }

    /// Like [`Self::branches`], for a file's branches as a list of each one's line and whether it was taken.
    pub fn branch_list(&mut self, source: SourceId, mut branches: Vec<(u64, bool)>) {
        branches.sort_by_key(|(line, _)| *line);
        for same_line in branches.chunk_by(|(one, _), (next, _)| one == next) {
            self.branches(source, same_line[0].0, same_line.iter().map(|(_, was_taken)| *was_taken));
        }
    }

    pub fn add_root(&mut self, root: String) -> io::Result<()> {
        if self.roots.len() == MAX_ROOTS || root.len() > MAX_NAME_BYTES {
            return Err(invalid(format_args!(
                "its source folders pass the limit of {MAX_ROOTS}, of {MAX_NAME_BYTES} bytes each"
            )));
        }
        self.roots.push(root.trim().to_owned());
        Ok(())
    }

    /// Adds the lines of a report that names no tests.
    pub fn add_whole_run(&mut self, other: Self) -> io::Result<()> {
        for file in other.sources {
            let source = self.source(&file.path)?;
            self.sources[source.0 as usize].branches.join(&file.branches);
            for (number, flags) in (0..).zip(file.flags).filter(|(_, flags)| *flags != 0) {
                self.line(source, number, flags & flag::RAN != 0, None)?;
            }
        }
        Ok(())
    }

    /// Records every line of a block.
    pub fn span(&mut self, source: SourceId, first: u64, last: u64, ran: bool) -> io::Result<()> {
        self.spanned = self.spanned.saturating_add(last.saturating_sub(first)).saturating_sub(100);
        if self.spanned > MAX_BLOCK_LINES {
            return Err(invalid(format_args!("its long blocks span more than the limit of {MAX_BLOCK_LINES} lines")));
        }
        (first..=last).try_for_each(|number| self.line(source, number, ran, None))
    }
}

pub fn too_many_lines() -> io::Error {
    invalid(format_args!("its line numbers add up to more than the limit of {MAX_LINES} lines"))
}

pub fn too_many_tests() -> io::Error {
    invalid(format_args!("it lists more than the limit of {MAX_TESTS} tests"))
}
