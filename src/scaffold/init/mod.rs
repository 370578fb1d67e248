//! A starter policy and workflow that fit the repository.

mod github;
mod gitlab;
mod host;
mod job;
mod layout;
mod shell;
mod toolchain;
mod workflows;
mod yaml;

pub use host::Host;
use itertools::Itertools;
pub use job::Tests;
use patchgate_collect::{Runner, Survey};
use patchgate_core::{Context, Error, Result, files};
use patchgate_git::Repo;
use patchgate_policy as policy;
use workflows::{GITLAB_PIPELINE, Project};

/// Stands for patchgate's own repository until the user names it.
pub const PLACEHOLDER: &str = "OWNER/patchgate";
const POLICY: &str = include_str!("policy.yml");
/// What the rules that need a test run read.
const TEST_FACTS: [&str; 2] = ["tests.", "coverage."];

/// What the user chose. The rest is detected.
pub struct Request {
    pub host: Option<Host>,
    /// A shell command that runs the tests.
    pub test: Option<String>,
    pub runner: Option<&'static dyn Runner>,
    /// Write the set-up that can post on pull requests from forks.
    pub forks: bool,
    /// patchgate's repository on GitHub, as `OWNER/NAME`.
    pub from: String,
}

/// What was found and done.
pub struct Setup {
    pub host: Host,
    /// One for each job.
    pub tests: Vec<Tests>,
    pub notes: Vec<Note>,
    /// Paths from the repository's top.
    pub written: Vec<String>,
    pub kept: Vec<String>,
    /// What to add to a `.gitlab-ci.yml` that was kept.
    pub to_merge: Option<String>,
}

/// What the user should know about the tests that the gate runs. A *place* is a job and its file, in words.
pub enum Note {
    Unreadable {
        path: String,
        cause: String,
    },
    /// A job runs the tests, but would not work as a copy.
    NotCopied {
        place: String,
        cause: &'static str,
        commands: Vec<String>,
    },
    /// The places of further tests, which the gate does not run.
    OtherJobs(Vec<String>),
    /// A script that is named like tests, but starts no known runner.
    StepLeftOut(String),
    SecretsLeftOut(Vec<String>),
    NotOnRequests(String),
    MayLackCurl(String),
    /// The pipeline's own `workflow:rules` decide whether a merge request gets a pipeline.
    OwnWorkflowRules,
    /// There is a command for tests, but no file looks like one.
    NoTestFiles,
}

impl Note {
    fn unreadable(path: &str, error: &Error) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: error.message().to_owned() }
    }
}

/// Writes the files that are missing, and changes none that exists.
pub fn init(repo: &Repo, request: &Request) -> Result<Setup> {
    let top = repo.workdir().ok_or_else(|| {
        Error::new("a bare repository has no place for new files").with_help("run `patchgate init` in a checkout")
    })?;
    let host = request.host.map_or_else(|| Host::detect(repo, top), Ok)?;
    if request.forks && host == Host::Gitlab {
        return Err(
            Error::new("--forks is for GitHub").with_help("GitLab runs the same pipeline for forks; leave it out")
        );
    }
    let survey = Survey::of(top);
    let project = Project { branch: &default_branch(repo), from: &request.from };
    let mut notes = Vec::new();
    let (tests, mut files) = match host {
        Host::Github => for_github(&survey, request, &project, &mut notes)?,
        Host::Gitlab => for_gitlab(&survey, request, &project, &mut notes)?,
    };
    notes.extend((!tests.is_empty() && !layout::has_test_files(&survey)).then_some(Note::NoTestFiles));

    let (mut written, mut kept, mut to_merge) = (Vec::new(), Vec::new(), None);
    match policy::FILE_NAMES.into_iter().find(|name| top.join(name).symlink_metadata().is_ok()) {
        Some(name) => kept.push(name.to_owned()),
        None => files.insert(0, (policy::FILE_NAMES[0].to_owned(), starter_policy(!tests.is_empty()))),
    }
    // A second gate would run the tests twice, and hold the merge with a result of its own.
    let gates = host.gates(&survey);
    let others = gates.iter().filter(|gate| files.iter().all(|(path, _)| path != *gate)).cloned().collect_vec();
    if !others.is_empty() {
        files.retain(|(path, _)| path == policy::FILE_NAMES[0]);
        kept.extend(others);
    }
    for (path, text) in files {
        if files::create(&top.join(&path), text.as_bytes()).context(format_args!("cannot write {path}"))? {
            written.push(path);
            continue;
        }
        if path == GITLAB_PIPELINE && gates.is_empty() {
            to_merge = Some(text);
        }
        kept.push(path);
    }
    Ok(Setup { host, tests, notes, written, kept, to_merge })
}

/// The tests, and each file's path and text.
type Planned = (Vec<Tests>, Vec<(String, String)>);

fn for_github(survey: &Survey, request: &Request, project: &Project, notes: &mut Vec<Note>) -> Result<Planned> {
    let mut jobs = if request.test.is_none() { github::test_jobs(survey, notes) } else { Vec::new() };
    if jobs.is_empty() {
        jobs = layout::parts(survey, request)?.into_iter().map(layout::Part::for_github).collect();
    }
    let files = project.github(&jobs, request.forks);
    Ok((jobs.into_iter().map(|job| job.tests).collect(), files))
}

fn for_gitlab(survey: &Survey, request: &Request, project: &Project, notes: &mut Vec<Note>) -> Result<Planned> {
    if let Some(changes) = request.test.is_none().then(|| gitlab::changes(survey, notes)).flatten() {
        notes.extend(changes.has_workflow_rules.then_some(Note::OwnWorkflowRules));
        return Ok((changes.tests, project.gitlab(&changes.jobs, !changes.has_workflow_rules)));
    }
    let parts = layout::parts(survey, request)?;
    let files = project.gitlab(&workflows::gitlab_jobs(&parts), true);
    Ok((parts.into_iter().map(|part| part.tests).collect(), files))
}

/// Without tests, a rule about them would leave every change undecided.
fn starter_policy(has_tests: bool) -> String {
    let switch_off = |line: &str| match line.strip_prefix("  ") {
        Some(rest) if !rest.starts_with('#') => format!("  # {rest}"),
        _ => line.to_owned(),
    };
    let paragraph = |text: &str| match !has_tests && TEST_FACTS.iter().any(|fact| text.contains(fact)) {
        true => text.lines().map(switch_off).join("\n"),
        false => text.to_owned(),
    };
    POLICY.split("\n\n").map(paragraph).join("\n\n")
}

fn default_branch(repo: &Repo) -> String {
    // Before the first commit, only HEAD names it.
    let checked_out = || Some(repo.raw().find_reference("HEAD").ok()?.symbolic_target().ok()??.to_owned());
    let name = repo.default_branch().or_else(checked_out).unwrap_or_else(|| "main".into());
    name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/origin/").to_owned()
}
