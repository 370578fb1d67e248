//! The check run, which carries the annotations.

use http::StatusCode;
use octocrab::params::checks::{
    CheckRunConclusion, CheckRunOutput, CheckRunOutputAnnotation, CheckRunOutputAnnotationLevel, CheckRunStatus,
};
use patchgate_git::Oid;
use patchgate_policy::Level;
use serde_json::Value;

use super::repository::Repository;
use crate::host::leg::Leg;
use crate::host::network::{PAGE_SIZE, Reply, segment};
use crate::render::findings::Finding;

/// GitHub counts its limit of 65,535 in bytes. <https://docs.github.com/en/rest/checks/runs#create-a-check-run>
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
        let name = format!("patchgate ({})", job.id);
        // By this a run is recognised whose reply was lost.
        let external_id = format!("{}-{}-{}", job.run, job.step, run.leg.read_at);
        self.api.patience().retrying(|may_be_done| {
            if may_be_done && self.has_check_run(run.commit, &name, &external_id)? {
                return Ok(());
            }
            let output = CheckRunOutput {
                title: run.title.to_owned(),
                summary: run.summary.to_owned(),
                text: None,
                annotations: findings.iter().map(annotation).collect(),
                images: Vec::new(),
            };
            let created = self.api.write(async |crab| {
                let checks = crab.checks(&self.owner, &self.name);
                let mut request = checks.create_check_run(&name, run.commit.to_string()).external_id(&external_id);
                if let Some(url) = self.run_url(job) {
                    request = request.details_url(url);
                }
                request.status(CheckRunStatus::Completed).conclusion(run.conclusion).output(output).send().await
            });
            created.map(drop)
        })
    }

    fn has_check_run(&self, commit: Oid, name: &str, external_id: &str) -> Reply<bool> {
        let query = format!("check_name={}&filter=all&per_page={PAGE_SIZE}", segment(name));
        let found: Value = self.api.get(&self.route(format_args!("commits/{commit}/check-runs?{query}")))?;
        Ok(found["check_runs"].as_array().into_iter().flatten().any(|run| run["external_id"] == external_id))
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
