//! A copy of the project to edit and run, so that the user's own files are never touched.
//!
//! Installed dependencies are linked. Build outputs are left out at first: they were made from the head's code, and a
//! test that uses them would not see the base's. For the same reason, the copy knows whether tests have written to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};
use std::{fs, io};

use patchgate_core::{Context, Error, Result, ci, pattern};
use patchgate_git::Repo;
use patchgate_runs::manifest::REPORTS_FOLDER;
use walkdir::WalkDir;

use crate::rig::temporary_folder_beside;

const MAX_BYTES: u64 = 2 << 30;

/// Folders of dependencies, beside `node_modules` and virtual environments.
const INSTALLED: &[&str] = &[".bundle", ".nox", ".pixi", ".tox", ".yarn", "bower_components", "vendor"];
/// Of no use to a trial. Runners that keep their build in `target` make their own.
const NEVER_COPIED: &[&str] =
    &[".git", ".gradle", ".mypy_cache", ".nx", ".pytest_cache", ".turbo", BYTECODE, "target", REPORTS_FOLDER];
const BYTECODE: &str = "__pycache__";

/// Files by their path, each with the content to have in place of the head's, or none to be absent.
pub type Overlay = BTreeMap<String, Option<Vec<u8>>>;

pub struct ProjectCopy {
    checkout: PathBuf,
    root: PathBuf,
    /// What git ignores, or an earlier step of the CI's job wrote, and the copy lacks.
    outputs: Vec<PathBuf>,
    has_outputs: bool,
    overlay: Overlay,
    /// Every path that was written or removed, in order.
    pub edited: Vec<String>,
    /// Its files and folders before any test ran in it.
    pristine: Listing,
    bytes: u64,
    deadline: Instant,
}

/// Paths from the copy's top, and for a file the time when it was written.
type Listing = BTreeMap<PathBuf, Option<SystemTime>>;

impl ProjectCopy {
    pub fn make(repo: &Repo, checkout: &Path, root: &Path, deadline: Instant) -> Result<Self> {
        let own = repo.tracked_paths()?.into_iter().chain(untracked_of_change(repo)?);
        let own: BTreeSet<PathBuf> = own.map(PathBuf::from).collect();
        let folders: BTreeSet<&Path> = own.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut copy = Self {
            checkout: checkout.to_owned(),
            root: root.to_owned(),
            outputs: Vec::new(),
            has_outputs: false,
            overlay: Overlay::new(),
            edited: Vec::new(),
            pristine: Listing::new(),
            bytes: 0,
            deadline,
        };
        let mut inside_dependencies: Option<&Path> = None;
        for &folder in &folders {
            if inside_dependencies.is_some_and(|above| folder.starts_with(above)) {
                continue;
            }
            // Dependencies that the project forgot to ignore.
            if folder.ends_with("node_modules") || checkout.join(folder).join("pyvenv.cfg").exists() {
                inside_dependencies = Some(folder);
                copy.add_ignored(folder).context(folder.display())?;
                continue;
            }
            fs::create_dir_all(root.join(folder)).context(root.display())?;
            // A sparse checkout lacks some folders.
            for entry in fs::read_dir(checkout.join(folder)).into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                match (folders.contains(path.as_path()), own.contains(&path)) {
                    (true, _) => continue,
                    (_, true) => copy.add(&path),
                    _ => copy.add_ignored(&path),
                }
                .context(path.display())?;
            }
        }
        fs::create_dir_all(temporary_folder_beside(root)).context(root.display())?;
        copy.pristine = copy.listing();
        Ok(copy)
    }

    /// Removes it, with its temporary folder.
    pub fn remove(self) -> Result<()> {
        let folders = [temporary_folder_beside(&self.root), self.root];
        folders.iter().try_for_each(|folder| fs::remove_dir_all(folder).context(folder.display()))
    }

    /// Whether tests have left anything in it that a later test could read, such as a cache of their results.
    pub fn is_soiled(&self) -> bool {
        let ours: BTreeSet<&Path> = self.edited.iter().flat_map(|path| Path::new(path).ancestors()).collect();
        let is_not_ours = |(path, _): &(&PathBuf, &Option<SystemTime>)| !ours.contains(path.as_path());
        let mut temporary = fs::read_dir(temporary_folder_beside(&self.root)).into_iter().flatten();
        temporary.next().is_some()
            || !self.listing().iter().filter(is_not_ours).eq(self.pristine.iter().filter(is_not_ours))
    }

    fn listing(&self) -> Listing {
        let walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        let entries = walk.filter_entry(|entry| !NEVER_COPIED.iter().any(|name| entry.file_name() == *name));
        let listed = entries.flatten().filter_map(|entry| {
            let written = entry.metadata().ok().filter(|found| found.is_file()).and_then(|file| file.modified().ok());
            Some((entry.path().strip_prefix(&self.root).ok()?.to_owned(), written))
        });
        listed.collect()
    }

    /// The build outputs that the checkout has, and that no trial has made here.
    pub fn missing_outputs(&self) -> impl Iterator<Item = &Path> {
        self.outputs.iter().map(PathBuf::as_path).filter(|path| !self.root.join(path).exists())
    }

    /// Whether it holds files that were built from the head's code.
    pub fn has_outputs(&self) -> bool {
        self.has_outputs
    }

    /// Brings in the build outputs, and says whether there were any.
    pub fn add_outputs(&mut self) -> Result<bool> {
        let outputs = std::mem::take(&mut self.outputs);
        self.has_outputs |= !outputs.is_empty();
        for output in &outputs {
            self.add_tree(output).context(output.display())?;
        }
        Ok(!outputs.is_empty())
    }

    /// Makes the copy the head with this overlay, in place of the one before.
    pub fn apply(&mut self, overlay: &Overlay) -> Result<()> {
        let before = std::mem::replace(&mut self.overlay, overlay.clone());
        for path in before.keys().filter(|path| !overlay.contains_key(*path)) {
            let original = self.checkout.join(path);
            self.put(path, fs::read(&original).ok().as_deref())?;
            // A script that was removed in between must be executable again.
            if let Ok(found) = original.metadata() {
                fs::set_permissions(self.root.join(path), found.permissions()).context(path)?;
            }
        }
        for (path, content) in overlay.iter().filter(|(path, content)| before.get(*path) != Some(content)) {
            self.put(path, content.as_deref())?;
        }
        Ok(())
    }

    fn put(&mut self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let file = self.root.join(path);
        // A write through a link would reach the user's own files.
        if file.ancestors().take_while(|above| *above != self.root).any(Path::is_symlink) {
            return Err(Error::new(format!("{path} lies behind a link")));
        }
        self.edited.push(path.to_owned());
        match content {
            Some(bytes) => {
                let folder = file.parent().unwrap_or(&self.root);
                fs::create_dir_all(folder).and_then(|()| fs::write(&file, bytes)).context(path)
            }
            None if file.exists() => fs::remove_file(&file).and_then(|()| self.remove_emptied(&file)).context(path),
            None => Ok(()),
        }
    }

    /// git keeps no empty folder, and a test that lists folders would find one.
    fn remove_emptied(&self, removed: &Path) -> io::Result<()> {
        for folder in removed.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            if fs::read_dir(folder)?.flatten().any(|entry| entry.file_name() != BYTECODE) {
                break;
            }
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }

    /// A file, a link or a submodule.
    fn add(&mut self, path: &Path) -> io::Result<()> {
        let (from, to) = (self.checkout.join(path), self.root.join(path));
        let found = from.symlink_metadata()?;
        self.bytes += found.len();
        if self.bytes > MAX_BYTES || Instant::now() > self.deadline {
            return Err(io::Error::other("the project is too large to copy within 2 GiB and --budget"));
        }
        if found.is_symlink() {
            // An installed folder may be a link to somewhere else. One to a file of the project must lead to its copy.
            let Ok(target) = from.canonicalize() else { return Ok(()) };
            link(&self.within_copy(&target).unwrap_or(target), &to)
        } else if found.is_dir() {
            link(&from, &to)
        } else if found.is_file() {
            fs::copy(from, to).map(drop)
        } else {
            Ok(())
        }
    }

    fn add_tree(&mut self, top: &Path) -> io::Result<()> {
        for entry in WalkDir::new(self.checkout.join(top)).follow_root_links(false) {
            let entry = entry?;
            let path = entry.path().strip_prefix(&self.checkout).unwrap_or(top).to_owned();
            if entry.file_type().is_dir() {
                fs::create_dir_all(self.root.join(path))?;
            } else if self.root.join(&path).symlink_metadata().is_err() {
                self.add(&path)?;
            }
        }
        Ok(())
    }

    fn add_ignored(&mut self, path: &Path) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let from = self.checkout.join(path);
        if NEVER_COPIED.contains(&&*name) {
            Ok(())
        } else if name == "node_modules" && !from.is_symlink() {
            self.mirror_packages(path)
        } else if name == "node_modules" || INSTALLED.contains(&&*name) || from.join("pyvenv.cfg").exists() {
            link(&from, &self.root.join(path))
        } else if describes_install(&name, from.is_file()) {
            self.add_tree(path)
        } else {
            self.outputs.push(path.to_owned());
            Ok(())
        }
    }

    /// A link for each package, so that those of the workspace lead to their copies, and caches are the copy's own.
    fn mirror_packages(&mut self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(self.root.join(folder))?;
        for entry in fs::read_dir(self.checkout.join(folder))?.flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), folder.join(entry.file_name()));
            if name.starts_with('@') && entry.file_type()?.is_dir() {
                self.mirror_packages(&path)?;
            } else if !name.starts_with(".cache") && !name.starts_with(".vite") {
                self.add(&path)?;
            }
        }
        Ok(())
    }

    fn within_copy(&self, target: &Path) -> Option<PathBuf> {
        let inside = target.strip_prefix(self.checkout.canonicalize().ok()?).ok()?;
        (!inside.iter().any(|part| part == "node_modules")).then(|| self.root.join(inside))
    }
}

/// On a laptop, untracked files may be part of the change. In CI they come from earlier steps, as build outputs do.
pub fn untracked_of_change(repo: &Repo) -> Result<Vec<String>> {
    let uncommitted = if ci::is_job() { Vec::new() } else { repo.uncommitted()? };
    Ok(uncommitted.into_iter().filter(|file| file.is_untracked).map(|file| file.path).collect())
}

/// Installers write these, and no source goes into them.
fn describes_install(name: &str, is_file: bool) -> bool {
    pattern!(FILE, r"(?i)^\.env|^\.pnp\.|(^|[-_.])version([-_.]|$)");
    name.ends_with(".egg-info") || name.ends_with(".lock") || (is_file && FILE.is_match(name))
}

fn link(target: &Path, at: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, at),
        _ => {
            use std::os::windows::fs::{symlink_dir, symlink_file};
            if target.is_file() { symlink_file(target, at) } else { symlink_dir(target, at) }
        }
    }
}
