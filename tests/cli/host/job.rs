//! A CI job as each host sets it up: a shallow checkout, variables and an event.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::mock::{GITHUB_TOKEN, GITLAB_TOKEN, JOB_TOKEN};
use super::*;
use crate::support::Run;

pub struct Job<'a> {
    world: &'a World,
    folder: PathBuf,
    variables: BTreeMap<String, String>,
    args: Vec<String>,
}

impl<'a> Job<'a> {
    /// GitHub checks out the merge commit, and GitLab's detached pipeline the head.
    pub fn for_pull_request(world: &'a World) -> Self {
        let pull = world.pull();
        let job = Self::at(world, &world.pick(world.id("refs/pull/7/merge"), pull.head.clone()));
        match world.host {
            Host::GitHub => job.event("pull_request", Self::pull_payload(world)),
            Host::GitLab => job.set(&[
                ("CI_MERGE_REQUEST_IID", "7"),
                ("CI_MERGE_REQUEST_EVENT_TYPE", "detached"),
                ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
                ("CI_MERGE_REQUEST_PROJECT_PATH", "acme/shop"),
                ("CI_MERGE_REQUEST_PROJECT_URL", &format!("{}/acme/shop", world.mock.url)),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", &pull.branch),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", ""),
                ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", &pull.base),
                ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
                ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &world.project.git(&["merge-base", &pull.base, &pull.head])),
            ]),
        }
    }

    /// The job that a push of the branch's present tip starts.
    pub fn for_push(world: &'a World, branch: &str, before: &str) -> Self {
        let after = world.id(branch);
        let variables =
            [("CI_PIPELINE_SOURCE", "push"), ("CI_COMMIT_BRANCH", branch), ("CI_COMMIT_BEFORE_SHA", before)];
        let payload = json!({"ref": format!("refs/heads/{branch}"), "before": before, "after": after});
        Self::at(world, &after).set(&variables).event("push", payload)
    }

    pub fn pull_payload(world: &World) -> Value {
        let state = world.mock.state();
        json!({"pull_request": mock::pull_json(&state, &state.pulls[0])})
    }

    /// A job on `commit`, as yet with no event.
    pub fn at(world: &'a World, commit: &str) -> Self {
        world.jobs.set(world.jobs.get() + 1);
        let (number, url) = (world.jobs.get().to_string(), world.mock.url.as_str());
        let folder = world.project.outside(&format!("job-{number}"));
        let job = Self { world, folder, variables: BTreeMap::new(), args: Vec::new() };
        fs::create_dir_all(job.checkout()).unwrap();
        let login = world.pick(String::new(), format!("gitlab-ci-token:{JOB_TOKEN}@"));
        job.git(&["init", "-q", "--template="]);
        job.git(&["fetch", "-q", "--depth=1", &format!("file://{}", world.project.root().display()), commit]);
        job.git(&["checkout", "-q", commit]);
        job.git(&["remote", "add", "origin", &format!("{}/acme/shop.git", url.replace("://", &format!("://{login}")))]);

        // Whatever is meant for another machine goes to the mock, which fails the test for it.
        let job = job.set(&["http_proxy", "https_proxy", "all_proxy"].map(|name| (name, url)));
        let job = job.set(&[("no_proxy", "127.0.0.1"), ("CI", "true")]);
        let [output, summary, checkout] = ["output", "summary", "checkout"].map(|name| job.path(name));
        match world.host {
            Host::GitHub => job.set(&[
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_REPOSITORY", "acme/shop"),
                ("GITHUB_SERVER_URL", url),
                ("GITHUB_API_URL", url),
                ("GITHUB_GRAPHQL_URL", &format!("{url}/graphql")),
                ("GITHUB_TOKEN", GITHUB_TOKEN),
                ("GITHUB_SHA", commit),
                ("GITHUB_RUN_ID", &number),
                ("GITHUB_RUN_ATTEMPT", "1"),
                ("GITHUB_WORKFLOW_REF", "acme/shop/.github/workflows/ci.yml@refs/pull/7/merge"),
                ("GITHUB_JOB", "test"),
                ("GITHUB_OUTPUT", &output),
                ("GITHUB_STEP_SUMMARY", &summary),
            ]),
            Host::GitLab => job.set(&[
                ("GITLAB_CI", "true"),
                ("CI_API_V4_URL", &format!("{url}/api/v4")),
                ("CI_PROJECT_ID", "1"),
                ("CI_PROJECT_PATH", "acme/shop"),
                ("CI_PROJECT_URL", &format!("{url}/acme/shop")),
                ("CI_PROJECT_DIR", &checkout),
                ("CI_DEFAULT_BRANCH", "main"),
                ("CI_COMMIT_SHA", commit),
                ("CI_JOB_ID", &number),
                ("CI_JOB_NAME", "test"),
                ("CI_JOB_TOKEN", JOB_TOKEN),
                ("PATCHGATE_TOKEN", GITLAB_TOKEN),
            ]),
        }
    }

    pub fn event(self, name: &str, mut payload: Value) -> Self {
        payload["repository"] = json!({"default_branch": "main"});
        let path = self.path("event.json");
        fs::write(&path, payload.to_string()).unwrap();
        self.set(&[("GITHUB_EVENT_NAME", name), ("GITHUB_EVENT_PATH", &path)])
    }

    /// An empty value is as good as none.
    pub fn set(mut self, variables: &[(&str, &str)]) -> Self {
        self.variables.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        self
    }

    pub fn token(self, token: &str) -> Self {
        let name = self.world.pick("GITHUB_TOKEN", "PATCHGATE_TOKEN");
        self.set(&[(name, token)])
    }

    pub fn named(self, name: &str) -> Self {
        self.set(&[("GITHUB_JOB", name), ("CI_JOB_NAME", name)])
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(ToString::to_string));
        self
    }

    pub fn junit(self, report: &str) -> Self {
        fs::write(self.checkout().join("junit.xml"), report).unwrap();
        self
    }

    pub fn with_demo_reports(self) -> Self {
        let fixtures = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/demo");
        for (from, to) in [("junit.xml", "junit.xml"), ("coverage.sqlite", ".coverage"), ("lcov.info", "lcov.info")] {
            fs::copy(fixtures.join(from), self.checkout().join(to)).unwrap();
        }
        self
    }

    pub fn checkout(&self) -> PathBuf {
        self.folder.join("checkout")
    }

    pub fn path(&self, name: impl AsRef<Path>) -> String {
        self.folder.join(name).display().to_string()
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.world.project.git(&[&["-C", &self.path("checkout")], args].concat())
    }

    pub fn command(&self) -> Command {
        let mut command = self.patchgate(&["check"]);
        command.args(&self.args);
        command
    }

    pub fn patchgate(&self, args: &[&str]) -> Command {
        let mut command = self.world.project.command();
        command.current_dir(self.checkout()).envs(&self.variables).args(args);
        command
    }

    pub fn run(&self) -> Run {
        Run::of(&mut self.command())
    }

    #[track_caller]
    pub fn decision(self, status: i32) -> Value {
        self.args(&["--format", "json"]).run().exits(status).json()
    }

    /// Runs the job as far as its request `on`, does `meanwhile`, and lets it finish.
    pub fn interrupted(&self, on: &str, meanwhile: impl FnOnce()) -> Option<i32> {
        self.world.fail(on, 1, Effect::Hold);
        let mut process = self.command().stdout(Stdio::null()).spawn().unwrap();
        while !self.world.mock.state().holding {
            assert_eq!(process.try_wait().unwrap(), None, "it never asked {on}");
            std::thread::sleep(Duration::from_millis(5));
        }
        meanwhile();
        self.world.mock.state().holding = false;
        process.wait().unwrap().code()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn output(&self, name: &str) -> String {
        let outputs = self.read("output");
        outputs.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap().to_owned()
    }

    pub fn code_quality(&self) -> Vec<Value> {
        serde_json::from_str(&self.read("checkout/gl-code-quality-report.json")).unwrap()
    }
}
