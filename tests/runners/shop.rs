//! One small program in each language, with one planted fault: `rate = 5` for `rate += 5`.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use patchgate_git::{Repo, Revision, Snapshot};
use patchgate_runs::{Line, Request, TestStatus, load};
use serde_json::Value;

use crate::support::{Project, Run, fixture};

pub struct Shop {
    project: Project,
    path: String,
    line: u64,
}

impl Deref for Shop {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Shop {
    pub fn new(ecosystem: &str) -> Self {
        let sample = fixture("samples").join(ecosystem);
        let project = Project::new();
        project.copy(&sample.join("project"), "");
        // The samples' own ways to get per-test coverage.
        for recipe in ["ci", "src/test/java/ci", "src/test/resources", ".config"] {
            let _ = fs::remove_dir_all(project.root().join(recipe));
        }
        project.write(".gitignore", "node_modules\ntarget\nbuild\n.gradle\n__pycache__\nCargo.lock\ncoverage\n");
        let expected: Value = serde_json::from_slice(&fs::read(sample.join("expected.json")).unwrap()).unwrap();
        let (path, line) = expected["fault"].as_str().unwrap().split_once(':').unwrap();
        Self { project, path: path.to_owned(), line: line.parse().unwrap() }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in {path}");
        self.write(path, text.replace(old, new));
        self
    }

    pub fn move_file(&mut self, from: &str, to: &str) {
        self.write(to, self.read(from));
        fs::remove_file(self.root().join(from)).unwrap();
        if self.path == from {
            self.path = to.to_owned();
        }
    }

    pub fn mend(&self) -> &Self {
        self.replace(&self.path, "rate = 5", "rate += 5")
    }

    pub fn copy_modules(&self, runner: &str) -> &Self {
        let modules = tools().join(runner).join("node_modules");
        Run::of(self.isolated("cp").arg("-R").arg(modules).arg(".")).exits(0);
        self
    }

    pub fn shell(&self, script: &str) -> Run {
        Run::of(with_toolchain(self.isolated("sh")).args(["-c", script]))
    }

    /// Runs `collect`, which must change no file of the project.
    pub fn collect(&self, arguments: &[&str]) -> Run {
        self.commit("Work");
        let run = Run::of(with_toolchain(self.command()).arg("collect").args(arguments));
        assert_eq!(self.git(&["status", "--porcelain", "--untracked-files=no"]), "");
        run
    }

    pub fn reports(&self) -> Value {
        let run = self.run(&["reports", "--format", "json"]);
        assert_eq!(run.status, Some(0), "{run:?}");
        run.json()
    }

    #[track_caller]
    pub fn has_tests(&self, passed: u64, failed: u64, skipped: u64) -> &Self {
        let tests = &self.reports()["tests"];
        let counts = ["passed", "failed", "skipped"].map(|verdict| tests[verdict].as_u64().unwrap());
        assert_eq!(counts, [passed, failed, skipped], "{tests}");
        self
    }

    #[track_caller]
    pub fn fails(&self, name: &str) -> &Self {
        let failing = self.reports()["tests"]["failing"].to_string();
        assert!(failing.contains(name), "no {name:?} in {failing}");
        self
    }

    /// The fault is first, and on the evidence of per-test coverage: two failing tests and one passing test run it.
    #[track_caller]
    pub fn finds_the_fault(&self) -> &Self {
        assert_eq!(self.tests_that_run_the_fault(), [TestStatus::Passed, TestStatus::Failed, TestStatus::Failed]);
        let ranking = self.run(&["locate", "--head", "HEAD", "--format", "json"]).exits(0).json();
        let (first, second) = (&ranking["suspects"][0], &ranking["suspects"][1]);
        assert_eq!((first["path"].as_str(), first["line"].as_u64()), (Some(&*self.path), Some(self.line)), "{ranking}");
        assert!(first["score"].as_f64() > second["score"].as_f64(), "a tie: {ranking}");
        self
    }

    fn tests_that_run_the_fault(&self) -> Vec<TestStatus> {
        let sources = Snapshot::new(&Repo::open(&self.root()).unwrap(), Revision::WorkingTree).unwrap();
        let read = load(&Request { workdir: Some(self.root()), ..Request::default() }, Some(&sources)).unwrap();
        let (run, coverage) = (read.tests.unwrap(), read.coverage.unwrap());
        let is_fault =
            |line: Line| coverage.paths[line.file as usize] == self.path && u64::from(line.number) == self.line;
        let rows = coverage.rows.iter().filter(|row| row.lines().any(|id| is_fault(coverage.lines[id as usize])));
        rows.map(|row| run.cases[row.test].status).sorted_by_key(|status| *status == TestStatus::Failed).collect()
    }

    /// A green run leaves the whole run's coverage, and spends nothing on each test's.
    #[track_caller]
    pub fn is_green_and_covered(&self) {
        let reports = self.reports();
        assert_eq!(reports["tests"]["failed"], 0, "{reports}");
        assert!(
            reports["covered"][&self.path].as_array().is_some_and(|lines| lines.contains(&self.line.into())),
            "{reports}"
        );
        let mut runs = fs::read_dir(self.root().join("patchgate-reports")).unwrap();
        assert!(!runs.any(|run| run.unwrap().path().join("per-test.info").exists()));
    }
}

fn with_toolchain(mut command: Command) -> Command {
    command.env("RUSTUP_HOME", env::var_os("RUSTUP_HOME").expect("run these tests through .ci/runners"));
    // Go would compile its standard library for each test.
    command.env("GOCACHE", tools().join("go-cache"));
    command
}

pub fn tools() -> PathBuf {
    Path::new(&env::var_os("PATCHGATE_TOOLS").expect("run these tests through .ci/runners")).to_owned()
}

/// No warning: nothing was missing.
#[track_caller]
pub fn clean(run: Run) -> Run {
    assert!(!run.stderr.lines().any(|line| line.starts_with("warning: no ")), "{}\n{}", run.stdout, run.stderr);
    run
}
