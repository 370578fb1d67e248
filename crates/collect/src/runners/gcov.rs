//! Turns GCC's counter files into lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use patchgate_core::{Context, Result};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::lines::Counts;
use crate::process;
use patchgate_core::paths::relative;

#[derive(Deserialize)]
struct Object {
    #[serde(default)]
    current_working_directory: PathBuf,
    files: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    file: PathBuf,
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    line_number: u32,
    count: f64,
}

pub fn files_ending(folder: &Path, extension: &str) -> impl Iterator<Item = PathBuf> {
    let paths = WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

/// Whether an object's counters, if it has any, are newer than its notes. gcov refuses those of an earlier build.
pub fn is_current(file: &Path) -> bool {
    let written = |extension| fs::metadata(file.with_extension(extension)).and_then(|file| file.modified());
    written("gcno").is_ok_and(|notes| written("gcda").ok().is_none_or(|counters| counters >= notes))
}

/// The lines under `root` by these `.gcda` files, or with all counts zero by `.gcno` files that have none.
pub fn counts(gcov: &Path, files: &[PathBuf], root: &Path) -> Result<Counts> {
    let mut counts = Counts::default();
    // On Windows a canonical path has a prefix of its own.
    let root = fs::canonicalize(root).context(root.display())?;
    // A command line has room for only so many.
    for batch in files.chunks(100) {
        let json = process::output(Command::new(gcov).args(["--json-format", "--stdout"]).args(batch));
        let json = json
            .map_err(|error| super::support::no_coverage(error).with_help("it takes GCC 9 or later, and its gcov"))?;
        for object in serde_json::Deserializer::from_str(&json).into_iter::<Object>() {
            let object = object.context(gcov.display())?;
            for source in object.files {
                let path = fs::canonicalize(object.current_working_directory.join(source.file));
                let Some(path) = path.ok().filter(|path| path.starts_with(&root)) else { continue };
                let lines = counts.file(&relative(&root, &path));
                source.lines.iter().for_each(|line| *lines.entry(line.line_number).or_default() += line.count as i128);
            }
        }
    }
    Ok(counts)
}

/// The counts of a process that ran with `GCOV_PREFIX` set to `prefix`.
pub fn counts_under(gcov: &Path, prefix: &Path, root: &Path) -> Result<Counts> {
    let files: Vec<_> = files_ending(prefix, "gcda").collect();
    for file in &files {
        // gcov wants the compiler's notes beside the counters.
        let beside = file.with_extension("gcno");
        let notes = Path::new("/").join(beside.strip_prefix(prefix).unwrap_or(&beside));
        fs::hard_link(&notes, &beside).or_else(|_| fs::copy(&notes, &beside).map(drop)).context(notes.display())?;
    }
    counts(gcov, &files, root)
}
