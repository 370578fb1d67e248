//! LCOV trace files. A `TN:` record names the test until the next one.

use std::io;
use std::path::Path;

use super::{line_number, not_a, ran};
use crate::input;
use crate::input::{ends_early, invalid};
use crate::measured::{MAX_BRANCHES_PER_FILE, Measured, SourceId};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut test, mut source) = (None, None);
    let (mut unfinished, mut has_misses, mut has_totals) = (false, false, false);
    // The open record's branches, which may come before its lines.
    let mut branches = Vec::new();
    input::each_line(input::text(path)?, |line| {
        match line {
            [b'D', b'A', b':', fields @ ..] => {
                let mut fields = fields.split(|&byte| byte == b',');
                let (Some(number), Some(count)) = (fields.next(), fields.next()) else {
                    return Err(not_a("whole DA record", line));
                };
                let source = source.ok_or_else(|| invalid("a DA record has no SF record before it"))?;
                let ran = ran(count)?;
                has_misses |= !ran;
                report.line(source, line_number(number)?, ran, test)?;
            }
            [b'B', b'R', b'D', b'A', b':', fields @ ..] if branches.len() < MAX_BRANCHES_PER_FILE => {
                // Between the line and the count stands a description, which may hold commas. `-` is never reached.
                let mut fields = fields.split(|&byte| byte == b',');
                let (number, count) = (fields.next().unwrap_or_default(), fields.next_back().unwrap_or_default());
                branches.extend(line_number(number).ok().map(|number| (number, ran(count).unwrap_or(false))));
            }
            [b'S' | b'K', b'F', b':', path @ ..] => {
                end_record(&mut report, source, &mut branches);
                source = Some(report.source(String::from_utf8_lossy(path).trim())?);
                unfinished = true;
            }
            [b'T', b'N', b':', id @ ..] => test = report.test(String::from_utf8_lossy(id).trim())?,
            [b'L', b'H', b':', ..] => (unfinished, has_totals) = (false, true),
            // `cat` joins the next file's first record to this one if the line break is missing.
            _ if line.starts_with(b"end_of_record") => {
                end_record(&mut report, source, &mut branches);
                (source, unfinished) = (None, false);
                match &line[b"end_of_record".len()..] {
                    [b'T', b'N', b':', id @ ..] => test = report.test(String::from_utf8_lossy(id).trim())?,
                    [b'S', b'F', b':', path @ ..] => {
                        (source, unfinished) = (Some(report.source(String::from_utf8_lossy(path).trim())?), true);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    if unfinished {
        return Err(ends_early());
    }
    end_record(&mut report, source, &mut branches);
    if let [(only, _)] = &report.tests[..] {
        report.label = Some(only.clone());
    }
    // Per-test writers save space by listing only what ran; a named whole-run report has totals.
    let is_whole_run = report.tests.is_empty() || (has_totals && report.label.is_some());
    report.omits_misses = !has_misses && !is_whole_run;
    Ok(report)
}

fn end_record(report: &mut Measured, source: Option<SourceId>, branches: &mut Vec<(u64, bool)>) {
    let branches = std::mem::take(branches);
    if let Some(source) = source {
        report.branch_list(source, branches);
    }
}
