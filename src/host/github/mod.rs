//! GitHub Actions, on github.com and Enterprise Server.

mod api;
mod check_run;
mod comments;
mod conversation;
mod event;
mod prepare;
mod publish;
mod pull;
mod refusals;
mod repository;
mod runner;
mod status;
mod timeline;

use std::cell::OnceCell;
use std::rc::Rc;

use event::Event;
use patchgate_core::{Error, Result};
use patchgate_git::Repo;
use pull::Pull;
use repository::Repository;

use super::base::Origin;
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

    fn publish(&self, judged: &[Judged]) -> Published {
        self.publish_outcomes(judged)
    }

    fn publish_error(&self, error: &Error) -> Published {
        self.publish_failure(error)
    }
}
