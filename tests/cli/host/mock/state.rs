//! All that the mock knows, in terms that fit both hosts. Any field may be left out of its JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::{DateTime, SecondsFormat, Utc};
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fault;
use super::http::{Reply, Request};

/// `GITHUB_TOKEN` with every permission that patchgate asks for.
pub const GITHUB_TOKEN: &str = "mock-github-token";
/// `GITHUB_TOKEN` on a fork's pull request.
pub const READ_ONLY_TOKEN: &str = "mock-read-only-token";
pub const TEAMS_TOKEN: &str = "mock-teams-token";
/// A project's access token with the `api` scope.
pub const GITLAB_TOKEN: &str = "mock-gitlab-token";
pub const JOB_TOKEN: &str = "mock-job-token";
pub const ACTIONS_BOT: &str = "github-actions[bot]";
pub const PROJECT_BOT: &str = "project_1_bot_0a1b";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    /// GitLab also knows it as project 1.
    pub repository: String,
    /// Whether it can be read without a token.
    pub public: bool,
    /// A git repository to serve, and to check the positions of threads against.
    pub git: Option<PathBuf>,
    pub users: BTreeMap<String, User>,
    pub tokens: BTreeMap<String, Token>,
    pub pulls: Vec<Pull>,
    /// The statuses without which GitHub refuses to merge.
    pub required: Vec<String>,
    /// As they were posted, oldest first, with `sha`, `id` and `creator`.
    pub statuses: Vec<Value>,
    /// As they were posted, oldest first, with `id`.
    pub check_runs: Vec<Value>,
    /// Whether GitLab is recent enough to say when an approval was given.
    pub dates_approvals: bool,
    /// Likewise, whether it gives each version of the diff a patch id.
    pub gives_patch_ids: bool,
    /// Whether it answers requests that are addressed to another server, as a proxy seems to.
    pub is_proxy: bool,
    /// Workflow runs, or pipelines, oldest first.
    pub runs: Vec<Run>,
    pub faults: Vec<Fault>,
    /// A request is being held back.
    pub holding: bool,
    /// Those to the APIs, not to git.
    pub requests: Vec<Exchange>,
    /// What a client must never do: break a limit, mention someone, run a quick action, call an unknown route.
    pub violations: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct User {
    /// In GitHub's words, from `read` to `admin`; empty for an outsider.
    pub role: String,
    pub teams: Vec<String>,
    pub bot: bool,
    /// Their role comes through a private invited group, so GitLab leaves them off the project's members.
    pub hidden: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Token {
    pub user: String,
    /// GitHub's `statuses`, `checks` and `pull-requests` to write; GitLab's `api` or `job`.
    /// Only one with `members` can read teams, or GitLab's groups, which are all private.
    pub scopes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: String,
    pub labels: Vec<String>,
    /// Who added which label, oldest first.
    pub labelled: Vec<Labelling>,
    /// Each user or `org/team` that was ever asked for a review.
    pub asked: Vec<String>,
    /// Those of them whose request is open.
    pub awaited: Vec<String>,
    pub draft: bool,
    pub open: bool,
    pub fork: bool,
    pub base: String,
    pub base_sha: String,
    pub branch: String,
    /// Changing it is a push by the author.
    pub head: String,
    pub pushes: Vec<Push>,
    /// When its target branch was changed.
    pub retargets: Vec<u64>,
    /// Each commit at which the mock has seen that branch, oldest first.
    pub targets: Vec<TargetTip>,
    pub reviews: Vec<Review>,
    pub comments: Vec<Comment>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetTip {
    pub branch: String,
    pub commit: String,
    pub at: u64,
    /// The commit that a force push replaced with this one.
    pub forced_over: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Push {
    pub head: String,
    pub by: String,
    pub signed: bool,
    pub at: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Also its id.
    pub at: u64,
    pub user: String,
    /// In GitHub's words.
    pub state: String,
    /// Empty for the present head.
    pub commit: Option<String>,
    pub body: String,
    pub edited: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Comment {
    /// Also its id.
    pub at: u64,
    pub edited_at: Option<u64>,
    /// When someone reacted to it, which GitLab counts as an update.
    pub reacted_at: Option<u64>,
    pub user: String,
    pub body: String,
    /// Where a thread stands in the diff, in the host's own terms.
    pub position: Option<Value>,
    /// The id of the comment that began its thread.
    pub reply_to: Option<u64>,
    pub resolved_by: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Labelling {
    pub label: String,
    pub by: String,
}

/// A run with one job, and the one file that it kept. Its id is its place in the list, from 1.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    /// In the host's own words, such as `push`.
    pub event: String,
    /// The name of the branch, or of the tag.
    pub branch: String,
    pub is_tag: bool,
    pub fork: bool,
    pub commit: String,
    /// GitHub's artifact, or GitLab's job.
    pub name: String,
    pub file: PathBuf,
    pub expired: bool,
    /// GitHub's archive of it lacks its end.
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub body: Value,
    pub token: Option<String>,
    pub status: u16,
    pub reply: Value,
    /// By the real clock.
    pub time: DateTime<Utc>,
}

/// The mock's clock, which moves on whenever it is read, so that no two events tie.
pub fn tick() -> u64 {
    static CLOCK: AtomicU64 = AtomicU64::new(1);
    CLOCK.fetch_add(1, Ordering::Relaxed)
}

pub fn timestamp(tick: u64) -> String {
    DateTime::from_timestamp(1_700_000_000 + 10 * tick as i64, 0).unwrap().to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

impl Token {
    pub fn new(user: &str, scopes: &[&str]) -> Self {
        Self { user: user.into(), scopes: strings(scopes) }
    }

    pub fn has(&self, scope: &str) -> bool {
        self.scopes.iter().any(|own| own == scope)
    }
}

impl Default for State {
    fn default() -> Self {
        let user = |name: &str, role: &str, teams: &[&str]| {
            (
                name.to_owned(),
                User { role: role.into(), teams: strings(teams), bot: name.contains("bot"), hidden: false },
            )
        };
        let token = |name: &str, user, scopes| (name.to_owned(), Token::new(user, scopes));
        Self {
            repository: "acme/shop".into(),
            public: false,
            git: None,
            users: BTreeMap::from([
                user("author", "write", &[]),
                user("writer", "write", &[]),
                user("dba", "write", &["acme/dba"]),
                user("maintainer", "maintain", &["acme/on-call"]),
                user("reader", "read", &[]),
                user("outsider", "", &[]),
                user("renovate-bot", "write", &[]),
                user(ACTIONS_BOT, "", &[]),
                user(PROJECT_BOT, "maintain", &[]),
            ]),
            tokens: BTreeMap::from([
                token(GITHUB_TOKEN, ACTIONS_BOT, &["statuses", "checks", "pull-requests"]),
                token(READ_ONLY_TOKEN, ACTIONS_BOT, &[]),
                token(TEAMS_TOKEN, "maintainer", &["members"]),
                token(GITLAB_TOKEN, PROJECT_BOT, &["api"]),
                token(JOB_TOKEN, "author", &["job"]),
            ]),
            pulls: Vec::new(),
            required: strings(&["patchgate/verdict"]),
            statuses: Vec::new(),
            check_runs: Vec::new(),
            dates_approvals: true,
            gives_patch_ids: true,
            is_proxy: false,
            runs: Vec::new(),
            faults: Vec::new(),
            holding: false,
            requests: Vec::new(),
            violations: Vec::new(),
        }
    }
}

impl Default for Pull {
    fn default() -> Self {
        Self {
            number: 7,
            title: "Change the shop".into(),
            body: String::new(),
            author: "author".into(),
            labels: Vec::new(),
            labelled: Vec::new(),
            asked: Vec::new(),
            awaited: Vec::new(),
            draft: false,
            open: true,
            fork: false,
            base: "main".into(),
            base_sha: String::new(),
            branch: "feature".into(),
            head: String::new(),
            pushes: Vec::new(),
            retargets: Vec::new(),
            targets: Vec::new(),
            reviews: Vec::new(),
            comments: Vec::new(),
        }
    }
}

impl Default for Review {
    fn default() -> Self {
        let (user, state) = ("writer".into(), "APPROVED".into());
        Self { at: tick(), user, state, commit: Some(String::new()), body: String::new(), edited: false }
    }
}

impl Default for Comment {
    fn default() -> Self {
        Self {
            at: tick(),
            edited_at: None,
            reacted_at: None,
            user: "writer".into(),
            body: String::new(),
            position: None,
            reply_to: None,
            resolved_by: None,
        }
    }
}

impl Pull {
    /// Fills in what follows from the head.
    pub(super) fn settle(&mut self, git: Option<&git2::Repository>) {
        if let Some(git) = git.filter(|_| !self.base_sha.is_empty()) {
            self.watch_target(git);
        }
        if self.pushes.last().is_none_or(|push| push.head != self.head) {
            let at = if self.pushes.is_empty() { 0 } else { tick() };
            self.pushes.push(Push { head: self.head.clone(), by: self.author.clone(), signed: true, at });
        }
        let commits = self.reviews.iter_mut().filter_map(|review| review.commit.as_mut());
        commits.filter(|commit| commit.is_empty()).for_each(|commit| commit.clone_from(&self.head));
    }

    fn watch_target(&mut self, git: &git2::Repository) {
        let branch = self.base.clone();
        if self.targets.is_empty() {
            self.targets.push(TargetTip {
                branch: branch.clone(),
                commit: self.base_sha.clone(),
                at: 0,
                forced_over: None,
            });
        }
        let last = self.targets.last().unwrap();
        let Ok(tip) = git.refname_to_id(&format!("refs/heads/{branch}")) else { return };
        if tip.to_string() != last.commit || branch != last.branch {
            let before = git.revparse_single(&last.commit).map(|commit| commit.id());
            let has_grown = before.is_ok_and(|before| git.graph_descendant_of(tip, before).unwrap());
            let forced_over = (branch == last.branch && !has_grown).then(|| last.commit.clone());
            self.targets.push(TargetTip { branch, commit: tip.to_string(), at: tick(), forced_over });
        }
    }

    pub fn add_label(&mut self, label: &str, by: &str) {
        self.labels.push(label.into());
        self.labelled.push(Labelling { label: label.into(), by: by.into() });
    }

    pub(super) fn ask(&mut self, who: &str) {
        self.asked.push(who.into());
        self.awaited.push(who.into());
    }

    /// The comments that are not on a line of the diff.
    pub(super) fn plain_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| comment.position.is_none())
    }

    pub(super) fn line_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| comment.position.is_some())
    }

    pub(super) fn force_pushes_to_target(&self) -> impl Iterator<Item = &TargetTip> {
        self.targets.iter().filter(|tip| tip.forced_over.is_some())
    }
}

impl State {
    pub(super) fn pull_index(&self, number: &str) -> Option<usize> {
        self.pulls.iter().position(|pull| pull.number.to_string() == number)
    }

    /// Both hosts ignore the case of a login.
    pub(super) fn user(&self, login: &str) -> Option<&User> {
        self.users.get(&login.to_lowercase())
    }

    pub(super) fn run(&self, id: &str) -> Option<&Run> {
        self.runs.get(id.parse::<usize>().ok()?.checked_sub(1)?)
    }

    /// Newest first, with their ids.
    pub(super) fn numbered_runs(&self) -> impl Iterator<Item = (usize, &Run)> {
        self.runs.iter().enumerate().map(|(index, run)| (index + 1, run)).rev()
    }

    pub(super) fn has_team(&self, team: &str) -> bool {
        self.users.values().flat_map(|user| &user.teams).any(|known| known == team)
    }

    /// Refuses a request that no client should have made.
    pub(super) fn violation(&mut self, request: &Request, status: u16, what: &str) -> Reply {
        self.violations.push(format!("{} {}: {what}", request.method, request.path));
        Reply::error(status, what)
    }

    /// Both hosts notify a name that stands outside code.
    pub(super) fn note_mentions(&mut self, markdown: &str) {
        let mut in_code = false;
        for event in TextMergeStream::new(Parser::new(markdown)) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Text(text) | Event::Html(text) if !in_code && text.contains('@') => {
                    self.violations.push(format!("a mention: {text}"));
                }
                _ => {}
            }
        }
    }

    pub(super) fn log(&mut self, request: &Request, reply: &Reply) {
        if request.path.starts_with("/_mock") || request.path.contains(".git/") || request.path.starts_with("/_storage")
        {
            return;
        }
        let token = ["authorization", "private-token", "job-token"].into_iter().find_map(|name| request.header(name));
        self.requests.push(Exchange {
            method: request.method.clone(),
            path: request.path.clone(),
            query: request.query.clone(),
            body: request.json(),
            token: token.map(|token| token.trim_start_matches("Bearer ").to_owned()),
            status: reply.status,
            reply: serde_json::from_slice(&reply.body).unwrap_or_default(),
            time: Utc::now(),
        });
    }
}
