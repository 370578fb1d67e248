//! Finds the jobs that run the tests in a project's own GitHub workflows.

mod copy;
mod expression;
mod matrix;

use std::fs;

use expression::Known;
use itertools::Itertools;
use patchgate_collect::Survey;
use serde_json::Value;

use super::job::{self, Candidate, Job};
use super::workflows::GITHUB_FOLDER;
use super::yaml::{self, Table};
use super::{Note, yaml::entries};

/// GitHub nests reusable workflows ten deep at most.
const MAX_DEPTH: u8 = 10;

/// A job's copy, or why none can be made.
type Copied = Result<(Job, Vec<Note>), &'static str>;

/// The paths of the workflows, from the repository's top.
pub fn workflow_paths(survey: &Survey) -> Vec<String> {
    let files = fs::read_dir(survey.path(GITHUB_FOLDER)).into_iter().flatten().flatten();
    let paths = files.map(|entry| format!("{GITHUB_FOLDER}/{}", entry.file_name().display()));
    paths.filter(|path| path.ends_with(".yml") || path.ends_with(".yaml")).sorted().collect()
}

/// Copies of the jobs that the gate needs, which may be none.
pub fn test_jobs(survey: &Survey, notes: &mut Vec<Note>) -> Vec<Job> {
    let mut search = Search { survey, found: Vec::new(), notes };
    for path in workflow_paths(survey) {
        let Some(workflow) = search.read(&path) else { continue };
        let on = &workflow.content["on"];
        let has = |event: &str| on.get(event).is_some() || yaml::items(on).contains(&event.into());
        let is_for_tags = on["push"].get("tags").is_some() && on["push"].get("branches").is_none();
        let runs_on_requests = has("pull_request") || has("merge_group");
        if runs_on_requests || (has("push") && !is_for_tags) {
            search.add_jobs(&Workflow { runs_on_requests, ..workflow }, &Known::default(), MAX_DEPTH);
        }
    }
    let Search { found, notes, .. } = search;
    let (chosen, others) = job::choose(survey, found);
    let mut jobs = Vec::new();
    for Candidate { place, content, tests, .. } in chosen {
        match content {
            Ok((job, own_notes)) => {
                jobs.push(job);
                notes.extend(own_notes);
            }
            Err(cause) => notes.push(Note::NotCopied { place, cause, commands: tests.commands }),
        }
    }
    notes.extend((!others.is_empty()).then_some(Note::OtherJobs(others)));
    jobs
}

struct Workflow {
    path: String,
    text: String,
    content: Value,
    runs_on_requests: bool,
}

struct Search<'a> {
    survey: &'a Survey,
    found: Vec<Candidate<Copied>>,
    notes: &'a mut Vec<Note>,
}

impl Search<'_> {
    fn read(&mut self, path: &str) -> Option<Workflow> {
        let read = yaml::read(&self.survey.path(path));
        let (text, content) = read.map_err(|error| self.notes.push(Note::unreadable(path, &error))).ok()?;
        Some(Workflow { path: path.to_owned(), text, content, runs_on_requests: false })
    }

    fn add_jobs(&mut self, workflow: &Workflow, known: &Known, depth: u8) {
        for (name, job) in entries(&workflow.content["jobs"]) {
            // A job with an environment deploys.
            if job.get("environment").is_some()
                || (workflow.runs_on_requests && on_request(known).holds(&job["if"]) == Some(false))
            {
                continue;
            }
            match job["uses"].as_str() {
                None => self.found.extend(copy::candidate(self.survey, workflow, name, job, known)),
                Some(called) => self.add_called_jobs(workflow, called, job, known, depth),
            }
        }
    }

    /// Only a workflow of this repository can be read.
    fn add_called_jobs(&mut self, caller: &Workflow, called: &str, job: &Value, known: &Known, depth: u8) {
        let path = called
            .strip_prefix("./")
            .filter(|path| depth > 0 && path.starts_with(GITHUB_FOLDER) && *path != caller.path);
        let Some(workflow) = path.and_then(|path| self.read(path)) else { return };
        let declared = entries(&workflow.content["on"]["workflow_call"]["inputs"]);
        let defaults: Table = declared.map(|(name, input)| (name.clone(), input["default"].clone())).collect();
        let workflow = Workflow { runs_on_requests: caller.runs_on_requests, ..workflow };
        let legs = matrix::legs(&known.fill(&job["strategy"]["matrix"])).unwrap_or_else(|| vec![Table::new()]);
        for group in matrix::by_part(legs, job) {
            let leg = group.iter().find(|leg| !Value::from((*leg).clone()).to_string().contains("windows"));
            let given = known.with("matrix", leg.unwrap_or(&group[0])).fill(&job["with"]);
            let inputs = Known::default().with("inputs", &defaults);
            self.add_jobs(&workflow, &inputs.with("inputs", given.as_object().unwrap_or(&Table::new())), depth - 1);
        }
    }
}

/// The gate's job does on every event what the project's job does for a pull request.
fn on_request(known: &Known) -> Known {
    let event = [("event_name", "pull_request"), ("ref", "refs/pull/1/merge")];
    known.with("github", &event.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect())
}
