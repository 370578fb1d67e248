//! A CMake build folder's settings, and another build with them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use patchgate_core::{Result, files};
use walkdir::{DirEntry, WalkDir};

use super::call::Call;
use crate::invocation::Invocation;
use crate::rig::Site;
use crate::runners::compiled;
use crate::runners::support::hook;

pub const CACHE: &str = "CMakeCache.txt";
const MAX_COPIED_BYTES: u64 = 2 << 30;

/// A build's settings, by name.
pub struct Cache(BTreeMap<String, Setting>);

struct Setting {
    kind: String,
    value: String,
}

impl Cache {
    pub fn read(build: &Path) -> Self {
        let text = fs::read_to_string(build.join(CACHE)).unwrap_or_default();
        let entries = text.lines().filter(|line| !line.starts_with(['#', '/'])).filter_map(|line| {
            let (key, value) = line.split_once('=')?;
            let (name, kind) = key.rsplit_once(':')?;
            Some((name.trim_matches('"').to_owned(), Setting { kind: kind.to_owned(), value: value.to_owned() }))
        });
        Self(entries.collect())
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |setting| &setting.value)
    }
}

/// A build of a copy of the project, in `folder`, with the first build's settings.
pub struct Rebuild<'a> {
    pub site: Site<'a>,
    pub call: &'a Call,
    pub folder: &'a Path,
    pub has_coverage: bool,
}

impl Rebuild<'_> {
    /// The commands that configure and compile it. Configuring again finds the files that were added or removed.
    pub fn steps(&self) -> Result<[Command; 2]> {
        let cache = Cache::read(&self.call.build);
        let first = Invocation { program: cache.get("CMAKE_COMMAND").into(), ..self.site.unit.invocation.clone() };
        let cmake = Invocation { folder: self.site.root.into(), ..compiled::moved(self.site, &first, &[]) };
        let mut configure = cmake.bare();
        configure.arg("-S").arg(self.site.relocate(cache.get("CMAKE_HOME_DIRECTORY"))).arg("-B").arg(self.folder);
        configure.args(["-G", cache.get("CMAKE_GENERATOR")]).args(self.settings(&cache)).args(self.downloads());
        if self.has_coverage {
            let (name, text) = hook!("c", "dump_on_crash.h");
            let header = self.folder.join(name);
            files::write_atomically(&header, text.as_bytes())?;
            for flags in ["CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS"] {
                let own = self.site.relocate(cache.get(flags));
                configure.arg(format!("-D{flags}={} --coverage -O0 -include \"{}\"", own.display(), header.display()));
            }
        }
        let mut compile = cmake.bare();
        compile.arg("--build").arg(self.folder).arg("--parallel").arg(rayon::current_num_threads().to_string());
        compile.args(self.call.configuration.iter().flat_map(|name| ["--config", name]));
        Ok([configure, compile])
    }

    fn settings(&self, cache: &Cache) -> Vec<String> {
        let first_build = self.call.build.to_string_lossy();
        let is_in_source = self.call.build == Path::new(cache.get("CMAKE_HOME_DIRECTORY"));
        let chosen = cache.0.iter().filter(|(_, setting)| !["INTERNAL", "STATIC"].contains(&setting.kind.as_str()));
        let settings = chosen.map(|(name, Setting { kind, value })| {
            // Dependencies that were installed into the first build stay there. Nothing may be written there.
            let is_found = kind == "FILEPATH"
                || Path::new(value).join(format!("{}Config.cmake", name.trim_end_matches("_DIR"))).exists();
            let value: OsString = match Path::new(value).strip_prefix(&*first_build) {
                Ok(_) if is_found && !is_in_source => value.into(),
                Ok(inside) if !is_in_source => self.folder.join(inside).into(),
                _ => self.site.relocate(value),
            };
            let optimizes = name.starts_with("CMAKE_C_FLAGS_") || name.starts_with("CMAKE_CXX_FLAGS_");
            format!("-D{name}:{kind}={}{}", value.display(), if optimizes && self.has_coverage { " -O0" } else { "" })
        });
        settings.collect()
    }

    /// Has FetchContent use what the first build downloaded: <https://cmake.org/cmake/help/latest/module/FetchContent.html>
    fn downloads(&self) -> Vec<String> {
        let folders = fs::read_dir(self.call.build.join("_deps")).into_iter().flatten().flatten();
        let settings = folders.filter_map(|folder| {
            let name = folder.file_name().to_str()?.strip_suffix("-src")?.to_uppercase();
            Some(format!("-DFETCHCONTENT_SOURCE_DIR_{name}={}", folder.path().display()))
        });
        settings.collect()
    }
}

/// Copies a project, since a build may write into its source tree. Leaves out git's folder and CMake's own output.
pub fn copy_sources(root: &Path, copy: &Path) -> io::Result<()> {
    let is_source = |entry: &DirEntry| {
        let is_build = entry.depth() > 0 && entry.path().join(CACHE).exists();
        !is_build && ![".git", "CMakeFiles", CACHE].iter().any(|name| entry.file_name() == *name)
    };
    let mut bytes = 0;
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_source).flatten() {
        let to = copy.join(entry.path().strip_prefix(root).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(to)?;
        } else if entry.file_type().is_file() {
            bytes += entry.metadata()?.len();
            if bytes > MAX_COPIED_BYTES {
                return Err(io::Error::other("they are over 2 GiB"));
            }
            fs::copy(entry.path(), to)?;
        }
    }
    Ok(())
}
