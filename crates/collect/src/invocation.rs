//! A program's start, kept so that it can be repeated.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use patchgate_core::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::session::INSIDE;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// A test program in this process's folder and environment.
    pub fn here(program: impl Into<PathBuf>, arguments: &[OsString]) -> Result<Self> {
        let folder = env::current_dir().context("cannot find the current folder")?;
        let variables = env::vars_os().chain([(INSIDE.into(), "test".into())]).collect();
        Ok(Self { program: program.into(), arguments: arguments.to_vec(), folder, variables })
    }

    /// Without its arguments.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env_clear().envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self) -> Command {
        let mut command = self.bare();
        command.args(&self.arguments);
        command
    }
}
