//! The keys of a policy file and of a file of cases. The loaders and the JSON Schemas both follow it.

use patchgate_core::Role;

use super::yaml::{Form, Key};
use super::{Level, RuleStatus, Verdict};

const fn optional(name: &'static str, form: Form, doc: &'static str) -> Key {
    Key { name, form, doc, required: false }
}

const fn required(name: &'static str, form: Form, doc: &'static str) -> Key {
    Key { name, form, doc, required: true }
}

fn names<T>(words: &[(&'static str, T)]) -> Vec<&'static str> {
    words.iter().map(|&(word, _)| word).collect()
}

/// How a file spells `value`.
pub fn word<T: PartialEq>(words: &[(&'static str, T)], value: T) -> &'static str {
    words.iter().find(|(_, meaning)| *meaning == value).map_or("", |(word, _)| word)
}

/// What a rule ranges over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Each {
    File,
    Line,
}

/// A section that a policy can leave to the policies after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Suites,
    Quarantine,
    Risk,
}

pub const LEVELS: &[(&str, Level)] = &[("block", Level::Block), ("warn", Level::Warn), ("note", Level::Note)];
/// Whether a rule that is unknown is skipped.
pub const IF_UNKNOWN: &[(&str, bool)] = &[("show", false), ("skip", true)];
pub const RANGES: &[(&str, Each)] = &[("file", Each::File), ("line", Each::Line)];
pub const SECTIONS: &[(&str, Section)] =
    &[("suites", Section::Suites), ("quarantine", Section::Quarantine), ("risk", Section::Risk)];
pub const VERDICTS: &[(&str, Verdict)] =
    &[("pass", Verdict::Pass), ("blocked", Verdict::Blocked), ("undecided", Verdict::Undecided)];
pub const STATUSES: &[(&str, RuleStatus)] = &[
    ("passed", RuleStatus::Passed),
    ("failed", RuleStatus::Failed),
    ("skipped", RuleStatus::Skipped),
    ("unknown", RuleStatus::Unknown),
    ("waived", RuleStatus::Waived),
];

/// GitHub's names, then GitLab's.
pub const ROLES: &[(&str, Role)] = &[
    ("read", Role::Read),
    ("triage", Role::Triage),
    ("write", Role::Write),
    ("maintain", Role::Maintain),
    ("admin", Role::Admin),
    ("guest", Role::Read),
    ("reporter", Role::Triage),
    ("developer", Role::Write),
    ("maintainer", Role::Maintain),
    ("owner", Role::Admin),
];

const VERSION: Key = required("version", Form::Version, "The format's version: write `version: 1`.");
const SECTION: Form = Form::Word(|| names(SECTIONS));
const STATUS: Form = Form::Word(|| names(STATUSES));

pub const POLICY: &[Key] = &[
    VERSION,
    optional("rules", Form::List(&Form::Object(RULE)), "What a change must meet."),
    optional("conditions", Form::Named(&Form::Condition), "Conditions that rules can share, as `conditions.NAME`."),
    optional("actions", Form::List(&Form::Object(ACTION)), "Labels to add and reviews to request."),
    optional("suites", Form::Named(&Form::Object(SUITE)), "The test reports to expect. Without it, they are found."),
    optional("quarantine", Form::List(&Form::Object(QUARANTINE)), "Flaky tests that neither block nor accuse a line."),
    optional("risk", Form::Object(RISK), "How the risk model learns."),
    optional(
        "delegate",
        Form::Either(&SECTION, &Form::List(&SECTION)),
        "In an organisation's policy, the sections that a repository's policy may set.",
    ),
];

pub const RULE: &[Key] = &[
    required("id", Form::Name, "A name for the rule, such as `id: tests-pass`."),
    optional("description", Form::Text, "Why the rule exists, for those who read the policy."),
    optional("each", Form::Word(|| names(RANGES)), "Apply the rule to each changed `file`, or each added `line`."),
    optional("when", Form::Condition, "The rule applies only if this holds."),
    required("require", Form::Condition, "The condition that must hold, such as `require: tests.failed == 0`."),
    optional("level", Form::Word(|| names(LEVELS)), "What a failure does. The default is `block`."),
    optional("advisory", Form::Boolean, "Only say that the rule would block."),
    optional("message", Form::Text, "What to say on failure, with values in `{{ }}`."),
    optional("unblock", Form::Text, "What to do about a failure, in place of the advice derived from `require`."),
    optional("waivable-by", Form::Texts, "Who may waive the rule: roles, \"@user\" or \"@org/team\"."),
    optional(
        "request-review",
        Form::Boolean,
        "While the rule fails, request reviews from the people that it waits for.",
    ),
    optional(
        "if-unknown",
        Form::Word(|| names(IF_UNKNOWN)),
        "`skip` keeps a warning or a note quiet without its facts.",
    ),
];

pub const ACTION: &[Key] = &[
    required("when", Form::Condition, "The action is taken while this holds, such as `when: risk.level == \"high\"`."),
    optional("label", Form::Texts, "The labels to add."),
    optional("request-review", Form::Texts, "Whom to ask for a review: \"@user\" or \"@org/team\"."),
];

pub const SUITE: &[Key] = &[
    optional("when", Form::Condition, "The suite must run only if this holds. It can read `change` and `pr`."),
    optional("junit", Form::Texts, "Its JUnit reports: files, folders or globs."),
    optional("coverage", Form::Texts, "Its coverage reports: files, folders or globs."),
    optional("shards", Form::Count, "How many shards must report."),
];

pub const QUARANTINE: &[Key] = &[
    required("test", Form::Text, "The test's full name, in which `*` stands for any text."),
    required("until", Form::Date, "The last day of the quarantine, as YYYY-MM-DD."),
    optional("reason", Form::Text, "Why, or where the repair is tracked."),
];

pub const RISK: &[Key] = &[
    optional("fixes", Form::Texts, "Regular expressions for the messages of commits that fix bugs."),
    optional("not-fixes", Form::Texts, "Regular expressions for messages that only look like fixes."),
    optional("labels", Form::Text, "A CSV file of labelled commits."),
    optional("model", Form::Text, "A model file to use in place of training."),
];

pub const CASES: &[Key] = &[
    VERSION,
    optional("policy", Form::Texts, "The policies, relative to this file. The default is its name without `.test`."),
    required("cases", Form::List(&Form::Object(CASE)), "A list of cases, each with `name`, `facts` and `expect`."),
];

pub const CASE: &[Key] = &[
    required("name", Form::Text, "What the case shows, such as `name: a draft is blocked`."),
    optional("facts", Form::Facts, "What is known of the change."),
    optional("expect", Form::Named(&Form::Either(&STATUS, &Form::Object(EXPECTED))), "Results, by the rule's id."),
    optional("verdict", Form::Word(|| names(VERDICTS)), "The verdict."),
    optional("actions", Form::Object(PLANNED), "All that would be done on the pull request."),
];

pub const PLANNED: &[Key] = &[
    optional("labels", Form::Texts, "Every label that would be added."),
    optional("reviewers", Form::Texts, "Everyone who would be asked for a review."),
];

pub const EXPECTED: &[Key] = &[
    required("status", STATUS, "How the rule comes out, such as `status: failed`."),
    optional("message", Form::Text, "A part of its message, or of an offender's."),
    optional("unblock", Form::Text, "A part of its advice."),
    optional("offenders", Form::Texts, "Every offender, as `PATH` or `PATH:LINE`."),
];

pub const PERSON: &[Key] = &[
    required("login", Form::Text, "The account's name, such as `login: ann`."),
    optional("role", Form::Word(|| names(ROLES)), "Their access. The default is `write`."),
    optional("teams", Form::Texts, "The teams that they are in, as `org/team`."),
];
