//! Checks and lowers calls of functions and macros.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr as Ast, IdedExpr, LiteralValue};

use super::check::{Lowered, Lowering, Variable, full_name, members};
use super::functions::{self, Function, Parameter};
use super::{Loop, LoopKind, Op, Pattern, Type};
use crate::facts::Who;
use crate::problem::{Code, Problem};

const MACROS: [&str; 5] = ["all", "exists", "exists_one", "filter", "map"];

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, tree: &IdedExpr, call: &CallExpr) -> Lowered {
        let (name, is_method) = (call.func_name.as_str(), call.target.is_some());
        let trees: Vec<_> = call.target.as_deref().into_iter().chain(&call.args).collect();
        let unknown =
            Problem::new(Code::UnknownName, self.syntax.name_span(tree), format_args!("unknown function `{name}`"));
        let globals = || functions::all().filter(|function| function.global);
        let may_exist = is_method || globals().any(|function| function.name() == name);
        let Some((&first, rest)) = trees.split_first().filter(|_| may_exist) else {
            return Err(match full_name(name) {
                Some(path) => unknown.help(format_args!("did you mean `{path}`?")),
                None if matches!(name, "len" | "length" | "count") => unknown.help("did you mean `size`?"),
                None => unknown.suggest(name, globals().map(Function::name)),
            });
        };
        let (receiver, ty) = self.lower(first);
        let Some(function) = functions::on(&ty).find(|function| function.name() == name) else {
            return Err(no_such_method(unknown.span, name, &ty));
        };
        if function.belongs_to_a_fact() {
            self.checker.needs.names.insert(function.path.to_owned());
        }
        let (mut arguments, mut pattern) = (vec![receiver], Pattern::None);
        let usage = || format!("write `{}`", function.usage);
        match (function.parameters, rest) {
            ([Parameter::Globs], [_, ..]) => pattern = self.globs(tree, rest)?,
            (parameters, _) if parameters.len() != rest.len() => {
                let message = format!("wrong number of arguments for `{name}`");
                return Err(self.problem(Code::WrongType, tree, message).help(usage()));
            }
            ([Parameter::Regex], [tree]) => pattern = self.regex(tree)?,
            ([Parameter::Who], [tree]) => pattern = self.who(tree)?,
            _ => {
                for tree in rest {
                    let (argument, ty) = self.lower(tree);
                    if !ty.fits(&Type::Text) {
                        self.problems.push(
                            self.problem(Code::WrongType, tree, format_args!("expected string, found {ty}"))
                                .help(usage()),
                        );
                    }
                    arguments.push(argument);
                }
            }
        }
        let result = match (name, ty) {
            ("sum", Type::List(item)) => *item,
            _ => (function.result)(),
        };
        Ok((Op::Call { function, arguments, pattern }, result))
    }

    /// A pattern is spelled out, so that a bad one is found now and not when the rule first applies.
    fn spelled<'t>(&self, tree: &'t IdedExpr, what: &str) -> Result<&'t str, Problem> {
        match &tree.expr {
            Ast::Literal(LiteralValue::String(text)) => Ok(text.inner()),
            _ => Err(self.problem(Code::BadPattern, tree, format_args!("expected {what} in quotes"))),
        }
    }

    fn globs(&mut self, call: &IdedExpr, trees: &[&IdedExpr]) -> Result<Pattern, Problem> {
        let trees = trees.iter().flat_map(|&tree| match &tree.expr {
            Ast::List(list) => &list.elements[..],
            _ => std::slice::from_ref(tree),
        });
        let written = trees.clone().map(|tree| self.spelled(tree, "a glob").map(str::to_owned));
        let written = written.collect::<Result<Vec<_>, _>>()?;
        self.checker.shared.patterns.globs(written.clone()).map(Pattern::Globs).map_err(|fault| {
            let named = |glob: &String| fault.starts_with(&format!("`{}`", glob.trim_start_matches('!')));
            let culprit = trees.zip(&written).find(|(_, glob)| named(glob));
            self.problem(Code::BadPattern, culprit.map_or(call, |(tree, _)| tree), &fault)
        })
    }

    fn regex(&mut self, tree: &IdedExpr) -> Result<Pattern, Problem> {
        let written = self.spelled(tree, "a regular expression")?;
        if written.contains('\u{8}') {
            let problem =
                self.problem(Code::BadPattern, tree, "in a plain string, `\\b` is a backspace and not a word boundary");
            return Err(problem.help("put `r` before the quote"));
        }
        let regex = self.checker.shared.patterns.regex(written);
        regex.map(Pattern::Regex).map_err(|fault| self.problem(Code::BadPattern, tree, fault))
    }

    fn who(&mut self, tree: &IdedExpr) -> Result<Pattern, Problem> {
        let who = Who::parse(self.spelled(tree, "a role, \"@user\" or \"@org/team\"")?, self.syntax.span(tree))?;
        who.add_to(&mut self.checker.needs);
        if let Who::User(login) = &who {
            self.checker.people.insert(login.clone());
        }
        Ok(Pattern::Who(who))
    }

    /// Takes a macro's arguments back out of the fold that the parser has expanded it to.
    pub(super) fn comprehension(&mut self, tree: &IdedExpr, fold: &ComprehensionExpr) -> Lowered {
        let step = &fold.loop_step;
        let (kind, test, transform) = match (self.syntax.name(tree), arguments(step)) {
            ("all", [_, test]) => (LoopKind::Quantify { decider: false }, Some(test), None),
            ("exists", [_, test]) => (LoopKind::Quantify { decider: true }, Some(test), None),
            ("exists_one" | "existsOne", [test, ..]) => (LoopKind::ExistsOne, Some(test), None),
            ("filter", [test, ..]) => (LoopKind::Collect, Some(test), None),
            ("map", [test, append, _]) => (LoopKind::Collect, Some(test), appended(append)),
            ("map", _) => (LoopKind::Collect, None, appended(step)),
            (name, _) => return Err(self.problem(Code::UnknownName, tree, format_args!("unknown macro `{name}`"))),
        };
        let (range, ty) = self.lower(&fold.iter_range);
        let item = match ty {
            Type::List(item) => *item,
            Type::Any => Type::Any,
            _ => {
                return Err(self.problem(
                    Code::WrongType,
                    &fold.iter_range,
                    format_args!("expected a list, found {ty}"),
                ));
            }
        };
        let variable = self.checker.variables.len();
        self.checker.variables.push(Variable { name: fold.iter_var.clone(), ty: item.clone() });
        let test = test.map(|test| self.condition(test));
        let (transform, transformed_type) = transform.map(|transform| self.lower(transform)).unzip();
        self.checker.variables.pop();
        let ty = if kind == LoopKind::Collect { Type::list(transformed_type.unwrap_or(item)) } else { Type::Bool };
        Ok((Op::Loop(Box::new(Loop { kind, range, variable, test, transform })), ty))
    }
}

fn arguments(tree: &IdedExpr) -> &[IdedExpr] {
    if let Ast::Call(call) = &tree.expr { &call.args } else { &[] }
}

/// The `x` of `result + [x]`.
fn appended(tree: &IdedExpr) -> Option<&IdedExpr> {
    if let Ast::List(list) = &arguments(tree).get(1)?.expr { list.elements.first() } else { None }
}

fn no_such_method(span: std::ops::Range<usize>, name: &str, ty: &Type) -> Problem {
    let problem = Problem::new(Code::UnknownName, span, format_args!("{ty} has no function `{name}`"));
    let names = functions::on(ty).map(Function::name);
    match ty {
        Type::Record(shape) if members(shape).contains(&name) => problem.help("it is a field: remove the brackets"),
        Type::Record(shape) => problem.suggest(name, members(shape)),
        Type::List(_) if matches!(name, "contains" | "includes" | "has") => problem.help("write `item in list`"),
        Type::List(_) if matches!(name, "any" | "some") => problem.help("did you mean `exists`?"),
        Type::List(_) | Type::Any if MACROS.contains(&name) => {
            problem.help(format_args!("it takes a name and an expression, as in `{name}(x, …)`"))
        }
        Type::List(_) | Type::Any => problem.suggest(name, names.chain(MACROS)),
        _ => problem.suggest(name, names),
    }
}
