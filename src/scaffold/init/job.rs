//! A job that installs a project and runs its tests, and how the best of several is chosen.

use itertools::Itertools;
use patchgate_collect::{Ecosystem, Runner, Survey};
use patchgate_core::pattern;
use serde_json::Value;

use super::shell::Purpose;
use super::yaml::Table;

/// More would be a second CI of its own.
const MAX_JOBS: usize = 8;

/// What a job tests, whichever host runs it.
#[derive(Clone)]
pub struct Tests {
    /// None if the project shows no runner that `collect` knows.
    pub runner: Option<&'static dyn Runner>,
    /// From the repository's top.
    pub folder: String,
    /// Each whole command, from `patchgate collect` on, with a `cd` before it if it needs one.
    pub commands: Vec<String>,
    /// The job that they were taken from, in words.
    pub origin: Option<String>,
}

impl Tests {
    pub fn ecosystem(&self) -> Option<Ecosystem> {
        self.runner.map(Runner::ecosystem)
    }
}

/// A job for GitHub.
#[derive(Clone)]
pub struct Job {
    pub tests: Tests,
    /// `runs-on`, `services`, `env` and the like.
    pub settings: Table,
    /// Further inputs of `actions/checkout`.
    pub checkout: Table,
    pub steps: Vec<Step>,
    /// The text that names its actions, each perhaps with its version in a comment.
    pub source: String,
}

#[derive(Clone)]
pub enum Step {
    Prepare(Value),
    Test(Value),
}

/// A job of the project's CI that runs tests.
pub struct Candidate<T> {
    pub name: String,
    /// In words, with its file.
    pub place: String,
    pub purpose: Purpose,
    pub runs_on_requests: bool,
    /// How many of its settings are unusual, such as a nightly compiler.
    pub oddness: usize,
    pub tests: Tests,
    pub content: T,
}

/// How many words say that this is not the ordinary way to test.
pub fn oddness(text: &str) -> usize {
    pattern!(
        ODD,
        r"(?i)nightly|beta|alpha|canary|\d[.-]?(dev|rc)\d*\b|\bhead\b|^(next|tip|master|main|debug|pre)$|^3\.\d+t$",
        r"|pypy|graal|jruby|truffle|miri|msrv|lowest|oldest|oldstable|minim|\bmin\b|legacy|experimental",
        r"|valgrind|sanit|\b[atm]san|fuzz|bench|e2e|integration|browser|downstream|example|smoke",
        r"|wasm|cross|\barm|aarch|i[36]86|x32|32-?bit|macos|musl|no.?std|wheel|release|lint|\bdocs?\b"
    );
    ODD.find_iter(text).count()
}

/// How many words of a job's name and file say that it tests something special, as `turbo-rails` does and `ci` does not.
fn special_words(place: &str) -> usize {
    pattern!(
        USUAL,
        r"(?i)^(the|job|of|github|gitlab|workflows|ya?ml|(unit)?test(s|ing)?|unit|specs?|ci|build|main|pr|run|checks?|and",
        r"|linux|ubuntu|stable|latest|go|rust|cargo|python|py(test)?|tox|package|node|js|ruby|php(unit)?|java|maven|gradle)?$"
    );
    place.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !USUAL.is_match(word)).count()
}

/// The best candidate for each language and folder, and the places of the others.
pub fn choose<T>(survey: &Survey, candidates: Vec<Candidate<T>>) -> (Vec<Candidate<T>>, Vec<String>) {
    let rank = |it: &Candidate<T>| {
        let is_named_so = ["test", "unit", "spec"].iter().any(|word| it.name.to_lowercase().contains(word));
        let is_vague = it.purpose == Purpose::OtherTests;
        let by_name = (special_words(&it.place), !is_named_so);
        (is_vague, oddness(&it.place), !it.runs_on_requests, it.oddness, by_name, it.purpose != Purpose::Tests)
    };
    // A build's folder is no part of the project.
    let is_part = |folder: &str| survey.files().iter().any(|path| path.starts_with(&format!("{folder}/")));
    let (mut chosen, mut others) = (Vec::<Candidate<T>>::new(), Vec::new());
    for candidate in candidates.into_iter().sorted_by_key(rank) {
        let Tests { folder, runner, .. } = &candidate.tests;
        let is_new = |taken: &Candidate<T>| {
            taken.tests.ecosystem() != candidate.tests.ecosystem()
                || (taken.tests.folder != *folder && is_part(&taken.tests.folder) && is_part(folder))
        };
        let is_ordinary =
            runner.is_some() && candidate.purpose >= Purpose::UnreadTests && oddness(&candidate.place) == 0;
        match chosen.is_empty() || (is_ordinary && chosen.len() < MAX_JOBS && chosen.iter().all(is_new)) {
            true => chosen.push(candidate),
            false => others.push(candidate.place),
        }
    }
    (chosen, others.into_iter().unique().collect())
}

/// The command as typed at the repository's top.
pub fn from_top(folder: &str, command: &str) -> String {
    pattern!(CONTINUATION, r"\s*\\\n\s*");
    let command = CONTINUATION.replace_all(command, " ");
    match shlex::try_quote(folder) {
        Ok(quoted) if !folder.is_empty() => format!("cd {quoted} && {command}"),
        _ => command.into_owned(),
    }
}
