//! Copies what one job of a workflow does to install and test, and nothing else of it.

use itertools::Itertools;
use patchgate_collect::{Ecosystem, Survey};
use patchgate_core::{paths, pattern};
use serde_json::{Value, json};

use super::expression::Known;
use super::{Copied, Workflow, matrix, on_request};
use crate::scaffold::init::job::{self, Candidate, Job, Step, Tests};
use crate::scaffold::init::shell::{self, Purpose, Script};
use crate::scaffold::init::yaml::{self, Table};
use crate::scaffold::init::{Note, toolchain};

const COPIED_SETTINGS: [&str; 6] = ["runs-on", "timeout-minutes", "container", "services", "env", "defaults"];
const COPIED_CHECKOUT_INPUTS: [&str; 3] = ["submodules", "lfs", "fetch-tags"];

pattern!(
    ASIDE_ACTION,
    r"(?i)codecov|coveralls|upload|lint|pre-commit|clippy|ruff|black|sonar|codeql|publish|deploy|login|credentials|report|comment"
);
pattern!(SECRET, r"\bsecrets\.(\w+)");
pattern!(HOSTED, r#"^\[?"(ubuntu|macos)-[\w.-]+"\]?$"#);
pattern!(RETIRED_IMAGE, r"^ubuntu-(16|18|20)\.04$");

/// None if the job runs no tests.
pub fn candidate(
    survey: &Survey,
    workflow: &Workflow,
    name: &str,
    job: &Value,
    known: &Known,
) -> Option<Candidate<Copied>> {
    let mut whole = json!({"env": workflow.content["env"], "defaults": workflow.content["defaults"]});
    yaml::merge(&mut whole, job);
    let source = Source { survey, job: &whole, known };
    let legs = matrix::legs(&on_request(known).fill(&job["strategy"]["matrix"]));
    let is_matrix_known = legs.is_some();
    let groups = matrix::by_part(legs.unwrap_or_else(|| vec![Table::new()]), &whole);
    let best_of = |group: &Vec<Table>| {
        let (windows, others): (Vec<_>, Vec<_>) = group.iter().partition(|leg| source.system(leg) == "Windows");
        others.into_iter().chain(windows).find(|leg| source.plan(leg, &[]).is_some()).cloned()
    };
    let legs = groups.iter().filter_map(best_of).collect_vec();
    let first = legs.first()?;
    let keys = legs.iter().flat_map(Table::keys).unique();
    let varying = keys.filter(|key| !legs.iter().map(|leg| leg.get(*key)).all_equal()).cloned().collect_vec();

    let place = format!("the job {name} of {}", workflow.path);
    let fixed = first.iter().filter(|(key, value)| !varying.contains(key) && !value.is_object() && *value != "");
    let fixed = fixed.map(|(key, value)| format!("{key} {}", yaml::text(value))).join(", ");
    let origin = if fixed.is_empty() { place.clone() } else { format!("{place}, with {fixed}") };
    let example = source.plan(first, &[])?;
    let tests = Tests { origin: Some(origin), ..example.tests(survey) };
    let content = match source.plan(first, &varying) {
        _ if !is_matrix_known => Err("its matrix is made while it runs"),
        _ if source.system(first) == "Windows" => Err("it runs only on Windows"),
        _ if !workflow.runs_on_requests && !HOSTED.is_match(&source.machine(first)) => {
            Err("it runs on a machine of your own, which pull requests do not reach today")
        }
        None => Err("its test command comes from its matrix"),
        Some(plan) => plan.copy(survey, tests.clone(), &workflow.text).map(|(mut job, notes)| {
            if legs.len() > 1 {
                let kept =
                    |leg: &Table| Value::from_iter(leg.clone().into_iter().filter(|(key, _)| varying.contains(key)));
                let include = legs.iter().map(kept).collect_vec();
                job.settings.insert("strategy".into(), json!({"fail-fast": false, "matrix": {"include": include}}));
            }
            (job, notes)
        }),
    };
    let toolchains =
        example.steps.iter().filter_map(|it| it.step["uses"].as_str().map(|uses| (uses, &it.step["with"])));
    let is_nightly = |(uses, with): &(&str, &Value)| uses.ends_with("@nightly") || with["toolchain"] == "nightly";
    Some(Candidate {
        name: name.to_owned(),
        place,
        purpose: example.steps.iter().map(|step| step.purpose).max()?,
        runs_on_requests: workflow.runs_on_requests,
        oddness: matrix::oddness_of(first)
            + toolchains.filter(is_nightly).count()
            + usize::from(source.system(first) != "Linux")
            + example.steps.iter().filter(|it| is_other_repository(&it.step["with"])).count()
            + usize::from(content.is_err()),
        tests,
        content,
    })
}

struct Source<'a> {
    survey: &'a Survey,
    /// With the workflow's `env` and `defaults`.
    job: &'a Value,
    known: &'a Known,
}

/// A job's steps for one leg, up to the last that runs tests.
struct Plan {
    settings: Table,
    steps: Vec<ReadStep>,
    /// The least purpose of a step that runs tests.
    least: Purpose,
    /// The scripts that are only named like tests, in a job that has better ones.
    passed_over: Vec<String>,
}

struct ReadStep {
    step: Value,
    script: Option<Script>,
    purpose: Purpose,
    /// Where it starts, from the top of the workspace.
    folder: String,
    /// Like `bash -ec`.
    shell: &'static str,
}

impl Source<'_> {
    fn machine(&self, leg: &Table) -> String {
        self.known.with("matrix", leg).fill(&self.job["runs-on"]).to_string().to_lowercase()
    }

    /// As `runner.os` names it.
    fn system(&self, leg: &Table) -> &'static str {
        let machine = self.machine(leg);
        ["Windows", "macOS"].into_iter().find(|name| machine.contains(&name.to_lowercase())).unwrap_or("Linux")
    }

    fn plan(&self, leg: &Table, varying: &[String]) -> Option<Plan> {
        let runner = Table::from_iter([("os".to_owned(), self.system(leg).into())]);
        let of_leg = self.known.with("matrix", leg).with("runner", &runner);
        let known = of_leg.clone().except_matrix_keys(varying);
        let settings = COPIED_SETTINGS.iter().filter(|key| !self.job[key].is_null());
        let settings: Table = settings.map(|key| ((*key).to_owned(), known.fill(&self.job[key]))).collect();
        let uses_cmake = self.job["steps"].to_string().contains("cmake ");
        let steps = yaml::items(&self.job["steps"]).iter().filter(|step| step.is_object());
        let steps = steps.filter(|step| on_request(&known).holds(&step["if"]) != Some(false));
        let steps = steps.collect_vec();
        let variables = settled_variables(&known.fill(&self.job["env"]), &steps);
        let (known, of_leg) = (known.with("env", &variables), of_leg.with("env", &variables));
        let steps = steps.into_iter().filter(|step| known.holds(&step["if"]) != Some(false));
        let mut steps = steps.map(|step| self.read_step(step, &known, &of_leg, uses_cmake)).collect_vec();
        let least = shell::least_for_tests(steps.iter().map(|step| step.purpose))?;
        let passed_over = steps.extract_if(.., |step| step.purpose == Purpose::OtherTests && step.purpose < least);
        let passed_over = passed_over.map(|it| yaml::text(&it.step["run"])).collect();
        steps.truncate(steps.iter().rposition(|step| step.purpose >= least)? + 1);
        Some(Plan { settings, steps, least, passed_over })
    }

    /// `of_leg` knows the whole leg, by which a folder that comes from the matrix can still be looked into.
    fn read_step(&self, original: &Value, known: &Known, of_leg: &Known, uses_cmake: bool) -> ReadStep {
        let mut step = known.fill(original);
        match known.holds(&original["if"]) {
            Some(_) => remove(&mut step, "if"),
            None => step["if"] = known.fill_condition(&original["if"]),
        }
        if action(&step) == "actions-rs/cargo" {
            let words = ["command", "args"].map(|input| yaml::text(&step["with"][input]));
            step["run"] = format!("cargo {}", words.join(" ")).trim().into();
            ["uses", "with"].into_iter().for_each(|key| remove(&mut step, key));
        }
        let setting = |key: &str| yaml::text(&of_leg.fill(step.get(key).unwrap_or(&self.job["defaults"]["run"][key])));
        let folder = paths::join("", setting("working-directory").trim_start_matches("${{ github.workspace }}"));
        let shell = setting("shell");
        let is_bash = shell.is_empty() || shell.starts_with("bash") || shell.starts_with("sh");
        let text = step.get("run").filter(|_| is_bash).map(yaml::text);
        let text = text.map(|text| if uses_cmake { shell::with_ctest(&text) } else { text });
        let script = text.map(|text| Script::read(self.survey, &text, &mut folder.clone()));
        let otherwise = if ASIDE_ACTION.is_match(&action(&step)) { Purpose::Aside } else { Purpose::Preparation };
        let purpose = script.as_ref().map_or(otherwise, Script::purpose);
        let shell = if shell == "bash" || shell.contains("pipefail") { "bash -eo pipefail -c" } else { "bash -ec" };
        ReadStep { step, script, purpose, folder, shell }
    }
}

impl Plan {
    fn tests(&self, survey: &Survey) -> Tests {
        let tests = self.steps.iter().filter(|step| step.purpose >= self.least);
        let tests = tests.filter_map(|step| Some((step, step.script.as_ref()?))).collect_vec();
        let folder = tests.iter().find_map(|(_, script)| script.folder_of_tests()).unwrap_or_default().to_owned();
        let seen = tests.iter().find_map(|(_, script)| script.runner());
        let command = |(step, script): &(&ReadStep, &Script)| {
            let [before, command, _] = script.around_tests(self.least, step.shell, "");
            let moved = script.folder_of_tests().filter(|_| before.contains("cd "));
            job::from_top(moved.unwrap_or(&step.folder), &command)
        };
        let runner = seen.or_else(|| toolchain::likely_runner(survey, &folder));
        Tests { runner, commands: tests.iter().map(command).collect(), folder, origin: None }
    }

    fn copy(self, survey: &Survey, tests: Tests, text: &str) -> Copied {
        let mut job =
            Job { tests, settings: self.settings, checkout: Table::new(), steps: Vec::new(), source: text.to_owned() };
        let mut notes = self.passed_over.into_iter().map(Note::StepLeftOut).collect_vec();
        let conditions = self.steps.iter().filter(|step| step.purpose >= self.least).map(|it| it.step["if"].clone());
        let conditions = conditions.collect_vec();
        let last = self.steps.len() - 1;
        for (at, ReadStep { mut step, script, purpose, shell, .. }) in self.steps.into_iter().enumerate() {
            // The tests always run, and so does what ran whenever they did.
            if conditions.contains(&step["if"]) || yaml::text(&step["if"]).contains("needs.") {
                remove(&mut step, "if");
            }
            match script {
                _ if action(&step) == "actions/download-artifact" => return Err("it uses another job's files"),
                _ if action(&step) == "actions/checkout" && !is_other_repository(&step["with"]) => {
                    job.checkout = checkout_inputs(&step["with"])?;
                }
                Some(script) if purpose >= self.least => {
                    let [before, command, after] = script.around_tests(self.least, shell, "");
                    let lines = [before, command, if at == last { String::new() } else { after }];
                    step["run"] = lines.iter().filter(|text| !text.is_empty()).join("\n").into();
                    job.steps.push(Step::Test(step));
                }
                // A later step may read the outputs of one with an id.
                _ if step.get("id").is_some() => job.steps.push(Step::Prepare(step)),
                _ if purpose == Purpose::Aside => {}
                Some(script) => {
                    step["run"] = script.needed_text().into();
                    job.steps.push(Step::Prepare(step));
                }
                None => job.steps.push(Step::Prepare(step)),
            }
        }
        let secrets = leave_out_secrets(&mut job)?;
        notes.extend((!secrets.is_empty()).then_some(Note::SecretsLeftOut(secrets)));
        let steps = job.steps.iter().map(|(Step::Prepare(step) | Step::Test(step))| step);
        if steps.chain(job.settings.values()).any(|value| value.to_string().contains("needs.")) {
            return Err("it uses another job's outputs");
        }
        if job.settings.get("runs-on").is_none_or(|machine| RETIRED_IMAGE.is_match(&yaml::text(machine))) {
            job.settings.insert("runs-on".into(), "ubuntu-latest".into());
        }
        add_coverage_tools(survey, &mut job);
        Ok((job, notes))
    }
}

/// The job's variables that hold plain text, and that none of its steps sets again.
fn settled_variables(env: &Value, steps: &[&Value]) -> Table {
    let is_set = |name: &str| {
        steps
            .iter()
            .any(|step| step["env"].get(name).is_some() || yaml::text(&step["run"]).contains(&format!("{name}=")))
    };
    let settled = yaml::entries(env).filter(|(name, value)| !is_set(name) && !yaml::text(value).contains("${{"));
    settled.map(|(name, value)| (name.clone(), yaml::text(value).into())).collect()
}

/// Without its version, in lower case. Empty for a script.
fn action(step: &Value) -> String {
    yaml::text(&step["uses"]).split('@').next().unwrap_or_default().to_lowercase()
}

fn remove(table: &mut Value, key: &str) {
    table.as_object_mut().map(|table| table.shift_remove(key));
}

fn is_other_repository(inputs: &Value) -> bool {
    inputs["repository"].as_str().is_some_and(|name| !name.contains("github."))
}

fn checkout_inputs(inputs: &Value) -> Result<Table, &'static str> {
    if !paths::join("", &yaml::text(&inputs["path"])).is_empty() {
        return Err("it checks the project out into a folder");
    }
    // The whole history is for tools that take a version from the tags.
    let is_copied =
        |key: &str| COPIED_CHECKOUT_INPUTS.contains(&key) || (key == "fetch-depth" && yaml::text(&inputs[key]) == "0");
    Ok(yaml::entries(inputs)
        .filter(|(key, _)| is_copied(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect())
}

/// The new job runs a pull request's code, so it gets a secret only if someone decides so. Returns their names.
fn leave_out_secrets(job: &mut Job) -> Result<Vec<String>, &'static str> {
    fn secrets_in(value: &Value) -> Vec<String> {
        let text = value.to_string();
        // That token has only the job's own permissions.
        let names = SECRET.captures_iter(&text).map(|found| found[1].to_owned());
        names.filter(|name| !name.eq_ignore_ascii_case("GITHUB_TOKEN")).collect()
    }
    fn strip(table: &mut Table, names: &mut Vec<String>) {
        table.retain(|_, value| match value {
            Value::Object(inner) if !inner.is_empty() => {
                strip(inner, names);
                !inner.is_empty()
            }
            other => {
                let found = secrets_in(other);
                names.extend_from_slice(&found);
                found.is_empty()
            }
        });
    }
    let mut names = Vec::new();
    strip(&mut job.settings, &mut names);
    for Step::Prepare(step) | Step::Test(step) in &mut job.steps {
        if !secrets_in(&step["run"]).is_empty() {
            return Err("its commands hold a secret");
        }
        step.as_object_mut().into_iter().for_each(|table| strip(table, &mut names));
    }
    Ok(names.into_iter().unique().collect())
}

fn add_coverage_tools(survey: &Survey, job: &mut Job) {
    let mut commands =
        toolchain::for_coverage(survey, &job.tests, if job.settings.contains_key("container") { "" } else { "sudo " });
    for Step::Prepare(step) | Step::Test(step) in &mut job.steps {
        if action(step) == "shivammathur/setup-php" {
            commands.clear();
            if yaml::text(&step["with"]["coverage"]) != "xdebug" {
                yaml::merge(step, &json!({"with": {"coverage": "pcov"}}));
            }
        }
    }
    let first_test = job.steps.iter().position(|step| matches!(step, Step::Test(_))).unwrap_or_default();
    job.steps
        .splice(first_test..first_test, commands.into_iter().map(|command| Step::Prepare(json!({"run": command}))));
    if job.tests.ecosystem() == Some(Ecosystem::CMake)
        && let Value::Object(env) = job.settings.entry("env").or_insert(json!({}))
    {
        // CMake takes a new build's flags from these.
        for name in ["CFLAGS", "CXXFLAGS"] {
            let flags = env.entry(name).or_insert(Value::Null);
            *flags = format!("{} --coverage", yaml::text(flags)).trim().into();
        }
    }
}
