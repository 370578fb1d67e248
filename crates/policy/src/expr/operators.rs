//! Checks and lowers operators.

use cel::common::ast::{CallExpr, Expr as Ast, IdedExpr, LiteralValue, operators as cel_op};

use super::check::{Lowered, Lowering, Typed};
use super::{Comparison, Expr, Op, Type};
use crate::problem::{Code, Problem};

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
            (name @ (cel_op::ADD | cel_op::SUBSTRACT | cel_op::MULTIPLY | cel_op::DIVIDE | cel_op::MODULO), [a, b]) => {
                let (left, right) = (self.lower(a), self.lower(b));
                self.arithmetic(tree, name.chars().nth(1)?, left, right)
            }
            _ => return None,
        })
    }

    fn choose(&mut self, tree: &IdedExpr, test: &IdedExpr, then: &IdedExpr, otherwise: &IdedExpr) -> Lowered {
        let (test, (then, one), (otherwise, other)) = (self.condition(test), self.lower(then), self.lower(otherwise));
        if !one.fits(&other) {
            return Err(self.at(
                Code::WrongType,
                tree,
                format_args!("the two choices differ in type: {one} and {other}"),
            ));
        }
        Ok((Op::Choose(Box::new([test, then, otherwise])), one.or(other)))
    }

    fn index(&mut self, tree: &IdedExpr, operand: &IdedExpr, index: &IdedExpr) -> Lowered {
        if let Ast::Literal(LiteralValue::String(name)) = &index.expr
            && let Some(named) = self.named(tree, operand, name)
        {
            return named;
        }
        let ((operand, ty), (key, key_type)) = (self.lower(operand), self.lower(index));
        let item = match ty {
            Type::Any => Type::Any,
            Type::List(item) if key_type.fits(&Type::Int) => *item,
            _ => return Err(self.at(Code::WrongType, tree, format_args!("cannot index {ty} by {key_type}"))),
        };
        Ok((Op::Index(Box::new([operand, key])), item))
    }

    fn membership(&mut self, tree: &IdedExpr, item: &IdedExpr, list: &IdedExpr) -> Lowered {
        let ((needle, ty), (haystack, list_type)) = (self.lower(item), self.lower(list));
        let problem = self.at(Code::WrongType, tree, format_args!("cannot look for {ty} in {list_type}"));
        match &list_type {
            Type::Any => {}
            Type::List(member) if member.fits(&ty) => {
                self.check_choice(item, &needle, &haystack, member);
                if let (Ast::List(trees), Op::List(members)) = (&list.expr, &haystack.op) {
                    for (tree, member) in trees.elements.iter().zip(members) {
                        self.check_choice(tree, member, &needle, &ty);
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
        let [(first, one), (_, other)] = &sides;
        let words =
            sides.iter().find_map(|(side, ty)| if let Type::Word(words) = ty { Some((side, words)) } else { None });
        let ordered = |ty: &Type| ty.is_number() || matches!(ty, Type::Text | Type::Person | Type::Any);
        if !one.fits(other) || (comparison.is_order() && !(ordered(one) && ordered(other))) {
            let problem = match one.fits(other) {
                true => self.at(
                    Code::WrongType,
                    tree,
                    format_args!("`{}` has no order", words.map_or(first, |(side, _)| side).text),
                ),
                false => self.at(Code::WrongType, tree, format_args!("cannot compare {one} with {other}")),
            };
            return Err(match (words, one) {
                (Some((side, words)), _) => {
                    problem.help(format_args!("use `==` or `in`: `{}` is one of {words:?}", side.text))
                }
                (_, Type::List(_)) => problem.help(format_args!("use `size({})`, or `in`", first.text)),
                _ => problem,
            });
        }
        for (at, tree) in [left, right].into_iter().enumerate() {
            let ((side, ty), (rival, rival_type)) = (&sides[at], &sides[1 - at]);
            self.check_choice(tree, side, rival, rival_type);
            if let (Op::Arithmetic('/', _), Type::Int, Type::Decimal) = (&side.op, ty, rival_type) {
                let problem = self.at(Code::DroppedFraction, tree, "dividing one int by another drops the fraction");
                self.problems.push(problem.help("put `double(…)` around one of them"));
            }
        }
        Ok((Op::Compare(comparison, Box::new(sides.map(|(side, _)| side))), Type::Bool))
    }

    /// Reports a `literal` that `fact` can never equal or reach, which would leave a rule dead.
    fn check_choice(&mut self, tree: &IdedExpr, literal: &Expr, fact: &Expr, ty: &Type) {
        let Some(value) = literal.literal() else { return };
        let never = || {
            Problem::new(
                Code::ImpossibleValue,
                self.syntax.span(tree),
                format_args!("`{}` is never {value}", fact.text),
            )
        };
        let top = match fact.name() {
            "risk.probability" | "file.risk" => 1.0,
            "now.weekday" => 7.0,
            "risk.percentile" | "file.coverage" => 100.0,
            name if name.starts_with("coverage.") && !name.contains("delta") => 100.0,
            _ => f64::INFINITY,
        };
        let bottom = u8::from(fact.name() == "now.weekday");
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
            _ if value.as_f64().is_some_and(|number| number > top) => {
                never().help(format_args!("it goes from {bottom} to {top}"))
            }
            _ => return,
        };
        self.problems.push(problem);
    }

    fn arithmetic(&mut self, tree: &IdedExpr, sign: char, (left, one): Typed, (right, other): Typed) -> Lowered {
        let allowed = |ty: &Type| ty.fits(&Type::Int) || (sign == '+' && (ty.is_text() || matches!(ty, Type::List(_))));
        if !(one.fits(&other) && allowed(&one) && allowed(&other)) {
            let problem = self.at(Code::WrongType, tree, format_args!("cannot apply `{sign}` to {one} and {other}"));
            return Err(if sign == '+' && one.is_text() {
                problem.help("convert it with `string(…)`")
            } else {
                problem
            });
        }
        Ok((Op::Arithmetic(sign, Box::new([left, right])), one.or(other)))
    }
}

/// Whether `text` is `model` with any digits in place of its zeros. Only such texts compare in order.
fn is_spelled_like(text: &str, model: &str) -> bool {
    text.replace(|character: char| character.is_ascii_digit(), "0") == model
}
