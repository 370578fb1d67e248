//! The functions that conditions can call: each one's types, its line in the manual, and its work.

use std::fmt::{self, Debug};

use itertools::Itertools;
use patchgate_core::{Known, Unknown};

use super::eval::arithmetic;
use super::fact_functions::OF_FACTS;
use super::{Eval, Pattern, Type, Value};

/// The most that one call may build. Checked beforehand, as the cost is only counted afterwards.
const MAX_RESULT_BYTES: usize = 64 << 20;

pub struct Function {
    /// Its name, after the fact that it belongs to, if any.
    pub path: &'static str,
    pub usage: &'static str,
    pub doc: &'static str,
    /// Whether it can also be written `name(receiver)`.
    pub global: bool,
    pub(super) receives: fn(&Type) -> bool,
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
    /// Whether it is one of a fact, such as `change.touches`, and not one of strings or lists.
    pub fn belongs_to_a_fact(&self) -> bool {
        self.path.contains('.')
    }

    pub fn name(&self) -> &'static str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

impl Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path)
    }
}

/// Every function, those of facts first.
pub fn all() -> impl Iterator<Item = &'static Function> {
    OF_FACTS.iter().chain(GENERAL)
}

/// The functions that a value of this type has.
pub fn on(ty: &Type) -> impl Iterator<Item = &'static Function> {
    all().filter(move |function| match (function.path.split_once('.'), ty) {
        (Some((owner, _)), Type::Record(shape)) => owner == shape.name,
        (Some(_), _) => false,
        (None, _) => matches!(ty, Type::Any) || (function.receives)(ty),
    })
}

/// What a function has unless it says otherwise: it is a method of a string, and gives true or false.
pub(super) const USUAL: Function = Function {
    path: "",
    usage: "",
    doc: "",
    global: false,
    receives: Type::is_text,
    parameters: &[],
    result: || Type::Bool,
    run: |_, _| Ok(Value::Null),
};

const CONVERSION: Function = Function { global: true, receives: |ty| ty.is_number() || ty.is_text(), ..USUAL };

static GENERAL: &[Function] = &[
    Function {
        path: "size",
        usage: "size(VALUE)",
        doc: "The number of items in a list, or of characters in a string.",
        global: true,
        receives: |ty| ty.is_text() || matches!(ty, Type::List(_)),
        result: || Type::Int,
        run: |[receiver, ..], _| {
            Ok(if let Some(text) = receiver.as_text() { text.chars().count() } else { receiver.items()?.len() }.into())
        },
        ..USUAL
    },
    Function {
        path: "contains",
        usage: "STRING.contains(PART)",
        doc: "Whether it holds that text.",
        parameters: &[Parameter::Text],
        run: |[receiver, part, _], _| Ok(Value::Bool(receiver.text()?.contains(part.text()?))),
        ..USUAL
    },
    Function {
        path: "startsWith",
        usage: "STRING.startsWith(PART)",
        doc: "Whether it starts with that text.",
        parameters: &[Parameter::Text],
        run: |[receiver, part, _], _| Ok(Value::Bool(receiver.text()?.starts_with(part.text()?))),
        ..USUAL
    },
    Function {
        path: "endsWith",
        usage: "STRING.endsWith(PART)",
        doc: "Whether it ends with that text.",
        parameters: &[Parameter::Text],
        run: |[receiver, part, _], _| Ok(Value::Bool(receiver.text()?.ends_with(part.text()?))),
        ..USUAL
    },
    Function {
        path: "matches",
        usage: "STRING.matches(r\"REGEX\")",
        doc: "Whether any part of it matches. Start the expression with `(?i)` to ignore case.",
        global: true,
        parameters: &[Parameter::Regex],
        run: |[receiver, ..], regex| Ok(Value::Bool(regex.matches(receiver.text()?))),
        ..USUAL
    },
    Function {
        path: "lowerAscii",
        usage: "STRING.lowerAscii()",
        doc: "The string in lower case.",
        result: || Type::Text,
        run: |[receiver, ..], _| Ok(receiver.text()?.to_ascii_lowercase().into()),
        ..USUAL
    },
    Function {
        path: "upperAscii",
        usage: "STRING.upperAscii()",
        doc: "The string in upper case.",
        result: || Type::Text,
        run: |[receiver, ..], _| Ok(receiver.text()?.to_ascii_uppercase().into()),
        ..USUAL
    },
    Function {
        path: "trim",
        usage: "STRING.trim()",
        doc: "The string without white space at its ends.",
        result: || Type::Text,
        run: |[receiver, ..], _| {
            Ok(if let Value::Str(text) = receiver {
                Value::Str(text.trim())
            } else {
                receiver.text()?.trim().to_owned().into()
            })
        },
        ..USUAL
    },
    Function {
        path: "replace",
        usage: "STRING.replace(OLD, NEW)",
        doc: "The string with each `OLD` replaced.",
        parameters: &[Parameter::Text, Parameter::Text],
        result: || Type::Text,
        run: |[receiver, old, new], _| {
            let (text, old, new) = (receiver.text()?, old.text()?, new.text()?);
            afford(text.matches(old).count().saturating_mul(new.len()))?;
            Ok(text.replace(old, new).into())
        },
        ..USUAL
    },
    Function {
        path: "split",
        usage: "STRING.split(SEPARATOR)",
        doc: "The parts between the separators.",
        parameters: &[Parameter::Text],
        result: || Type::list(Type::Text),
        run: |[receiver, separator, _], _| {
            let (text, separator) = (receiver.text()?, separator.text()?);
            let parts = text.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
            afford(parts.clone().count() * 2 * size_of::<Value>())?;
            Ok(parts.map(|part| Value::Built(part.into())).collect())
        },
        ..USUAL
    },
    Function {
        path: "join",
        usage: "LIST.join(SEPARATOR)",
        doc: "A list of strings as one string.",
        receives: |ty| ty.fits(&Type::list(Type::Text)),
        parameters: &[Parameter::Text],
        result: || Type::Text,
        run: |[receiver, separator, _], _| {
            let (items, separator) = (receiver.items()?, separator.text()?);
            let parts: Vec<&str> = items.iter().map(Value::text).try_collect()?;
            afford(parts.iter().map(|part| part.len() + separator.len()).sum())?;
            Ok(parts.join(separator).into())
        },
        ..USUAL
    },
    Function {
        path: "sum",
        usage: "LIST.sum()",
        doc: "The sum of a list of numbers.",
        receives: |ty| ty.fits(&Type::list(Type::Int)),
        result: || Type::Any,
        run: |[receiver, ..], _| {
            receiver.items()?.iter().try_fold(Value::Int(0), |sum, item| arithmetic('+', &sum, item))
        },
        ..USUAL
    },
    Function {
        path: "int",
        usage: "int(VALUE)",
        doc: "A number without its fraction, or the number that a string spells.",
        result: || Type::Int,
        run: |[receiver, ..], _| match receiver {
            Value::Int(_) => Ok(receiver.clone()),
            Value::Decimal(number) if number.abs() < i64::MAX as f64 => Ok(Value::Int(*number as i64)),
            _ => receiver
                .as_text()
                .and_then(|text| text.parse().ok())
                .map(Value::Int)
                .ok_or_else(|| receiver.is_not("an int")),
        },
        ..CONVERSION
    },
    Function {
        path: "double",
        usage: "double(VALUE)",
        doc: "The number as a decimal, so that dividing it keeps the fraction.",
        result: || Type::Decimal,
        run: |[receiver, ..], _| {
            Value::decimal(receiver.as_text().and_then(|text| text.parse().ok()).map_or_else(|| receiver.number(), Ok)?)
        },
        ..CONVERSION
    },
    Function {
        path: "string",
        usage: "string(VALUE)",
        doc: "A number or a boolean as a string.",
        receives: |ty| ty.is_number() || ty.is_text() || matches!(ty, Type::Bool),
        result: || Type::Text,
        run: |[receiver, ..], _| match receiver {
            Value::Decimal(number) => Ok(number.to_string().into()),
            Value::Int(_) | Value::Bool(_) => Ok(receiver.quoted().into()),
            _ => receiver.text().map(|_| receiver.clone()),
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
