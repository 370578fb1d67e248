//! The functions that conditions can call: each one's types, its line in the manual, and its work.

use std::convert::identity;
use std::fmt::{self, Debug};

use itertools::Itertools;
use patchgate_core::{Known, Unknown};

use super::eval::arithmetic;
use super::{Eval, Pattern, Type, Value};
use crate::facts::{Approvals, Change, File, Person, PullRequest};

/// The most that one call may build. Checked beforehand, as the cost is only counted afterwards.
const MAX_RESULT_BYTES: usize = 64 << 20;

pub struct Function {
    /// Its name, after the fact that it belongs to, if any.
    pub path: &'static str,
    pub usage: &'static str,
    pub doc: &'static str,
    /// Whether it can also be written `name(receiver)`.
    pub global: bool,
    receives: fn(&Type) -> bool,
    pub parameters: &'static [Parameter],
    pub result: fn() -> Type,
    pub run: for<'a> fn(&[Value<'a>; 3], &Pattern) -> Eval<'a>,
}

pub enum Parameter {
    Text,
    Globs,
    Regex,
    Who,
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

impl Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path)
    }
}

/// The functions that a value of this type has.
pub fn on(ty: &Type) -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().filter(move |function| match (function.path.split_once('.'), ty) {
        (Some((owner, _)), Type::Record(shape)) => owner == shape.name,
        (Some(_), _) => false,
        (None, _) => matches!(ty, Type::Any) || (function.receives)(ty),
    })
}

/// A method of a string that gives true or false.
const TEST: Function = Function {
    path: "",
    usage: "",
    doc: "",
    global: false,
    receives: Type::is_text,
    parameters: &[],
    result: || Type::Bool,
    run: |_, _| Ok(Value::Null),
};

const CONVERSION: Function = Function { global: true, receives: |ty| ty.is_number() || ty.is_text(), ..TEST };

pub static FUNCTIONS: &[Function] = &[
    Function {
        path: "change.touches",
        usage: "change.touches(GLOB, …)",
        doc: "Whether any changed file matches, under its new name or its old one.",
        parameters: &[Parameter::Globs],
        run: |[it, ..], globs| {
            Ok(Value::Bool(it.record::<Change>()?.files.iter().any(|file| globs.matches_names(file).any(identity))))
        },
        ..TEST
    },
    Function {
        path: "change.only",
        usage: "change.only(GLOB, …)",
        doc: "Whether every changed file matches, under both names.",
        parameters: &[Parameter::Globs],
        run: |[it, ..], globs| {
            Ok(Value::Bool(it.record::<Change>()?.files.iter().all(|file| globs.matches_names(file).all(identity))))
        },
        ..TEST
    },
    Function {
        path: "file.touches",
        usage: "file.touches(GLOB, …)",
        doc: "Whether the file matches, under its new name or its old one. Use it to guard paths.",
        parameters: &[Parameter::Globs],
        run: |[it, ..], globs| Ok(Value::Bool(globs.matches_names(it.record()?).any(identity))),
        ..TEST
    },
    Function {
        path: "file.within",
        usage: "file.within(GLOB, …)",
        doc: "Whether the file matches under both names. Use it to exempt paths.",
        parameters: &[Parameter::Globs],
        run: |[it, ..], globs| Ok(Value::Bool(globs.matches_names(it.record()?).all(identity))),
        ..TEST
    },
    Function {
        path: "pr.author_is",
        usage: "pr.author_is(WHO)",
        doc: "Whether the author is that user, is in that team, or has at least that role.",
        parameters: &[Parameter::Who],
        run: |[it, ..], who| {
            let author = it.record::<PullRequest>()?.author.as_ref().map_err(Clone::clone)?;
            who.includes(author).map(Value::Bool)
        },
        ..TEST
    },
    Function {
        path: "approvals.by",
        usage: "approvals.by(WHO)",
        doc: "Whether that user, someone in that team, or someone with at least that role approved.",
        parameters: &[Parameter::Who],
        run: |[it, ..], who| {
            let answers = it.record::<Approvals>()?.users.iter().map(|user| who.includes(user));
            super::eval::decide(true, answers).map(Value::Bool)
        },
        ..TEST
    },
    Function {
        path: "approvals.count_by",
        usage: "approvals.count_by(WHO)",
        doc: "How many such people approved.",
        parameters: &[Parameter::Who],
        result: || Type::Int,
        run: |[it, ..], who| {
            let answers = it.record::<Approvals>()?.users.iter().map(|user| who.includes(user).map(usize::from));
            answers.sum::<Known<usize>>().map(Value::from)
        },
        ..TEST
    },
    Function {
        path: "size",
        usage: "size(VALUE)",
        doc: "The number of items in a list, or of characters in a string.",
        global: true,
        receives: |ty| ty.is_text() || matches!(ty, Type::List(_)),
        result: || Type::Int,
        run: |[it, ..], _| {
            Ok(if let Some(text) = it.as_text() { text.chars().count() } else { it.items()?.len() }.into())
        },
        ..TEST
    },
    Function {
        path: "contains",
        usage: "STRING.contains(PART)",
        doc: "Whether it holds that text.",
        parameters: &[Parameter::Text],
        run: |[it, part, _], _| Ok(Value::Bool(it.text()?.contains(part.text()?))),
        ..TEST
    },
    Function {
        path: "startsWith",
        usage: "STRING.startsWith(PART)",
        doc: "Whether it starts with that text.",
        parameters: &[Parameter::Text],
        run: |[it, part, _], _| Ok(Value::Bool(it.text()?.starts_with(part.text()?))),
        ..TEST
    },
    Function {
        path: "endsWith",
        usage: "STRING.endsWith(PART)",
        doc: "Whether it ends with that text.",
        parameters: &[Parameter::Text],
        run: |[it, part, _], _| Ok(Value::Bool(it.text()?.ends_with(part.text()?))),
        ..TEST
    },
    Function {
        path: "matches",
        usage: "STRING.matches(r\"REGEX\")",
        doc: "Whether any part of it matches. Start the expression with `(?i)` to ignore case.",
        global: true,
        parameters: &[Parameter::Regex],
        run: |[it, ..], regex| Ok(Value::Bool(regex.matches(it.text()?))),
        ..TEST
    },
    Function {
        path: "lowerAscii",
        usage: "STRING.lowerAscii()",
        doc: "The string in lower case.",
        result: || Type::Text,
        run: |[it, ..], _| Ok(it.text()?.to_ascii_lowercase().into()),
        ..TEST
    },
    Function {
        path: "upperAscii",
        usage: "STRING.upperAscii()",
        doc: "The string in upper case.",
        result: || Type::Text,
        run: |[it, ..], _| Ok(it.text()?.to_ascii_uppercase().into()),
        ..TEST
    },
    Function {
        path: "trim",
        usage: "STRING.trim()",
        doc: "The string without white space at its ends.",
        result: || Type::Text,
        run: |[it, ..], _| {
            Ok(if let Value::Str(text) = it { Value::Str(text.trim()) } else { it.text()?.trim().to_owned().into() })
        },
        ..TEST
    },
    Function {
        path: "replace",
        usage: "STRING.replace(OLD, NEW)",
        doc: "The string with each `OLD` replaced.",
        parameters: &[Parameter::Text, Parameter::Text],
        result: || Type::Text,
        run: |[it, old, new], _| {
            let (text, old, new) = (it.text()?, old.text()?, new.text()?);
            afford(text.matches(old).count().saturating_mul(new.len()))?;
            Ok(text.replace(old, new).into())
        },
        ..TEST
    },
    Function {
        path: "split",
        usage: "STRING.split(SEPARATOR)",
        doc: "The parts between the separators.",
        parameters: &[Parameter::Text],
        result: || Type::list(Type::Text),
        run: |[it, separator, _], _| {
            let (text, separator) = (it.text()?, separator.text()?);
            let parts = text.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
            afford(parts.clone().count() * 2 * size_of::<Value>())?;
            Ok(parts.map(|part| Value::Built(part.into())).collect())
        },
        ..TEST
    },
    Function {
        path: "join",
        usage: "LIST.join(SEPARATOR)",
        doc: "A list of strings as one string.",
        receives: |ty| ty.fits(&Type::list(Type::Text)),
        parameters: &[Parameter::Text],
        result: || Type::Text,
        run: |[it, separator, _], _| {
            let (items, separator) = (it.items()?, separator.text()?);
            let parts: Vec<&str> = items.iter().map(Value::text).try_collect()?;
            afford(parts.iter().map(|part| part.len() + separator.len()).sum())?;
            Ok(parts.join(separator).into())
        },
        ..TEST
    },
    Function {
        path: "sum",
        usage: "LIST.sum()",
        doc: "The sum of a list of numbers.",
        receives: |ty| ty.fits(&Type::list(Type::Int)),
        result: || Type::Any,
        run: |[it, ..], _| it.items()?.iter().try_fold(Value::Int(0), |sum, item| arithmetic('+', &sum, item)),
        ..TEST
    },
    Function {
        path: "int",
        usage: "int(VALUE)",
        doc: "A number without its fraction, or the number that a string spells.",
        result: || Type::Int,
        run: |[it, ..], _| match it {
            Value::Int(_) => Ok(it.clone()),
            Value::Decimal(number) if number.abs() < i64::MAX as f64 => Ok(Value::Int(*number as i64)),
            _ => it.as_text().and_then(|text| text.parse().ok()).map(Value::Int).ok_or_else(|| it.is_not("an int")),
        },
        ..CONVERSION
    },
    Function {
        path: "double",
        usage: "double(VALUE)",
        doc: "The number as a decimal, so that dividing it keeps the fraction.",
        result: || Type::Decimal,
        run: |[it, ..], _| {
            Value::decimal(it.as_text().and_then(|text| text.parse().ok()).map_or_else(|| it.number(), Ok)?)
        },
        ..CONVERSION
    },
    Function {
        path: "string",
        usage: "string(VALUE)",
        doc: "A number or a boolean as a string.",
        receives: |ty| ty.is_number() || ty.is_text() || matches!(ty, Type::Bool),
        result: || Type::Text,
        run: |[it, ..], _| match it {
            Value::Decimal(number) => Ok(number.to_string().into()),
            Value::Int(_) | Value::Bool(_) => Ok(it.quoted().into()),
            _ => it.text().map(|_| it.clone()),
        },
        ..CONVERSION
    },
];

fn afford(bytes: usize) -> Known<()> {
    if bytes > MAX_RESULT_BYTES {
        return Err(Unknown(format!("the result would be over {} MiB", MAX_RESULT_BYTES >> 20)));
    }
    Ok(())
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
