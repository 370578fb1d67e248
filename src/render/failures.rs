//! Failing tests in groups, as every view of an outcome tells of them. Nothing here is escaped yet.

use itertools::Itertools;
use patchgate_core::pattern;
use patchgate_core::words::count;
use patchgate_locate::Suspect;
use patchgate_runs::Origin;
use patchgate_runs::signature::gist;

use crate::outcome::{FailedTest, Outcome};

const LINES_OF_ERROR: usize = 4;
const SUSPECTS: usize = 3;

/// Tests that seem to fail for one reason.
pub struct Group<'a> {
    /// The one that is shown.
    pub first: &'a FailedTest,
    pub others: Vec<&'a str>,
    /// The assertion or the error.
    pub said: Vec<String>,
    /// Those that the evidence bears out or, if there are none, those that rank highest.
    pub suspects: Vec<&'a Suspect>,
}

impl Group<'_> {
    /// The test's name, and how many fail like it.
    pub fn others_in_words(&self) -> Option<String> {
        (!self.others.is_empty()).then(|| format!("and {} like it", count(self.others.len(), "more test")))
    }

    /// Whether the failure is somebody else's to mend.
    pub fn is_excused(&self) -> bool {
        self.first.failure.attribution.excused
    }

    /// Whose failure it is, and what shows that. Empty if nothing was tried.
    pub fn origin(&self) -> String {
        let attribution = &self.first.failure.attribution;
        match attribution.origin {
            _ if attribution.evidence.is_empty() => String::new(),
            Origin::Change => attribution.evidence.clone(),
            Origin::Base => format!("not yours: {}", attribution.evidence),
            Origin::Flaky => format!("flaky: {}", attribution.evidence),
            Origin::Unknown => format!("origin unknown: {}", attribution.evidence),
        }
    }

    pub fn has_confident_suspect(&self) -> bool {
        self.suspects.iter().any(|suspect| suspect.confident)
    }
}

/// The change's own failures first.
pub fn groups(outcome: &Outcome) -> Vec<Group<'_>> {
    let causes = outcome.ranking.causes.iter().enumerate();
    let cause_of: std::collections::HashMap<&str, usize> =
        causes.flat_map(|(at, cause)| cause.tests.iter().map(move |test| (test.as_str(), at))).collect();
    let by_reason = outcome.failures.iter().enumerate().into_group_map_by(|(_, test)| {
        let (attribution, cause) = (&test.failure.attribution, cause_of.get(test.name.as_str()).copied());
        let first_words = test.failure.message.lines().next().filter(|_| cause.is_none() && !attribution.excused);
        (cause, attribution.origin, attribution.excused, first_words, test.outside_tests)
    });
    // An error such as a missed coverage threshold only follows from the failing tests that share its cause.
    let of_tests = by_reason.keys().filter(|(.., outside_tests)| !outside_tests).filter_map(|key| key.0).collect_vec();
    let leads =
        |test: &FailedTest, cause: Option<usize>| test.outside_tests && cause.is_none_or(|at| !of_tests.contains(&at));
    let mut shown_causes = Vec::new();
    let in_order = by_reason.into_iter().sorted_by_key(|((cause, origin, excused, _, outside_tests), tests)| {
        (!leads(tests[0].1, *cause), *excused, *outside_tests, *origin, cause.unwrap_or(usize::MAX), tests[0].0)
    });
    let mut groups = Vec::new();
    for ((cause, ..), tests) in in_order {
        let first = tests[0].1;
        // Of a compiler's many words, the ranking has found those that matter.
        let summary = cause.filter(|_| leads(first, cause)).map(|at| outcome.ranking.causes[at].summary.as_str());
        let said = summary.map_or_else(|| in_short(&gist(&first.failure)), |it| vec![it.to_owned()]);
        let new_cause = cause.filter(|at| !shown_causes.contains(at));
        shown_causes.extend(new_cause);
        let suspects = new_cause.map(|at| best_suspects(outcome, at)).unwrap_or_default();
        groups.push(Group {
            first,
            others: tests[1..].iter().map(|(_, test)| test.name.as_str()).collect(),
            said,
            suspects,
        });
    }
    groups
}

/// pytest spells a function as `<function total at 0x7f58a214e5c0>`, and spends a line on saying which that is.
fn in_short(lines: &[&str]) -> Vec<String> {
    pattern!(FUNCTION, r"<function (\S+) at 0x[0-9a-fA-F]+>");
    let names_function = |line: &str| line.trim_start_matches(['+', ' ']).starts_with("where <function ");
    let telling = lines.iter().filter(|line| !names_function(line));
    let shortened = telling.map(|line| FUNCTION.replace_all(line, "$1").into_owned());
    shortened.coalesce(label_with_value).take(LINES_OF_ERROR).collect()
}

/// Jest puts `Received:` on one line and the value on the next, and the cut must not fall between them.
fn label_with_value(label: String, value: String) -> Result<String, (String, String)> {
    let is_value = !value.ends_with(':') && !value.starts_with("- ") && !value.starts_with("+ ");
    if label.ends_with(':') && is_value { Ok(format!("{label} {value}")) } else { Err((label, value)) }
}

fn best_suspects(outcome: &Outcome, cause: usize) -> Vec<&Suspect> {
    let own = || outcome.ranking.suspects.iter().filter(|suspect| suspect.cause == cause);
    let confident = own().filter(|suspect| suspect.confident).collect_vec();
    if confident.is_empty() { own().take(SUSPECTS).collect() } else { confident }
}
