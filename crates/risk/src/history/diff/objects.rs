//! Reading git objects from several threads.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use git2::Oid;
use patchgate_core::files::MIB;
use patchgate_core::{Result, text};
use patchgate_git::Repo;
use rustc_hash::FxHashMap;

/// In bytes. People do not write larger files by hand.
pub const USUAL_LIMIT: usize = 4 * MIB as usize;
/// For code in the change that is being judged. Its tokens can take twenty times as much.
pub const JUDGED_LIMIT: usize = 16 * MIB as usize;
const KEPT_TREES: usize = 512;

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

    /// The text of a version of the file at `path`, if it has fewer than `limit` bytes.
    pub fn text(&self, id: Oid, path: &str, limit: usize) -> Result<Vec<u8>, Unread> {
        let fits = |size: usize| if size < limit { Ok(()) } else { Err(Unread::TooLarge) };
        let bytes = match self.on_disk.get(&id) {
            Some(bytes) => fits(bytes.len()).map(|()| bytes.clone())?,
            None => {
                let absent = |_| Unread::Absent(id);
                let odb = self.repo.raw().odb().map_err(absent)?;
                fits(odb.read_header(id).map_err(absent)?.0)?;
                odb.read(id).map_err(absent)?.data().to_vec()
            }
        };
        if text::is_binary(path, &bytes) { Err(Unread::Binary) } else { Ok(text::normalise(path, bytes)) }
    }
}
