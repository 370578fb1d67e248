use std::path::{Path, PathBuf};
use std::process::ExitCode;

use patchgate_core::Result;
use patchgate_git::{Repo, Revision, Snapshot};
use patchgate_policy::{Policy, Verdict, cases, schema};

use super::options::Format;
use super::{exit_status, output, policy_files};
use crate::check::trusted::read_risk_settings;
use crate::render;

/// Validate or test a policy, or print its schema
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  patchgate policy check                          Validate .patchgate.yml
  patchgate policy check org.yml .patchgate.yml   Validate both, and that they combine
  patchgate policy test                           Run the cases in .patchgate.test.yml
  patchgate policy schema > policy.schema.json    Write the JSON Schema for an editor
  patchgate policy facts                          List what a condition can use";

#[derive(clap::Subcommand)]
enum Command {
    /// Report every error in a policy, without judging a change
    Check {
        /// Policy files, an organisation's before a repository's; - is standard input [default: .patchgate.yml]
        files: Vec<PathBuf>,
    },
    /// Run a policy's cases, and list the rules that none of them fires
    Test {
        /// Files of cases, or folders of *.test.yml [default: .patchgate.test.yml]
        files: Vec<PathBuf>,
        /// Also fail if some rule is fired by no case
        #[arg(long)]
        strict: bool,
        /// How to print the results
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
    },
    /// Print the JSON Schema of a policy, for editors
    Schema {
        /// Print that of a file of cases instead
        #[arg(long)]
        cases: bool,
    },
    /// Print the facts and functions that a condition can use, in Markdown
    Facts,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Check { files } => return check(&files),
            Command::Test { files, strict, format } => return test(&files, strict, format),
            Command::Schema { cases } => {
                output::print(&format!("{:#}\n", if cases { schema::cases() } else { schema::policy() }))?;
            }
            Command::Facts => output::print(&schema::reference())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn check(files: &[PathBuf]) -> Result<ExitCode> {
    let is_own = files.is_empty();
    let files = if is_own { vec![policy_files::nearest_policy()?] } else { files.to_vec() };
    let Some(policies) = all_or_report(&files, policy_files::read) else { return Ok(exit_status(Verdict::Undecided)) };
    let policy = Policy::combine(policies)?;
    if is_own && let Ok(repo) = Repo::open(Path::new(".")) {
        let on_disk = Snapshot::new(&repo, Revision::WorkingTree)?;
        read_risk_settings(policy.risk(), |_| &on_disk)?;
    }
    policy.warnings(chrono::Utc::now().date_naive()).iter().for_each(|warning| output::warn(warning));
    output::print(&render::policy::valid(&policy))?;
    Ok(ExitCode::SUCCESS)
}

fn test(files: &[PathBuf], strict: bool, format: Format) -> Result<ExitCode> {
    let files = policy_files::case_files(files)?;
    let Some(reports) = all_or_report(&files, policy_files::test) else { return Ok(exit_status(Verdict::Undecided)) };
    match format {
        Format::Text => output::print(&render::policy::tested(&reports))?,
        Format::Json => output::print_json(&serde_json::json!({ "files": reports }))?,
    }
    let passed = |report: &cases::Report| report.failures() == 0 && (!strict || report.unfired.is_empty());
    Ok(exit_status(if reports.iter().all(passed) { Verdict::Pass } else { Verdict::Blocked }))
}

/// Goes on after a bad file, so that every file's errors show at once.
fn all_or_report<T>(files: &[PathBuf], read: fn(&Path) -> Result<T>) -> Option<Vec<T>> {
    let results: Vec<_> = files.iter().map(|file| read(file).inspect_err(output::error).ok()).collect();
    results.into_iter().collect()
}
