//! Reading users' files as text, and writing ours whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

use crate::{Context, Error, Result};

pub const MIB: u64 = 1 << 20;

/// UTF-8, or whatever a byte order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The bytes of a file, or of standard input for `-`, refused past `limit`.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).context(path.display()).map_err(|error| error.with_help("check the path"))?)
    };
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes).context(path.display())?;
    if bytes.len() as u64 > limit {
        let limit = indicatif::BinaryBytes(limit);
        return Err(Error::new(format!("{}: larger than the limit of {limit}", path.display()))
            .with_help("check that this is the right file"));
    }
    Ok(bytes)
}

/// Like [`read`], decoded.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(&read(path, limit)?).into_owned())
}

/// patchgate's folder in the user's cache, if there is a user.
pub fn user_cache() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("patchgate"))
}

/// Replaces `path` in one step, so that a kill or a full disk leaves the old file.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_atomically(path, |file| file.write_all(bytes))
}

/// Like [`write_atomically`], for content that is written as it is made.
pub fn stream_atomically(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let write = || -> io::Result<()> {
        // Renaming over /dev/stdout or a pipe would replace it.
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return fill(&mut File::create(path)?);
        }
        stage(path, fill)?.persist(path)?;
        Ok(())
    };
    write().context(format_args!("cannot write {}", path.display()))
}

/// Writes a whole new file, or returns false if anything has that name.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    match stage(path, |file| file.write_all(bytes))?.persist_noclobber(path) {
        Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        persisted => Ok(persisted.map(|_| true)?),
    }
}

/// A filled temporary file beside `path`.
fn stage(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // `create_new` follows the umask; tempfile's own files are private to their owner.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    fill(file.as_file_mut())?;
    Ok(file)
}
