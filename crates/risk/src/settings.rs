//! What a team can set about risk.

use std::path::PathBuf;

use patchgate_core::{FileKinds, Result, files};
use patchgate_git::Repo;

use super::{FixPatterns, Labels, Model};
use crate::history::{Counting, History, Rules};

/// What a team can set about risk. Each part is checked when it is made, so none can be bad input later.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// From the trusted revision.
    pub kinds: FileKinds,
    /// How fixes are told from their messages.
    pub fixes: FixPatterns,
    /// The team's own list of fixes and bad commits.
    pub labels: Labels,
    /// A model to use in place of one fitted on the spot.
    pub model: Option<Model>,
    /// Where history is cached, if not in `PATCHGATE_CACHE_DIR` or the user's cache folder.
    pub cache_dir: Option<PathBuf>,
}

impl Settings {
    /// The repository's history under these settings, starting from the cache.
    pub fn history(&self, repo: &Repo) -> Result<History> {
        self.history_counting(repo, self.model.as_ref().map_or(Counting::Behaviour, Model::counting))
    }

    /// The same, whatever the model counts.
    pub fn history_counting(&self, repo: &Repo, counting: Counting) -> Result<History> {
        let rules = Rules { kinds: self.kinds.clone(), fixes: self.fixes.clone(), counting };
        History::open(repo, rules, self.cache_folder().as_deref())
    }

    /// The folder that holds the cache, if there is one to be had.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let named = || std::env::var_os("PATCHGATE_CACHE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        self.cache_dir.clone().or_else(named).or_else(files::user_cache)
    }
}
