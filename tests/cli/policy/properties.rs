//! What holds for any policy.

use std::fs;

use patchgate::policy::facts::{Person, Risk, Role, Tests, Waiver};
use patchgate::policy::{Facts, Policy, RuleStatus, Verdict, cases};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{approved_by, changing, file, in_project, judge, one_rule, policy, requiring, unknown};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "!", "&&", "||", "==", "<", "+", "-", "/", "?", ":", ": ", " #", "(", ")", "[", "]", "{", "}", "{{", "}}", ",", ".",
    "\"", "'", "`", "\\", "r\"", "b'", "\"a\"", "é", "𝄞", "\u{0}", "\u{feff}", "\u{202e}", "\t", "\r", "\n", " ", "*a", "&a",
    "<<: ", "- ", "---", ">-", "|", "//", "0", "1.5", "1e999", "9223372036854775808", "1u", "null", "true", " in ", "x",
    "has(", "size(", ".all(x,", ".map(x,", ".filter(", "change.files", "facts.a", "suites", "risk", "file", "a.b{",
];

const ATOMS: &[&str] = &[
    "tests.failed == 0",
    "tests.not_needed",
    "coverage.total >= 80",
    "risk.percentile < 90",
    "approvals.count > 0",
    "approvals.by('@acme/dba')",
    "approvals.count_by('admin') == 0",
    "approvals.codeowners",
    "pr.author_is('write')",
    "'hold' in pr.labels",
    "has(facts.scan.errors)",
    "change.added > 1",
    "change.files.exists(f, f.added > 1)",
    "size(change.added_lines.filter(l, l.text == 'b')) == 0",
];

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() }
}

fn soup(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

fn logic(atom: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = String> {
    atom.prop_recursive(3, 8, 3, |inner| {
        (0..5, inner.clone(), inner.clone(), inner).prop_map(|(shape, a, b, c)| match shape {
            0 => format!("!({a})"),
            1 => format!("({a}) && ({b})"),
            2 => format!("({a}) || ({b})"),
            3 => format!("({a}) == ({b})"),
            _ => format!("({a}) ? ({b}) : ({c})"),
        })
    })
}

/// Conditions that are plain CEL, some of which divide by zero.
fn plain_cel() -> impl Strategy<Value = String> {
    let number = || {
        (-2..3).prop_map(|n: i32| n.to_string()).prop_recursive(2, 4, 2, |inner| {
            (inner.clone(), select(&["+", "-", "*", "/", "%"][..]), inner)
                .prop_map(|(a, op, b)| format!("({a} {op} {b})"))
        })
    };
    let sign = select(&["==", "!=", "<", "<=", ">", ">="][..]);
    logic((0..7, number(), sign, number()).prop_map(|(shape, a, sign, b)| match shape {
        0 => format!("[{a}, 1].all(n, 2 / n {sign} {b})"),
        1 => format!("[{a}, 1].exists(n, 2 / n {sign} {b})"),
        2 => format!("[{a}, 1].exists_one(n, n {sign} {b})"),
        3 => format!("{b} in [{a}, 1].filter(n, n {sign} 0).map(n, n * 2)"),
        4 => format!("string({a}) {sign} string({b})"),
        _ => format!("{a} {sign} {b}"),
    }))
}

fn rule() -> impl Strategy<Value = String> {
    let condition = || logic(select(ATOMS).prop_map(String::from));
    (0..3, prop::option::of(condition()), condition(), any::<bool>()).prop_map(|(range, when, require, waivable)| {
        let (each, also) = match range {
            0 => ("", ""),
            1 => ("each: file\n", " || file.added < 2"),
            _ => ("each: line\n", " || line.text != 'b'"),
        };
        let when = when.map(|when| format!("when: >-\n  {when}\n")).unwrap_or_default();
        let waivers = if waivable { "waivable-by: [maintain, '@acme/dba']\n" } else { "" };
        format!("{each}{when}{waivers}{}", requiring(&format!("({require}){also}")))
    })
}

/// Facts that are all known, varied by the bits of `seed`.
fn known_facts(seed: u16) -> Facts {
    let bit = |at: u16| seed >> at & 1 == 1;
    let person = |login| Person {
        role: Ok(if bit(0) { Role::Admin } else { Role::Read }),
        teams: [("acme/dba".into(), Ok(bit(1)))].into(),
        ..Person::named(login)
    };
    let mut facts = changing([file("a", &["a", "b"][..usize::from(bit(2)) + 1]), file("b", &[])]);
    facts.pr.author = Ok(person("author"));
    facts.pr.labels = Ok(Vec::from_iter(bit(3).then(|| "hold".into())));
    facts.approvals = approved_by(Vec::from_iter(bit(4).then(|| person("ann"))));
    facts.tests = Ok(Tests { failed: bit(5).into(), not_needed: !bit(5) && bit(6), ..Tests::default() });
    facts.coverage.total = Ok(if bit(7) { 90.0 } else { 10.0 });
    facts.risk = Ok(Risk { percentile: if bit(8) { 95.0 } else { 5.0 }, ..Risk::default() });
    facts.facts.insert("scan".into(), Ok(if bit(9) { json!({"errors": 1}) } else { json!({}) }));
    facts.waivers.push(Waiver {
        rule: "r".into(),
        by: person(if bit(10) { "ann" } else { "author" }),
        reason: "ok".into(),
    });
    facts
}

const FORGETTINGS: &[fn(&mut Facts)] = &[
    |facts| facts.tests = unknown(),
    |facts| facts.coverage.total = unknown(),
    |facts| facts.risk = unknown(),
    |facts| facts.approvals = unknown(),
    |facts| facts.approvals.iter_mut().for_each(|it| it.awaiting_owners = unknown()),
    |facts| facts.approvals.iter_mut().flat_map(|it| &mut it.users).for_each(|user| *user = Person::named("ann")),
    |facts| facts.waivers[0].by = Person::named(facts.waivers[0].by.login.clone()),
    |facts| facts.pr.author = unknown(),
    |facts| facts.pr.labels = unknown(),
    |facts| facts.facts.clear(),
    |facts| facts.change.files[0].added = unknown(),
    |facts| facts.change.files[0].added_lines = unknown(),
    |facts| facts.change.files[1].added_lines = unknown(),
];

fn spliced(example: &str, edits: Vec<(Index, usize, String)>) -> String {
    let mut text = fs::read_to_string(in_project("examples/policies").join(example)).unwrap();
    for (at, length, piece) in edits {
        let at = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(at..text.ceil_char_boundary(at + length), &piece);
    }
    text
}

#[track_caller]
fn loads_or_explains(text: &str) {
    match Policy::parse("p.yml", text) {
        Ok(policy) => assert_eq!(policy.evaluate(&known_facts(0x7ff)).rules.len(), policy.rules().len()),
        Err(error) => assert!(error.details().unwrap().contains("p.yml"), "{error:?}"),
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn no_condition_or_message_panics(condition in soup(10), message in soup(6)) {
        let rules = json!([{"id": "r", "each": "file", "require": condition, "message": format!("{{{{{message}}}}}")}]);
        loads_or_explains(&json!({"version": 1, "rules": rules}).to_string());
    }

    #[test]
    fn no_text_panics(
        example in select(&["commits", "bots", "other-tools", "tests-and-coverage", "release-branches"][..]),
        edits in prop::collection::vec((any::<Index>(), 0..6usize, soup(4)), 1..4),
        noise in soup(30),
    ) {
        loads_or_explains(&spliced(&format!("{example}.yml"), edits.clone()));
        loads_or_explains(&noise);
        let outcome = cases::run("t.yml", &spliced(&format!("{example}.test.yml"), edits), &Policy::default());
        prop_assert!(outcome.err().is_none_or(|error| error.message().starts_with("t.yml")));
    }

    #[test]
    fn making_facts_unknown_never_turns_a_refusal_into_a_pass(rule in rule(), seeds in any::<[u16; 4]>(), first in any::<Index>()) {
        let policy = policy(&one_rule(&rule));
        for known in seeds.map(known_facts) {
            let mut vaguer = known.clone();
            let mut refused = policy.evaluate(&known).verdict != Verdict::Pass;
            let refused_when_known = refused;
            for forget in FORGETTINGS.iter().cycle().skip(first.index(FORGETTINGS.len())).take(FORGETTINGS.len()) {
                let mut one_less = known.clone();
                forget(&mut one_less);
                prop_assert!(!refused_when_known || policy.evaluate(&one_less).verdict != Verdict::Pass);
                forget(&mut vaguer);
                let still_refused = policy.evaluate(&vaguer).verdict != Verdict::Pass;
                prop_assert!(still_refused || !refused);
                refused = still_refused;
            }
        }
    }

    #[test]
    fn conditions_agree_with_the_cel_crates_interpreter(condition in plain_cel()) {
        let tree = cel::parser::PrattParser::new().parse(&condition).unwrap();
        let expected = match cel::Context::default().resolve(&tree) {
            Ok(cel::Value::Bool(true)) => RuleStatus::Passed,
            Ok(_) => RuleStatus::Failed,
            Err(_) => RuleStatus::Unknown,
        };
        prop_assert_eq!(judge(&requiring(&condition), &Facts::default()).status, expected);
    }
}
