//! Gives a new build folder the dependencies that the user's has compiled, so that a trial compiles only the project.
//!
//! The layout is cargo's own: <https://doc.rust-lang.org/nightly/nightly-rustc/cargo/core/compiler/layout/>. If it
//! changes, nothing is found here, and cargo compiles the dependencies again.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use serde::Deserialize;
use walkdir::WalkDir;

/// What build scripts made is copied, since they may run again and write to it. Past this, they do run again.
const MAX_COPIED_BYTES: u64 = 2 << 30;

/// The packages of a lock file that come from a registry or from git.
///
/// The project's own are never taken. cargo judges those by their files' times, which say nothing about a copy.
pub fn dependencies(lock_file: &Path) -> HashSet<String> {
    #[derive(Default, Deserialize)]
    struct LockFile {
        package: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        source: Option<String>,
    }
    let locked: LockFile =
        fs::read_to_string(lock_file).ok().and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
    let (foreign, own): (Vec<_>, Vec<_>) = locked.package.into_iter().partition(|package| package.source.is_some());
    foreign.into_iter().map(|package| package.name).filter(|name| own.iter().all(|own| own.name != *name)).collect()
}

/// Fills the build folder `to` from the one that holds `binary`, which lies in `[TARGET/]PROFILE/deps`.
pub fn seed(binary: &Path, dependencies: &HashSet<String>, to: &Path) -> io::Result<()> {
    let Some((profile, name)) = binary.ancestors().nth(2).and_then(|profile| Some((profile, profile.file_name()?)))
    else {
        return Ok(());
    };
    let has_host_folder = |top: &&Path| top.join(name).join(".fingerprint").is_dir();
    let Some(top) = profile.ancestors().skip(1).take(2).filter(has_host_folder).last() else { return Ok(()) };
    // With `--target`, build scripts and macros are in the host's folder.
    for from in HashSet::from([top.join(name), profile.to_owned()]) {
        seed_profile(&from, dependencies, &to.join(from.strip_prefix(top).map_err(io::Error::other)?))?;
    }
    Ok(())
}

fn seed_profile(from: &Path, dependencies: &HashSet<String>, to: &Path) -> io::Result<()> {
    let (mut hashes, mut room) = (HashSet::new(), MAX_COPIED_BYTES);
    for entry in fs::read_dir(from.join(".fingerprint"))? {
        let unit = entry?.file_name().to_string_lossy().into_owned();
        let Some((_, hash)) = unit.rsplit_once('-').filter(|(name, _)| dependencies.contains(*name)) else { continue };
        let made = Path::new("build").join(&unit);
        let files = WalkDir::new(from.join(&made)).into_iter().flatten();
        let Some(left) = room.checked_sub(files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()) else {
            continue;
        };
        room = left;
        // The fingerprint comes last, so that cargo trusts nothing that was copied in part.
        for folder in [made, Path::new(".fingerprint").join(&unit)] {
            copy_tree(&from.join(&folder), &to.join(&folder))?;
        }
        hashes.insert(hash.to_owned());
    }
    fs::create_dir_all(to.join("deps"))?;
    for entry in fs::read_dir(from.join("deps"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let Some((stem, extension)) = name.split_once('.') else { continue };
        if stem.rsplit_once('-').is_some_and(|(_, hash)| hashes.contains(hash)) {
            let (original, twin) = (from.join("deps").join(&name), to.join("deps").join(&name));
            // The compiler replaces these as a whole, and never writes through a link.
            if matches!(extension, "rlib" | "rmeta") { link(&original, &twin)? } else { copy_file(&original, &twin)? }
        }
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from).follow_links(true).into_iter().flatten() {
        let twin = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() { fs::create_dir_all(twin)? } else { copy_file(entry.path(), &twin)? }
    }
    Ok(())
}

/// cargo compares the files' times with each other.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, mut twin) = (fs::File::open(from)?, fs::File::create(to)?);
    io::copy(&mut original, &mut twin)?;
    let metadata = original.metadata()?;
    twin.set_modified(metadata.modified()?)?;
    twin.set_permissions(metadata.permissions())
}

fn link(original: &Path, twin: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, twin),
        _ => copy_file(original, twin),
    }
}
