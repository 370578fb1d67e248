//! coverage.py's SQLite data file, per test with `--cov-context=test`.

use std::error::Error;
use std::io::{self, Read};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use rustc_hash::FxHashMap;

use crate::input;
use crate::input::invalid;
use crate::measured::Measured;

/// Unchanged since coverage.py 5.0.
const SCHEMA: i64 = 7;

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut magic = [0; 2];
    std::fs::File::open(path)?.read_exact(&mut magic)?;
    if &magic == b"SQ" {
        return query(path).map_err(invalid);
    }
    let mut unpacked = tempfile::NamedTempFile::new()?;
    io::copy(&mut input::bytes(path)?, &mut unpacked)?;
    query(unpacked.path()).map_err(invalid)
}

/// pytest-cov ends a context with the phase of the test.
pub fn test_in(context: &str) -> &str {
    ["|run", "|setup", "|teardown"].iter().find_map(|phase| context.strip_suffix(phase)).unwrap_or(context)
}

fn query(path: &Path) -> Result<Measured, Box<dyn Error>> {
    let data = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // A view in a table's place could run without end.
    data.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let schema: i64 = data
        .query_row("SELECT version FROM coverage_schema", [], |row| row.get(0))
        .map_err(|cause| format!("not a whole coverage.py data file ({cause})"))?;
    if schema != SCHEMA {
        return Err(
            format!("its schema is {schema}, not {SCHEMA}; convert it with `coverage json --show-contexts`").into()
        );
    }
    let mut report = Measured::default();
    report.omits_misses = true;
    let (mut sources, mut tests) = (FxHashMap::default(), FxHashMap::default());
    each_row(&data, "SELECT id, path FROM file", |row| {
        sources.insert(row.get::<_, i64>(0)?, report.source(row.get_ref(1)?.as_str()?)?);
        Ok(())
    })?;
    each_row(&data, "SELECT id, context FROM context", |row| {
        tests.insert(row.get::<_, i64>(0)?, report.test(test_in(row.get_ref(1)?.as_str()?))?);
        Ok(())
    })?;
    let owners = |row: &rusqlite::Row| -> Result<_, Box<dyn Error>> {
        let found = sources.get(&row.get(0)?).copied().zip(tests.get(&row.get(1)?).copied());
        Ok(found.ok_or("it has lines of a file or context that it does not list")?)
    };
    each_row(&data, "SELECT file_id, context_id, numbits FROM line_bits", |row| {
        let (source, test) = owners(row)?;
        for (first, &byte) in (0..).step_by(8).zip(row.get_ref(2)?.as_blob()?).filter(|(_, byte)| **byte != 0) {
            for bit in (0..8).filter(|bit| byte >> bit & 1 == 1) {
                report.line(source, first + bit, true, test)?;
            }
        }
        Ok(())
    })?;
    each_row(&data, "SELECT file_id, context_id, fromno, tono FROM arc", |row| {
        let (source, test) = owners(row)?;
        // A negative number stands for entering or leaving a function.
        for end in [2, 3] {
            report.line(source, row.get::<_, i64>(end)?.try_into().unwrap_or(0), true, test)?;
        }
        Ok(())
    })?;
    Ok(report)
}

fn each_row(
    data: &Connection,
    query: &str,
    mut visit: impl FnMut(&rusqlite::Row) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let mut statement = data.prepare(query)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}
