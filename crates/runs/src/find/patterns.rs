//! The files that a path, a folder or a glob names.

use std::path::{Component, Path, PathBuf};

use patchgate_core::{Context, Error, Result, globs};
use walkdir::WalkDir;

use super::listing::Listing;
use crate::manifest::Manifest;
use crate::trials::Trials;

/// Lists what `pattern` names, and says whether it names anything.
pub fn expand(pattern: &str, start: &Path, listing: &mut Listing) -> Result<bool> {
    let path = start.join(pattern);
    if path.is_file() {
        listing.add(path, true);
        return Ok(true);
    }
    if path.is_dir() {
        return add_folder(&path, listing).map(|()| true);
    }
    if path.exists() {
        return Err(Error::new(format!("{pattern}: not a regular file")).with_help("save the report to a file first"));
    }
    let parts: Vec<Component> = Path::new(pattern).components().collect();
    let Some(wild) = parts.iter().position(is_wild) else { return Ok(false) };
    let base = start.join(PathBuf::from_iter(&parts[..wild]));
    let base = if base.as_os_str().is_empty() { Path::new(".") } else { &base };
    let rest = PathBuf::from_iter(&parts[wild..]).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let glob = globs::compile(&rest).context(pattern)?.compile_matcher();
    let depth = if rest.contains("**") { usize::MAX } else { parts.len() - wild };
    let mut walk = WalkDir::new(base).min_depth(1).max_depth(depth).into_iter();
    let mut found = false;
    while let Some(entry) = walk.next() {
        // A wildcard passes folders that it may not read, such as a database container's.
        let Ok(entry) = entry else { continue };
        let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
        let matches = glob.is_match(entry.path().strip_prefix(base).unwrap_or(path));
        let avoided = [".git", "node_modules"].iter().any(|name| entry.file_name() == *name && !rest.contains(name));
        if entry.file_type().is_dir() && (matches || avoided) {
            walk.skip_current_dir();
        }
        if matches && !avoided {
            found = true;
            if path.is_dir() {
                add_folder(path, listing)?;
            } else if path.is_file() {
                listing.add(path.to_owned(), false);
            }
        }
    }
    Ok(found)
}

fn is_wild(part: &Component) -> bool {
    part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])
}

/// The parts of a pattern before its first wildcard.
pub fn fixed_start(pattern: &str) -> PathBuf {
    Path::new(pattern).components().take_while(|part| !is_wild(part)).collect()
}

/// The folders of the runs of `collect` at any depth under `folder`.
pub fn runs_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries
        .filter(|entry| entry.file_type().is_dir() && Manifest::is_in(entry.path()))
        .map(walkdir::DirEntry::into_path)
}

fn add_folder(folder: &Path, listing: &mut Listing) -> Result<()> {
    for path in files_in(folder, &[".git", "node_modules"])? {
        listing.add(path, false);
    }
    Ok(())
}

/// The reports of a run of `collect`, without its working files or any link.
pub fn files_of_run(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_in(folder, &["work"])?;
    let hidden = |file: &Path| {
        let folders = file.parent().and_then(|parent| parent.strip_prefix(folder).ok());
        folders.into_iter().flatten().any(|part| part.as_encoded_bytes().starts_with(b"."))
    };
    let is_own =
        |file: &Path| [Manifest::FILE, Manifest::ERRORS_FILE, Trials::FILE].iter().any(|name| file.ends_with(name));
    files.retain(|file| !is_own(file) && !hidden(file) && !file.is_symlink());
    Ok(files)
}

fn files_in(folder: &Path, avoided: &[&str]) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !avoided.iter().any(|name| entry.file_name() == *name));
    let paths = entries.map(|entry| entry.map(walkdir::DirEntry::into_path)).collect::<Result<Vec<_>, _>>();
    Ok(paths.context(folder.display())?.into_iter().filter(|path| path.is_file()).collect())
}
