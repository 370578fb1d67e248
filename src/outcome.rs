//! The full record of one decision. Every output format is a view of it.

use std::collections::BTreeMap;

use patchgate_core::Known;
pub use patchgate_locate::{Cause, Fix, Ranking, Suspect, TrialKind};
use patchgate_policy::{Actions, Level, RuleResult, RuleStatus, Verdict};
pub use patchgate_records::{LostCoverage, SlowerTest};
pub use patchgate_risk::{FileRisk, HunkRisk, Passage, ProjectRisk, Risk, RiskLevel, Similar};
pub use patchgate_runs::{Attribution, Failure, Origin};
use serde::Serialize;

/// What `check` decided, and why.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What the rules say. See [`Self::enforced`] for what the gate does.
    pub verdict: Verdict,
    /// The whole gate only says what it would do.
    pub advisory: bool,
    /// An emergency override that lets the change pass.
    pub overridden: Option<Override>,
    /// The change that was judged.
    pub change: ChangeSummary,
    /// The id of the commit that the rules came from.
    pub trusted: String,
    /// The policy files that judged it; none means that nothing can block.
    pub policies: Vec<String>,
    /// Every rule's result, in the policies' order.
    pub rules: Vec<RuleResult>,
    /// The labels and reviews that the policy asks for on the pull request.
    pub actions: Actions,
    /// Whose approvals counted, if a rule read them.
    pub approved_by: Option<Vec<String>>,
    /// The change's bug risk.
    pub risk: Known<Risk>,
    /// The tests' verdicts.
    pub tests: Known<TestSummary>,
    /// What failed, the change's own first. It lists what was read even if `tests` is unknown.
    pub failures: Vec<FailedTest>,
    /// Line coverage.
    pub coverage: CoverageSummary,
    /// What the change lost against the record of the default branch.
    pub comparison: Known<Comparison>,
    /// Suspicious lines, numbered as at the head. Empty unless tests failed.
    pub ranking: Ranking,
    /// The text of the files with the best suspects, at the head.
    pub sources: Sources,
    /// The reports that were read.
    pub reports: Vec<String>,
    /// What the change's own policy would say, if it edits the policy.
    pub preview: Option<Preview>,
    /// Whatever else the reader should know.
    pub warnings: Vec<String>,
}

/// Files' texts, by their paths.
pub type Sources = BTreeMap<String, String>;

/// A change, in brief.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChangeSummary {
    /// As people know it, such as `main..feature`.
    pub name: String,
    /// The merge base's id.
    pub base: String,
    /// The head's id; for a working tree, that of the commit checked out.
    pub head: String,
    /// Whether the files on disk were judged, rather than that commit.
    pub working_tree: bool,
    /// Changed files.
    pub files: usize,
    /// Added lines.
    pub added: usize,
    /// Deleted lines.
    pub deleted: usize,
}

/// The tests' verdicts, in brief.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestSummary {
    /// Tests that passed at once.
    pub passed: usize,
    /// Tests that did not run.
    pub skipped: usize,
    /// Tests that failed.
    pub failing: Vec<String>,
    /// Tests that passed on a retry.
    pub flaky: Vec<String>,
    /// Tests that failed while in quarantine.
    pub quarantined: Vec<String>,
    /// Failures that belong to no test.
    pub suite_errors: Vec<String>,
}

/// A test that failed, or an error outside any test.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FailedTest {
    /// The test's full name, or what the error belongs to.
    pub name: String,
    /// It is an error outside any test, such as a file that did not load. Nothing excuses one.
    pub outside_tests: bool,
    /// Its message and text, the command that runs it, and whose failure it is.
    pub failure: Failure,
}

/// Line coverage from 0 to 100, where it was measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CoverageSummary {
    /// Of every executable line.
    pub total: Option<f64>,
    /// Of the executable lines that the change wrote, if there are any.
    pub patch: Option<f64>,
    /// `total` on the base.
    pub base: Option<f64>,
    /// `total` less `base`, in points.
    pub delta: Option<f64>,
}

/// What a change lost against a record of the default branch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What people call the default branch.
    pub branch: String,
    /// The id of the commit whose record it is.
    pub commit: String,
    /// How many commits older that is than the one that the change was tested against.
    pub commits_older: usize,
    /// The id of a still older commit, if the record's coverage is carried forward from there.
    pub coverage_commit: Option<String>,
    /// Why tests may be missing from `removed` and `newly_skipped`.
    pub incomplete: Option<String>,
    /// The tests that ran there and are gone, apart from those that were moved or renamed.
    pub removed: Vec<String>,
    /// The tests that ran there and are now skipped.
    pub newly_skipped: Vec<String>,
    /// The tests that take much longer, the greatest loss first.
    pub slower: Vec<SlowerTest>,
    /// The files that the change did not touch and that lost coverage, the greatest loss first.
    pub lost_coverage: Vec<LostCoverage>,
}

/// An emergency override.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Override {
    /// Who gave it.
    pub by: String,
    /// Their reason.
    pub reason: String,
}

/// What a change's own policy would say. It decides nothing until it is merged.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Preview {
    /// The policy file's path.
    pub file: String,
    /// What is wrong with it, if it does not load.
    pub error: Option<String>,
    /// Its verdict on this change, if it loads.
    pub verdict: Option<Verdict>,
    /// Its rules' results.
    pub rules: Vec<RuleResult>,
    /// The ids of the trusted policy's rules that it drops.
    pub removed: Vec<String>,
}

/// A remark on a line or a file of the head.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    /// The rule's id, or `suspect`.
    pub rule: String,
    /// It points at a suspect, and not at what breaks a rule of that id.
    pub is_suspect: bool,
    /// The file's path.
    pub path: String,
    /// The line, unless it is about the whole file.
    pub line: Option<u32>,
    /// How much it matters.
    pub level: Level,
    /// A few words.
    pub title: String,
    /// The remark.
    pub message: String,
}

impl Outcome {
    /// The verdict after advisory mode and overrides, which sets the exit status.
    pub fn enforced(&self) -> Verdict {
        if self.advisory || self.overridden.is_some() { Verdict::Pass } else { self.verdict }
    }

    /// The rules that stand in the way, or would outside advisory mode.
    pub fn blockers(&self) -> impl Iterator<Item = &RuleResult> {
        let unmet = |rule: &&RuleResult| matches!(rule.status, RuleStatus::Failed | RuleStatus::Unknown);
        self.rules.iter().filter(|rule| rule.level == Level::Block && !rule.advisory).filter(unmet)
    }

    /// Whether approvals are all that is missing.
    pub fn waits_for_people(&self) -> bool {
        self.enforced() == Verdict::Blocked && self.blockers().all(|rule| rule.waits_for_people)
    }

    /// Confident suspects in rank order, then the offenders of failed rules, gravest first.
    pub fn annotations(&self) -> Vec<Annotation> {
        let confident = self.ranking.suspects.iter().filter(|suspect| suspect.confident);
        let suspects = confident.zip(1..).map(|(suspect, rank)| Annotation {
            rule: "suspect".into(),
            is_suspect: true,
            path: suspect.path.clone(),
            line: Some(suspect.line),
            level: Level::Warn,
            title: format!("Suspect {rank} for the failing tests"),
            message: format!("{}.\nExplains: {}", suspect.reasons.join("; "), suspect.tests.join(", ")),
        });
        let mut offenders = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.status == RuleStatus::Failed) {
            let softened = rule.level == Level::Block && (rule.advisory || self.enforced() == Verdict::Pass);
            offenders.extend(rule.offenders.iter().map(|offender| Annotation {
                rule: rule.id.clone(),
                is_suspect: false,
                path: offender.path.clone(),
                line: offender.line,
                level: if softened { Level::Warn } else { rule.level },
                title: rule.id.clone(),
                message: offender.message.clone().unwrap_or_else(|| rule.source.text.clone()),
            }));
        }
        offenders.sort_by_key(|annotation| annotation.level as u8);
        suspects.chain(offenders).collect()
    }
}
