//! The example workflows, with this project's branch and its jobs put in.

use itertools::Itertools;
use serde_json::{Value, json};

use super::job::{Job, Step};
use super::layout::Part;
use super::toolchain::PLAIN_IMAGE;
use super::{PLACEHOLDER, yaml};

pub const GITHUB_FOLDER: &str = ".github/workflows";
pub const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
/// A component can be included only from the same instance, so the project gets a copy.
const GITLAB_COMPONENT: &str = ".gitlab/patchgate.yml";

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/workflows/", $name))
    };
}

pub const LEAVE_TO_GATE: &str = " || leave_to_patchgate";
const NO_COMMAND: &str = "echo 'No tests run here. Replace this with: patchgate collect -- COMMAND'";
const STEP_INDENT: &str = "      ";

pub struct Project<'a> {
    pub branch: &'a str,
    pub from: &'a str,
}

impl Project<'_> {
    /// Each file's path and text.
    pub fn github(&self, jobs: &[Job], forks: bool) -> Vec<(String, String)> {
        let examples: &[_] = match forks {
            false => &[("patchgate", example!("approvals.yml"))],
            true => &[
                ("patchgate-tests", example!("forks/patchgate-tests.yml")),
                ("patchgate-review", example!("forks/patchgate-review.yml")),
                ("patchgate-gate", example!("forks/patchgate-gate.yml")),
                ("patchgate-sweep", example!("forks/patchgate-sweep.yml")),
            ],
        };
        let file = |(name, example): &(&str, &str)| {
            (format!("{GITHUB_FOLDER}/{name}.yml"), with_jobs(&self.fit(example), jobs))
        };
        examples.iter().map(file).collect()
    }

    /// `jobs` takes the place of the example's job.
    pub fn gitlab(&self, jobs: &str, with_rules: bool) -> Vec<(String, String)> {
        let example = self.fit(example!("gitlab-ci.yml"));
        let [include, rules, _] = example.split("\n\n").collect_vec().try_into().expect("the example has three parts");
        let parts = [Some(include), with_rules.then_some(rules), Some(jobs)];
        vec![
            (GITLAB_COMPONENT.to_owned(), include_str!("../../../templates/patchgate.yml").to_owned()),
            (GITLAB_PIPELINE.to_owned(), parts.into_iter().flatten().join("\n\n") + "\n"),
        ]
    }

    fn fit(&self, example: &str) -> String {
        let branches = format!("[{}]", Value::from(self.branch));
        example.replace("\r\n", "\n").replace(PLACEHOLDER, self.from).replace("[main]", &branches)
    }
}

/// `test` for one job, and else a name for each, after its folder or its language.
fn job_names<'a>(tests: impl ExactSizeIterator<Item = &'a super::Tests>) -> Vec<String> {
    if tests.len() <= 1 {
        return vec!["test".to_owned()];
    }
    let mut names: Vec<String> = Vec::new();
    for tests in tests {
        let words = if tests.folder.is_empty() { tests.runner.map_or("other", |it| it.name()) } else { &tests.folder };
        let name = format!("test-{}", words.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"));
        names.push(if names.contains(&name) { format!("{name}-{}", names.len() + 1) } else { name });
    }
    names
}

pub fn gitlab_jobs(parts: &[Part]) -> String {
    let job = |name: &str, image: &str, script: Vec<String>| {
        yaml::write(&json!({name: {"extends": ".patchgate-collect", "image": image, "script": script}}), "")
    };
    if parts.is_empty() {
        return job("test", PLAIN_IMAGE, vec![NO_COMMAND.to_owned()]);
    }
    let names = job_names(parts.iter().map(|part| &part.tests));
    names.iter().zip(parts).map(|(name, part)| job(name, part.toolchain.image, part.for_gitlab())).join("\n\n")
}

/// The example, with these jobs in the place of its job `test`.
fn with_jobs(example: &str, jobs: &[Job]) -> String {
    let Some((before, rest)) = example.split_once("  test:\n") else { return example.to_owned() };
    let (pattern, after) = rest.split_once("\n\n").expect("another job follows");
    let names = job_names(jobs.iter().map(|job| &job.tests));
    let texts = match jobs {
        [] => vec![job_text(pattern, "test", None)],
        _ => names.iter().zip(jobs).map(|(name, job)| job_text(pattern, name, Some(job))).collect(),
    };
    let needs = if jobs.len() > 1 { format!("needs: [{}]", names.join(", ")) } else { "needs: test".to_owned() };
    format!("{before}{}\n\n{}", texts.join("\n\n"), after.replace("needs: test", &needs))
}

/// `pattern` is the example's job, whose own steps for pytest are left out.
fn job_text(pattern: &str, name: &str, job: Option<&Job>) -> String {
    let cut = |text: &'_ str, mark: &str| text.find(mark).expect("the example has this line");
    let toolchain_starts = cut(pattern, "      # What the tests need.");
    let line_of = |mark: &str| pattern[..cut(pattern, mark)].rfind('\n').map_or(0, |at| at + 1);
    let (setup_starts, upload_starts) = (line_of("/actions/setup@"), line_of("/actions/upload@"));
    let setup = pattern[setup_starts..].lines().next().unwrap_or_default();
    // What the example's test step has beside its command and id.
    let going_on = pattern[line_of("# The gate decides")..upload_starts].trim_end();
    let (mut head, mut upload) = (pattern[..toolchain_starts].to_owned(), pattern[upload_starts..].to_owned());

    let no_tests = [Step::Test(json!({"run": NO_COMMAND}))];
    let mut lines = Vec::new();
    let mut outcomes = Vec::new();
    for step in job.map_or(&no_tests[..], |job| &job.steps) {
        match step {
            Step::Prepare(step) => lines.push(yaml::write(&json!([step]), STEP_INDENT)),
            Step::Test(step) => {
                lines.extend(outcomes.is_empty().then(|| setup.to_owned()));
                let numbered =
                    if outcomes.is_empty() { "tests".to_owned() } else { format!("tests-{}", outcomes.len() + 1) };
                let id = step["id"].as_str().map_or(numbered, str::to_owned);
                outcomes.push(format!("steps.{id}.outcome"));
                let keys = yaml::entries(step).filter(|(key, _)| *key != "continue-on-error");
                let mut step: Value = keys.map(|(key, value)| (key.clone(), value.clone())).collect();
                step["id"] = id.into();
                lines.push(format!("{}\n{going_on}", yaml::write(&json!([step]), STEP_INDENT)));
            }
        }
    }
    let last = outcomes.pop().unwrap_or_default();
    let failed = outcomes.iter().map(|outcome| format!("{outcome} == 'failure' && 'failure' || ")).join("");
    upload = upload.replace("steps.tests.outcome", &format!("{failed}{last}"));
    let mut steps = lines.join("\n");
    if let Some(job) = job {
        head = head.replace("    runs-on: ubuntu-latest", &yaml::write(&job.settings.clone().into(), "    "));
        if job.checkout.contains_key("fetch-depth") {
            head.truncate(cut(&head, "          # After a failure"));
        }
        head.extend((!job.checkout.is_empty()).then(|| yaml::write(&job.checkout.clone().into(), "          ") + "\n"));
        steps = steps.lines().map(|line| with_version_comment(line, &job.source)).join("\n");
    }
    let comment = match job.and_then(|job| job.tests.origin.as_deref()) {
        Some(origin) => format!("{STEP_INDENT}# From {}.\n", patchgate_core::terminal::inert(origin)),
        None => String::new(),
    };
    format!("  {name}:\n{head}{comment}{steps}\n{upload}")
}

/// An action that is pinned to a commit has its version in a comment, which Dependabot keeps up to date.
fn with_version_comment(line: &str, source: &str) -> String {
    let action = line.trim_start_matches([' ', '-']).strip_prefix("uses: ");
    let rest = action.and_then(|action| {
        source.split(['\r', '\n']).find_map(|line| line.split_once(action)?.1.trim().strip_prefix('#'))
    });
    rest.map_or(line.to_owned(), |comment| format!("{line} #{}", patchgate_core::terminal::inert(comment)))
}
