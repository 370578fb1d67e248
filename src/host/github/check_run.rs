//! The check run, which carries the annotations.

use http::{Method, StatusCode};
use octocrab::params::checks::{
    CheckRunConclusion, CheckRunOutput, CheckRunOutputAnnotation, CheckRunOutputAnnotationLevel, CheckRunStatus,
};
use patchgate_git::Oid;
use patchgate_policy::Level;
use serde_json::{Value, json};

use super::Repository;
use crate::host::leg::Leg;
use crate::host::rest::{PAGE_SIZE, Rest, segment};
use crate::host::transport::Reply;
use crate::render::findings::Finding;

/// GitHub counts its limit of 65,535 in bytes.
pub const MAX_SUMMARY_BYTES: usize = 65_535;
/// Enough to act on, and below GitHub's 50 a request: an update would append, and so repeat, them.
pub const MAX_ANNOTATIONS: usize = 20;

pub struct CheckRun<'a> {
    pub commit: Oid,
    pub leg: &'a Leg,
    pub conclusion: CheckRunConclusion,
    pub title: &'a str,
    pub summary: &'a str,
    pub findings: &'a [Finding],
}

impl Repository {
    /// GitHub shows only the latest run of a name, so a new one replaces an earlier attempt's.
    /// Returns whether the annotations arrived.
    #[tracing::instrument(name = "check run", skip_all)]
    pub fn create_check_run(&self, run: &CheckRun) -> Reply<bool> {
        match self.create_once(run, run.findings) {
            Err(failure) if failure.is(StatusCode::UNPROCESSABLE_ENTITY) && !run.findings.is_empty() => {
                self.create_once(run, &[]).map(|()| false)
            }
            created => created.map(|()| true),
        }
    }

    fn create_once(&self, run: &CheckRun, findings: &[Finding]) -> Reply<()> {
        let job = &run.leg.job;
        let (name, token) =
            (format!("patchgate ({})", job.id), format!("{}-{}-{}", job.run, job.step, run.leg.read_at));
        let exists = || -> Reply<bool> {
            let query = format!("check_name={}&filter=all&per_page={PAGE_SIZE}", segment(&name));
            let found: Value = self.api.get(&self.route(format_args!("commits/{}/check-runs?{query}", run.commit)))?;
            Ok(found["check_runs"].as_array().into_iter().flatten().any(|run| run["external_id"] == token.as_str()))
        };
        self.api.transport().retrying(|may_exist| {
            if may_exist && exists()? {
                return Ok(());
            }
            let checks = self.api.crab.checks(&self.owner, &self.name);
            let mut request = checks.create_check_run(&name, run.commit.to_string()).external_id(&token);
            if let Some(url) = self.run_url(job) {
                request = request.details_url(url);
            }
            let request = request.status(CheckRunStatus::Completed).conclusion(run.conclusion).output(CheckRunOutput {
                title: run.title.to_owned(),
                summary: run.summary.to_owned(),
                text: None,
                annotations: findings.iter().map(annotation).collect(),
                images: Vec::new(),
            });
            // Not `send`: a reply that does not fit octocrab's model would pass for a failure to post.
            self.api.write(Method::POST, &self.route("check-runs"), &json!(request)).map(drop)
        })
    }
}

fn annotation(finding: &Finding) -> CheckRunOutputAnnotation {
    CheckRunOutputAnnotation {
        path: finding.annotation.path.clone(),
        start_line: finding.line(),
        end_line: finding.line(),
        start_column: None,
        end_column: None,
        annotation_level: match finding.annotation.level {
            Level::Block => CheckRunOutputAnnotationLevel::Failure,
            Level::Warn => CheckRunOutputAnnotationLevel::Warning,
            Level::Note => CheckRunOutputAnnotationLevel::Notice,
        },
        message: finding.annotation.message.clone(),
        title: Some(finding.annotation.title.clone()),
        raw_details: None,
    }
}
