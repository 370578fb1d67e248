//! Reads JSON reports a source file at a time.

use std::fmt;
use std::io::{self, BufReader, Read};
use std::marker::PhantomData;
use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::words::clip;
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::input;
use crate::input::{ends_early, invalid};
use crate::measured::Measured;

/// The parser holds a string whole, and an entry its lists of numbers.
const MAX_VALUE_BYTES: u64 = 64 * MIB;

pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    serde_json::from_reader(bounded(path)?).map_err(explain)
}

/// The documents of a file that may hold several.
pub fn read_each<T: DeserializeOwned>(path: &Path) -> io::Result<impl Iterator<Item = io::Result<T>>> {
    Ok(serde_json::Deserializer::from_reader(bounded(path)?).into_iter().map(|document| document.map_err(explain)))
}

fn bounded(path: &Path) -> io::Result<BufReader<ShortValues<input::Text>>> {
    Ok(BufReader::new(ShortValues { text: input::text(path)?, since_quote: 0 }))
}

/// Refuses a long stretch in which no string starts or ends.
struct ShortValues<R> {
    text: R,
    since_quote: u64,
}

impl<R: Read> Read for ShortValues<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let has_quote = memchr::memchr_iter(b'"', &buffer[..read]).any(|at| at > 0 && buffer[at - 1] != b'\\');
        self.since_quote = if has_quote { 0 } else { self.since_quote + read as u64 };
        if self.since_quote > MAX_VALUE_BYTES {
            let limit = MAX_VALUE_BYTES / MIB;
            return Err(invalid(format_args!("a string or a list of numbers is longer than the limit of {limit} MiB")));
        }
        Ok(read)
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_quote_that_is_not_escaped_ends_a_long_value() {
        let read = |text: &'static str| {
            ShortValues { text: text.as_bytes(), since_quote: MAX_VALUE_BYTES }.read_to_end(&mut Vec::new())
        };
        assert!(read(r#"end", "next"#).is_ok());
        assert!(read(r#"more \" of it"#).unwrap_err().to_string().contains("limit of 64 MiB"));
    }
}
