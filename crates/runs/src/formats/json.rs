//! Reads JSON coverage a source file at a time.

use std::marker::PhantomData;
use std::{fmt, io};

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

pub use crate::json::{read, read_each};
use crate::measured::Measured;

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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ran(pub Option<bool>);

impl<'de> Deserialize<'de> for Ran {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(None))
    }
}

impl Visitor<'_> for Ran {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a count")
    }

    fn visit_u64<E>(self, count: u64) -> Result<Self, E> {
        Ok(Self(Some(count != 0)))
    }

    fn visit_i64<E>(self, count: i64) -> Result<Self, E> {
        Ok(Self(Some(count != 0)))
    }

    fn visit_f64<E>(self, count: f64) -> Result<Self, E> {
        Ok(Self(Some(count != 0.0)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(super::ran(text.as_bytes()).ok()))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}
