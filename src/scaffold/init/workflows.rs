//! The example workflows, with this project's tests, branch and toolchain put in.

use itertools::Itertools;

use super::toolchain::Toolchain;
use super::{PLACEHOLDER, Tests};

pub const GITHUB_FOLDER: &str = ".github/workflows";
pub const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
/// A component can be included only from the same instance, so the project gets a copy.
const GITLAB_COMPONENT: &str = ".gitlab/patchgate.yml";

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/workflows/", $name))
    };
}

/// In the examples, what lies between this and the first line that names patchgate is for pytest.
const TOOLCHAIN_STARTS: &str = "# What the tests need.";
const EXAMPLE_COMMAND: &str = "patchgate collect -- pytest";
const NO_COMMAND: &str = "patchgate --version # To run tests: patchgate collect -- COMMAND";

pub struct Project<'a> {
    pub toolchain: Toolchain,
    pub branch: &'a str,
    pub from: &'a str,
    pub tests: Option<&'a Tests>,
}

impl Project<'_> {
    /// Each file's path and text.
    pub fn github(&self, forks: bool) -> Vec<(String, String)> {
        let examples: &[_] = match forks {
            false => &[("patchgate", example!("approvals.yml"))],
            true => &[
                ("patchgate-tests", example!("forks/patchgate-tests.yml")),
                ("patchgate-review", example!("forks/patchgate-review.yml")),
                ("patchgate-gate", example!("forks/patchgate-gate.yml")),
                ("patchgate-sweep", example!("forks/patchgate-sweep.yml")),
            ],
        };
        let Toolchain { action, on_github, commands, .. } = &self.toolchain;
        let commands = on_github.iter().chain(commands).map(|command| format!("- run: {}", scalar(command)));
        let steps = action.lines().map(str::to_owned).chain(commands).collect_vec();
        let file = |(name, example): &(&str, &str)| (format!("{GITHUB_FOLDER}/{name}.yml"), self.fit(example, &steps));
        examples.iter().map(file).collect()
    }

    pub fn gitlab(&self) -> Vec<(String, String)> {
        let Toolchain { image, on_gitlab, commands, .. } = &self.toolchain;
        let steps = on_gitlab.iter().chain(commands).map(|command| format!("- {}", scalar(command))).collect_vec();
        let example = example!("gitlab-ci.yml").replace("image: python:3", &format!("image: {image}"));
        vec![
            (GITLAB_COMPONENT.to_owned(), include_str!("../../../templates/patchgate.yml").to_owned()),
            (GITLAB_PIPELINE.to_owned(), self.fit(&example, &steps)),
        ]
    }

    fn fit(&self, example: &str, steps: &[String]) -> String {
        let (mut fitted, mut lines) = (Vec::new(), example.lines().peekable());
        while let Some(line) = lines.next() {
            if let Some(indent) = line.strip_suffix(TOOLCHAIN_STARTS) {
                lines.peeking_take_while(|line| !line.contains("patchgate")).for_each(drop);
                fitted.extend((!steps.is_empty()).then(|| line.to_owned()));
                fitted.extend(steps.iter().map(|step| format!("{indent}{step}")));
            } else if let Some((start, end)) = line.split_once(EXAMPLE_COMMAND) {
                let command =
                    self.tests.map_or(NO_COMMAND.to_owned(), |tests| scalar(&format!("{}{end}", tests.command)));
                fitted.push(format!("{start}{command}"));
            } else if let Some(start) = line.strip_suffix("[main]") {
                fitted.push(format!("{start}[{}]", serde_json::Value::from(self.branch)));
            } else {
                fitted.push(line.replace(PLACEHOLDER, self.from));
            }
        }
        fitted.join("\n") + "\n"
    }
}

/// A command as a YAML value. It starts with a program's name, so only its middle and end can mislead.
fn scalar(command: &str) -> String {
    let misleads = command.contains(": ") || command.contains(" #") || command.ends_with(':');
    match misleads || command.contains(char::is_control) {
        true => serde_json::Value::from(command).to_string(),
        false => command.to_owned(),
    }
}
