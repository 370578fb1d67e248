//! The functions that belong to a fact, such as `change.touches`.

use std::convert::identity;

use patchgate_core::{Known, Unknown};

use super::functions::{Function, Parameter, USUAL};
use super::{Pattern, Type, Value};
use crate::facts::{Approvals, Change, Coverage, File, FileTally, Person, PullRequest};

const OF_COVERAGE: Function = Function { parameters: &[Parameter::Globs], result: || Type::Decimal, ..USUAL };

pub static OF_FACTS: &[Function] = &[
    Function {
        path: "change.touches",
        usage: "change.touches(GLOB, …)",
        doc: "Whether any changed file matches, under its new name or its old one.",
        parameters: &[Parameter::Globs],
        run: |[receiver, ..], globs| {
            Ok(Value::Bool(
                receiver.record::<Change>()?.known_files()?.iter().any(|file| globs.matches_names(file).any(identity)),
            ))
        },
        ..USUAL
    },
    Function {
        path: "change.only",
        usage: "change.only(GLOB, …)",
        doc: "Whether every changed file matches, under both names.",
        parameters: &[Parameter::Globs],
        run: |[receiver, ..], globs| {
            Ok(Value::Bool(
                receiver.record::<Change>()?.known_files()?.iter().all(|file| globs.matches_names(file).all(identity)),
            ))
        },
        ..USUAL
    },
    Function {
        path: "file.touches",
        usage: "file.touches(GLOB, …)",
        doc: "Whether the file matches, under its new name or its old one. Use it to guard paths.",
        parameters: &[Parameter::Globs],
        run: |[receiver, ..], globs| Ok(Value::Bool(globs.matches_names(receiver.record()?).any(identity))),
        ..USUAL
    },
    Function {
        path: "file.within",
        usage: "file.within(GLOB, …)",
        doc: "Whether the file matches under both names. Use it to exempt paths.",
        parameters: &[Parameter::Globs],
        run: |[receiver, ..], globs| Ok(Value::Bool(globs.matches_names(receiver.record()?).all(identity))),
        ..USUAL
    },
    Function {
        path: "pr.author_is",
        usage: "pr.author_is(WHO)",
        doc: "Whether the author is that user, is in that team, or has at least that role.",
        parameters: &[Parameter::Who],
        run: |[receiver, ..], who| {
            let author = receiver.record::<PullRequest>()?.author.as_ref().map_err(Clone::clone)?;
            who.includes(author).map(Value::Bool)
        },
        ..USUAL
    },
    Function {
        path: "approvals.by",
        usage: "approvals.by(WHO)",
        doc: "Whether that user, someone in that team, or someone with at least that role approved.",
        parameters: &[Parameter::Who],
        run: |[receiver, ..], who| {
            let answers = receiver.record::<Approvals>()?.users.iter().map(|user| who.includes(user));
            super::eval::decide(true, answers).map(Value::Bool)
        },
        ..USUAL
    },
    Function {
        path: "approvals.count_by",
        usage: "approvals.count_by(WHO)",
        doc: "How many such people approved.",
        parameters: &[Parameter::Who],
        result: || Type::Int,
        run: |[receiver, ..], who| {
            let answers = receiver.record::<Approvals>()?.users.iter().map(|user| who.includes(user).map(usize::from));
            answers.sum::<Known<usize>>().map(Value::from)
        },
        ..USUAL
    },
    Function {
        path: "coverage.total_of",
        usage: "coverage.total_of(GLOB, …)",
        doc: "`coverage.total` of the files that match. It is unknown if no report lists one.",
        run: |[receiver, ..], globs| {
            Value::decimal(measured_share(&receiver.record::<Coverage>()?.total_by_file, globs)?)
        },
        ..OF_COVERAGE
    },
    Function {
        path: "coverage.patch_of",
        usage: "coverage.patch_of(GLOB, …)",
        doc: "`coverage.patch` of the files that match.",
        run: |[receiver, ..], globs| {
            Value::decimal(share(&receiver.record::<Coverage>()?.patch_by_file, globs)?.unwrap_or(100.0))
        },
        ..OF_COVERAGE
    },
    Function {
        path: "coverage.base_of",
        usage: "coverage.base_of(GLOB, …)",
        doc: "`coverage.base` of the files that match.",
        run: |[receiver, ..], globs| {
            Value::decimal(measured_share(&receiver.record::<Coverage>()?.base_by_file, globs)?)
        },
        ..OF_COVERAGE
    },
    Function {
        path: "coverage.delta_of",
        usage: "coverage.delta_of(GLOB, …)",
        doc: "`coverage.delta` of the files that match.",
        run: |[receiver, ..], globs| {
            let coverage = receiver.record::<Coverage>()?;
            Value::decimal(
                measured_share(&coverage.total_by_file, globs)? - measured_share(&coverage.base_by_file, globs)?,
            )
        },
        ..OF_COVERAGE
    },
];

/// The percentage of the matching files' lines that ran, if they have any that can.
fn share(files: &Known<Vec<FileTally>>, globs: &Pattern) -> Known<Option<f64>> {
    let (mut covered, mut coverable) = (0.0, 0.0);
    for file in files.as_ref().map_err(Clone::clone)?.iter().filter(|file| globs.matches(&file.path)) {
        covered += file.covered as f64;
        coverable += file.coverable.clone()? as f64;
    }
    Ok((coverable > 0.0).then(|| 100.0 * covered / coverable))
}

/// A slip in a glob, or a folder that no tool measures, must not read as fully covered.
fn measured_share(files: &Known<Vec<FileTally>>, globs: &Pattern) -> Known<f64> {
    let written = if let Pattern::Globs(globs) = globs { globs.written.join(", ") } else { String::new() };
    share(files, globs)?.ok_or_else(|| Unknown::because(format_args!("no coverage report lists a line of {written}")))
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Globs(globs) => globs.matches(text),
            Self::Regex(regex) => regex.is_match(text),
            Self::Who(_) | Self::None => false,
        }
    }

    /// Whether each of the file's names matches.
    pub fn matches_names(&self, file: &File) -> impl Iterator<Item = bool> {
        file.paths()
            .map(|path| self.matches(path) || (file.content.may_be_folder() && self.matches(&format!("{path}/"))))
    }

    fn includes(&self, person: &Person) -> Known<bool> {
        if let Self::Who(who) = self { who.includes(person) } else { Ok(false) }
    }
}
