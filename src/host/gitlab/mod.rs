//! GitLab CI, on gitlab.com and self-managed.
//!
//! The gate is the job's exit status. No commit status is set: GitLab may put one in a new
//! pipeline, whose green then hides a failed one.

mod actions;
mod api;
mod conversation;
mod discussions;
mod members;
mod merge_request;
mod records;
mod threads;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use actions::Actor;
use api::{Api, WRITE_TOKEN};
use conversation::MergeConversation;
use discussions::Discussions;
use members::Members;
use merge_request::MergeRequest;
use patchgate_core::{Error, Result};
use patchgate_git::{Oid, Repo, parse_id};
use patchgate_records::Store;
use records::{Artifacts, LatestArtifact};

use super::base::Origin;
use super::checkout::{Checkout, Wanted};
use super::comment::{self, Ending, Entry};
use super::default_branch::DefaultBranch;
use super::leg::{self, Job, Leg, State};
use super::network::segment;
use super::options::write_json;
use super::upstream::{Login, Upstream};
use super::{Backend, Judged, Options, Plan, Published, Subject, Tested, required_var, var};
use crate::render::markdown::Links;
use crate::render::{code_quality, markdown};

const CODE_QUALITY_FILE: &str = "gl-code-quality-report.json";
/// GitLab starts no pipeline for an approval or a comment.
const RETRY_HINT: &str = "\n\nRetry this job once that is done: GitLab does not start it again by itself.";

pub struct GitLab {
    options: Options,
    api: Rc<Api>,
    members: Rc<Members>,
    /// The commit that the pipeline runs on.
    commit: Oid,
    merge_request: OnceCell<Result<Option<Rc<MergeRequest>>>>,
}

impl GitLab {
    pub fn from_environment(options: &Options) -> Result<Self> {
        let commit =
            parse_id(&required_var("CI_COMMIT_SHA")?).ok_or_else(|| Error::new("CI_COMMIT_SHA is not a commit id"))?;
        Ok(Self {
            options: options.clone(),
            api: Rc::new(Api::from_environment()?),
            members: Rc::new(Members::from_environment()?),
            commit,
            merge_request: OnceCell::new(),
        })
    }

    fn merge_request(&self) -> Result<Option<Rc<MergeRequest>>> {
        self.merge_request.get_or_init(|| Ok(MergeRequest::read(&self.api, self.commit)?.map(Rc::new))).clone()
    }

    fn checkout(&self, repo: &Repo, wanted: Wanted) -> Result<Checkout> {
        Checkout::complete(repo, self.upstream(), wanted, &self.options)
    }

    fn job(&self) -> Job {
        let named = self.options.id.clone().filter(|id| !id.trim().is_empty());
        // A job's name already holds its matrix values.
        let id = leg::id(&named.or_else(|| var("CI_JOB_NAME")).unwrap_or_else(|| "check".into()));
        let number = |name| var(name).and_then(|text| text.parse::<u64>().ok());
        let legs = self.options.legs.or_else(|| number("CI_NODE_TOTAL")?.try_into().ok()).unwrap_or(1);
        Job { id, family: 0, legs, run: number("CI_JOB_ID").unwrap_or_default(), attempt: 1, step: 0 }
    }

    /// Posts the note and, for an outcome, the threads and the policy's actions. Gives warnings.
    fn post(&self, state: State, text: String, judged: Option<&Judged>) -> Vec<String> {
        let request = self.merge_request().ok().flatten();
        let Some(request) = request.filter(|request| request.is_current() && !self.options.no_post) else {
            return Vec::new();
        };
        if !self.api.has_access_token() {
            return vec![format!("nothing was posted: that needs {WRITE_TOKEN}")];
        }
        let leg = Leg { job: self.job(), state, read_at: request.read_at };
        let entry = Entry { leg, head: request.head.to_string(), lapses: false, text };
        let discussions = Discussions::new(&self.api, &request);
        let is_news = judged.is_none_or(|judged| comment::is_news(&judged.outcome));
        let ending = match comment::post(&discussions, &entry, is_news) {
            Ok(ending) => ending,
            Err(failure) => return vec![failure.explain("post the note", WRITE_TOKEN).to_string()],
        };
        let Some(judged) = judged.filter(|_| ending == Ending::Current) else { return Vec::new() };

        let mut warnings = Vec::new();
        if let Err(failure) = threads::update(&discussions, &entry.leg.job, judged) {
            warnings.push(failure.explain("update the threads", WRITE_TOKEN).to_string());
        }
        let actor = Actor { api: &self.api, members: &self.members, request: &request };
        warnings.extend(actor.act(&judged.outcome.actions));
        warnings
    }
}

/// A fact about the project that changes are merged into.
fn project_var(suffix: &str) -> Option<String> {
    var(&format!("CI_MERGE_REQUEST_PROJECT_{suffix}")).or_else(|| var(&format!("CI_PROJECT_{suffix}")))
}

fn is_in_fork() -> bool {
    var("CI_PROJECT_PATH").is_some_and(|own| Some(own) != project_var("PATH"))
}

fn commit_var(name: &str) -> Option<Oid> {
    parse_id(&var(name)?)
}

impl Backend for GitLab {
    fn upstream(&self) -> Upstream {
        Upstream {
            url: project_var("URL"),
            path: project_var("PATH").unwrap_or_default(),
            // A fork's pipeline describes the fork, whose default branch may be another.
            default_branch: var("CI_DEFAULT_BRANCH").filter(|_| !is_in_fork()),
            login: var("CI_JOB_TOKEN").map(|token| Login { user: "gitlab-ci-token", token }),
            whole_clone: "set `GIT_DEPTH: 0` on the job, and let its token read the target project",
        }
    }

    /// <https://docs.gitlab.com/ci/variables/predefined_variables/#predefined-variables-for-merge-request-pipelines>
    fn origin(&self) -> Origin {
        let Some(target) = var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") else {
            return Origin::Push { branch: var("CI_COMMIT_BRANCH"), before: commit_var("CI_COMMIT_BEFORE_SHA") };
        };
        let head = commit_var("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA");
        match var("CI_MERGE_REQUEST_EVENT_TYPE").as_deref() {
            Some("merge_train") => Origin::Queue { target },
            Some("merged_result") => Origin::PullRequest { target, head, merge_base: None },
            _ => Origin::PullRequest { target, head, merge_base: commit_var("CI_MERGE_REQUEST_DIFF_BASE_SHA") },
        }
    }

    fn prepare(&self, repo: &Repo) -> Result<Plan> {
        let Some(request) = self.merge_request()? else {
            let before = commit_var("CI_COMMIT_BEFORE_SHA");
            let wanted = Wanted { commits: before.into_iter().chain([self.commit]).collect(), ..Wanted::default() };
            return self.checkout(repo, wanted)?.plan_push(self.commit, before, var("CI_COMMIT_BRANCH").as_deref());
        };
        let (head, target) = (request.head, request.target_branch.as_str());
        let wanted =
            Wanted { branches: vec![target.to_owned()], commits: vec![head, self.commit], ..Wanted::default() };
        let checkout = Rc::new(self.checkout(repo, wanted)?);
        let from_event =
            commit_var("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").or_else(|| commit_var("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
        let base = checkout.base_of(checkout.commit(head)?, target, from_event)?;
        // A train's commit holds the requests ahead too, and need not be a merge.
        let tested = if self.commit == head {
            checkout.tested(head, &[])?
        } else {
            Some(Tested { commit: checkout.commit(self.commit)?, base })
        };
        let subject = Subject {
            name: format!("{target}..{}", request.source_branch),
            base,
            head,
            tested,
            conversation: Some(Rc::new(MergeConversation::new(&self.api, &self.members, &request, &checkout))),
            number: Some(request.number),
        };
        Ok(checkout.plan(checkout.trusted(Some((target, base)))?, vec![subject]))
    }

    fn records(&self, branch: DefaultBranch) -> Rc<dyn Store> {
        let project = format!("/projects/{}", segment(&project_var("ID").unwrap_or_default()));
        let artifacts = Artifacts::new(&self.api, project, branch, self.job().id);
        if is_in_fork() && !self.api.has_access_token() {
            Rc::new(LatestArtifact::of(artifacts))
        } else {
            Rc::new(artifacts)
        }
    }

    fn is_push_to_default_branch(&self) -> bool {
        let is_default = var("CI_COMMIT_BRANCH").is_some_and(|branch| Some(branch) == var("CI_DEFAULT_BRANCH"));
        is_default && var("CI_PIPELINE_SOURCE").as_deref() == Some("push")
    }

    /// The component keeps the file as an artifact if it is there.
    fn announce_record(&self) -> Result<()> {
        Ok(())
    }

    fn publish(&self, judged: &[Judged]) -> Published {
        let mut warnings = Vec::new();
        if self.options.code_quality.is_none() {
            let path = PathBuf::from(var("CI_PROJECT_DIR").unwrap_or_default()).join(CODE_QUALITY_FILE);
            let outcomes: Vec<_> = judged.iter().map(|judged| &judged.outcome).collect();
            warnings.extend(write_json(&path, &code_quality::report(&outcomes)).err().map(|error| error.to_string()));
        }
        let links = Links { files: project_var("URL").map(|url| format!("{url}/-/blob")) };
        for judged in judged.iter().filter(|judged| judged.subject.number.is_some()) {
            let state = State::of(&judged.outcome);
            let hint = if state == State::Waiting { RETRY_HINT } else { "" };
            let text = markdown::within(&judged.outcome, &links, comment::MAX_SECTION_BYTES) + hint;
            warnings.extend(self.post(state, text, Some(judged)));
        }
        Published { warnings, ..Published::default() }
    }

    fn publish_error(&self, error: &Error) -> Published {
        let warnings = self.post(State::Undecided, markdown::error(error), None);
        Published { warnings, ..Published::default() }
    }
}
