use std::process::ExitCode;

use patchgate_collect::Runner;
use patchgate_core::Result;

use super::options::RepoOption;
use super::output;
use crate::render;
use crate::scaffold::init;
use crate::scaffold::init::{Host, PLACEHOLDER, Request};

/// Write a starter policy and workflow for this repository
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    repo: RepoOption,
    /// Where the CI runs [default: from the remotes and the files]
    #[arg(long, ignore_case = true)]
    host: Option<Host>,
    /// The shell command that runs the tests [default: from the project's files]
    #[arg(long, value_name = "COMMAND", value_parser = parse_command)]
    test: Option<String>,
    /// The runner behind that command [default: recognised from it, or from the project's files]
    #[arg(long, ignore_case = true, requires = "test", value_parser = super::options::runner())]
    runner: Option<&'static dyn Runner>,
    /// On GitHub, write the three workflows that can also post on pull requests from forks
    #[arg(long)]
    forks: bool,
    /// The GitHub repository that the workflow gets patchgate from
    #[arg(long, value_name = "OWNER/NAME", default_value = PLACEHOLDER, value_parser = parse_repository)]
    from: String,
}

const EXAMPLES: &str = "\
Examples:
  patchgate init
  patchgate init --forks
  patchgate init --host gitlab --test 'make test' --runner go

No file is overwritten.";

fn parse_command(text: &str) -> Result<String, &'static str> {
    (!text.trim().is_empty()).then(|| text.to_owned()).ok_or("the command is empty")
}

fn parse_repository(text: &str) -> Result<String, &'static str> {
    let path = text.trim().trim_start_matches("https://github.com/").trim_end_matches('/').trim_end_matches(".git");
    let is_name = |name: &str| {
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_path = path.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    is_path.then(|| path.to_owned()).ok_or("write it as OWNER/NAME")
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let Self { repo, host, test, runner, forks, from } = self;
        let request = Request { host, test, runner, forks, from };
        let setup = init::init(&repo.open()?, &request)?;
        output::print(&render::init::summary(&request, &setup))?;
        Ok(ExitCode::SUCCESS)
    }
}
