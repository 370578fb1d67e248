//! Reads and writes the YAML of both hosts.

use std::path::Path;

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::{Error, Result};
use serde_json::{Map, Value};

pub type Table = Map<String, Value>;

/// The file's text and its last document. A tag such as `!reference` becomes a table with that one key.
pub fn read(path: &Path) -> Result<(String, Value)> {
    let text = files::read_text(path, MIB)?;
    // Both hosts read `on` and `no` as words.
    let options = serde_saphyr::options! { strict_booleans: true, local_tags_as_maps: true };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(&text, options)
        .map_err(|error| Error::new(error.without_snippet()))?;
    Ok((text, documents.into_iter().last().unwrap_or_default()))
}

/// As lines, each after `indent`.
pub fn write(value: &Value, indent: &str) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: false };
    let text = serde_saphyr::to_string_with_options(value, options).expect("any JSON value can be YAML");
    text.lines().map(|line| if line.is_empty() { String::new() } else { format!("{indent}{line}") }).join("\n")
}

/// A scalar as the hosts paste it into a command.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// Both hosts take one item for a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// Empty for anything but a table.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Lays `over` on `under`: tables are joined, and anything else is replaced.
pub fn merge(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| merge(under.entry(key).or_insert(Value::Null), value));
        }
        (_, Value::Null) => {}
        (under, over) => *under = over.clone(),
    }
}
