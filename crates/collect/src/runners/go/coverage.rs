//! The coverage of a whole run, with a line for each statement. So its total is the one that `go tool cover` gives.
//!
//! A profile has only blocks. Their lines would count comments, braces and each row of a long literal.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::{Context, Result};
use patchgate_runs::counts::{GoBlock, each_go_block};

use crate::lines::Counts;

const MAX_SOURCE_BYTES: u64 = 16 * MIB;

/// `locate` turns a file's name in the profile into its path.
pub fn of_profile(profile: &Path, locate: impl Fn(&str) -> PathBuf) -> Result<Counts> {
    let mut blocks_by_file: HashMap<String, HashMap<GoBlock, bool>> = HashMap::new();
    let read = each_go_block(profile, |file, block, ran| {
        *blocks_by_file.entry(file.to_owned()).or_default().entry(block).or_default() |= ran;
        Ok(())
    });
    read.context(profile.display())?;

    let mut counts = Counts::default();
    for (file, blocks) in blocks_by_file {
        let path = locate(&file);
        let text = files::read_text(&path, MAX_SOURCE_BYTES).unwrap_or_default();
        let (source, lines) = (text.lines().collect_vec(), counts.file(&path.to_string_lossy()));
        for (block, ran) in blocks {
            for number in statement_lines(block, &source).into_iter().filter_map(|number| u32::try_from(number).ok()) {
                *lines.entry(number).or_default() |= i128::from(ran);
            }
        }
    }
    Ok(counts)
}

/// The lines on which a block's statements start, which gofmt indents alike. If they are not as many as Go counted,
/// all its lines with code are taken, since a line that is left out would not count against a change.
fn statement_lines(block: GoBlock, source: &[&str]) -> Vec<u64> {
    let all = block.first_line..=block.last_line;
    let line = |number: u64| source.get((number as usize).checked_sub(1)?).copied();
    if line(block.last_line).is_none() {
        return all.collect();
    }
    let has_code = |number: &u64| {
        let text = line(*number).unwrap_or_default().as_bytes();
        let start = if *number == block.first_line { block.first_column.saturating_sub(1) as usize } else { 0 };
        let end = if *number == block.last_line { block.end_column.saturating_sub(1) as usize } else { text.len() };
        let own = String::from_utf8_lossy(text.get(start..end).unwrap_or(text));
        own.split("//")
            .next()
            .is_some_and(|code| code.contains(|letter: char| letter.is_alphanumeric() || letter == '_'))
    };
    let with_code = all.filter(has_code).collect_vec();
    let indent = |number: &u64| line(*number).map(|text| text.len() - text.trim_start().len());
    let starts_statement = |number: &u64| {
        let closes =
            *number != block.first_line && line(*number).is_some_and(|it| it.trim_start().starts_with([')', '}', ']']));
        indent(number) == with_code.first().and_then(indent) && !closes
    };
    let starts = with_code.iter().copied().filter(starts_statement).collect_vec();
    if starts.len() as u64 == block.statements { starts } else { with_code }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_has_a_line_for_each_statement_or_else_all_its_code() {
        let source = ["func f() {", "\t// Why.", "\ta := []int{", "\t\t1,", "\t}", "\tg(a)", "}"];
        let block = GoBlock { first_line: 1, first_column: 10, last_line: 7, end_column: 2, statements: 2 };
        assert_eq!(statement_lines(block, &source), [3, 6]);
        assert_eq!(statement_lines(GoBlock { statements: 3, ..block }, &source), [3, 4, 6]);
        assert_eq!(statement_lines(block, &[]), [1, 2, 3, 4, 5, 6, 7]);
    }
}
