//! Why a condition came out as it did, and what would change that.

use std::cmp::Ordering;

use itertools::Itertools;
use patchgate_core::words::{clip, count, some_of};

use super::expr::{Comparison, Evaluator, Expr, Loop, LoopKind, Op, Pattern, Value};
use super::facts::Who;

const MOST_VALUES: usize = 8;
const MOST_NAMED: usize = 3;

/// The parts of the conditions that decided them, each with its value.
pub fn deciding_values<'a>(
    conditions: impl IntoIterator<Item = &'a Expr>,
    evaluator: &mut Evaluator<'a>,
) -> Vec<(String, String)> {
    let mut values = Vec::new();
    conditions.into_iter().for_each(|condition| gather(condition, evaluator, &mut values));
    values.into_iter().unique().take(MOST_VALUES).collect()
}

fn gather<'a>(expr: &'a Expr, evaluator: &mut Evaluator<'a>, values: &mut Vec<(String, String)>) {
    let Some(value) = evaluator.eval(expr).ok().filter(|_| !expr.is_constant()) else { return };
    let shown = match (&expr.op, &value) {
        (Op::Logic { terms, .. }, &Value::Bool(truth)) => {
            for term in terms {
                if evaluator.test(term) == Ok(truth) {
                    gather(term, evaluator, values);
                }
            }
            return;
        }
        (Op::Not(operand), _) => return gather(operand, evaluator, values),
        (Op::Named(condition), _) => return gather(condition, evaluator, values),
        (Op::Compare(_, pair) | Op::In(pair), _) => {
            return pair.iter().for_each(|side| gather(side, evaluator, values));
        }
        (Op::Call { function, arguments, .. }, Value::Bool(_)) if !function.belongs_to_a_fact() => {
            return arguments.iter().for_each(|argument| gather(argument, evaluator, values));
        }
        (_, &Value::Bool(truth)) => match witnesses(expr, truth, evaluator) {
            Some(witnesses) => format!("{truth}, for {}", witnesses.plain()),
            None => truth.to_string(),
        },
        // A file may hold the very secret that the rule has caught.
        _ if reads_file_text(expr) && !matches!(value, Value::Int(_)) => return,
        _ => value.quoted(),
    };
    values.push((clip(&expr.text, 100).into_owned(), shown));
}

fn reads_file_text(expr: &Expr) -> bool {
    expr.name() == "file.text" || expr.op.operands().into_iter().any(reads_file_text)
}

/// The items that each settle a question about a whole list.
fn witnesses<'a>(expr: &'a Expr, truth: bool, evaluator: &mut Evaluator<'a>) -> Option<Value<'a>> {
    let files = &evaluator.facts.change.files;
    match (&expr.op, expr.name(), truth) {
        (Op::Call { pattern: globs, .. }, "change.touches", true)
        | (Op::Call { pattern: globs, .. }, "change.only", false) => {
            let names = files.iter().flat_map(|file| file.paths().zip(globs.matches_names(file)));
            Some(names.filter(|&(_, matches)| matches == truth).map(|(path, _)| Value::Str(path)).collect())
        }
        (Op::Loop(repeated), ..) => {
            let Loop { kind, range, variable, test: Some(test), .. } = &**repeated else { return None };
            let is_settled_by_one = *kind == LoopKind::Quantify { decider: truth };
            if !is_settled_by_one || reads_file_text(range) {
                return None;
            }
            let items = evaluator.eval(range).ok()?.items().ok()?;
            let settles = |item: &&Value<'a>| {
                evaluator.bind(*variable, Ok(Value::clone(item)));
                evaluator.test(test) == Ok(truth)
            };
            Some(items.iter().filter(settles).cloned().collect())
        }
        _ => None,
    }
}

/// What someone could do to make `expr` come out as `wanted`.
pub fn advice<'a>(expr: &'a Expr, wanted: bool, evaluator: &mut Evaluator<'a>) -> Option<String> {
    if expr.is_constant() || evaluator.test(expr) != Ok(!wanted) {
        return None;
    }
    match &expr.op {
        Op::Not(operand) => advice(operand, !wanted, evaluator),
        Op::Named(condition) => advice(condition, wanted, evaluator),
        Op::Logic { decider, terms } => {
            let steps = terms.iter().filter_map(|term| advice(term, wanted, evaluator)).unique().collect_vec();
            let joined = steps.iter().take(MOST_VALUES).join(if *decider == wanted { ", or " } else { " and " });
            Some(joined).filter(|joined| !joined.is_empty())
        }
        _ => {
            Some(step(expr, wanted, evaluator).unwrap_or_else(|| format!("make `{}` {wanted}", clip(&expr.text, 100))))
        }
    }
}

/// Advice for one part of a condition, if there are plainer words for it than the part itself.
fn step<'a>(expr: &'a Expr, wanted: bool, evaluator: &mut Evaluator<'a>) -> Option<String> {
    let facts = evaluator.facts;
    Some(match (&expr.op, expr.name(), wanted) {
        (Op::Compare(comparison, pair), ..) => return meet_limit(*comparison, pair, wanted, evaluator),
        (Op::In(pair), ..) if pair[1].name() == "pr.labels" => {
            format!("{} the label {}", if wanted { "add" } else { "remove" }, evaluator.eval(&pair[0]).ok()?.quoted())
        }
        (_, "approvals.by", true) => approve("an approval", expr, evaluator),
        (_, "approvals.codeowners", true) => {
            let paths = facts.approvals.as_ref().ok()?.awaiting_owners.as_ref().ok()?;
            format!("{} from the code owners of {}", approve("approval", expr, evaluator), some_of(paths, MOST_NAMED))
        }
        (_, "line.covered", true) => "test the line".to_owned(),
        (_, "pr.draft", false) => "mark the pull request as ready".to_owned(),
        (Op::Call { pattern: Pattern::Globs(globs), .. }, "change.touches", true) => {
            format!("change {}", globs.written.join(" or "))
        }
        (_, "change.touches", false) | (_, "change.only", true) => {
            format!("take out the changes to {}", witnesses(expr, !wanted, evaluator)?.plain())
        }
        (Op::Loop(_), ..) => format!("change or take out {}", witnesses(expr, !wanted, evaluator)?.plain()),
        _ => return reword(expr),
    })
}

/// For a question about the pull request's title or description.
fn reword(expr: &Expr) -> Option<String> {
    match (&expr.op, expr.name()) {
        (_, "pr.title") => Some("edit the pull request's title".to_owned()),
        (_, "pr.body") => Some("edit the pull request's description".to_owned()),
        (Op::Call { arguments, .. }, _) => reword(arguments.first()?),
        _ => None,
    }
}

fn approve(what: &str, expr: &Expr, evaluator: &Evaluator) -> String {
    let head = &evaluator.facts.change.head;
    let of = if head.is_empty() { String::new() } else { format!(" of {head:.7}") };
    match &expr.op {
        Op::Call { pattern: Pattern::Who(Who::Role(role, _)), .. } => {
            format!("get {what}{of} from someone with the {role} role")
        }
        Op::Call { pattern: Pattern::Who(who), .. } => format!("get {what}{of} from {who}"),
        _ => format!("get {what}{of}"),
    }
}

/// Which way a number has to go.
#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

/// For a number that is on the wrong side of a limit.
fn meet_limit<'a>(
    comparison: Comparison,
    [left, right]: &'a [Expr; 2],
    wanted: bool,
    evaluator: &mut Evaluator<'a>,
) -> Option<String> {
    use Direction::{Down, Up};
    let limit_is_first = left.is_constant();
    let (measure, limit) = if limit_is_first { (right, left) } else { (left, right) };
    if let Some(edit) = reword(measure) {
        return Some(edit);
    }
    if measure.name().starts_with("now.") {
        return Some("wait, and run the check again".to_owned());
    }
    let now = evaluator.eval(measure).ok()?.number().ok()?;
    let goal = evaluator.eval(limit).ok()?;
    // Whether it would do for the measure to be below, at or above the limit.
    let [below, at, above] = [Ordering::Less, Ordering::Equal, Ordering::Greater]
        .map(|order| comparison.holds(if limit_is_first { order.reverse() } else { order }) == wanted);
    let (direction, relation) = match (below, at, above) {
        (false, true, true) => (Up, "at least "),
        (false, false, true) => (Up, "more than "),
        (true, true, false) => (Down, "at most "),
        (true, false, false) => (Down, "less than "),
        (false, true, false) if now < goal.number().ok()? => (Up, ""),
        (false, true, false) => (Down, ""),
        _ => return None,
    };
    let target = format!("{relation}{}", goal.plain());
    Some(match (measure.name(), direction) {
        ("approvals.count" | "approvals.count_by", Up) => {
            let goal = goal.number().ok()?;
            let needed = if at { goal.ceil() } else { goal.floor() + 1.0 };
            let noun = if now > 0.0 { "more approval" } else { "approval" };
            approve(&count((needed - now) as usize, noun), measure, evaluator)
        }
        ("approvals.changes_requested", Down) => {
            let people = &evaluator.facts.approvals.as_ref().ok()?.changes_requested_by;
            format!("settle the changes requested by {}", some_of(people, MOST_NAMED))
        }
        ("tests.failed", Down) => format!("fix the {}", if now == 1.0 { "failing test" } else { "failing tests" }),
        ("tests.new_failures", Down) => format!("fix the {}", if now == 1.0 { "new failure" } else { "new failures" }),
        ("coverage.patch", Up) => format!("test {target}% of the added lines"),
        ("coverage.total", Up) => format!("test {target}% of all lines"),
        ("coverage.delta", Up) => "test the new code, or restore the tests that ran the old".to_owned(),
        ("change.behind", Down) => "merge the target branch, or rebase on it".to_owned(),
        ("pr.unresolved_threads", Down) => "resolve the review threads".to_owned(),
        ("size", Down) if counted(measure) == "tests.removed" => "restore the removed tests".to_owned(),
        ("size", Down) if counted(measure) == "tests.newly_skipped" => "run the skipped tests again".to_owned(),
        _ => format!("bring `{}` to {target}", clip(&measure.text, 100)),
    })
}

/// The fact in `size(FACT)`.
fn counted(size: &Expr) -> &'static str {
    size.op.operands().first().map_or("", |list| list.name())
}
