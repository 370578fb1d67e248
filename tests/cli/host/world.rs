//! A repository on a mock host with one pull request, and what people do to it.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs, thread};

use rustls::ServerConfig;

use super::mock::{ACTIONS_BOT, Exchange, Fault, Mock, PROJECT_BOT, Pull, State};
use super::*;
use crate::support::Project;

pub const SHOP: &str = "def total():\n    return 1\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    GitHub,
    GitLab,
}

pub struct World {
    pub host: Host,
    /// The host's repository, and the desk at which its commits are made.
    pub project: Project,
    pub mock: Mock,
    pub jobs: Cell<u64>,
}

impl World {
    /// Pull request 7 changes one line of `src/shop.py`.
    pub fn new(host: Host, policy: &str) -> Self {
        Self::served(host, policy, None)
    }

    pub fn served(host: Host, policy: &str, tls: Option<Arc<ServerConfig>>) -> Self {
        let world = Self::empty(host, tls);
        world.project.write(".patchgate.yml", policy).write("src/shop.py", SHOP).commit("Start the shop");
        world.project.branch("feature");
        world.push(&[("src/shop.py", "def total():\n    return 2\n")]);
        world
    }

    /// The demo's repository, with its pull request as `feature`.
    pub fn demo(host: Host) -> Self {
        let world = Self::empty(host, None);
        world.project.run(&["demo", "../demo"]).exits(0);
        world.project.git(&["fetch", "-q", "--update-head-ok", "../demo", "main:main", "coupons:feature"]);
        world.project.git(&["switch", "-q", "--force", "feature"]);
        world.sync();
        world
    }

    fn empty(host: Host, tls: Option<Arc<ServerConfig>>) -> Self {
        println!("on {host:?}");
        let project = Project::new();
        let state = State { git: Some(project.root().join(".git")), pulls: vec![Pull::default()], ..State::default() };
        Self { host, project, mock: Mock::start(state, 0, tls), jobs: Cell::new(0) }
    }

    pub fn pick<T>(&self, on_github: T, on_gitlab: T) -> T {
        if self.host == Host::GitHub { on_github } else { on_gitlab }
    }

    pub fn edit(&self, change: impl FnOnce(&mut Pull)) {
        change(&mut self.mock.state().pulls[0]);
    }

    pub fn pull(&self) -> Pull {
        self.mock.state().pulls[0].clone()
    }

    pub fn id(&self, revision: &str) -> String {
        self.project.git(&["rev-parse", revision])
    }

    /// Commits to `branch`, and goes back to `feature`.
    pub fn commit_to(&self, branch: &str, files: &[(&str, &str)]) -> String {
        self.project.switch(branch);
        for (path, text) in files {
            self.project.write(path, text);
        }
        let id = self.project.commit("Change the shop");
        self.project.switch("feature");
        id
    }

    pub fn push(&self, files: &[(&str, &str)]) -> String {
        let head = self.commit_to("feature", files);
        self.sync();
        head
    }

    /// Moves `main` on, and rebases the pull request onto it.
    pub fn rebase_over(&self, files: &[(&str, &str)]) {
        self.commit_to("main", files);
        self.project.git(&["rebase", "-q", "main"]);
        self.sync();
    }

    pub fn retarget(&self, branch: &str) {
        self.edit(|pull| (pull.base, pull.retargets) = (branch.into(), vec![mock::tick()]));
        self.sync();
    }

    /// Puts a commit on a new branch `release`, and the pull request on top of it. Gives that commit.
    pub fn stack_on_release(&self) -> String {
        self.project.git(&["branch", "release", "main"]);
        let release = self.commit_to("release", &[("db/drop.sql", "DROP TABLE x;\n")]);
        self.project.git(&["rebase", "-q", "release"]);
        self.retarget("release");
        release
    }

    pub fn move_release(&self, to: &str) {
        self.project.git(&["branch", "-f", "release", to]);
        self.sync();
    }

    /// Tells the host of the branches as they now are. It makes a new merge commit.
    pub fn sync(&self) {
        let (head, base) = (self.id("feature"), self.id(&self.pull().base));
        self.project.git(&["update-ref", "refs/pull/7/head", &head]);
        self.project.git(&["update-ref", "refs/pull/7/merge", &self.merge(&base, &head, "Merge for testing")]);
        self.edit(|pull| (pull.head, pull.base_sha) = (head, base));
    }

    pub fn merge(&self, base: &str, head: &str, message: &str) -> String {
        self.project.git(&["switch", "-q", "--detach", base]);
        self.project.git(&["merge", "-q", "--no-ff", "-m", message, head]);
        let merge = self.id("HEAD");
        self.project.switch("feature");
        merge
    }

    pub fn approve(&self, user: &str) {
        self.review(user, "APPROVED");
    }

    pub fn review(&self, user: &str, state: &str) {
        self.edit(|pull| pull.reviews.push(Review { user: user.into(), state: state.into(), ..Review::default() }));
    }

    pub fn say(&self, user: &str, body: &str) {
        self.edit(|pull| pull.comments.push(Comment { user: user.into(), body: body.into(), ..Comment::default() }));
    }

    pub fn fail(&self, on: &str, times: usize, effect: Effect) {
        self.mock.state().faults.push(Fault { on: on.into(), times, effect });
    }

    /// The route that creates the comment, for a fault.
    pub fn new_comment(&self) -> &'static str {
        self.pick("POST /comments", "POST /notes")
    }

    pub fn job(&self) -> Job<'_> {
        Job::for_pull_request(self)
    }

    /// What the job's token has written, other than threads.
    pub fn comments(&self) -> Vec<String> {
        let is_ours = |comment: &Comment| [ACTIONS_BOT, PROJECT_BOT].contains(&comment.user.as_str());
        let ours = self.pull().comments.into_iter().filter(is_ours).filter(|comment| comment.position.is_none());
        ours.map(|comment| comment.body).collect()
    }

    #[track_caller]
    pub fn comment(&self) -> String {
        let [only] = self.comments().try_into().expect("there is exactly one comment");
        only
    }

    pub fn threads(&self) -> Vec<Comment> {
        self.pull().comments.into_iter().filter(|comment| comment.position.is_some()).collect()
    }

    /// The state of the required status, or `none`.
    pub fn status_of(&self, commit: &str) -> String {
        let state = self.mock.state();
        let newest = state.statuses.iter().rfind(|s| s["sha"] == commit && s["context"] == "patchgate/verdict");
        newest.map_or("none", |status| status["state"].as_str().unwrap()).to_owned()
    }

    pub fn status(&self) -> String {
        self.status_of(&self.pull().head)
    }

    /// Only GitHub has one.
    #[track_caller]
    pub fn assert_status(&self, on_github: &str) {
        assert_eq!(self.status(), self.pick(on_github, "none"));
    }

    pub fn check_run(&self) -> Value {
        self.mock.state().check_runs.last().expect("there is a check run").clone()
    }

    pub fn requests(&self) -> Vec<Exchange> {
        self.mock.state().requests.clone()
    }

    /// Keeps a file for `.ci/openapi`, when that runs the tests.
    pub fn record(&self, extension: &str, content: &[u8]) {
        if let Some(folder) = env::var_os("PATCHGATE_TEST_RECORDS").map(PathBuf::from) {
            fs::write(folder.join(format!("{}.{extension}", mock::tick())), content).unwrap();
        }
    }
}

/// Every scenario is also held to the hosts' limits, and may post no token.
impl Drop for World {
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        let state = self.mock.state();
        assert!(state.violations.is_empty(), "{:#?}", state.violations);
        for request in &state.requests {
            state.tokens.keys().for_each(|token| assert_lacks(&request.body.to_string(), token));
        }
        self.record(self.pick("github", "gitlab"), &serde_json::to_vec(&state.requests).unwrap());
    }
}
