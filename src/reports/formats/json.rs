//! Reads JSON reports a source file at a time.

use std::marker::PhantomData;
use std::path::Path;
use std::{fmt, io};

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::render::words::clip;
use crate::reports::input::{self, ends_early, invalid};
use crate::reports::measured::Measured;

pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    serde_json::from_reader(input::text(path)?).map_err(explain)
}

/// The documents of a file that may hold several.
pub fn read_each<T: DeserializeOwned>(path: &Path) -> io::Result<impl Iterator<Item = io::Result<T>>> {
    Ok(serde_json::Deserializer::from_reader(input::text(path)?).into_iter().map(|document| document.map_err(explain)))
}

fn explain(error: serde_json::Error) -> io::Error {
    if error.is_eof() { ends_early() } else { invalid(clip(&error.to_string(), 200)) }
}

/// One member of a report's list or map of files.
pub trait Entry: DeserializeOwned {
    /// `key` is empty in a list.
    fn record(self, key: &str, report: &mut Measured) -> io::Result<()>;
}

/// A list or map of entries, each recorded and dropped as soon as it is parsed.
pub struct Entries<T> {
    pub report: Measured,
    entry: PhantomData<T>,
}

impl<'de, T: Entry> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self { report: Measured::default(), entry: PhantomData })
    }
}

impl<'de, T: Entry> Visitor<'de> for Entries<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or map of source files")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(entry) = list.next_element::<T>()? {
            entry.record("", &mut self.report).map_err(de::Error::custom)?;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, entry)) = map.next_entry::<String, T>()? {
            entry.record(&key, &mut self.report).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

/// Whether a count is above zero; `None` for `null` and for SimpleCov's `"ignored"`.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "serde_json::Value")]
pub struct Ran(pub Option<bool>);

impl From<serde_json::Value> for Ran {
    fn from(count: serde_json::Value) -> Self {
        Self(count.as_f64().map(|count| count != 0.0))
    }
}
