//! A recipe for each runner: what to add before the tests, and what to convert after them.

mod cargo;
mod cmake;
mod ctest;
mod gcov;
mod go;
mod go_output;
mod jacoco;
mod java;
mod launch;
mod libtest;
mod llvm;
mod rust_test;
mod scripted;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitStatus};

pub use launch::Launch;
use patchgate_core::{Error, Result};

use super::journal::Journal;
use super::session::{INSIDE, Session};
use super::{Runner, process};

/// A hook file's name and content.
macro_rules! hook {
    ($folder:literal, $name:literal) => {
        ($name, include_str!(concat!("../hooks/", $folder, "/", $name)))
    };
}
use hook;

/// How the tests went.
pub struct Ending<'a> {
    pub journal: &'a Journal,
    /// Per-test data that exists already is wanted: this run failed, or another shard may have.
    pub keep_lines: bool,
    pub tell: &'a dyn Fn(&str),
}

pub fn prepare(runner: Runner, session: &Session, launch: &mut Launch) -> Result<()> {
    match runner {
        Runner::Pytest => scripted::pytest(session, launch),
        Runner::Jest | Runner::Vitest => scripted::node(session, launch),
        Runner::Phpunit => scripted::phpunit(session, launch),
        Runner::Rspec => scripted::rspec(session, launch),
        Runner::Go => go::prepare(session, launch),
        Runner::Ctest => launch.intercept(session, "ctest", Hook::Ctest),
        Runner::Cargo => cargo::prepare(session, launch),
        Runner::Maven | Runner::Gradle => java::prepare(session, launch),
    }
}

pub fn finish(runner: Runner, session: &Session, ending: &Ending) -> Result<()> {
    match runner {
        Runner::Pytest | Runner::Jest | Runner::Vitest | Runner::Phpunit | Runner::Rspec => Ok(()),
        Runner::Go => go::finish(session, ending),
        Runner::Ctest => ctest::finish(session, ending),
        Runner::Cargo => rust_test::finish(session, ending),
        Runner::Maven | Runner::Gradle => java::finish(session, ending),
    }
}

/// A program that `collect` stands in for, where a runner has no other way to be extended.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Hook {
    Go,
    GoTest,
    Cargo,
    Rustc,
    Rustdoc,
    RustTest,
    Ctest,
}

impl Hook {
    /// Runs `program`, and records what it does.
    pub fn run(self, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
        process::relay_signals()?;
        let mut unchanged = Command::new(program);
        unchanged.args(arguments);
        let watched = match (self, Session::inherited()) {
            // Also for a build that a test starts, since cargo shares the artifacts.
            (Self::Rustc, _) => return process::run(&mut cargo::instrument(program, arguments)),
            (_, Err(_)) => None,
            _ if env::var_os(INSIDE).is_some() => None,
            (Self::Go, Ok(session)) => go::command(&session, program, arguments)?,
            (Self::GoTest, Ok(session)) => go::test_binary(&session, program, arguments)?,
            (Self::Cargo, Ok(session)) => cargo::command(&session, program, arguments)?,
            (Self::Rustdoc, Ok(session)) => libtest::doctests(&session, program, arguments)?,
            (Self::RustTest, Ok(session)) => rust_test::test_binary(&session, program, arguments)?,
            (Self::Ctest, Ok(session)) => ctest::command(&session, program, arguments)?,
        };
        watched.map_or_else(|| process::run(&mut unchanged), Ok)
    }
}

/// The value of a flag that has one of these names, written as `NAME=VALUE` or `NAME VALUE`. The last one counts.
fn flag(arguments: &[OsString], names: &[&str]) -> Option<String> {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    words.iter().enumerate().rev().find_map(|(at, word)| {
        let next = words.get(at + 1).map_or("", AsRef::as_ref);
        let (name, value) = word.split_once('=').unwrap_or((word, next));
        names.contains(&name).then(|| value.to_owned())
    })
}

fn no_coverage(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("no coverage: {cause}"))
}
