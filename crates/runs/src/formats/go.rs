//! Go's cover profiles: `path:line.column,line.column statements count`.

use std::io;
use std::path::Path;

use super::{line_number, not_a, ran};
use crate::input;
use crate::measured::Measured;

/// Statements that always run together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block {
    pub first_line: u64,
    /// Columns count bytes, from 1.
    pub first_column: u64,
    pub last_line: u64,
    /// The first column after the block.
    pub end_column: u64,
    pub statements: u64,
}

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    each_block(path, |file, block, ran| {
        let source = report.source(file)?;
        report.span(source, block.first_line, block.last_line, ran)
    })?;
    Ok(report)
}

/// Visits each block with its file and whether it ran. With `-coverpkg`, a block repeats for each tested package.
pub fn each_block(path: &Path, mut visit: impl FnMut(&str, Block, bool) -> io::Result<()>) -> io::Result<()> {
    input::each_line(input::text(path)?, |line| {
        // Profiles joined with `cat` repeat the header.
        if line.starts_with(b"mode:") {
            return Ok(());
        }
        let malformed = || not_a("block of a Go profile", line);
        let colon = memchr::memrchr(b':', line).ok_or_else(malformed)?;
        let mut fields = line[colon + 1..].split(|byte| matches!(byte, b'.' | b',' | b' '));
        let mut field = || fields.next().ok_or_else(malformed);
        let [first_line, first_column, last_line, end_column, statements, count] =
            [field()?, field()?, field()?, field()?, field()?, field()?];
        let block = Block {
            first_line: line_number(first_line)?,
            first_column: line_number(first_column)?,
            last_line: line_number(last_line)?,
            end_column: line_number(end_column)?,
            statements: line_number(statements)?,
        };
        visit(&String::from_utf8_lossy(&line[..colon]), block, ran(count)?)
    })
}
