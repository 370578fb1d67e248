//! Streams JSON in bounded memory.

use std::io::{self, BufReader, Read};
use std::path::Path;

use patchgate_core::files::MIB;
use patchgate_core::words::clip;
use serde::de::DeserializeOwned;

use crate::input::{self, ends_early, invalid};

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
