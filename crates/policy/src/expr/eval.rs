//! Runs checked expressions.
//!
//! An unknown spreads to whatever is computed from it. Only `&&` and `||`, and `all` and `exists`,
//! which stand for them, absorb one, when another operand decides the result.

use std::any::Any;
use std::cmp::Ordering;
use std::rc::Rc;

use patchgate_core::words::count;
use patchgate_core::{Known, Unknown};

use super::functions::Function;
use super::{Comparison, Eval, Expr, JsonRef, LINE_VARIABLE, Loop, LoopKind, Op, Pattern, Value};
use crate::facts::{Approvals, Change, Coverage, Facts};

/// A step is one operation, one byte built, or this many bytes read.
const BYTES_READ_PER_STEP: usize = 4;
const STEPS_PER_GLOB: usize = 8;
/// A longer list gets an index before `in` searches it.
const LONGEST_SCAN: usize = 16;

/// The state of one rule's evaluation.
pub struct Evaluator<'a> {
    pub facts: &'a Facts,
    /// In place of the real ones, to see whether approvals alone would do.
    approvals: Option<&'a Approvals>,
    variables: Vec<Eval<'a>>,
    /// By slot, the values that are the same for every file and line.
    cached: Vec<Option<Eval<'a>>>,
    steps: usize,
    budget: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(facts: &'a Facts, approvals: Option<&'a Approvals>, budget: usize) -> Self {
        Self { facts, approvals, variables: Vec::new(), cached: Vec::new(), steps: 0, budget }
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > self.budget
    }

    /// Sets a variable, and forgets those bound inside it.
    pub fn bind(&mut self, variable: usize, value: Eval<'a>) {
        self.variables.resize_with(variable, || Ok(Value::Null));
        self.variables.push(value);
    }

    pub fn test(&mut self, expr: &'a Expr) -> Known<bool> {
        self.eval(expr)?.truth().map_err(arisen_in(expr))
    }

    pub fn eval(&mut self, expr: &'a Expr) -> Eval<'a> {
        self.spend(1)?;
        let Some(slot) = expr.slot else { return self.compute(expr) };
        if let Some(Some(value)) = self.cached.get(slot) {
            return value.clone();
        }
        let value = self.compute(expr);
        self.cached.resize(self.cached.len().max(slot + 1), None);
        self.cached[slot].insert(value).clone()
    }

    fn spend(&mut self, steps: usize) -> Known<()> {
        self.steps += steps;
        if self.is_exhausted() { Err(self.exhaustion()) } else { Ok(()) }
    }

    #[cold]
    fn exhaustion(&self) -> Unknown {
        let budget = count(self.budget, "step");
        Unknown(format!("evaluation stopped at the limit of {budget}; look for a loop inside a loop"))
    }

    /// Pays for a value that has just been made.
    fn pay_for(&mut self, value: Eval<'a>) -> Eval<'a> {
        self.spend(value.as_ref().map_or(0, Value::weight))?;
        value
    }

    fn compute(&mut self, expr: &'a Expr) -> Eval<'a> {
        let facts = self.facts;
        match &expr.op {
            Op::Literal(json) => Ok(JsonRef::Tree(json).into()),
            Op::Variable(variable) => self.variables.get(*variable).cloned().unwrap_or(Ok(Value::Null)),
            Op::Root(field) => match self.approvals {
                Some(approvals) if field.name == "approvals" => Ok(Value::Record(approvals)),
                _ => self.pay_for((field.get)(facts)),
            },
            Op::Extra(name) => match (facts.facts.get(name), facts.documents.get(name)) {
                (Some(json), _) => self.json(JsonRef::Tree(json.as_ref().map_err(Clone::clone)?)),
                (_, Some(document)) => self.json(JsonRef::Flat(document.as_ref().map_err(Clone::clone)?.root())),
                _ => Err(Unknown(format!("`facts.{name}` was not supplied; pass --fact {name}=FILE.json"))),
            },
            Op::Named(condition) => self.named(condition),
            Op::SuiteCoverage(name) => match facts.suite_coverage.get(name) {
                Some(coverage) => Ok(Value::Record(coverage)),
                None => Err(Unknown(format!("the coverage of the suite `{name}` was not supplied"))),
            },
            Op::Suite(name) => match facts.suites.get(name) {
                Some(tests) => Ok(Value::Record(tests.as_ref().map_err(Clone::clone)?)),
                None => Err(Unknown(format!("the results of the suite `{name}` were not supplied"))),
            },
            Op::Field(operand, field) => match self.eval(operand)? {
                Value::Record(record) => self.pay_for((field.get)(record)),
                other => Err(other.is_not("a fact")),
            },
            Op::List(items) => {
                let list = items.iter().map(|item| self.eval(item)).collect();
                self.pay_for(list)
            }
            Op::Not(operand) => self.test(operand).map(|truth| Value::Bool(!truth)),
            Op::Logic { decider, terms } => decide(*decider, terms.iter().map(|term| self.test(term))).map(Value::Bool),
            Op::Choose(parts) => {
                let [test, then, otherwise] = &**parts;
                let chosen = if self.test(test)? { then } else { otherwise };
                self.eval(chosen)
            }
            Op::Index(pair) | Op::In(pair) | Op::Compare(_, pair) | Op::Arithmetic(_, pair) => {
                let (left, right) = (self.eval(&pair[0])?, self.eval(&pair[1])?);
                match expr.op {
                    Op::In(_) => self.is_in(&left, &right).map(Value::Bool),
                    Op::Compare(comparison, _) => self.compare(comparison, &left, &right).map(Value::Bool),
                    Op::Arithmetic(sign, _) => self.combine(sign, &left, &right),
                    _ => self.index(&left, &right),
                }
                .map_err(arisen_in(expr))
            }
            Op::Call { function, arguments, pattern } => self.call(expr, function, arguments, pattern),
            Op::Loop(repeated) => self.repeat(repeated),
        }
    }

    fn json(&mut self, json: JsonRef<'a>) -> Eval<'a> {
        self.spend(json.weight())?;
        Ok(json.into())
    }

    /// A named condition's loops number their variables from the same place as those of the loops around it.
    fn named(&mut self, condition: &'a Expr) -> Eval<'a> {
        let shared = self.variables.len().min(LINE_VARIABLE + 1);
        let set_aside = self.variables.split_off(shared);
        let truth = self.test(condition);
        self.variables.truncate(shared);
        self.variables.extend(set_aside);
        truth.map(Value::Bool)
    }

    fn call(&mut self, expr: &Expr, function: &Function, arguments: &'a [Expr], pattern: &Pattern) -> Eval<'a> {
        let mut values = [Value::Null, Value::Null, Value::Null];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.eval(argument)?;
            let steps = match &*value {
                Value::List(list) if function.path != "size" => list.len(),
                Value::Object(object) => object.keys().len(),
                Value::Record(record) => STEPS_PER_GLOB * files_in(*record),
                other => steps_to_read(other),
            };
            self.spend(steps)?;
        }
        let result = (function.run)(&values, pattern);
        // What a fact's own function does not know already says why.
        self.pay_for(if let Value::Record(_) = values[0] { result } else { result.map_err(arisen_in(expr)) })
    }

    fn repeat(&mut self, repeated: &'a Loop) -> Eval<'a> {
        let Loop { kind, range, variable, test, transform } = repeated;
        let collection = self.eval(range)?;
        let items = collection.items().map_err(arisen_in(range))?;
        self.spend(if let Value::Object(object) = collection { object.keys().len() } else { 0 })?;
        let mut collected = Vec::new();
        let mut first_unknown = None;
        for item in items.iter() {
            self.spend(1)?;
            self.bind(*variable, Ok(item.clone()));
            let passed = test.as_ref().map_or(Ok(true), |test| self.test(test));
            if let LoopKind::Quantify { decider } = *kind {
                if passed == Ok(decider) {
                    return Ok(Value::Bool(decider));
                }
                first_unknown = first_unknown.or(passed.err());
            } else if passed? {
                self.spend(size_of::<Value>())?;
                collected.push(match transform {
                    Some(transform) => self.eval(transform)?,
                    None => item.clone(),
                });
            }
        }
        match *kind {
            LoopKind::Quantify { decider } => first_unknown.map_or(Ok(Value::Bool(!decider)), Err),
            LoopKind::ExistsOne => Ok(Value::Bool(collected.len() == 1)),
            LoopKind::Collect => Ok(collected.into_iter().collect()),
        }
    }

    fn index(&mut self, operand: &Value<'a>, key: &Value<'a>) -> Eval<'a> {
        let missing = || Unknown(format!("there is no {}", key.quoted()));
        self.spend(steps_to_read(key))?;
        match (operand, key) {
            (Value::Object(object), _) => self.json(object.get(key.text()?).ok_or_else(missing)?),
            (Value::List(list), &Value::Int(at)) => list.get(at as usize).cloned().ok_or_else(missing),
            (Value::List(_), _) => Err(Unknown(format!("a list has no {}", key.quoted()))),
            _ => Err(operand.is_not("an object")),
        }
    }

    fn is_in(&mut self, item: &Value<'a>, collection: &Value<'a>) -> Known<bool> {
        self.spend(steps_to_read(item))?;
        match (collection, item.as_text()) {
            (Value::Object(object), key) => Ok(key.is_some_and(|key| object.get(key).is_some())),
            // A list that is shared is one that is cached, and so will be asked again.
            (Value::List(list), Some(text)) if list.len() > LONGEST_SCAN && Rc::strong_count(list) > 1 => {
                if !list.is_indexed() {
                    self.spend(list.iter().map(|item| 1 + item.as_text().map_or(0, str::len)).sum())?;
                }
                Ok(list.has_text(text))
            }
            _ => decide(true, collection.items()?.iter().map(|other| self.equal(item, other))),
        }
    }

    fn equal(&mut self, left: &Value<'a>, right: &Value<'a>) -> Known<bool> {
        self.spend(1 + steps_to_read(left).min(steps_to_read(right)))?;
        match (left, right) {
            (Value::Null, Value::Null) => Ok(true),
            (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
            (Value::Record(left), Value::Record(right)) => Ok(std::ptr::addr_eq(*left, *right)),
            (Value::List(left), Value::List(right)) if left.len() == right.len() => {
                left.iter().zip(right.iter()).try_fold(true, |same, (one, other)| Ok(same && self.equal(one, other)?))
            }
            (Value::Object(left), Value::Object(right)) if left.keys().len() == right.keys().len() => {
                left.keys().try_fold(true, |same, key| {
                    let (true, Some(one), Some(other)) = (same, left.get(key), right.get(key)) else {
                        return Ok(false);
                    };
                    let (one, other) = (self.json(one)?, self.json(other)?);
                    self.equal(&one, &other)
                })
            }
            (Value::Null, _)
            | (_, Value::Null)
            | (Value::List(_), Value::List(_))
            | (Value::Object(_), Value::Object(_)) => Ok(false),
            // A tool that writes "1" or "true" must not slip past `!= 1` or `== true`.
            _ => ordered(left, right).map(Ordering::is_eq),
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &Value<'a>, right: &Value<'a>) -> Known<bool> {
        if !comparison.is_order() {
            return Ok(self.equal(left, right)? == (comparison == Comparison::Equal));
        }
        self.spend(steps_to_read(left).min(steps_to_read(right)))?;
        ordered(left, right).map(|order| comparison.holds(order))
    }

    fn combine(&mut self, sign: char, left: &Value<'a>, right: &Value<'a>) -> Eval<'a> {
        if let ('+', Some(left), Some(right)) = (sign, left.as_text(), right.as_text()) {
            self.spend(left.len() + right.len())?;
            return Ok([left, right].concat().into());
        }
        if let ('+', Value::List(head), Value::List(tail)) = (sign, left, right) {
            self.spend(left.weight() + right.weight())?;
            return Ok(head.iter().chain(tail.iter()).cloned().collect());
        }
        arithmetic(sign, left, right)
    }
}

fn ordered(left: &Value, right: &Value) -> Known<Ordering> {
    order(left, right).ok_or_else(|| Unknown(format!("cannot compare {} with {}", left.quoted(), right.quoted())))
}

/// Joins answers with `||` if `decider` is true, and with `&&` if it is false. One answer that equals `decider` settles
/// it. Otherwise the first unknown, if there is one, is the result.
pub fn decide(decider: bool, answers: impl IntoIterator<Item = Known<bool>>) -> Known<bool> {
    let mut unknown = None;
    for answer in answers {
        match answer {
            Ok(truth) if truth == decider => return Ok(decider),
            answer => unknown = unknown.or(answer.err()),
        }
    }
    unknown.map_or(Ok(!decider), Err)
}

pub(super) fn arithmetic<'a>(sign: char, left: &Value, right: &Value) -> Eval<'a> {
    if matches!(sign, '/' | '%') && right.number()? == 0.0 {
        return Err(Unknown::because("division by zero"));
    }
    if let (&Value::Int(left), &Value::Int(right)) = (left, right) {
        let result = match sign {
            '+' => left.checked_add(right),
            '-' => left.checked_sub(right),
            '*' => left.checked_mul(right),
            '/' => left.checked_div(right),
            _ => left.checked_rem(right),
        };
        return result.map(Value::Int).ok_or_else(|| Unknown::because("the result is too large"));
    }
    let (left, right) = (left.number()?, right.number()?);
    Value::decimal(match sign {
        '+' => left + right,
        '-' => left - right,
        '*' => left * right,
        '/' => left / right,
        _ => left % right,
    })
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Int(_) | Value::Decimal(_), Value::Int(_) | Value::Decimal(_)) => {
            left.number().ok()?.partial_cmp(&right.number().ok()?)
        }
        _ => Some(left.as_text()?.cmp(right.as_text()?)),
    }
}

/// How many paths a function of this fact may have to match.
fn files_in(record: &dyn Any) -> usize {
    if let Some(change) = record.downcast_ref::<Change>() {
        return change.files.len();
    }
    let Some(coverage) = record.downcast_ref::<Coverage>() else { return 1 };
    [&coverage.total_by_file, &coverage.patch_by_file, &coverage.base_by_file].into_iter().flatten().map(Vec::len).sum()
}

fn steps_to_read(value: &Value) -> usize {
    value.as_text().map_or(0, |text| text.len() / BYTES_READ_PER_STEP)
}

/// Says where a fault arose.
fn arisen_in(expr: &Expr) -> impl Fn(Unknown) -> Unknown {
    |fault| Unknown(format!("in `{}`: {fault}", patchgate_core::words::clip(&expr.text, 100)))
}
