//! Which lines of a file can run, and which of a report's lines speaks for each.

use std::ops::RangeInclusive;

use patchgate_core::{Language, pattern};
use patchgate_syntax::dependence::{self, Function, Outline, Statement, StatementId, StatementKind};
use patchgate_syntax::lines::{self, Role};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::{ChangedLine, unparsed};
use crate::Line;

/// A file as the change leaves it. Lines count from 1.
pub(super) struct Source<'a> {
    language: Option<Language>,
    texts: Vec<&'a str>,
    lines: Vec<lines::Line>,
    /// Only if we can parse the file.
    outline: Option<Outline>,
    /// Only if we cannot: whether each line has nothing to run.
    declarations: Vec<bool>,
}

/// The ways in which a change took its own lines out of a report. Those lines still count.
pub(super) struct OwnExclusions<'a> {
    /// From its settings.
    pub patterns: &'a [Regex],
    /// The lines on which it wrote a comment such as `pragma: no cover`, in order.
    pub comments: Vec<u32>,
}

/// Whether a line tells some coverage tool to leave code out.
pub(super) fn excludes_code(text: &str) -> bool {
    let pattern = pattern!(
        r"(?x-u) (?i: pragma[:\s]*no\s*cover) | (istanbul|[cv]8)\ ignore | node:coverage | :nocov: | simplecov:disable
        | _EXCL_ | codeCoverageIgnore | ExcludeFromCodeCoverage | coverage\(off\) | tarpaulin | coverage:ignore"
    );
    pattern.is_match(text)
}

impl<'a> Source<'a> {
    pub fn new(path: &str, text: &'a str) -> Self {
        let (language, texts) = (Language::of(path), text.lines().collect::<Vec<_>>());
        let outline = dependence::analyse(path, text);
        let declarations = if outline.is_none() { unparsed::declarations(&texts) } else { Vec::new() };
        Self { language, lines: lines::of(language, text), outline, declarations, texts }
    }

    /// Whether a tool would count this line, had it measured the file.
    pub fn can_run(&self, number: u32) -> bool {
        if !self.is_product(number) || !self.line(number).role.is_code() {
            return false;
        }
        match &self.outline {
            Some(outline) => outline.statements_on(number).any(|id| self.runs(outline, id, number)),
            None => {
                self.line(number).role == Role::Code
                    && !self.declarations[number as usize - 1]
                    && !self.is_markup(number)
            }
        }
    }

    /// Those of `numbers` that count, given the lines that a report lists.
    pub fn ran(&self, numbers: impl Iterator<Item = u32>, listed: &[Line], own: &OwnExclusions) -> Vec<ChangedLine> {
        let by_statement = self.listed_by_statement(listed);
        // A report may name a file that it never measured.
        let is_only_named = listed.is_empty() && !self.texts.iter().any(|text| excludes_code(text));
        let is_hidden = |number| {
            self.is_excluded_by(own, number, listed)
                || self.was_never_compiled(number, listed)
                || (is_only_named && self.unlisted_function(number, listed).is_some())
        };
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

    /// Whether the change itself took this line out of the report.
    pub fn is_excluded_by(&self, own: &OwnExclusions, number: u32, listed: &[Line]) -> bool {
        within(listed, number..=number).is_empty()
            && (self.is_excluded_by_pattern(own.patterns, number)
                || self.is_excluded_by_comment(&own.comments, number, listed))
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
        use Language::{C, CSharp, Go, Java, Php, Rust};
        let statement = &outline.statements()[id];
        let has_body = |&function: &usize| !outline.functions()[function].body.is_empty();
        // In a compiled language, what stands outside every function is a constant, and no tool counts it.
        let is_compiled = matches!(self.language.map(Language::family), Some(C | CSharp | Go | Java | Rust));
        let in_initializer = || outline.ancestors(id).any(|id| outline.statements()[id].kind == StatementKind::Label);
        let is_in_class_body = statement.parent.is_some_and(|parent| outline.statements()[parent].class.is_some());
        match statement.kind {
            _ if statement.is_unparsed => true,
            _ if statement.is_erased => false,
            StatementKind::Import | StatementKind::Declaration | StatementKind::Label => false,
            StatementKind::Definition => {
                let is_first_line = number == statement.first_line;
                (is_first_line && statement.functions.iter().any(has_body)) || self.has_inline_body(statement, id)
            }
            // PHP's constants and properties.
            _ if self.language == Some(Php) && is_in_class_body => false,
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

    /// Without a parser, brackets and operators tell where a statement starts.
    fn as_its_first_line(&self, listed: &[Line], number: u32) -> Option<bool> {
        let before = within(listed, 1..=number).last()?;
        let continues = |line: u32| {
            self.line(line).continues
                || self.line(line).role <= Role::Comment
                || unparsed::is_tied(self.text(line - 1), self.text(line))
        };
        (before.number + 1..=number).all(continues).then_some(before.ran)
    }

    /// coverage.py leaves out a line that matches, with the block or the definition that it opens.
    fn is_excluded_by_pattern(&self, patterns: &[Regex], number: u32) -> bool {
        let matches = |line: u32| patterns.iter().any(|pattern| pattern.is_match(self.text(line)));
        let Some(outline) = self.outline.as_ref().filter(|_| !patterns.is_empty()) else { return matches(number) };
        let statements = outline.statements_on(number).flat_map(|id| outline.ancestors(id).chain([id]));
        let with_decorators = statements.flat_map(|id| outline.statements()[id].guards.iter().copied().chain([id]));
        with_decorators.map(|id| &outline.statements()[id]).any(|head| (head.first_line..=head.last_line).any(matches))
    }

    /// A change's comment may leave out a branch or a stub, which no test can reach, but not a whole function.
    fn is_excluded_by_comment(&self, comments: &[u32], number: u32, listed: &[Line]) -> bool {
        let (Some(outline), Some(function)) = (&self.outline, self.unlisted_function(number, listed)) else {
            return false;
        };
        let kind = |id: StatementId| outline.statements()[id].kind;
        let is_stub = function.body.iter().all(|&id| matches!(kind(id), StatementKind::Throw | StatementKind::Other));
        let is_in_branch = outline.ancestors(function.head).any(|id| kind(id) != StatementKind::Definition);
        let last_listed = within(listed, 0..=function.first_line).last().map_or(0, |line| line.number);
        let above = last_listed + 1..=outline.statements()[function.head].last_line;
        !is_stub && !is_in_branch && comments.iter().any(|comment| above.contains(comment))
    }

    /// The function around a line, if the report lists none of its lines.
    fn unlisted_function(&self, number: u32, listed: &[Line]) -> Option<&Function> {
        let function = self.outline.as_ref()?.function_at(number)?;
        within(listed, function.first_line..=function.last_line).is_empty().then_some(function)
    }

    /// A compiler emits nothing for a template or an inline function that nothing calls, so no report lists it.
    fn was_never_compiled(&self, number: u32, listed: &[Line]) -> bool {
        if self.language.map(Language::family) != Some(Language::C) {
            return false;
        }
        let Some(function) = self.unlisted_function(number, listed) else { return false };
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
