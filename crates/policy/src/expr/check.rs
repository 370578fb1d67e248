//! Checks the names and types of an expression, and lowers it: turns the parser's tree into an [`Expr`].

use std::collections::BTreeSet;
use std::fmt::Display;

use cel::common::ast::{Expr as Ast, IdedExpr, LiteralValue, MapExpr, SelectExpr};
use serde_json::Value as Json;

use super::named::NamedCondition;
use super::patterns::Patterns;
use super::syntax::{self, Syntax};
use super::{Expr, Field, Op, Shape, Type, functions};
use crate::Needs;
use crate::facts::{Coverage, Facts, File, Line, Record};
use crate::layout::Each;
use crate::problem::{Code, Problem};
use crate::yaml::{Node, Reader};

/// Under 64, as each level can bind one variable and [`Expr::free_variables`] has a bit for each.
pub(super) const MAX_DEPTH: usize = 40;

/// What the expressions of one file have in common.
#[derive(Default)]
pub struct Shared {
    pub patterns: Patterns,
    pub suites: Vec<String>,
    pub(super) conditions: Vec<NamedCondition>,
    /// The slots that the named conditions take. Each rule's own come after them.
    pub(super) slots: usize,
}

/// `file`, `line`, or the variable of a loop.
pub(super) struct Variable {
    pub name: String,
    pub ty: Type,
}

/// Checks the expressions of one rule or suite, and learns what they need.
pub struct Checker<'a> {
    pub(super) shared: &'a mut Shared,
    pub(super) each: Option<Each>,
    pub(super) variables: Vec<Variable>,
    pub(super) needs: Needs,
    /// The logins that the expressions name.
    pub people: BTreeSet<String>,
    /// Whether some text in the expressions holds `[bot`.
    pub names_a_bot: bool,
    pub(super) slots: usize,
}

/// The work on one expression.
pub(super) struct Lowering<'a, 'b> {
    pub checker: &'b mut Checker<'a>,
    pub syntax: Syntax<'b>,
    pub problems: Vec<Problem>,
    pub depth: usize,
}

pub(super) type Typed = (Expr, Type);
/// An error is reported once, where it arises; its value then fits anywhere.
pub(super) type Lowered = Result<(Op, Type), Problem>;

impl<'a> Checker<'a> {
    pub fn new(shared: &'a mut Shared, each: Option<Each>) -> Self {
        let mut needs = Needs::default();
        let mut variables = Vec::new();
        if each.is_some() {
            needs.names.extend(["change", "change.files"].map(String::from));
            variables.push(Variable { name: "file".to_owned(), ty: Type::Record(File::shape()) });
        }
        if each == Some(Each::Line) {
            needs.names.insert("file.added_lines".to_owned());
            variables.push(Variable { name: "line".to_owned(), ty: Type::Record(Line::shape()) });
        }
        Self { slots: shared.slots, shared, each, variables, needs, people: BTreeSet::new(), names_a_bot: false }
    }

    /// What the expressions checked since the last call need.
    pub fn take_needs(&mut self) -> Needs {
        std::mem::take(&mut self.needs)
    }

    pub fn condition(&mut self, node: &Node, reader: &mut Reader) -> Option<Expr> {
        let source = reader.text(node)?;
        let (expr, problems) = self.compile(source, |lowering, tree| lowering.condition(tree));
        if !problems.is_empty() && reader.report_if_cut_short(node) {
            return None;
        }
        self.names_a_bot |= expr.as_ref().is_some_and(|expr| expr.text.contains("[bot"));
        problems.into_iter().for_each(|problem| reader.report_within(node, problem));
        expr
    }

    pub(super) fn compile(
        &mut self,
        source: &str,
        lower: impl FnOnce(&mut Lowering, &IdedExpr) -> Expr,
    ) -> (Option<Expr>, Vec<Problem>) {
        match Syntax::parse(source) {
            Err(problem) => (None, vec![problem]),
            Ok((syntax, tree)) => {
                let mut lowering = Lowering { checker: self, syntax, problems: Vec::new(), depth: 0 };
                (Some(lower(&mut lowering, &tree)), lowering.problems)
            }
        }
    }
}

impl Lowering<'_, '_> {
    pub fn lower(&mut self, tree: &IdedExpr) -> Typed {
        self.depth += 1;
        let lowered = match &tree.expr {
            _ if self.depth > MAX_DEPTH => {
                Err(self.problem(Code::OverLimit, tree, format_args!("this is over {MAX_DEPTH} operations deep")))
            }
            Ast::Literal(literal) => self.literal(tree, literal),
            Ast::Ident(name) => self.identifier(tree, name),
            Ast::Select(select) if select.test => self.has(tree, select),
            Ast::Select(select) => self.select(tree, &select.operand, &select.field),
            Ast::List(list) => Ok(self.list(&list.elements)),
            Ast::Map(map) => self.map(map),
            Ast::Call(call) => self.operator(tree, call).unwrap_or_else(|| self.call(tree, call)),
            Ast::Comprehension(comprehension) => self.comprehension(tree, comprehension),
            Ast::Struct(_) | Ast::Unspecified => {
                Err(self.problem(Code::NotAllowed, tree, "a policy cannot build a message type"))
            }
        };
        self.depth -= 1;
        let (op, ty) = lowered.unwrap_or_else(|problem| {
            self.problems.push(problem);
            // A stand-in that never runs. It is no literal, so that it draws no further errors.
            (Op::Extra(String::new()), Type::Any)
        });
        (self.finish(op, self.syntax.text(tree)), ty)
    }

    /// Wraps `op`, and gives it a slot if its value is worth keeping from one file or line to the next.
    pub fn finish(&mut self, op: Op, text: String) -> Expr {
        let read_by_operands = op.operands().iter().fold(0, |bits, operand| bits | operand.free_variables);
        let free_variables = match &op {
            Op::Variable(variable) => 1 << variable,
            Op::Loop(repeated) => read_by_operands & !(1 << repeated.variable),
            _ => read_by_operands,
        };
        let mut slot = None;
        if free_variables == 0 && !matches!(op, Op::Literal(_) | Op::Root(_)) {
            slot = Some(self.checker.slots);
            self.checker.slots += 1;
        }
        Expr { op, text, free_variables, slot }
    }

    pub fn problem(&self, code: Code, tree: &IdedExpr, message: impl Display) -> Problem {
        Problem::new(code, self.syntax.span(tree), message)
    }

    pub fn condition(&mut self, tree: &IdedExpr) -> Expr {
        let (expr, ty) = self.lower(tree);
        if !ty.fits(&Type::Bool) {
            let text = &expr.text;
            let problem = self.problem(Code::WrongType, tree, format_args!("expected true or false, found {ty}"));
            self.problems.push(match ty {
                Type::Int | Type::Decimal => problem.help(format_args!("compare it, as in `{text} > 0`")),
                Type::List(_) => problem.help(format_args!("ask for its size, as in `size({text}) > 0`")),
                _ if ty.is_text() && expr.is_constant() => problem.help("remove the inner quotes"),
                _ if ty.is_text() => problem.help(format_args!("compare it, as in `{text} != \"\"`")),
                _ => problem,
            });
        }
        expr
    }

    fn literal(&self, tree: &IdedExpr, literal: &LiteralValue) -> Lowered {
        let (value, ty) = match literal {
            LiteralValue::Boolean(truth) => (Json::from(**truth), Type::Bool),
            LiteralValue::Int(number) => (Json::from(**number), Type::Int),
            LiteralValue::UInt(number) => (Json::from(**number), Type::Int),
            LiteralValue::Double(number) => (Json::from(**number), Type::Decimal),
            LiteralValue::String(text) => (Json::from(text.inner()), Type::Text),
            LiteralValue::Null => (Json::Null, Type::Any),
            LiteralValue::Bytes(_) => {
                return Err(self.problem(Code::NotAllowed, tree, "no fact holds bytes").help("remove the `b`"));
            }
        };
        Ok((Op::Literal(value), ty))
    }

    fn list(&mut self, trees: &[IdedExpr]) -> (Op, Type) {
        let (mut items, mut common) = (Vec::new(), None::<Type>);
        for tree in trees {
            let (item, ty) = self.lower(tree);
            if let Some(common) = common.as_ref().filter(|common| !common.fits(&ty)) {
                self.problems.push(self.problem(
                    Code::WrongType,
                    tree,
                    format_args!("expected {common} like the items before, found {ty}"),
                ));
            } else {
                common = Some(common.map_or(ty.clone(), |common| common.or(ty)));
            }
            items.push(item);
        }
        (Op::List(items), Type::list(common.unwrap_or(Type::Any)))
    }

    fn map(&mut self, map: &MapExpr) -> Lowered {
        let mut object = serde_json::Map::new();
        for (key, value) in syntax::entries(map) {
            let (name, _) = self.lower(key);
            let (literal, _) = self.lower(value);
            let (Op::Literal(Json::String(name)), Op::Literal(literal)) = (name.op, literal.op) else {
                return Err(self.problem(
                    Code::NotAllowed,
                    key,
                    "a map's keys must be plain strings, and its values plain values",
                ));
            };
            if object.insert(name, literal).is_some() {
                return Err(self.problem(Code::Duplicate, key, "this key is given twice"));
            }
        }
        Ok((Op::Literal(object.into()), Type::Any))
    }

    fn identifier(&mut self, tree: &IdedExpr, name: &str) -> Lowered {
        let variables = &self.checker.variables;
        if let Some(at) = variables.iter().rposition(|variable| variable.name == name) {
            return Ok((Op::Variable(at), variables[at].ty.clone()));
        }
        let Some(field) = Facts::shape().visible().find(|field| field.name == name) else {
            let problem = self.problem(Code::UnknownName, tree, format_args!("unknown fact `{name}`"));
            let names = Facts::shape().visible().map(|field| field.name).chain(["true", "false"]);
            return Err(match (name, full_name(name)) {
                ("file" | "line", _) => problem.help(format_args!("give the rule `each: {name}`")),
                _ if name == "conditions" || self.checker.shared.conditions.iter().any(|named| named.name == name) => {
                    problem.help("a named condition is read as `conditions.NAME`")
                }
                (_, Some(path)) => problem.help(format_args!("did you mean `{path}`?")),
                _ => problem.suggest(name, names.chain(variables.iter().map(|variable| variable.name.as_str()))),
            });
        };
        if let Type::Named(_) = (field.ty)() {
            return Err(self.problem(
                Code::UnknownName,
                tree,
                format_args!("`{name}` needs a name, as in `{name}.NAME` or `{name}[\"NAME\"]`"),
            ));
        }
        Ok((Op::Root(field), self.need(field)))
    }

    /// Notes that the policy needs `field`, and gives its type.
    pub fn need(&mut self, field: &Field) -> Type {
        self.checker.needs.names.insert(field.path().to_owned());
        (field.ty)()
    }

    fn select(&mut self, tree: &IdedExpr, operand: &IdedExpr, name: &str) -> Lowered {
        if let Some(named) = self.named(tree, operand, name) {
            return named;
        }
        let (operand, ty) = self.lower(operand);
        if let (Op::Suite(suite), "coverage") = (&operand.op, name) {
            self.checker.needs.names.extend(["coverage", "suites.coverage"].map(String::from));
            return Ok((Op::SuiteCoverage(suite.clone()), Type::Record(Coverage::shape())));
        }
        let message = format!("`{}` has no field `{name}`", operand.text);
        let problem = Problem::new(Code::UnknownName, self.syntax.name_span(tree), message);
        match ty {
            Type::Any => {
                let key = self.finish(Op::Literal(name.into()), name.to_owned());
                Ok((Op::Index(Box::new([operand, key])), Type::Any))
            }
            Type::Record(shape) => match shape.visible().find(|field| field.name == name) {
                Some(field) => Ok((Op::Field(Box::new(operand), field), self.need(field))),
                None if functions::on(&ty).any(|function| function.name() == name) => {
                    Err(problem.help(format_args!("it is a function: write `{name}(…)`")))
                }
                None => Err(problem.suggest(name, members(shape))),
            },
            _ if matches!(name, "size" | "length" | "len" | "count") => {
                Err(problem.help(format_args!("write `size({})`", operand.text)))
            }
            Type::List(_) => {
                Err(problem.help(format_args!("ask about its items, as in `{}.exists(x, x.{name} …)`", operand.text)))
            }
            _ => Err(problem.help(format_args!("its type is {ty}"))),
        }
    }

    /// Only outside JSON can lack a field. To test for an unknown fact would be to pass without it.
    fn has(&mut self, tree: &IdedExpr, select: &SelectExpr) -> Lowered {
        let refusal = self.problem(Code::NotAllowed, tree, "`has` is only for fields inside a `facts.NAME`");
        let refusal = refusal.help("a fact that is missing is unknown, and no condition can test for that");
        if self.named(tree, &select.operand, &select.field).is_some() {
            return Err(refusal);
        }
        let (operand, Type::Any) = self.lower(&select.operand) else { return Err(refusal) };
        let key = self.finish(Op::Literal(select.field.as_str().into()), format!("\"{}\"", select.field));
        Ok((Op::In(Box::new([key, operand])), Type::Bool))
    }
}

/// A record's fields and functions.
pub(super) fn members(shape: &'static Shape) -> Vec<&'static str> {
    let ty = Type::Record(shape);
    shape.visible().map(|field| field.name).chain(functions::on(&ty).map(|function| function.name())).collect()
}

/// `pr.labels` for `labels`.
pub(super) fn full_name(member: &str) -> Option<String> {
    Facts::shape().visible().find_map(|root| match (root.ty)() {
        Type::Record(shape) if members(shape).contains(&member) => Some(format!("{}.{member}", root.name)),
        _ => None,
    })
}
