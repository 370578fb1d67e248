//! A record as bytes: the line `patchgate record 1`, then its fields in postcard's encoding, in gzip.
//!
//! gzip's checksum and length catch a record that was damaged or cut short.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use patchgate_core::files::MIB;
use patchgate_core::{Context, Error, Result};

use crate::Record;
use crate::history::MOST_RUNS;
use crate::record::Test;

/// The largest record as it is stored, in bytes.
pub const MAX_BYTES: u64 = 64 * MIB;
const MAX_EXPANDED_BYTES: u64 = 256 * MIB;

const HEADING: &str = "patchgate record ";
const VERSION: &str = "1";

impl Record {
    /// The record as it is stored. One past the limits is refused, since nothing could read it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let fields = postcard::to_stdvec(self).context("cannot encode the record")?;
        within(fields.len(), MAX_EXPANDED_BYTES)?;
        let mut encoder = GzEncoder::new(format!("{HEADING}{VERSION}\n").into_bytes(), Compression::default());
        let bytes = encoder.write_all(&fields).and_then(|()| encoder.finish()).context("cannot encode the record")?;
        within(bytes.len(), MAX_BYTES)?;
        Ok(bytes)
    }

    /// Reads a stored record, whole or not at all.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        within(bytes.len(), MAX_BYTES)?;
        let mut fields = Vec::new();
        let mut expanded = GzDecoder::new(after_heading(bytes)?).take(MAX_EXPANDED_BYTES + 1);
        expanded.read_to_end(&mut fields).map_err(|_| Error::new("the record is damaged or cut short"))?;
        within(fields.len(), MAX_EXPANDED_BYTES)?;
        match postcard::take_from_bytes::<Self>(&fields) {
            Ok((record, [])) if record.is_consistent() => Ok(record),
            _ => Err(Error::new("the record's content does not fit its format")),
        }
    }

    /// Whether what the rest of this crate relies on holds.
    fn is_consistent(&self) -> bool {
        let names_known_runs = |test: &Test| (test.history.ran | test.history.troubled()) >> self.runs.len() == 0;
        let coverages = || self.suites.iter().filter_map(|suite| suite.coverage.as_ref());
        (1..=MOST_RUNS).contains(&self.runs.len())
            && self.tests().all(names_known_runs)
            && coverages().all(|coverage| coverage.files.is_sorted_by(|one, next| one.path < next.path))
    }
}

fn after_heading(bytes: &[u8]) -> Result<&[u8]> {
    let rest = bytes.strip_prefix(HEADING.as_bytes()).ok_or_else(|| Error::new("this is not a record"))?;
    let digits = rest.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count();
    match rest.split_at(digits) {
        (version, [b'\n', content @ ..]) if version == VERSION.as_bytes() => Ok(content),
        (version, [b'\n', ..]) => {
            let version = String::from_utf8_lossy(version);
            Err(Error::new(format!("the record has version {version}, and this release reads only version {VERSION}")))
        }
        _ => Err(Error::new("the record is damaged or cut short")),
    }
}

fn within(bytes: usize, limit: u64) -> Result<()> {
    if bytes as u64 > limit {
        return Err(Error::new(format!("the record is larger than the limit of {} MiB", limit / MIB)));
    }
    Ok(())
}
