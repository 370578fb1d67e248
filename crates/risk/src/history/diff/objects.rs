//! Reading git objects from several threads.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use git2::Oid;
use patchgate_core::files::MIB;
use patchgate_core::{Result, files};
use patchgate_git::Repo;
use rustc_hash::FxHashMap;

/// People do not write larger files by hand.
const MAX_BLOB_BYTES: usize = 4 * MIB as usize;
const KEPT_TREES: usize = 512;
/// git calls a file binary if it has a NUL byte this early.
const BINARY_PROBE_BYTES: usize = 8000;

/// Why a file's lines are unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unread {
    Absent(Oid),
    TooLarge,
    Binary,
}

/// A handle for each thread, since libgit2 serves one read at a time on each.
pub struct Readers(Vec<Mutex<Objects>>);

pub struct Objects {
    pub repo: Repo,
    /// A commit's trees are mostly the next commit's parent's.
    trees: RefCell<FxHashMap<Oid, Arc<[u8]>>>,
    on_disk: Arc<FxHashMap<Oid, Vec<u8>>>,
}

impl Readers {
    pub fn new(repo: &Repo) -> Result<Self> {
        limit_libgit2_memory();
        let open = |_| Ok(Mutex::new(Objects { repo: repo.reopen()?, trees: <_>::default(), on_disk: <_>::default() }));
        (0..rayon::current_num_threads()).map(open).collect::<Result<_>>().map(Self)
    }

    /// This thread's handle. Start no parallel work while holding it.
    pub fn get(&self) -> MutexGuard<'_, Objects> {
        let mine = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        mine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes files of the working tree readable as if they were blobs.
    pub(super) fn offer(&self, on_disk: FxHashMap<Oid, Vec<u8>>) {
        let on_disk = Arc::new(on_disk);
        for objects in &self.0 {
            objects.lock().unwrap_or_else(PoisonError::into_inner).on_disk = Arc::clone(&on_disk);
        }
    }
}

impl Objects {
    pub(super) fn tree(&self, id: Oid) -> Result<Arc<[u8]>> {
        let mut trees = self.trees.borrow_mut();
        if let Some(tree) = trees.get(&id) {
            return Ok(Arc::clone(tree));
        }
        if trees.len() >= KEPT_TREES {
            trees.clear();
        }
        let tree: Arc<[u8]> = self.repo.raw().odb()?.read(id)?.data().into();
        trees.insert(id, Arc::clone(&tree));
        Ok(tree)
    }

    /// A blob's text. Code is always text: one NUL in a comment would otherwise hide it.
    pub fn text(&self, id: Oid, is_code: bool) -> Result<Vec<u8>, Unread> {
        let fits = |size: usize| if size < MAX_BLOB_BYTES { Ok(()) } else { Err(Unread::TooLarge) };
        let bytes = match self.on_disk.get(&id) {
            Some(bytes) => fits(bytes.len()).map(|()| bytes.clone())?,
            None => {
                let absent = |_| Unread::Absent(id);
                let odb = self.repo.raw().odb().map_err(absent)?;
                fits(odb.read_header(id).map_err(absent)?.0)?;
                odb.read(id).map_err(absent)?.data().to_vec()
            }
        };
        if encoding_rs::Encoding::for_bom(&bytes).is_some() {
            Ok(files::decode(&bytes).into_owned().into_bytes())
        } else if !is_code && bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0) {
            Err(Unread::Binary)
        } else {
            Ok(bytes)
        }
    }
}

/// By default libgit2 keeps 256 MiB of objects and maps whole packs. The walk reads each object about once.
fn limit_libgit2_memory() {
    const MIB: usize = files::MIB as usize;
    static ONCE: Once = Once::new();
    // SAFETY: each sets one integer, and libgit2 works with any value, old or new, that it reads there.
    ONCE.call_once(|| unsafe {
        let _ = git2::opts::set_cache_max_size(8 * MIB as isize);
        let _ = git2::opts::set_mwindow_size(4 * MIB);
        let _ = git2::opts::set_mwindow_mapped_limit(56 * MIB);
    });
}
