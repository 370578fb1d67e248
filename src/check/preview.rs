//! A change that edits the policy: its version is validated and tried, and decides nothing.

use patchgate_core::{Error, Result, Unknown};
use patchgate_git::{Change, Repo, Snapshot};
use patchgate_policy as policy;
use patchgate_policy::{Evaluation, Facts, Level, Needs, Policy, PolicyLine, RuleResult, RuleStatus};

use super::trusted::{Policies, own_policy, policy_at, read_risk_settings};
use crate::outcome::Preview;

/// Each team costs requests, and anyone can open a pull request.
const MOST_PREVIEWED_TEAMS: usize = 10;

/// The policies as they would be after the merge.
pub struct Proposal {
    edited: String,
    policy: Result<Policy>,
}

impl Proposal {
    pub fn of(repo: &Repo, change: &Change, trusted: &Snapshot, current: &Policies) -> Result<Option<Self>> {
        let touched =
            |path: &&str| change.files.iter().any(|file| file.path == *path || file.old_path.as_deref() == Some(path));
        let is_own = |path: &str| policy::FILE_NAMES.contains(&path);
        let own_edit = policy::FILE_NAMES.into_iter().find(touched).filter(|_| !current.own_from_disk);
        let other_edit = current.parts.iter().filter_map(|(path, _)| path.as_deref()).find(touched);
        let risk = current.combined.risk();
        let risk_edit = [&risk.labels, &risk.model].into_iter().filter_map(Option::as_deref).find(touched);
        let Some(edited) = own_edit.or(other_edit).or(risk_edit) else { return Ok(None) };
        let head = Snapshot::new(repo, change.head)?;
        let load = || {
            let mut parts = Vec::new();
            for (path, policy) in &current.parts {
                match path.as_deref() {
                    Some(path) if is_own(path) && own_edit.is_some() => {}
                    Some(path) if touched(&path) => parts.extend(policy_at(&head, path)?),
                    _ => parts.push(policy.clone()),
                }
            }
            if own_edit.is_some() {
                parts.extend(own_policy(&head)?.map(|(_, policy)| policy));
            }
            let proposed = Policy::combine(parts)?;
            read_risk_settings(proposed.risk(), |path| if touched(&path) { &head } else { trusted })?;
            Ok(proposed)
        };
        Ok(Some(Self { edited: edited.to_owned(), policy: load() }))
    }

    /// The policy in force with the proposed quarantine, if that differs. The proposed suites are
    /// not tried: they would let any pull request choose which files the gate reads.
    pub fn with_own_quarantine(&self, current: &Policy) -> Option<Policy> {
        current.with_quarantine_of(self.policy.as_ref().ok()?)
    }

    /// What the proposed policy says of `facts`.
    pub fn preview(&self, current: &Policy, facts: &Facts) -> Preview {
        let file = self.edited.clone();
        match &self.policy {
            Ok(proposed) => {
                let Evaluation { verdict, rules, .. } = proposed.evaluate(facts);
                let is_dropped = |id: &String| proposed.rules().iter().all(|rule| rule.id != *id);
                let removed = current.rules().iter().map(|rule| rule.id.clone()).filter(is_dropped).collect();
                Preview { file, error: None, verdict: Some(verdict), rules, removed }
            }
            Err(error) => {
                let error = Some(error.details().map_or_else(|| error.to_string(), str::to_owned));
                Preview { file, error, verdict: None, rules: Vec::new(), removed: Vec::new() }
            }
        }
    }

    /// Once merged, a broken policy would leave every later change undecided, so it stops this one.
    pub fn objection(&self) -> Option<RuleResult> {
        self.policy.as_ref().err().map(|error| must_load(&self.edited, error))
    }
}

/// Hides the caller's files from a stranger's rules, which could print or probe for whatever they hold.
pub fn withhold_fact_files(facts: &mut Facts) {
    let withheld = Unknown::because("a fork's policy cannot read `facts` until it is merged");
    facts.documents.values_mut().for_each(|fact| *fact = Err(withheld.clone()));
}

/// What the policy in force needs, and enough to try the proposed one.
pub fn needs(current: &Policy, proposal: Option<&Proposal>) -> Needs {
    let mut needs = current.needs();
    if let Some(Proposal { policy: Ok(proposed), .. }) = proposal {
        let mut more = proposed.needs();
        more.teams = more.teams.into_iter().take(MOST_PREVIEWED_TEAMS).collect();
        needs.add(&more);
    }
    needs
}

fn must_load(file: &str, error: &Error) -> RuleResult {
    RuleResult {
        id: "policy-loads".into(),
        status: RuleStatus::Unknown,
        level: Level::Block,
        advisory: false,
        message: Some(format!("this change breaks the policy: {}", error.message())),
        source: PolicyLine { file: file.to_owned(), line: 1, text: String::new() },
        values: Vec::new(),
        unblock: Some("mend it until `patchgate policy check` passes".into()),
        waivable_by: Vec::new(),
        waiver_line: None,
        waits_for_people: false,
        offenders: Vec::new(),
    }
}
