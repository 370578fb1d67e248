//! The command line: a file per command, arguments in, exit status out.

mod backtest;
mod check;
mod collect;
mod demo;
mod init;
mod locate;
mod options;
mod output;
mod policy;
mod policy_files;
mod record;
mod reports;
mod risk_options;
mod score;
mod tests;
mod trace;
mod train;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use patchgate_core::Result;
use patchgate_policy::Verdict;
use tracing_subscriber::fmt::format::FmtSpan;

/// A merge gate: policy as code, bug risk learned from history, and suspicious lines when tests fail.
#[derive(Parser)]
#[command(name = "patchgate", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    /// Log each stage and its time to standard error
    #[arg(short, long, global = true, display_order = 900)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  patchgate demo                 See it work on a small repository
  patchgate init                 Write a starter policy and workflow
  patchgate collect -- pytest    Run the tests with per-test coverage
  patchgate check                Judge the working tree against the default branch

Exit status: 0 passed, 1 blocked by a rule, 2 could not decide (bad input included).";

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Args>),
    Init(init::Args),
    Demo(demo::Args),
    Collect(collect::Args),
    Reports(reports::Args),
    Record(record::Args),
    Tests(tests::Args),
    Locate(locate::Args),
    Score(score::Args),
    Train(train::Args),
    Trace(trace::Args),
    Policy(policy::Args),
    Backtest(backtest::Args),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the command named by the process's arguments.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    if cli.verbose {
        tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .with_span_events(FmtSpan::CLOSE)
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .with_target(false)
            .log_internal_errors(false)
            .init();
    }
    dispatch(cli.command).unwrap_or_else(|error| {
        output::error(&error);
        exit_status(Verdict::Undecided)
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check(args) => args.run(),
        Command::Init(args) => args.run(),
        Command::Demo(args) => args.run(),
        Command::Collect(args) => args.run(),
        Command::Reports(args) => args.run(),
        Command::Record(args) => args.run(),
        Command::Tests(args) => args.run(),
        Command::Locate(args) => args.run(),
        Command::Score(args) => args.run(),
        Command::Train(args) => args.run(),
        Command::Trace(args) => args.run(),
        Command::Policy(args) => args.run(),
        Command::Backtest(args) => args.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "patchgate", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn exit_status(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Pass => 0,
        Verdict::Blocked => 1,
        Verdict::Undecided => 2,
    })
}
