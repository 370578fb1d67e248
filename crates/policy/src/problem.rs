//! What is wrong with a file, shown as a compiler would show it.

use std::fmt::Display;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;
use patchgate_core::Error;
use patchgate_core::words::{clip, count, some_of};

const MOST_SHOWN: usize = 50;

macro_rules! codes {
    ($($variant:ident $name:literal,)+) => {
        /// The kind of a problem.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code {
            $($variant,)+
        }

        /// Every code that an error in a policy, or in a file of cases, can have. A code never changes its meaning.
        pub const ERROR_CODES: &[&str] = &[$($name,)+];
    };
}

codes! {
    YamlSyntax "yaml-syntax",
    YamlTrap "yaml-trap",
    UnsupportedVersion "unsupported-version",
    UnknownKey "unknown-key",
    MissingKey "missing-key",
    BadValue "bad-value",
    Duplicate "duplicate",
    ConditionSyntax "condition-syntax",
    UnknownName "unknown-name",
    WrongType "wrong-type",
    BadPattern "bad-pattern",
    ImpossibleValue "impossible-value",
    DroppedFraction "dropped-fraction",
    ForgeableBot "forgeable-bot",
    NotAllowed "not-allowed",
    OverLimit "over-limit",
}

/// One fault, at a range of bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(code: Code, span: Range<usize>, message: impl Display) -> Self {
        Self { code, span, message: clip(&message.to_string(), 300).into_owned(), help: None }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Names the choice that `written` is nearest to, or else all of them.
    pub fn suggest(self, written: &str, choices: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let choices = choices.into_iter().collect_vec();
        let choices = choices.iter().map(AsRef::as_ref).filter(|choice| !choice.is_empty()).collect_vec();
        match nearest(written, &choices) {
            Some(choice) => self.help(format_args!("did you mean `{choice}`?")),
            None if choices.is_empty() => self,
            None => {
                let quoted = choices.iter().map(|choice| format!("`{choice}`")).collect_vec();
                self.help(format_args!("expected one of {}", some_of(&quoted, 40)))
            }
        }
    }
}

/// The choice that `written` is probably a slip for.
pub fn nearest<'a>(written: &str, choices: &[&'a str]) -> Option<&'a str> {
    let plain = |word: &str| clip(word, 64).to_lowercase().replace(['-', '_'], "");
    let written = plain(written);
    let distances = choices.iter().map(|&choice| (strsim::damerau_levenshtein(&written, &plain(choice)), choice));
    let (distance, choice) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= written.len().div_ceil(4)).then_some(choice)
}

/// One error that shows each problem in its line of `text`.
pub fn report(name: &str, text: &str, mut problems: Vec<Problem>) -> Error {
    problems.sort_by_key(|problem| (problem.span.start, problem.span.end));
    // An alias repeats its anchor's problems.
    problems.dedup();
    let mut shown = problems.iter().take(MOST_SHOWN).map(|problem| excerpt(name, text, problem));
    let details = shown.join("\n\n");
    let error = Error::new(format!("{name} has {}", count(problems.len(), "error"))).with_details(details);
    if problems.len() > MOST_SHOWN { error.with_help(format!("only the first {MOST_SHOWN} are shown")) } else { error }
}

fn excerpt(name: &str, text: &str, problem: &Problem) -> String {
    let start = text.floor_char_boundary(problem.span.start.min(text.trim_end().len()));
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let within = |at: usize| line.ceil_char_boundary(at.max(start) - line_start);
    let snippet = Snippet::source(line)
        .path(name)
        .line_start(text[..line_start].matches('\n').count() + 1)
        .annotation(AnnotationKind::Primary.span(within(start)..within(problem.span.end)));
    let title = Level::ERROR.primary_title(&problem.message).id(ERROR_CODES[problem.code as usize]);
    let group =
        Group::with_title(title).element(snippet).elements(problem.help.iter().map(|help| Level::HELP.message(help)));
    Renderer::plain().render(&[group])
}
