//! GitHub Actions, on github.com and Enterprise Server.

mod actions;
mod api;
mod check_run;
mod comments;
mod conversation;
mod event;
mod prepare;
mod publish;
mod pull;
mod records;
mod refusals;
mod repository;
mod runner;
mod status;
mod suggestions;
mod timeline;

use std::cell::OnceCell;
use std::rc::Rc;

use event::{Event, Trigger};
use patchgate_core::ci::variable as var;
use patchgate_core::{Error, Result};
use patchgate_git::Repo;
use patchgate_records::Store;
use pull::Pull;
use repository::Repository;

use super::base::Origin;
use super::default_branch::DefaultBranch;
use super::leg::Job;
use super::upstream::{Login, Upstream};
use super::{Backend, Judged, Options, Plan, Published};

pub struct GitHub {
    options: Options,
    event: Event,
    job: Job,
    repository: Rc<Repository>,
    pulls: OnceCell<Result<Vec<Rc<Pull>>>>,
}

impl GitHub {
    pub fn from_environment(options: &Options) -> Result<Self> {
        Ok(Self {
            options: options.clone(),
            repository: Rc::new(Repository::from_environment()?),
            event: Event::from_environment()?,
            job: runner::job(options),
            pulls: OnceCell::new(),
        })
    }

    /// The pull requests that the event is about. They are read once.
    fn pulls(&self) -> Result<Vec<Rc<Pull>>> {
        let read = || self.repository.pulls(&self.event.trigger, self.job.attempt == 1);
        self.pulls.get_or_init(|| Ok(read()?.into_iter().map(Rc::new).collect())).clone()
    }
}

impl Backend for GitHub {
    fn upstream(&self) -> Upstream {
        Upstream {
            url: self.repository.url.clone(),
            path: format!("{}/{}", self.repository.owner, self.repository.name),
            default_branch: self.event.default_branch.clone(),
            login: self.repository.token.clone().map(|token| Login { user: "x-access-token", token }),
            whole_clone: "give the job `contents: read`, or set `fetch-depth: 0` and no `filter` on actions/checkout",
        }
    }

    fn origin(&self) -> Origin {
        self.event.origin()
    }

    fn prepare(&self, repo: &Repo) -> Result<Plan> {
        self.plan(repo)
    }

    fn records(&self, branch: DefaultBranch) -> Rc<dyn Store> {
        Rc::new(records::Artifacts::new(&self.repository, branch, &self.job))
    }

    fn is_push_to_default_branch(&self) -> bool {
        let Trigger::Push { branch: branch @ Some(_), .. } = &self.event.trigger else { return false };
        *branch == self.event.default_branch && var("GITHUB_EVENT_NAME").as_deref() == Some("push")
    }

    fn announce_record(&self) -> Result<()> {
        runner::write_output("artifact", &records::artifact_name(&self.job))
    }

    fn publish(&self, judged: &[Judged]) -> Published {
        self.publish_outcomes(judged)
    }

    fn publish_error(&self, error: &Error) -> Published {
        self.publish_failure(error)
    }
}
