use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use patchgate_collect as collect;
use patchgate_collect::{Base, Request, Runner};
use patchgate_core::{Known, Result, ci};
use patchgate_git::Repo;
use patchgate_runs::manifest::Shard;

use super::output;
use crate::{host, render};

/// Run a test command, record its verdicts and coverage, and look into its failures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A runner to listen for, beside those that the command and the project's files suggest
    #[arg(long, ignore_case = true, value_parser = super::options::runner())]
    runner: Option<&'static dyn Runner>,
    /// Record this run as part I of N. The command itself must select that part's tests
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The policy's suite that these tests belong to
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Tells apart jobs that run the same tests, such as two Python versions [default: CI job and platform]
    #[arg(long, value_name = "NAME")]
    job: Option<String>,
    /// Stop the command after this long, name the tests that were running, and exit 124
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=604_800))]
    timeout: Option<u64>,
    /// After a failure, the most time to spend on running tests again; 0 for none [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=86_400))]
    budget: Option<u64>,
    /// After a failure, also run small edits that nobody wrote, to find a fix [default: in CI]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    try_edits: Option<bool>,
    /// The branch on which failing tests are tried [default: from the CI, or the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[arg(long, hide = true)]
    hook: Option<String>,
    /// The usual test command
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  patchgate collect -- pytest -n auto
  patchgate collect -- npm test
  patchgate collect --timeout 900 -- make test
  patchgate collect --shard 2/8 -- npx jest --shard=2/8

Reports go to patchgate-reports/ at the repository's top, where `check` and `locate` find them.
Exit status: the test command's, or 2 if it could not be started or recorded.";

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let Self { runner, shard, suite, job, timeout, budget, try_edits, base, hook, command: mut arguments } = self;
        let program = arguments.remove(0);
        if let Some(hook) = hook {
            return collect::run_hook(&hook, &program, &arguments).map(collect::exit_like);
        }
        let request = Request {
            program,
            arguments,
            runner,
            suite,
            job,
            shard,
            timeout: timeout.map(Duration::from_secs),
            budget: budget.map(Duration::from_secs),
            may_invent: try_edits.unwrap_or_else(ci::is_job),
            find_base: Box::new(move |repo| find_base(repo, base.as_deref())),
        };
        let collected = collect::collect(&request, &output::note)?;
        render::collect::warnings(&collected).iter().for_each(|warning| output::warn(warning));
        render::collect::findings(&collected).iter().for_each(|finding| output::note(finding));
        output::note(&render::collect::summary(&collected));
        Ok(collect::exit_like(collected.status))
    }
}

fn find_base(repo: &Repo, named: Option<&str>) -> Known<Base> {
    match named {
        Some(name) => Ok(Base { commit: repo.resolve(name)?, name: name.to_owned() }),
        None => host::base(repo).map(|base| Base { commit: base.commit, name: base.name }),
    }
}
