//! Which lines of a file can run, and which of a report's lines speaks for each.

use std::ops::RangeInclusive;

use patchgate_core::Language;
use patchgate_syntax::dependence::{self, Outline, Statement, StatementId, StatementKind};
use patchgate_syntax::lines::{self, Role};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::ChangedLine;
use crate::Line;

/// A file as the change leaves it. Lines count from 1.
pub(super) struct Source<'a> {
    language: Option<Language>,
    texts: Vec<&'a str>,
    lines: Vec<lines::Line>,
    /// Only if we can parse the file.
    outline: Option<Outline>,
}

impl<'a> Source<'a> {
    pub fn new(path: &str, text: &'a str) -> Self {
        let (language, texts) = (Language::of(path), text.lines().collect::<Vec<_>>());
        Self { language, lines: lines::of(language, text), outline: dependence::analyse(path, text), texts }
    }

    /// Whether a tool would count this line, had it measured the file.
    pub fn can_run(&self, number: u32) -> bool {
        if !self.is_product(number) || !self.line(number).role.is_code() {
            return false;
        }
        match &self.outline {
            Some(outline) => outline.statements_on(number).any(|id| self.runs(outline, id, number)),
            None => self.line(number).role == Role::Code && !self.is_markup(number),
        }
    }

    /// Those of `numbers` that count, given the lines that a report lists.
    ///
    /// `own_exclusions` match lines that the change's own settings took out of the report. Those still count.
    pub fn ran(
        &self,
        numbers: impl Iterator<Item = u32>,
        listed: &[Line],
        own_exclusions: &[Regex],
    ) -> Vec<ChangedLine> {
        let by_statement = self.listed_by_statement(listed);
        let is_hidden = |number| self.is_excluded_by(own_exclusions, number) || self.was_never_compiled(number, listed);
        let ran = |number: u32| {
            if let Some(line) = within(listed, number..=number).first() {
                return Some(line.ran);
            }
            // A brace counts only if it is listed.
            if !self.line(number).role.is_code() {
                return None;
            }
            let inherited = match &self.outline {
                Some(outline) => as_its_statement(outline, &by_statement, number),
                None => self.as_its_first_line(listed, number),
            };
            inherited.or_else(|| (self.can_run(number) && is_hidden(number)).then_some(false))
        };
        let counted = numbers.filter(|&number| self.is_product(number));
        counted.filter_map(|number| Some(ChangedLine { number, ran: ran(number)? })).collect()
    }

    fn line(&self, number: u32) -> lines::Line {
        self.lines.get(number as usize - 1).copied().unwrap_or_default()
    }

    fn text(&self, number: u32) -> &str {
        self.texts.get(number as usize - 1).copied().unwrap_or_default()
    }

    /// Comments, types and inline tests are not, although some tools list them.
    fn is_product(&self, number: u32) -> bool {
        let line = self.line(number);
        let is_type = |outline: &Outline| {
            let mut statements = outline.statements_on(number).peekable();
            statements.peek().is_some() && statements.all(|id| outline.statements()[id].is_erased)
        };
        line.role > Role::Comment && !line.is_test && !self.outline.as_ref().is_some_and(is_type)
    }

    fn runs(&self, outline: &Outline, id: StatementId, number: u32) -> bool {
        use Language::{C, CSharp, Go, Java, Rust};
        let statement = &outline.statements()[id];
        let has_body = |&function: &usize| !outline.functions()[function].body.is_empty();
        // In a compiled language, what stands outside every function is a constant, and no tool counts it.
        let is_compiled = matches!(self.language.map(Language::family), Some(C | CSharp | Go | Java | Rust));
        let in_initializer = || outline.ancestors(id).any(|id| outline.statements()[id].kind == StatementKind::Label);
        match statement.kind {
            _ if statement.is_unparsed => true,
            _ if statement.is_erased => false,
            StatementKind::Import | StatementKind::Declaration | StatementKind::Label => false,
            StatementKind::Definition => {
                let is_first_line = number == statement.first_line;
                (is_first_line && statement.functions.iter().any(has_body)) || self.has_inline_body(statement, id)
            }
            _ => !is_compiled || statement.function.is_some() || !statement.functions.is_empty() || in_initializer(),
        }
    }

    /// Whether a definition's body is an expression, as in `const double = (n) => 2 * n`, and so has no statements.
    fn has_inline_body(&self, head: &Statement, id: StatementId) -> bool {
        let has_arrow = (head.first_line..=head.last_line).any(|line| self.text(line).contains("=>"));
        !head.functions.is_empty() && head.end == id && has_arrow
    }

    /// Of a component, only the script can be told to run.
    fn is_markup(&self, number: u32) -> bool {
        if !matches!(self.language, Some(Language::Vue | Language::Svelte | Language::Astro)) {
            return false;
        }
        let is_edge = |text: &&&str| text.contains("<script") || text.contains("</script") || text.trim() == "---";
        let edges = self.texts.iter().take(number as usize).filter(is_edge);
        let is_whole_script = |text: &&&str| text.contains("<script") && text.contains("</script");
        let is_inside = edges.filter(|text| !is_whole_script(text)).count() % 2 == 1;
        !is_inside || is_edge(&&self.text(number))
    }

    fn listed_by_statement(&self, listed: &[Line]) -> FxHashMap<StatementId, Vec<Line>> {
        let mut by_statement = FxHashMap::<_, Vec<_>>::default();
        for (outline, line) in self.outline.iter().flat_map(|outline| listed.iter().map(move |line| (outline, line))) {
            for id in outline.statements_on(line.number) {
                by_statement.entry(id).or_default().push(*line);
            }
        }
        by_statement
    }

    /// Without a parser, brackets tell where a statement starts.
    fn as_its_first_line(&self, listed: &[Line], number: u32) -> Option<bool> {
        let before = within(listed, 1..=number).last()?;
        (before.number + 1..=number).all(|line| self.line(line).continues).then_some(before.ran)
    }

    /// coverage.py leaves out a line that matches, with the block or the definition that it opens.
    fn is_excluded_by(&self, patterns: &[Regex], number: u32) -> bool {
        let matches = |line: u32| patterns.iter().any(|pattern| pattern.is_match(self.text(line)));
        let Some(outline) = self.outline.as_ref().filter(|_| !patterns.is_empty()) else { return matches(number) };
        let statements = outline.statements_on(number).flat_map(|id| outline.ancestors(id).chain([id]));
        let with_decorators = statements.flat_map(|id| outline.statements()[id].guards.iter().copied().chain([id]));
        with_decorators.map(|id| &outline.statements()[id]).any(|head| (head.first_line..=head.last_line).any(matches))
    }

    /// A compiler emits nothing for a template or an inline function that nothing calls, so no report lists it.
    fn was_never_compiled(&self, number: u32, listed: &[Line]) -> bool {
        if self.language.map(Language::family) != Some(Language::C) {
            return false;
        }
        let Some(function) = self.outline.as_ref().and_then(|outline| outline.function_at(number)) else {
            return false;
        };
        if !within(listed, function.first_line..=function.last_line).is_empty() {
            return false;
        }
        let head = function.first_line.saturating_sub(1).max(1)..=function.first_line;
        let is_said = |words: &[&str]| head.clone().any(|line| words.iter().any(|word| self.text(line).contains(word)));
        let is_left_out_on_purpose = self.texts.iter().any(|text| text.contains("_EXCL_"));
        is_said(&["template", "inline"]) && !is_said(&["constexpr", "consteval"]) && !is_left_out_on_purpose
    }
}

/// Most tools list one line of a statement. Its other lines follow the nearest listed one, the earlier first.
fn as_its_statement(outline: &Outline, by_statement: &FxHashMap<StatementId, Vec<Line>>, number: u32) -> Option<bool> {
    // A header counts only if it is listed.
    let is_header =
        |id: &StatementId| matches!(outline.statements()[*id].kind, StatementKind::Definition | StatementKind::Label);
    let nearest = |id: StatementId| {
        let listed = by_statement.get(&id)?;
        Some(within(listed, 1..=number).last().unwrap_or(&listed[0]).ran)
    };
    outline.statements_on(number).filter(|id| !is_header(id)).filter_map(nearest).reduce(|a, b| a || b)
}

fn within(listed: &[Line], numbers: RangeInclusive<u32>) -> &[Line] {
    let start = listed.partition_point(|line| line.number < *numbers.start());
    &listed[start..listed.partition_point(|line| line.number <= *numbers.end())]
}
