//! What a policy names itself: `facts.NAME`, `suites.NAME` and `conditions.NAME`.

use std::collections::BTreeSet;
use std::sync::Arc;

use cel::common::ast::{Expr as Ast, IdedExpr};

use super::check::{Lowered, Lowering, MAX_DEPTH};
use super::{Checker, Expr, FILE_VARIABLE, LINE_VARIABLE, Op, Shared, Type};
use crate::Needs;
use crate::facts::{Facts, Record};
use crate::layout::Each;
use crate::problem::{Code, Problem};
use crate::yaml::{Node, Reader};

/// Conditions that each use the one before twice would otherwise double in size at every step.
const MAX_OPERATIONS: usize = 5_000;

/// A condition that rules share, with all that they take on by using it.
pub struct NamedCondition {
    pub name: String,
    /// Nothing if it has an error, which is reported once.
    expr: Option<Arc<Expr>>,
    needs: Needs,
    people: BTreeSet<String>,
    names_a_bot: bool,
}

impl Shared {
    /// Checks the condition in `node`, and lets later expressions use it as `conditions.NAME`.
    pub fn define(&mut self, name: &str, node: &Node, reader: &mut Reader) {
        // It may read `file` and `line`. The rule that uses it must then have them, and needs them already.
        let mut checker = Checker::new(self, Some(Each::Line));
        checker.take_needs();
        let mut expr = checker.condition(node, reader);
        if expr.take_if(|expr| operations(expr) > MAX_OPERATIONS).is_some() {
            let message = format!("with the conditions that it uses, this has over {MAX_OPERATIONS} operations");
            reader.report(Problem::new(Code::OverLimit, node.span.clone(), message));
        }
        let Checker { needs, people, names_a_bot, slots, .. } = checker;
        self.slots = slots;
        let (name, expr) = (name.to_owned(), expr.map(Arc::new));
        self.conditions.push(NamedCondition { name, expr, needs, people, names_a_bot });
    }
}

impl Lowering<'_, '_> {
    /// `operand.name`, if `operand` is `facts`, `suites` or `conditions`.
    pub(super) fn named(&mut self, tree: &IdedExpr, operand: &IdedExpr, name: &str) -> Option<Lowered> {
        let Ast::Ident(root) = &operand.expr else { return None };
        if self.checker.variables.iter().any(|variable| variable.name == *root) {
            return None;
        }
        if root == "conditions" {
            return Some(self.named_condition(tree, name));
        }
        let field = Facts::shape().visible().find(|field| field.name == root)?;
        let Type::Named(item) = (field.ty)() else { return None };
        self.need(field);
        let suites = &self.checker.shared.suites;
        Some(if root == "facts" {
            self.checker.needs.facts.insert(name.to_owned());
            Ok((Op::Extra(name.to_owned()), *item))
        } else if suites.iter().any(|suite| suite == name) {
            Ok((Op::Suite(name.to_owned()), *item))
        } else {
            let problem = self.problem(Code::UnknownName, tree, format_args!("this policy has no suite `{name}`"));
            Err(suggest(problem, root, name, suites.iter().map(String::as_str).collect()))
        })
    }

    fn named_condition(&mut self, tree: &IdedExpr, name: &str) -> Lowered {
        let conditions = &self.checker.shared.conditions;
        let Some(named) = conditions.iter().find(|named| named.name == name) else {
            let problem =
                self.problem(Code::UnknownName, tree, format_args!("no condition `{name}` is defined before this"));
            let names = conditions.iter().map(|named| named.name.as_str()).collect();
            return Err(suggest(problem, "conditions", name, names));
        };
        let Some(expr) = named.expr.clone() else { return Ok((Op::Literal(true.into()), Type::Bool)) };
        let reads = |variable: usize| expr.free_variables & (1 << variable) != 0;
        let lacking = match self.checker.each {
            None | Some(Each::File) if reads(LINE_VARIABLE) => Some("line"),
            None if reads(FILE_VARIABLE) => Some("file"),
            _ => None,
        };
        if let Some(variable) = lacking {
            let problem =
                self.problem(Code::UnknownName, tree, format_args!("the condition `{name}` reads `{variable}`"));
            return Err(problem.help(format_args!("use it in a rule with `each: {variable}`")));
        }
        if self.depth + depth(&expr) > MAX_DEPTH {
            let message = format!("with the condition `{name}`, this is over {MAX_DEPTH} operations deep");
            return Err(self.problem(Code::OverLimit, tree, message));
        }
        self.checker.needs.add(&named.needs);
        self.checker.people.extend(named.people.iter().cloned());
        self.checker.names_a_bot |= named.names_a_bot;
        Ok((Op::Named(expr), Type::Bool))
    }
}

/// In `suites.end-to-end`, CEL reads the dashes as subtractions.
fn suggest(problem: Problem, root: &str, written: &str, names: Vec<&str>) -> Problem {
    match names.iter().find(|name| name.strip_prefix(written).is_some_and(|rest| rest.starts_with('-'))) {
        Some(name) => problem.help(format_args!("write `{root}[\"{name}\"]`")),
        None => problem.suggest(written, names),
    }
}

fn operations(expr: &Expr) -> usize {
    1 + expr.op.operands().into_iter().map(operations).sum::<usize>()
}

fn depth(expr: &Expr) -> usize {
    1 + expr.op.operands().into_iter().map(depth).max().unwrap_or(0)
}
