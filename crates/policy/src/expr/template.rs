//! Text with values in `{{ }}`.

use patchgate_core::words::clip;

use super::{Checker, Evaluator, Expr, Type};
use crate::problem::{Code, Problem};
use crate::yaml::{Node, Reader};

const MAX_CHARACTERS: usize = 2_000;

#[derive(Debug, Clone)]
pub struct Template {
    /// Each value, after the text that comes before it.
    parts: Vec<(String, Expr)>,
    end: String,
}

impl Template {
    pub fn read(node: &Node, checker: &mut Checker, reader: &mut Reader) -> Option<Self> {
        let text = reader.text(node)?.trim_end();
        if reader.report_if_cut_short(node) {
            return None;
        }
        if text.chars().count() > MAX_CHARACTERS {
            reader.report(Problem::new(
                Code::OverLimit,
                node.span.clone(),
                format_args!("this is over {MAX_CHARACTERS} characters"),
            ));
            return None;
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some((before, opened)) = rest.split_once("{{") {
            let start = text.len() - opened.len();
            let Some((source, after)) = opened.split_once("}}") else {
                let problem = Problem::new(Code::ConditionSyntax, start - 2..start, "this `{{` has no `}}`");
                reader.report_within(node, problem.help("for the braces themselves, write {{ \"{{\" }}"));
                return None;
            };
            let (expr, problems) = checker.compile(source, |lowering, tree| {
                let (expr, ty) = lowering.lower(tree);
                if let Type::Record(shape) = ty {
                    let problem = lowering.problem(
                        Code::WrongType,
                        tree,
                        format_args!("name one field of `{}` to show", expr.text),
                    );
                    lowering.problems.push(problem.suggest("", shape.visible().map(|field| field.name)));
                }
                expr
            });
            for problem in problems {
                let span = start + problem.span.start..start + problem.span.end;
                reader.report_within(node, Problem { span, ..problem });
            }
            parts.extend(expr.map(|expr| (before.to_owned(), expr)));
            rest = after;
        }
        Some(Self { parts, end: rest.to_owned() })
    }

    /// Whether it reads `file` or `line`.
    pub fn varies(&self) -> bool {
        self.parts.iter().any(|(_, expr)| expr.reads_variables())
    }

    pub fn fill<'a>(&'a self, evaluator: &mut Evaluator<'a>) -> String {
        let mut text = String::new();
        for (before, expr) in &self.parts {
            text += before;
            text += &evaluator.eval(expr).map_or_else(|_| "(unknown)".to_owned(), |value| value.plain());
        }
        text += &self.end;
        if text.len() > MAX_CHARACTERS { clip(&text, MAX_CHARACTERS).into_owned() } else { text }
    }
}
