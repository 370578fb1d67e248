//! Parses CEL, and finds the text that each part of it came from.

use std::ops::Range;
use std::sync::Arc;

use cel::common::ast::{EntryExpr, Expr as Ast, IdedExpr, SourceInfo};
use cel::parser::pratt_parser::{Lexer, Token, TokenKind};
use cel::parser::{ParseError, PrattParser};

use crate::problem::{Code, Problem};

/// The parser recurses on chains of operators, so their length is bounded before it runs.
const MAX_TOKENS: usize = 500;
const MAX_NESTING: u16 = 24;

pub struct Syntax<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    /// For a bracket, the index of its partner; for any other token, its own.
    partners: Vec<usize>,
    places: Option<Arc<SourceInfo>>,
}

impl<'a> Syntax<'a> {
    pub fn parse(source: &'a str) -> Result<(Self, IdedExpr), Problem> {
        let mut syntax = Self { source, tokens: Vec::new(), partners: Vec::new(), places: None };
        syntax.lex()?;
        let parser = || PrattParser::new().max_recursion_depth(MAX_NESTING).enable_variadic_operator_asts(true);
        let tree = parser().parse(source).map_err(|failure| syntax.explain(failure.errors.first()))?;
        // This parser, the crate's fast one, hands out its table of places only with an error.
        let errors = parser().parse(&format!("{source}\n)")).err().map(|failure| failure.errors);
        syntax.places = errors.into_iter().flatten().find_map(|error| error.source_info);
        Ok((syntax, tree))
    }

    fn lex(&mut self) -> Result<(), Problem> {
        use TokenKind::*;
        let mut lexer = Lexer::new(self.source);
        let mut open_brackets = Vec::new();
        let mut counted = 0;
        loop {
            let (token, at) = (lexer.lex(), self.tokens.len());
            let mut partner = at;
            match token.kind {
                TokEnd => return Ok(()),
                TokWhitespace | TokComment => continue,
                TokError => return Err(self.unexpected(token.start..token.end)),
                TokLeftParen | TokLeftBracket | TokLeftBrace => open_brackets.push(at),
                TokRightParen | TokRightBracket | TokRightBrace => {
                    partner = open_brackets.pop().ok_or_else(|| self.unexpected(token.start..token.end))?;
                    self.partners[partner] = at;
                }
                _ => {}
            }
            counted += usize::from(!matches!(token.kind, TokComma | TokString | TokInt | TokFloat));
            if counted > MAX_TOKENS {
                let message = format!("a condition can have at most {MAX_TOKENS} names, operators and brackets");
                return Err(
                    Problem::new(Code::OverLimit, token.start..token.end, message).help("split it into several rules")
                );
            }
            self.tokens.push(token);
            self.partners.push(partner);
        }
    }

    fn explain(&self, error: Option<&ParseError>) -> Problem {
        let whole = 0..self.source.len();
        let Some(ParseError { pos: (line @ 1.., column), msg, .. }) = error else {
            return Problem::new(
                Code::OverLimit,
                whole,
                format_args!("this condition is nested more than {MAX_NESTING} deep"),
            );
        };
        let lines = self.source.split_inclusive('\n').take(*line as usize - 1);
        let at = (lines.map(str::len).sum::<usize>() + *column as usize).saturating_sub(1);
        match self.tokens.iter().find(|token| token.end > at) {
            Some(token) if msg.starts_with("Syntax") || msg.contains("expected") => {
                self.unexpected(token.start..token.end)
            }
            Some(token) if msg.contains("escape") || token.kind == TokenKind::TokString => {
                bad_escape(token.start..token.end)
            }
            Some(token) => Problem::new(Code::ConditionSyntax, token.start..token.end, msg),
            None => {
                let problem = Problem::new(Code::ConditionSyntax, whole.end..whole.end, "the condition ends too soon");
                if self.source.trim_end().ends_with('%') { problem.help(PERCENT) } else { problem }
            }
        }
    }

    fn unexpected(&self, span: Range<usize>) -> Problem {
        let span = self.source.floor_char_boundary(span.start)..self.source.ceil_char_boundary(span.end);
        let text = &self.source[span.clone()];
        if let Some(quote) = text.trim_start_matches('r').chars().next().filter(|c| matches!(c, '"' | '\''))
            && text.matches(quote).count() == 1
        {
            return Problem::new(Code::ConditionSyntax, span, "this string has no closing quote");
        }
        let help = match text.to_lowercase().as_str() {
            _ if self.source.starts_with("not ") || self.source.contains(" not ") => "write `!(…)` for not",
            "and" | "&" => "write `&&`",
            "or" | "|" => "write `||`",
            "=" | "is" => "compare with `==`, `!=`, `<=` or `>=`",
            "~" | "matches" => "write `text.matches(r\"pattern\")`",
            "contains" => "write `item in list`, or `text.contains(\"part\")`",
            "“" | "”" | "‘" | "’" => "use straight quotes",
            "@" => "put the name in quotes, as in \"@org/team\"",
            "$" | "{" => "a condition needs no `${{ }}` or `{{ }}` around it",
            "#" => "inside a condition, a comment starts with `//`",
            _ if self.source[..span.start].trim_end().ends_with('%') => PERCENT,
            _ => return Problem::new(Code::ConditionSyntax, span, format_args!("unexpected `{text}`")),
        };
        Problem::new(Code::ConditionSyntax, span, format_args!("unexpected `{text}`")).help(help)
    }

    /// The index of the token that the parser ties `expr` to: its operator, dot or opening bracket.
    fn anchor(&self, expr: &IdedExpr) -> usize {
        let start = self.places.as_ref().and_then(|places| places.offset_for(expr.id)).map_or(0, |(start, _)| start);
        self.tokens.partition_point(|token| token.end <= start as usize).min(self.tokens.len() - 1)
    }

    fn token(&self, at: usize) -> Range<usize> {
        let token = self.tokens[at.min(self.tokens.len() - 1)];
        token.start..token.end
    }

    /// The name of the field that `expr` selects or of the function that it calls, or else its operator.
    pub fn name_span(&self, expr: &IdedExpr) -> Range<usize> {
        self.token(self.name_token(expr))
    }

    fn name_token(&self, expr: &IdedExpr) -> usize {
        let at = self.anchor(expr);
        match (&expr.expr, self.tokens[at].kind) {
            (Ast::Select(_), TokenKind::TokDot) | (Ast::Literal(_), TokenKind::TokMinus) => at + 1,
            (_, TokenKind::TokLeftParen) => at.saturating_sub(1),
            _ => at,
        }
    }

    pub fn name(&self, expr: &IdedExpr) -> &'a str {
        &self.source[self.name_span(expr)]
    }

    pub fn span(&self, expr: &IdedExpr) -> Range<usize> {
        let (first, last) = self.extent(expr);
        self.token(first).start..self.token(last).end
    }

    /// `expr` on one line, without comments.
    pub fn text(&self, expr: &IdedExpr) -> String {
        let (first, last) = self.extent(expr);
        let mut text = String::new();
        for at in first..=last {
            if at > first && self.tokens[at - 1].end < self.tokens[at].start {
                text.push(' ');
            }
            text += &self.source[self.token(at)];
        }
        text
    }

    /// Its first and last tokens.
    fn extent(&self, expr: &IdedExpr) -> (usize, usize) {
        let (mut first, mut last) = (usize::MAX, 0);
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            let anchor = self.anchor(expr);
            let name = self.name_token(expr).min(self.tokens.len() - 1);
            first = first.min(anchor).min(name);
            last = last.max(anchor).max(name);
            match &expr.expr {
                Ast::Select(select) => pending.push(&select.operand),
                Ast::Call(call) => pending.extend(call.target.as_deref().into_iter().chain(&call.args)),
                Ast::Comprehension(comprehension) => pending.push(&comprehension.iter_range),
                _ => {}
            }
        }
        // A bracket within it brings its partner along.
        let partners = &self.partners[first..=last];
        partners.iter().fold((first, last), |(first, last), &partner| (first.min(partner), last.max(partner)))
    }
}

const PERCENT: &str = "write a percentage without `%`";

fn bad_escape(span: Range<usize>) -> Problem {
    Problem::new(Code::ConditionSyntax, span, "this string has an unknown escape")
        .help("put `r` before the quote, as in r\"\\d+\"")
}

/// The keys and values of a map literal.
pub fn entries(map: &cel::common::ast::MapExpr) -> impl Iterator<Item = (&IdedExpr, &IdedExpr)> {
    map.entries.iter().filter_map(|entry| match &entry.expr {
        EntryExpr::MapEntry(entry) => Some((&entry.key, &entry.value)),
        EntryExpr::StructField(_) => None,
    })
}
