//! A scratch repository, and the binary run inside it.
#![allow(dead_code)]

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const DAY: i64 = 86_400;

/// A git repository on `main`, with a home and a cache of its own beside it.
pub struct Project {
    scratch: TempDir,
    /// Commit dates are fixed, so that ids and scores repeat.
    clock: Cell<i64>,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { scratch: TempDir::new().unwrap(), clock: Cell::new(1_600_000_000) };
        fs::create_dir(project.root()).unwrap();
        fs::create_dir(project.outside("home")).unwrap();
        project.git(&["init", "-q", "-b", "main"]);
        project
    }

    pub fn root(&self) -> PathBuf {
        self.outside("repo")
    }

    /// A path beside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Copies a folder's content into the repository, under `to`.
    pub fn copy(&self, folder: &Path, to: &str) -> &Self {
        for entry in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let path = Path::new(to).join(entry.path().strip_prefix(folder).unwrap());
                self.write(path, fs::read(entry.path()).unwrap());
            }
        }
        self
    }

    pub fn wait_days(&self, days: i64) -> &Self {
        self.clock.set(self.clock.get() + days * DAY);
        self
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.clock.set(self.clock.get() + 3600);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn branch(&self, name: &str) -> &Self {
        self.git(&["switch", "-q", "-c", name]);
        self
    }

    pub fn switch(&self, name: &str) -> &Self {
        self.git(&["switch", "-q", name]);
        self
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut command = self.isolated("git");
        for who in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{who}_NAME"), "Dev").env(format!("GIT_{who}_EMAIL"), "dev@example.com");
            command.env(format!("GIT_{who}_DATE"), format!("{} +0000", self.clock.get()));
        }
        Run::of(command.args(args)).exits(0).stdout.trim().to_owned()
    }

    /// The binary, ready to run in the repository, outside any CI.
    pub fn command(&self) -> Command {
        self.isolated(env!("CARGO_BIN_EXE_patchgate"))
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command().args(args))
    }

    pub fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.outside("home")).env("XDG_CACHE_HOME", self.outside("cache"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

/// A path under `tests/fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// A finished process.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: status.code(), stdout: text(&stdout), stderr: text(&stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn logs(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
