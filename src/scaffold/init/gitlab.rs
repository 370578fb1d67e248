//! Finds the jobs that run the tests in a project's own `.gitlab-ci.yml`, and words what to change in them.

use itertools::Itertools;
use patchgate_collect::Survey;
use patchgate_core::paths;
use serde_json::{Value, json};

use super::job::{self, Candidate, Tests};
use super::shell::{self, Script};
use super::workflows::{GITLAB_PIPELINE, LEAVE_TO_GATE};
use super::{Note, toolchain, yaml};

/// GitLab's own limit for `extends` is eleven levels.
const MAX_DEPTH: u8 = 11;
/// Anchors and references can repeat each other without bound.
const MAX_LINES: usize = 1000;
const INSTALL: &str = "!reference [.patchgate-install, before_script]";
const REPORTS: &str = "patchgate-reports";

/// What to change in a pipeline that has tests.
pub struct Changes {
    pub tests: Vec<Tests>,
    /// For each job, the keys to set.
    pub jobs: String,
    pub has_workflow_rules: bool,
}

/// None if there is no pipeline, or it shows no tests.
pub fn changes(survey: &Survey, notes: &mut Vec<Note>) -> Option<Changes> {
    let mut pipeline = Pipeline { content: json!({}), read: Vec::new() };
    pipeline.include(survey, GITLAB_PIPELINE, notes);
    let names = yaml::entries(&pipeline.content).map(|(name, _)| name).filter(|name| !name.starts_with('.'));
    let (chosen, others) = job::choose(survey, names.filter_map(|name| pipeline.candidate(survey, name)).collect());
    if chosen.is_empty() {
        return None;
    }
    notes.extend((!others.is_empty()).then_some(Note::OtherJobs(others)));
    notes.extend(chosen.iter().filter(|it| !it.runs_on_requests).map(|it| Note::NotOnRequests(it.place.clone())));
    let is_small =
        |name: &str| ["alpine", "slim"].iter().any(|word| pipeline.setting(name, "image").to_string().contains(word));
    notes.extend(chosen.iter().filter(|it| is_small(&it.name)).map(|it| Note::MayLackCurl(it.place.clone())));
    Some(Changes {
        jobs: chosen.iter().map(|candidate| &candidate.content).join("\n\n"),
        tests: chosen.into_iter().map(|candidate| candidate.tests).collect(),
        has_workflow_rules: !pipeline.content["workflow"]["rules"].is_null(),
    })
}

struct Pipeline {
    /// With what it includes from this repository.
    content: Value,
    read: Vec<String>,
}

impl Pipeline {
    fn include(&mut self, survey: &Survey, path: &str, notes: &mut Vec<Note>) {
        let path = paths::join("", path);
        if self.read.contains(&path) || !survey.path(&path).is_file() {
            return;
        }
        self.read.push(path.clone());
        let content = match yaml::read(&survey.path(&path)) {
            Ok((_, content)) => content,
            Err(error) => return notes.push(Note::unreadable(&path, &error)),
        };
        for pattern in yaml::items(&content["include"]).iter().filter_map(|it| it.get("local").unwrap_or(it).as_str()) {
            let (start, end) = pattern
                .split_once('*')
                .map_or((pattern, ""), |(start, rest)| (start, rest.rsplit('*').next().unwrap_or(rest)));
            let start = start.trim_start_matches(['/']).trim_start_matches("./");
            let fits = |file: &&String| {
                if pattern.contains('*') { file.starts_with(start) && file.ends_with(end) } else { *file == start }
            };
            survey.files().iter().filter(fits).for_each(|file| self.include(survey, file, notes));
        }
        if content.is_object() {
            yaml::merge(&mut self.content, &content);
        }
    }

    /// A job's own value for `key`, or what it has through `extends`.
    fn inherited(&self, name: &str, key: &str, depth: u8) -> Value {
        let job = &self.content[name];
        let mut value = Value::Null;
        for parent in
            yaml::items(&job["extends"]).iter().filter_map(Value::as_str).filter(|it| depth > 0 && *it != name)
        {
            yaml::merge(&mut value, &self.inherited(parent, key, depth - 1));
        }
        yaml::merge(&mut value, &job[key]);
        value
    }

    /// Or else the pipeline's default.
    fn setting(&self, name: &str, key: &str) -> Value {
        let places =
            [self.inherited(name, key, MAX_DEPTH), self.content["default"][key].clone(), self.content[key].clone()];
        places.into_iter().find(|value| !value.is_null()).unwrap_or_default()
    }

    /// Adds a script's commands, with lists and references spelled out. One into another project stays a reference.
    fn spell_out(&self, script: &Value, depth: u8, commands: &mut Vec<Value>) {
        for item in yaml::items(script) {
            let target = item.get("reference").and_then(Value::as_array).and_then(|keys| {
                let [name, key, rest @ ..] = keys.as_slice() else { return None };
                let start = self.inherited(name.as_str()?, key.as_str()?, MAX_DEPTH);
                Some(rest.iter().fold(start, |value, key| value[yaml::text(key)].clone())).filter(|it| !it.is_null())
            });
            match target.as_ref().or(item.is_array().then_some(item)) {
                _ if commands.len() >= MAX_LINES => return,
                Some(inner) if depth > 0 => self.spell_out(inner, depth - 1, commands),
                _ => commands.push(item.clone()),
            }
        }
    }

    fn commands(&self, name: &str, key: &str) -> Vec<Value> {
        let mut commands = Vec::new();
        self.spell_out(&self.setting(name, key), MAX_DEPTH, &mut commands);
        commands
    }

    fn candidate(&self, survey: &Survey, name: &str) -> Option<Candidate<String>> {
        let own = |key| self.inherited(name, key, MAX_DEPTH);
        if own("script").is_null() || !own("environment").is_null() || own("when") == "manual" {
            return None;
        }
        let (before, commands) = (self.commands(name, "before_script"), self.commands(name, "script"));
        let uses_cmake = before.iter().chain(&commands).any(|command| yaml::text(command).contains("cmake "));
        // All commands of a job share one shell, and so its folder.
        let mut folder = String::new();
        let mut read = |command: &Value| {
            let (start, text) = (folder.clone(), command.as_str().unwrap_or_default());
            let text = if uses_cmake { shell::with_ctest(text) } else { text.to_owned() };
            (start, Script::read(survey, &text, &mut folder).keeping_all())
        };
        before.iter().map(&mut read).for_each(drop);
        let scripts = commands.iter().map(read).collect_vec();
        let least = shell::least_for_tests(scripts.iter().map(|(_, script)| script.purpose()))?;
        let with_tests = || scripts.iter().map(|(_, script)| script).filter(|script| script.purpose() >= least);
        let folder = with_tests().find_map(Script::folder_of_tests).unwrap_or_default().to_owned();
        let runner = with_tests().find_map(Script::runner).or_else(|| toolchain::likely_runner(survey, &folder));
        let place = format!("the job {name} of {GITLAB_PIPELINE}");
        let mut tests = Tests { runner, folder, commands: Vec::new(), origin: Some(place.clone()) };

        let flags = if own("parallel").is_number() { " --shard $CI_NODE_INDEX/$CI_NODE_TOTAL" } else { "" };
        let mut tools = toolchain::for_coverage(survey, &tests, "");
        let mut changed = Vec::new();
        for (original, (start, script)) in commands.iter().zip(&scripts) {
            if script.purpose() < least {
                changed.push(original.clone());
                continue;
            }
            let [before, command, after] = script.around_tests(least, "sh -ec", flags);
            let moved = script.folder_of_tests().filter(|_| before.contains("cd "));
            tests.commands.push(job::from_top(moved.unwrap_or(start), &command.replacen(flags, "", 1)));
            let parts = tools.drain(..).chain([before, format!("{command}{LEAVE_TO_GATE}"), after]);
            changed.extend(parts.filter(|text| !text.is_empty()).map(Value::from));
        }
        let only = own("only");
        Some(Candidate {
            name: name.to_owned(),
            purpose: with_tests().map(Script::purpose).max()?,
            runs_on_requests: only.is_null() || only.to_string().contains("merge_requests"),
            oddness: job::oddness(&self.setting(name, "image").to_string()) + usize::from(own("allow_failure") == true),
            content: self.keys_to_set(name, &before, &changed),
            place,
            tests,
        })
    }

    fn keys_to_set(&self, name: &str, before: &[Value], script: &[Value]) -> String {
        let list = |commands: &[Value]| {
            let line = |command: &Value| match command.get("reference") {
                Some(keys) => format!("    - !reference {keys}"),
                None => yaml::write(&json!([command]), "    "),
            };
            commands.iter().map(line).join("\n")
        };
        let mut extends = yaml::items(&self.content[name]["extends"]).to_vec();
        extends.push(".patchgate-collect".into());
        let mut lines = vec![yaml::write(&json!({name: {"extends": extends}}), "")];
        // The component's `before_script` and `artifacts` would take the place of those that the job inherits.
        if !before.is_empty() {
            lines.push(format!("  before_script:\n    - {INSTALL}\n{}", list(before)));
        }
        lines.push(format!("  script:\n{}", list(script)));
        let mut artifacts = self.setting(name, "artifacts");
        if artifacts.is_object() {
            let paths = yaml::items(&artifacts["paths"]).iter().cloned().chain([REPORTS.into()]).collect_vec();
            yaml::merge(&mut artifacts, &json!({"when": "always", "paths": paths}));
            lines.push(yaml::write(&json!({"artifacts": artifacts}), "  "));
        }
        lines.join("\n")
    }
}
