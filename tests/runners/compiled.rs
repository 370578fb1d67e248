//! What the tests of Go, cargo and CTest ask of a run.

use std::fs;

use itertools::Itertools;
use serde_json::Value;

use crate::shop::Shop;

impl Shop {
    /// The whole project is the change, so its failures are nobody else's.
    pub fn on_a_branch(ecosystem: &str) -> Self {
        let shop = Self::new(ecosystem);
        shop.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        shop.branch("work");
        shop
    }

    /// Commits what is there as the base, with a policy that blocks on new failures, and starts a branch.
    pub fn start_change(&self) -> &Self {
        self.write(".patchgate.yml", "version: 1\nrules:\n  - id: tests\n    require: tests.new_failures == 0\n");
        self.commit("Base");
        self.branch("change");
        self
    }

    pub fn outcome(&self) -> Value {
        self.run(&["check", "--format", "json"]).json()
    }

    /// A line for each failure, with the end of its name and its origin.
    pub fn origins(&self) -> String {
        let outcome = self.outcome();
        let failures = outcome["failures"].as_array().unwrap().iter().map(|failure| {
            let name = failure["name"].as_str().unwrap().rsplit("::").next().unwrap();
            format!("{name}: {}", failure["origin"].as_str().unwrap())
        });
        failures.sorted().join("\n")
    }

    /// Whether a revert of the planted fault was seen to make its tests pass.
    pub fn has_a_revert_that_passes(&self) -> bool {
        self.outcome()["suspects"].as_array().unwrap().iter().any(|suspect| suspect["trial"] == "revert")
    }

    pub fn forget_runs(&self) -> &Self {
        self.shell("rm -rf patchgate-reports").exits(0);
        self
    }

    /// A file of the only run.
    pub fn run_file(&self, name: &str) -> String {
        let runs = fs::read_dir(self.root().join("patchgate-reports")).unwrap().map(|run| run.unwrap().path());
        let run = runs.filter(|path| path.is_dir()).exactly_one().ok().unwrap();
        fs::read_to_string(run.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Why the run was not whole, or nothing.
    pub fn gap(&self) -> String {
        let manifest: Value = serde_json::from_str(&self.run_file("patchgate-run.json")).unwrap();
        manifest["cut_short"].as_str().unwrap_or_default().to_owned()
    }

    /// Each file under a folder, with its size and time.
    pub fn stamps(&self, folder: &str) -> String {
        self.shell(&format!("find {folder} -type f -printf '%p %s %T@\\n' | sort")).stdout
    }
}
