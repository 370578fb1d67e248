//! Posting one run's results: the status first, since it is the gate.

use std::rc::Rc;

use itertools::Itertools;
use octocrab::params::checks::CheckRunConclusion;
use patchgate_core::Error;
use patchgate_core::secrets::redact;
use patchgate_core::terminal::inert;
use patchgate_git::Oid;
use patchgate_policy::Verdict;

use super::check_run::{self, CheckRun};
use super::comments::PullComments;
use super::event::Trigger;
use super::pull::Pull;
use super::refusals::Refusals;
use super::status::{Report, Standing};
use super::{GitHub, runner};
use crate::conversation::Platform;
use crate::host::comment::{Ending, Entry};
use crate::host::leg::{Leg, State};
use crate::host::network::Reply;
use crate::host::{Judged, Published, comment, leg, remarks};
use crate::render::findings::{Finding, findings};
use crate::render::headline::headline;
use crate::render::markdown::Links;
use crate::render::{markdown, workflow_commands};

/// What is said about one commit, whether an outcome or an error.
struct Post<'a> {
    commit: Oid,
    /// A push has none, and gets only a check run.
    pull: Option<&'a Pull>,
    state: State,
    /// It passes although a rule would block.
    is_excused: bool,
    is_news: bool,
    headline: String,
    summary: String,
    comment: String,
    findings: &'a [Finding],
    /// `None` for an error.
    judged: Option<&'a Judged>,
}

#[derive(Default)]
struct Delivery {
    annotated: bool,
    /// A pending status that the branch requires now stands in the way of the merge.
    held: bool,
}

impl GitHub {
    pub(super) fn publish_outcomes(&self, judged: &[Judged]) -> Published {
        let mut published = Published::default();
        // A queue's pull requests share one commit, and so one result.
        let groups = if self.is_queue() { vec![judged] } else { judged.chunks(1).collect() };
        let mut are_waits_held = true;
        for group in groups {
            let delivery = self.publish_group(group, &mut published);
            are_waits_held &= delivery.held || group.iter().all(|judged| State::of(&judged.outcome) == State::Pass);
        }
        let worst = gravest(judged);
        let held = are_waits_held && worst.is_some_and(|worst| worst.outcome.waits_for_people());
        let summary = self.summary(judged, runner::MAX_SUMMARY_BYTES);
        published.warnings.extend(leave_with_runner(&summary, worst, held));
        published
    }

    /// Posts the results that share a commit. The last of them is that of the event's own pull request.
    fn publish_group(&self, group: &[Judged], published: &mut Published) -> Delivery {
        let (Some(own), Some(worst)) = (group.last(), gravest(group)) else { return Delivery::default() };
        let findings = findings(&[&own.outcome], check_run::MAX_ANNOTATIONS);
        let pulls = self.pulls().unwrap_or_default();
        let pull = pulls.iter().find(|pull| Some(pull.data.number) == own.subject.number).map(Rc::as_ref);

        let mut delivery = Delivery::default();
        if let Some(commit) = self.commit_to_mark(pull).filter(|commit| pull.is_some() || *commit == own.subject.head) {
            let post = Post {
                commit,
                pull,
                state: State::of(&worst.outcome),
                is_excused: group.iter().any(|judged| judged.outcome.verdict != Verdict::Pass),
                is_news: comment::is_news(&own.outcome),
                headline: headline(&worst.outcome),
                summary: self.summary(group, check_run::MAX_SUMMARY_BYTES),
                comment: markdown::within(&own.outcome, &self.links(), comment::MAX_SECTION_BYTES),
                findings: &findings,
                judged: Some(own),
            };
            delivery = self.post(post, &mut published.warnings);
        } else if !self.options.no_post {
            published.warnings.push("nothing was posted: --head is not the commit that this run is for".into());
        }
        if !delivery.annotated && !self.is_queue() {
            published.commands += &workflow_commands::annotations(&findings);
        }
        delivery
    }

    pub(super) fn publish_failure(&self, error: &Error) -> Published {
        let mut warnings = Vec::new();
        let (text, pulls) = (markdown::error(error), self.pulls().unwrap_or_default());
        for pull in pulls.iter().map(|pull| Some(pull.as_ref())).pad_using(1, |_| None) {
            let Some(commit) = self.commit_to_mark(pull) else { continue };
            let post = Post {
                commit,
                pull,
                state: State::Undecided,
                is_excused: false,
                is_news: true,
                headline: format!("could not decide: {}", inert(&redact(error.message()))),
                summary: text.clone(),
                comment: text.clone(),
                findings: &[],
                judged: None,
            };
            self.post(post, &mut warnings);
        }
        warnings.extend(leave_with_runner(&text, None, false));
        Published { warnings, commands: workflow_commands::error(error) }
    }

    fn post(&self, mut post: Post, warnings: &mut Vec<String>) -> Delivery {
        let is_closed = post.pull.is_some_and(|pull| !pull.data.is_open()) && !self.is_queue();
        if self.options.no_post || is_closed {
            return Delivery::default();
        }
        if self.repository.token.is_none() {
            warnings.push("nothing was posted: GITHUB_TOKEN is not set".into());
            return Delivery::default();
        }
        let mut job = self.job.clone();
        if self.is_queue() {
            // Nobody reviews a queue's commit, and its lines are not the pull request's.
            post.state = if post.state == State::Waiting { State::Blocked } else { post.state };
            post.is_news &= post.state != State::Pass;
            post.findings = &[];
            job.id += " in the merge queue";
        }
        let leg = Leg { job, state: post.state, read_at: post.pull.map_or_else(leg::now, |pull| pull.read_at) };
        let mut refused = Refusals::default();

        // A push must not set it: its commit may also be the head of a pull request that it knows nothing of.
        let is_push =
            matches!(self.event.trigger, Trigger::Push { .. }) || self.pulls().is_ok_and(|all| all.is_empty());
        let status = (!is_push).then(|| {
            let report = Report { leg: leg.clone(), pull: post.pull.map(|pull| pull.data.number) };
            self.repository.set_status(post.commit, &report, &post.headline)
        });
        let standing = status.and_then(|status| refused.note(status, "set the status", "statuses"));
        let is_pending = standing.is_some() && post.state == State::Waiting;
        let held =
            is_pending && post.pull.is_some_and(|pull| self.repository.requires_status(pull.data.number, post.commit));

        if standing == Some(Standing::Superseded) {
            return Delivery { annotated: true, held };
        }

        let created = self.repository.create_check_run(&CheckRun {
            commit: post.commit,
            leg: &leg,
            conclusion: conclusion(&post, held),
            title: &post.headline,
            summary: &post.summary,
            findings: post.findings,
        });
        let annotated = refused.note(created, "create the check run", "checks").unwrap_or(false);

        // Editing our comment in a run that it started would start the next run, for ever.
        let is_current = |pull: &&Pull| !pull.is_outdated() && pull.data.is_open();
        if let Some(pull) = post.pull.filter(is_current).filter(|_| !self.event.is_own_comment) {
            let entry = Entry { leg, head: pull.head.to_string(), lapses: self.is_queue(), text: post.comment };
            let commented = comment::post(&PullComments::new(&self.repository, pull), &entry, post.is_news);
            let is_latest = refused.note(commented, "comment", "pull-requests") == Some(Ending::Current);
            if let Some(judged) = post.judged.filter(|_| is_latest && !self.is_queue()) {
                refused.note(self.suggest_fixes(pull, judged), "suggest a fix", "pull-requests");
                warnings.extend(self.act(pull, judged));
            }
        }
        warnings.extend(refused.warnings());
        Delivery { annotated, held }
    }

    /// An unresolved conversation can block the merge, which an advisory gate must not do.
    fn suggest_fixes(&self, pull: &Pull, judged: &Judged) -> Reply<()> {
        let fixes = if judged.outcome.advisory { Vec::new() } else { remarks::suggestions(judged, Platform::GitHub) };
        self.repository.suggest(pull, &remarks::owner(&self.job), &fixes)
    }

    fn act(&self, pull: &Pull, judged: &Judged) -> Vec<String> {
        let mut actions = judged.outcome.actions.clone();
        // With an App's token, two jobs that disagree on a label would start each other for ever.
        let is_ours = |login: &String| self.repository.account().is_ok_and(|account| account == login);
        if !actions.ended_labels.is_empty() && self.event.labeller.as_ref().is_some_and(is_ours) {
            actions.ended_labels.clear();
        }
        self.repository.act(pull, &actions)
    }

    /// The commit that GitHub looks at for this event.
    fn commit_to_mark(&self, pull: Option<&Pull>) -> Option<Oid> {
        match &self.event.trigger {
            Trigger::Queue { head, .. } | Trigger::Run { head, .. } | Trigger::Push { head, .. } => Some(*head),
            Trigger::Pull(_) | Trigger::Numbered(_) => pull.map(|pull| pull.head),
        }
    }

    fn summary(&self, judged: &[Judged], bytes: usize) -> String {
        let outcomes = judged.iter().map(|judged| &judged.outcome).collect_vec();
        markdown::several(&outcomes, &self.links(), bytes)
    }

    fn links(&self) -> Links {
        Links { files: self.repository.url.as_ref().map(|url| format!("{url}/blob")) }
    }

    fn is_queue(&self) -> bool {
        matches!(self.event.trigger, Trigger::Queue { .. })
    }
}

fn gravest(judged: &[Judged]) -> Option<&Judged> {
    judged.iter().max_by_key(|judged| State::of(&judged.outcome))
}

/// Writes the job's summary and the step's outputs. Gives a warning for each that could not be written.
fn leave_with_runner(summary: &str, gravest: Option<&Judged>, held: bool) -> Vec<String> {
    let written = [runner::write_summary(summary), runner::write_outputs(gravest, held)];
    written.into_iter().filter_map(Result::err).map(|error| error.to_string()).collect()
}

/// `neutral` satisfies a required check, so a wait is neutral only while the status holds the merge.
fn conclusion(post: &Post, held: bool) -> CheckRunConclusion {
    match post.state {
        State::Pass if post.is_excused => CheckRunConclusion::Neutral,
        State::Pass => CheckRunConclusion::Success,
        State::Waiting if held => CheckRunConclusion::Neutral,
        State::Waiting => CheckRunConclusion::ActionRequired,
        State::Undecided | State::Blocked => CheckRunConclusion::Failure,
    }
}
