//! The files and runs that one suite's request comes to.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use patchgate_core::{Error, Result, Unknown};

use super::names;
use super::runs::Run;
use crate::formats::Format;
use crate::request::{Request, Role};
use crate::results::ResultFormat;

#[derive(Debug, Clone)]
pub struct ResultFile {
    pub path: PathBuf,
    /// Equal for every way of naming the file.
    pub real_path: PathBuf,
    pub format: ResultFormat,
    /// The repository's folder that it lies in, or that its tests ran in.
    pub folder: String,
    /// The project that it is about. Equal names in two projects are two tests.
    pub project: String,
    /// The folder of the run that holds it.
    pub run: Option<PathBuf>,
}

pub struct CoverageFile {
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub format: Format,
    /// It lies beside runs that have coverage, and so counts only for the files that they do not list.
    pub is_extra: bool,
    /// The repository's folder that it lies in, or that its tests ran in.
    pub folder: String,
    /// Where its paths start, if an index beside or above it says so, as PHPUnit's does.
    pub root: Option<String>,
}

impl CoverageFile {
    /// The path without extensions, or the folder of an `lcov.info`. It names a test if there is a file for each.
    pub fn stem(&self) -> String {
        if let Some(folder) = self.path.parent().filter(|_| names::is_generic(&self.path)) {
            return folder.to_string_lossy().replace('\\', "/");
        }
        let path = self.path.to_string_lossy().replace('\\', "/");
        let path = path.trim_end_matches(".gz");
        let stem =
            path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem);
        stem.trim_end_matches(".gcov").to_owned()
    }
}

/// A run of other code, which a run or report of the judged code may have replaced.
pub struct Outdated {
    pub run: Run,
    /// What to say if it has not.
    pub refusal: String,
    pub results: Vec<ResultFile>,
}

#[derive(Default)]
pub struct Found {
    pub results: Vec<ResultFile>,
    pub coverage: Vec<CoverageFile>,
    pub runs: Vec<Run>,
    /// Failed runs that the named patterns do not reach, with their results. How they ended still counts.
    pub unnamed_runs: Vec<(Run, Vec<ResultFile>)>,
    pub outdated: Vec<Outdated>,
    /// Current results that were discovered beside runs: copies, or those of another runner.
    pub beside_runs: Vec<ResultFile>,
    /// Why the tests cannot be whole.
    pub test_gap: Option<Unknown>,
    /// Why the coverage cannot.
    pub coverage_gap: Option<Unknown>,
    pub warnings: Vec<String>,
}

impl Found {
    pub fn gap(&mut self, role: Role, reason: impl Display) {
        let gap = match role {
            Role::Results => &mut self.test_gap,
            Role::Coverage => &mut self.coverage_gap,
        };
        gap.get_or_insert_with(|| Unknown::because(reason));
    }

    /// A broken report is bad input if the user named it, and else a warning and an unknown.
    pub fn broken(&mut self, request: &Request, role: Role, path: &Path, cause: impl Display) -> Result<()> {
        let message = format!("{}: {cause}", request.shown(path));
        let help = "check that the step which writes it ran to its end, or leave the file out";
        self.unusable(request, role, Error::new(message).with_help(help))
    }

    pub(super) fn unusable(&mut self, request: &Request, role: Role, error: Error) -> Result<()> {
        if !request.patterns(role).is_empty() {
            return Err(error);
        }
        self.warnings.push(error.to_string());
        self.gap(role, error);
        Ok(())
    }
}
