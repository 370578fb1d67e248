//! Checks and lowers operators.

use std::ops::RangeInclusive;

use cel::common::ast::{CallExpr, Expr as Ast, IdedExpr, LiteralValue, operators as cel_op};

use super::check::{Lowered, Lowering, Typed};
use super::{Comparison, Expr, Op, Type};
use crate::problem::{Code, Problem};

const ARITHMETIC: [&str; 5] = [cel_op::ADD, cel_op::SUBSTRACT, cel_op::MULTIPLY, cel_op::DIVIDE, cel_op::MODULO];

impl Lowering<'_, '_> {
    /// Nothing if `call` is a function's.
    pub(super) fn operator(&mut self, tree: &IdedExpr, call: &CallExpr) -> Option<Lowered> {
        Some(match (call.func_name.as_str(), &call.args[..]) {
            (name @ (cel_op::LOGICAL_AND | cel_op::LOGICAL_OR), terms) => {
                let terms = terms.iter().map(|term| self.condition(term)).collect();
                Ok((Op::Logic { decider: name == cel_op::LOGICAL_OR, terms }, Type::Bool))
            }
            (cel_op::LOGICAL_NOT, [operand]) => Ok((Op::Not(Box::new(self.condition(operand))), Type::Bool)),
            (cel_op::NEGATE, [operand]) => {
                let zero = (self.finish(Op::Literal(0.into()), "0".to_owned()), Type::Int);
                let operand = self.lower(operand);
                self.arithmetic(tree, '-', zero, operand)
            }
            (cel_op::CONDITIONAL, [test, then, otherwise]) => self.choose(tree, test, then, otherwise),
            (cel_op::INDEX, [operand, index]) => self.index(tree, operand, index),
            (cel_op::IN, [item, list]) => self.membership(tree, item, list),
            (cel_op::EQUALS, [left, right]) => self.compare(tree, Comparison::Equal, left, right),
            (cel_op::NOT_EQUALS, [left, right]) => self.compare(tree, Comparison::NotEqual, left, right),
            (cel_op::LESS, [left, right]) => self.compare(tree, Comparison::Less, left, right),
            (cel_op::LESS_EQUALS, [left, right]) => self.compare(tree, Comparison::AtMost, left, right),
            (cel_op::GREATER, [left, right]) => self.compare(tree, Comparison::Greater, left, right),
            (cel_op::GREATER_EQUALS, [left, right]) => self.compare(tree, Comparison::AtLeast, left, right),
            (name, [left, right]) if ARITHMETIC.contains(&name) => {
                // CEL names these operators `_+_` and so on.
                let sign = name.chars().nth(1)?;
                let (left, right) = (self.lower(left), self.lower(right));
                self.arithmetic(tree, sign, left, right)
            }
            _ => return None,
        })
    }

    fn choose(&mut self, tree: &IdedExpr, test: &IdedExpr, then: &IdedExpr, otherwise: &IdedExpr) -> Lowered {
        let test = self.condition(test);
        let (then, then_type) = self.lower(then);
        let (otherwise, otherwise_type) = self.lower(otherwise);
        if !then_type.fits(&otherwise_type) {
            let message = format!("the two choices differ in type: {then_type} and {otherwise_type}");
            return Err(self.problem(Code::WrongType, tree, message));
        }
        Ok((Op::Choose(Box::new([test, then, otherwise])), then_type.or(otherwise_type)))
    }

    fn index(&mut self, tree: &IdedExpr, operand: &IdedExpr, index: &IdedExpr) -> Lowered {
        if let Ast::Literal(LiteralValue::String(name)) = &index.expr
            && let Some(named) = self.named(tree, operand, name)
        {
            return named;
        }
        let (operand, ty) = self.lower(operand);
        let (key, key_type) = self.lower(index);
        let item = match ty {
            Type::Any => Type::Any,
            Type::List(item) if key_type.fits(&Type::Int) => *item,
            _ => return Err(self.problem(Code::WrongType, tree, format_args!("cannot index {ty} by {key_type}"))),
        };
        Ok((Op::Index(Box::new([operand, key])), item))
    }

    fn membership(&mut self, tree: &IdedExpr, item: &IdedExpr, list: &IdedExpr) -> Lowered {
        let (needle, ty) = self.lower(item);
        let (haystack, list_type) = self.lower(list);
        let problem = self.problem(Code::WrongType, tree, format_args!("cannot look for {ty} in {list_type}"));
        match &list_type {
            Type::Any => {}
            Type::List(member) if member.fits(&ty) => {
                self.check_possible(item, &needle, &haystack, member);
                if let (Ast::List(trees), Op::List(members)) = (&list.expr, &haystack.op) {
                    for (tree, member) in trees.elements.iter().zip(members) {
                        self.check_possible(tree, member, &needle, &ty);
                    }
                }
            }
            _ if haystack.name() == "change.files" => {
                return Err(problem.help("look in `change.paths`, or use `change.touches(…)`"));
            }
            _ if list_type.is_text() => {
                return Err(problem.help(format_args!("write `{}.contains({})`", haystack.text, needle.text)));
            }
            _ => return Err(problem),
        }
        Ok((Op::In(Box::new([needle, haystack])), Type::Bool))
    }

    fn compare(&mut self, tree: &IdedExpr, comparison: Comparison, left: &IdedExpr, right: &IdedExpr) -> Lowered {
        let sides = [self.lower(left), self.lower(right)];
        self.check_comparable(tree, comparison, &sides)?;
        let [first, second] = &sides;
        self.check_side(left, first, second);
        self.check_side(right, second, first);
        Ok((Op::Compare(comparison, Box::new(sides.map(|(side, _)| side))), Type::Bool))
    }

    fn check_comparable(&self, tree: &IdedExpr, comparison: Comparison, sides: &[Typed; 2]) -> Result<(), Problem> {
        let [(left, left_type), (_, right_type)] = sides;
        // A side that is one of a few words, such as `risk.level`.
        let worded = sides.iter().find_map(|(side, ty)| match ty {
            Type::Word(words) => Some((side, words)),
            _ => None,
        });
        let has_order = |ty: &Type| ty.is_number() || matches!(ty, Type::Text | Type::Person | Type::Any);
        let message = if !left_type.fits(right_type) {
            format!("cannot compare {left_type} with {right_type}")
        } else if comparison.is_order() && !(has_order(left_type) && has_order(right_type)) {
            format!("`{}` has no order", worded.map_or(left, |(side, _)| side).text)
        } else {
            return Ok(());
        };
        let problem = self.problem(Code::WrongType, tree, message);
        Err(match (worded, left_type) {
            (Some((side, words)), _) => {
                problem.help(format_args!("use `==` or `in`: `{}` is one of {words:?}", side.text))
            }
            (_, Type::List(_)) => problem.help(format_args!("use `size({})`, or `in`", left.text)),
            _ => problem,
        })
    }

    /// Reports what is amiss with one side of a comparison, given the other.
    fn check_side(&mut self, tree: &IdedExpr, (side, side_type): &Typed, (other, other_type): &Typed) {
        self.check_possible(tree, side, other, other_type);
        if let (Op::Arithmetic('/', _), Type::Int, Type::Decimal) = (&side.op, side_type, other_type) {
            let problem = self.problem(Code::DroppedFraction, tree, "dividing one int by another drops the fraction");
            self.problems.push(problem.help("put `double(…)` around one of them"));
        }
    }

    /// Reports a `literal` that `fact` can never equal or reach, which would leave a rule dead.
    fn check_possible(&mut self, tree: &IdedExpr, literal: &Expr, fact: &Expr, ty: &Type) {
        let Some(value) = literal.literal() else { return };
        let never = || {
            Problem::new(
                Code::ImpossibleValue,
                self.syntax.span(tree),
                format_args!("`{}` is never {value}", fact.text),
            )
        };
        let range = range_of(fact.name());
        let problem = match (ty, value.as_str()) {
            (Type::Any, _) => return,
            _ if value.is_null() => never().help("a string that has no value is \"\", and a list is []"),
            (Type::Word(words), Some(text)) if !words.contains(&text) => never().suggest(text, words),
            (_, Some(text)) if fact.name() == "now.date" && !is_spelled_like(text, "0000-00-00") => {
                never().help("write a day as \"2027-12-24\"")
            }
            (_, Some(text)) if fact.name() == "now.time" && !is_spelled_like(text, "00:00") => {
                never().help("write a time as \"09:30\"")
            }
            (Type::Person, Some(text)) if text.starts_with('@') => never().help("a login has no `@`"),
            (Type::Person, Some(text)) => return self.checker.people.extend([text.to_lowercase()]),
            _ if value.as_f64().is_some_and(|number| number > *range.end()) => {
                never().help(format_args!("it goes from {} to {}", range.start(), range.end()))
            }
            _ => return,
        };
        self.problems.push(problem);
    }

    fn arithmetic(&mut self, tree: &IdedExpr, sign: char, left: Typed, right: Typed) -> Lowered {
        let (left, left_type) = left;
        let (right, right_type) = right;
        let can_be_joined = |ty: &Type| ty.is_text() || matches!(ty, Type::List(_));
        let is_allowed = |ty: &Type| ty.fits(&Type::Int) || (sign == '+' && can_be_joined(ty));
        if left_type.fits(&right_type) && is_allowed(&left_type) && is_allowed(&right_type) {
            return Ok((Op::Arithmetic(sign, Box::new([left, right])), left_type.or(right_type)));
        }
        let problem =
            self.problem(Code::WrongType, tree, format_args!("cannot apply `{sign}` to {left_type} and {right_type}"));
        Err(if sign == '+' && left_type.is_text() { problem.help("convert it with `string(…)`") } else { problem })
    }
}

/// The numbers that the fact of this name can be.
fn range_of(fact: &str) -> RangeInclusive<f64> {
    match fact {
        "risk.probability" | "file.risk" => 0.0..=1.0,
        "now.weekday" => 1.0..=7.0,
        "risk.percentile" | "file.coverage" => 0.0..=100.0,
        _ if fact.starts_with("coverage.") && !fact.contains("delta") => 0.0..=100.0,
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    }
}

/// Whether `text` is `model` with any digits in place of its zeros. Only such texts compare in order.
fn is_spelled_like(text: &str, model: &str) -> bool {
    text.replace(|character: char| character.is_ascii_digit(), "0") == model
}
