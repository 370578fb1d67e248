use std::process::ExitCode;

use patchgate_core::{Error, Result, Unknown};
use patchgate_git::{Repo, Snapshot};
use patchgate_runs as reports;
use patchgate_runs::{ChangedCoverage, Reports, Request};

use super::options::{Format, RepoOption, ReportOptions};
use super::output;
use crate::check;
use crate::check::Target;
use crate::check::trusted::Trusted;
use crate::render::reports::Reading;

/// Show what was read from test and coverage reports, and the coverage of the changed lines
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// Read the named reports alone, and keep their paths
    #[arg(long, conflicts_with_all = ["repo", "base", "head"])]
    no_repo: bool,
    /// The branch or commit that the change starts from [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit that the tests ran on [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    #[command(flatten)]
    reports: ReportOptions,
    /// How many shards must have reported
    #[arg(long, value_name = "N")]
    shards: Option<u32>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

const AFTER_HELP: &str = "\
Formats, recognised by content and gzipped or not:
  Results:  JUnit XML, TRX, NUnit XML, xUnit.net XML, go test -json, CTRF
  Coverage: LCOV, Cobertura, JaCoCo XML, Clover, OpenCover, coverage.py (data file and JSON), Istanbul JSON,
            Go profiles, gcov and gcovr JSON, llvm-cov JSON, SimpleCov, PHPUnit's XML

Examples:
  patchgate reports                                       Show what `check` would find
  patchgate reports --junit 'build/**/TEST-*.xml'         Read these results
  patchgate reports --coverage lcov.info --base release   Show the new lines that no test ran

Exit status: 0 if the reports were read, even with failing tests; 2 if one is broken or missing.";

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repo = (!self.no_repo).then(|| self.repo.open()).transpose()?;
        let sources =
            repo.as_ref().map(|repo| Snapshot::new(repo, repo.head_revision(self.head.as_deref())?)).transpose()?;
        let request = Request {
            junit: self.reports.junit.clone(),
            coverage: self.reports.coverage.clone(),
            shards: self.shards,
            workdir: repo.as_ref().and_then(Repo::workdir).map(Into::into),
            ..Request::default()
        };
        let reports = reports::load(&request, sources.as_ref())?;
        reports.warnings.iter().for_each(|warning| output::warn(warning));
        if let Some(unknown) = missing(&request, &reports) {
            return Err(Error::new(unknown));
        }
        let mut changed = None;
        if let (Some(repo), Some(sources), Ok(_)) = (&repo, &sources, &reports.coverage) {
            changed = match self.changed_lines(repo, &reports, sources) {
                Err(error) if self.base.is_some() => return Err(error),
                measured => Some(measured.map_err(Unknown::from)),
            };
        }
        let reading = Reading { request: &request, reports: &reports, changed };
        match self.format {
            Format::Json => output::print_json(&reading.json())?,
            Format::Text => output::print(&reading.text())?,
        }
        match &reports.tests {
            Err(unknown) if reports.partial_tests.ran_nothing() => output::warn(&unknown.0),
            Err(unknown) if !reports.partial_tests.cases.is_empty() => return Err(Error::new(unknown)),
            _ => {}
        }
        Ok(ExitCode::SUCCESS)
    }

    fn changed_lines(&self, repo: &Repo, reports: &Reports, sources: &Snapshot) -> Result<ChangedCoverage> {
        let request = check::Request { base: self.base.clone(), head: self.head.clone(), ..check::Request::default() };
        let target = Target::local(repo, &request)?;
        let trusted = Trusted::at(repo, target.trusted)?;
        let change = repo.change(target.base, target.head, &trusted.kinds)?;
        Ok(ChangedCoverage::measure(&reports.coverage, &change, sources, &trusted.files))
    }
}

/// Why there is nothing to show of a kind that was named, or of either kind.
fn missing<'a>(request: &Request, reports: &'a Reports) -> Option<&'a Unknown> {
    let matching = &reports.matching;
    // A part of a run, or paths that match no file, are still worth showing.
    let has_some_tests = !reports.partial_tests.cases.is_empty();
    let has_stray_paths = !matching.unmatched_paths.is_empty() || !matching.ambiguous_paths.is_empty();
    let no_tests = reports.tests.as_ref().err().filter(|_| !has_some_tests);
    let no_coverage = reports.coverage.as_ref().err().filter(|_| !has_stray_paths);
    match (no_tests, no_coverage) {
        (Some(why), _) if !request.junit.is_empty() => Some(why),
        (_, Some(why)) if !request.coverage.is_empty() => Some(why),
        (Some(why), Some(_)) => Some(why),
        _ => None,
    }
}
