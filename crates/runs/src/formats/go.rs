//! Go's cover profiles: `path:line.column,line.column statements count`.

use std::io;
use std::path::Path;

use super::{line_number, not_a, ran};
use crate::input;
use crate::measured::Measured;

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    input::each_line(input::text(path)?, |line| {
        // Profiles joined with `cat` repeat the header.
        if line.starts_with(b"mode:") {
            return Ok(());
        }
        let [file, first, last, count] = fields(line).ok_or_else(|| not_a("block of a Go profile", line))?;
        let source = report.source(&String::from_utf8_lossy(file))?;
        report.span(source, line_number(first)?, line_number(last)?, ran(count)?)
    })?;
    Ok(report)
}

fn fields(line: &[u8]) -> Option<[&[u8]; 4]> {
    let colon = memchr::memrchr(b':', line)?;
    let mut numbers = line[colon + 1..].split(|byte| matches!(byte, b'.' | b',' | b' '));
    Some([&line[..colon], numbers.next()?, numbers.nth(1)?, numbers.nth(2)?])
}
