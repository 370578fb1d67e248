//! Keeps the store between runs. A cache that cannot be read or written costs time and nothing else.

use std::fs::{self, File};
use std::io::{self, BufWriter, IntoInnerError, Write};
use std::path::{Path, PathBuf};

use git2::Oid;
use patchgate_core::files;
use patchgate_core::files::MIB;
use patchgate_git::Repo;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128};

use super::Rules;
use super::store::Store;

/// Raise it whenever the walk or the fit would give another answer.
const FORMAT: u32 = 8;
/// Several times what the largest window needs.
const MAX_BYTES: u64 = 1024 * MIB;
const CHECKSUM_BYTES: usize = size_of::<u128>();

pub(super) struct Cache {
    file: PathBuf,
    /// Everything besides the commits that the store depends on.
    settings: String,
}

impl Cache {
    pub fn new(folder: &Path, repo: &Repo, rules: &Rules) -> Self {
        let (version, filter) = (env!("CARGO_PKG_VERSION"), super::clone_filter(repo));
        let settings =
            format!("{version} {FORMAT} {filter} {:?} {} {}", rules.counting, rules.kinds.key(), rules.fixes.key());
        Self { file: folder.join(format!("history-{:016x}", xxh3_64(identity(repo).as_bytes()))), settings }
    }

    #[tracing::instrument(name = "load cache", skip_all)]
    pub fn load(&self, repo: &Repo) -> Option<Store> {
        let size = fs::metadata(&self.file).ok().filter(fs::Metadata::is_file)?.len();
        let bytes = (size <= MAX_BYTES).then(|| fs::read(&self.file))?.ok()?;
        let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        if xxh3_128(body).to_le_bytes() != *checksum {
            tracing::info!("the cache is damaged");
            return None;
        }
        let (_, rest) = postcard::take_from_bytes::<&str>(body).ok().filter(|(found, _)| *found == self.settings)?;
        let store: Store = postcard::from_bytes(rest).ok()?;
        let odb = repo.raw().odb().ok()?;
        let has_arrived =
            |id: &Vec<u8>| Oid::from_bytes(id).is_ok_and(|id| odb.exists_ext(id, git2::OdbLookupFlags::NO_REFRESH));
        (!store.absent.iter().any(has_arrived)).then(|| store.indexed())
    }

    #[tracing::instrument(name = "save cache", skip_all)]
    pub fn save(&self, store: &Store) {
        let written = files::stream_atomically(&self.file, |file| {
            let out = BufWriter::with_capacity(MIB as usize, Hashing { file, hash: Xxh3::new() });
            let out = postcard::to_io(&(&self.settings, store), out).map_err(io::Error::other)?;
            let Hashing { file, hash } = out.into_inner().map_err(IntoInnerError::into_error)?;
            file.write_all(&hash.digest128().to_le_bytes())
        });
        if let Err(error) = written {
            tracing::info!(%error, "history was not cached");
        }
    }
}

struct Hashing<'a> {
    file: &'a mut File,
    hash: Xxh3,
}

impl Write for Hashing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.hash.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The same for a project's clones, which CI puts in changing folders and fetches with changing tokens.
fn identity(repo: &Repo) -> String {
    let url = repo.raw().config().and_then(|config| config.get_string("remote.origin.url"));
    match url {
        Ok(url) => url.rsplit('@').next().unwrap_or_default().to_owned(),
        Err(_) => repo.raw().commondir().to_string_lossy().into_owned(),
    }
}
