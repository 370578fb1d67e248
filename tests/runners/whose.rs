//! Asks whose failures they are, on a change that starts from the shop as it is committed on main.

use itertools::Itertools;

use crate::shop::Shop;

pub trait Whose {
    /// Commits the mended shop, and on a branch plants its fault again.
    fn break_on_a_branch(&self, path: &str) -> &Self;

    /// A line for each failure, with its origin.
    fn whose_failures(&self) -> String;

    /// The covered lines of one file.
    fn covered(&self, path: &str) -> String;

    /// The run says that planned tests got no result.
    fn left_out_tests(&self) -> bool;

    /// What the gate makes of one condition.
    fn status_of(&self, condition: &str) -> String;
}

impl Whose for Shop {
    fn break_on_a_branch(&self, path: &str) -> &Self {
        self.mend().commit("Base");
        self.branch("feature");
        self.replace(path, "rate += 5", "rate = 5")
    }

    fn whose_failures(&self) -> String {
        let outcome = self.run(&["check", "--format", "json"]).json();
        let failures = outcome["failures"].as_array().unwrap().iter();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        failures.map(|it| format!("{} {}", text(&it["origin"]), text(&it["name"]))).sorted().join("\n")
    }

    fn left_out_tests(&self) -> bool {
        self.shell("cat patchgate-reports/*/patchgate-run.json").stdout.contains(" left out ")
    }

    fn covered(&self, path: &str) -> String {
        self.reports()["covered"][path].to_string()
    }

    fn status_of(&self, condition: &str) -> String {
        let policy = self.outside("policy.yml");
        std::fs::write(&policy, format!("version: 1\nrules:\n  - id: rule\n    require: '{condition}'\n")).unwrap();
        let outcome = self.run(&["check", "--policy", policy.to_str().unwrap(), "--format", "json"]).json();
        outcome["rules"][0]["status"].as_str().unwrap().to_owned()
    }
}
