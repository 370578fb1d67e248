//! Turns the counter files of GCC and Clang into lines.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use patchgate_core::{Context, Result};
use patchgate_runs::counts;
use walkdir::WalkDir;

use super::cmake::Cache;
use crate::lines::Counts;
use crate::process;
use crate::runners::{compiled, support};
use patchgate_core::paths::relative;

/// A command line has room for only so many.
const FILES_PER_CALL: usize = 100;

pub struct Gcov {
    program: PathBuf,
    /// `gcov`, if the program is `llvm-cov`.
    verb: Option<OsString>,
    /// Clang's writes no JSON. On macOS it is the one called `gcov`.
    is_clangs: bool,
}

impl Gcov {
    /// gcov reads only the files of its own compiler: `gcov-13` goes with `gcc-13`, and `llvm-cov-18` with `clang-18`.
    pub fn for_build(cache: &Cache) -> Self {
        let named = ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"].map(|name| PathBuf::from(cache.get(name)));
        // `cc` is a link to one of them.
        let compilers =
            named.iter().flat_map(|compiler| [Some(compiler.clone()), fs::canonicalize(compiler).ok()]).flatten();
        let mut siblings = compilers.filter_map(|compiler| {
            let name = compiler.file_name()?.to_str()?;
            let tools = [("clang++", "llvm-cov"), ("clang", "llvm-cov"), ("gcc", "gcov"), ("g++", "gcov")];
            let (word, tool) = tools.into_iter().find(|(word, _)| name.contains(word))?;
            Some(compiler.with_file_name(name.replace(word, tool))).filter(|gcov| gcov.exists())
        });
        let program = env::var_os("GCOV").map(PathBuf::from).or_else(|| siblings.next()).unwrap_or("gcov".into());
        let verb =
            program.file_name().is_some_and(|name| name.to_string_lossy().contains("llvm-cov")).then(|| "gcov".into());
        let version = process::output(Command::new(&program).args(&verb).arg("--version"));
        Self { program, verb, is_clangs: version.is_ok_and(|said| said.contains("LLVM")) }
    }

    /// The lines under `root` by these `.gcno` files and the counters beside them. `scratch` is for a temporary file.
    pub fn counts(&self, notes: &[PathBuf], root: &Path, scratch: &Path) -> Result<Counts> {
        // On Windows a canonical path has a prefix of its own.
        let root = fs::canonicalize(root).context(root.display())?;
        let locate =
            |path: &str| Some(relative(&root, &fs::canonicalize(path).ok().filter(|it| it.starts_with(&root))?).into());
        let report = tempfile::NamedTempFile::new_in(scratch).context(scratch.display())?.into_temp_path();
        let mut counts = Counts::default();
        for batch in notes.chunks(FILES_PER_CALL) {
            let mut gcov = Command::new(&self.program);
            gcov.args(&self.verb).args((!self.is_clangs).then_some("--json-format")).arg("-t").args(batch);
            let printed = process::output(&mut gcov).map_err(|error| {
                support::no_coverage(error)
                    .with_help("it takes the gcov of GCC 9 or later, or the llvm-cov of Clang 11 or later")
            })?;
            fs::write(&report, printed).context(report.display())?;
            let files = if self.is_clangs { counts::of_gcov_text(&report) } else { counts::of_gcov_json(&report) };
            compiled::add_counts(&mut counts, files.context(self.program.display())?, locate);
        }
        Ok(counts)
    }

    /// The counts of processes that ran with `GCOV_PREFIX` set to `prefix`, for a build with these `.gcno` files.
    pub fn counts_under(&self, prefix: &Path, notes: &[PathBuf], root: &Path) -> Result<Counts> {
        let mut moved = Vec::new();
        for original in notes {
            // gcov wants the compiler's notes beside the counters.
            let beside = under(prefix, original);
            if beside.with_extension("gcda").exists() {
                fs::hard_link(original, &beside)
                    .or_else(|_| fs::copy(original, &beside).map(drop))
                    .context(original.display())?;
                moved.push(beside);
            }
        }
        self.counts(&moved, root, prefix)
    }
}

/// Where `GCOV_PREFIX` moves a file. On Windows its drive is dropped, so the way back cannot be told from the path.
fn under(prefix: &Path, path: &Path) -> PathBuf {
    prefix.components().chain(path.components().filter(|part| matches!(part, Component::Normal(_)))).collect()
}

/// The `.gcno` files of a build, one for each object with coverage.
pub fn notes_in(build: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(build).into_iter().flatten().map(walkdir::DirEntry::into_path);
    // CMake compiles small programs to identify the compiler.
    let is_the_projects = |path: &PathBuf| !path.to_string_lossy().contains("CompilerId");
    paths.filter(|path| path.extension().is_some_and(|found| found == "gcno")).filter(is_the_projects).collect()
}

/// Whether an object's counters, if it has any, are newer than its notes. gcov refuses those of an earlier build.
pub fn is_current(notes: &Path) -> bool {
    let written = |extension| fs::metadata(notes.with_extension(extension)).and_then(|file| file.modified());
    written("gcno").is_ok_and(|notes| written("gcda").ok().is_none_or(|counters| counters >= notes))
}

pub fn has_counters(notes: &Path) -> bool {
    notes.with_extension("gcda").exists() && is_current(notes)
}
