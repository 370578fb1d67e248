//! A CMake build folder: its settings, and a second build that has coverage.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs, io};

use patchgate_core::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use super::support::flag;
use super::support::hook;
use super::support::no_coverage;
use crate::invocation::Invocation;
use crate::session::Session;

pub const CACHE: &str = "CMakeCache.txt";
const MAX_COPIED_BYTES: u64 = 2 << 30;

/// A build's settings: for each name, its type and value.
type Cache = BTreeMap<String, (String, String)>;

fn read_cache(build: &Path) -> Cache {
    let text = fs::read_to_string(build.join(CACHE)).unwrap_or_default();
    let entries = text.lines().filter(|line| !line.starts_with(['#', '/'])).filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        let (name, kind) = key.rsplit_once(':')?;
        Some((name.trim_matches('"').to_owned(), (kind.to_owned(), value.to_owned())))
    });
    entries.collect()
}

fn setting<'a>(cache: &'a Cache, name: &str) -> &'a str {
    cache.get(name).map_or("", |(_, value)| value)
}

/// gcov reads only the files of its own version: `gcov-13` goes with `gcc-13`.
pub fn gcov_for(build: &Path) -> PathBuf {
    let cache = &read_cache(build);
    let compilers = ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"].map(|name| Path::new(setting(cache, name)));
    let beside = compilers.into_iter().filter_map(|compiler| {
        let name = compiler.file_name()?.to_str()?;
        let sibling = ["gcc", "g++"].into_iter().find(|word| name.contains(word))?;
        Some(compiler.with_file_name(name.replace(sibling, "gcov"))).filter(|gcov| gcov.exists())
    });
    env::var_os("GCOV").map(PathBuf::from).into_iter().chain(beside).next().unwrap_or("gcov".into())
}

/// Builds a copy of the project, since a build may write into its source tree, with the same settings and coverage.
/// Returns the copy's top, and a ctest for it.
pub fn second_build(
    session: &Session,
    first: &Path,
    ctest: &Invocation,
    deadline: Instant,
) -> Result<(PathBuf, Command)> {
    let cache = &read_cache(first);
    let refuse = |cause: &str| {
        no_coverage(format!("a second build with --coverage {cause}"))
            .with_help("add --coverage to CMAKE_C_FLAGS and CMAKE_CXX_FLAGS in the build that is tested")
    };
    let real = |path: &Path| path.canonicalize().context(path.display());
    let home = Path::new(setting(cache, "CMAKE_HOME_DIRECTORY"));
    let copy = session.scratch()?;
    let home_copy = copy.join(
        real(home)?
            .strip_prefix(real(&session.root)?)
            .map_err(|_| refuse("needs the sources inside the repository"))?,
    );
    copy_sources(&session.root, &copy).map_err(|error| refuse(&format!("needs a copy of the sources: {error}")))?;
    let (build, (name, header)) = (session.scratch()?, hook!("c", "dump_on_crash.h"));
    patchgate_core::files::write_atomically(&build.join(name), header.as_bytes())?;
    let cmake = || Invocation { program: setting(cache, "CMAKE_COMMAND").into(), ..ctest.clone() }.bare();
    let mut configure = cmake();
    configure.arg("-S").arg(&home_copy).args(["-G", setting(cache, "CMAKE_GENERATOR"), "-B"]);
    configure.arg(&build);
    let first_build = first.to_string_lossy();
    for (name, (kind, value)) in cache.iter().filter(|(_, (kind, _))| !["INTERNAL", "STATIC"].contains(&kind.as_str()))
    {
        // Outputs must not land in the first build.
        if !(value.starts_with(&*first_build) && (name.contains("OUTPUT") || name == "FETCHCONTENT_BASE_DIR")) {
            let optimized = name.starts_with("CMAKE_C_FLAGS_") || name.starts_with("CMAKE_CXX_FLAGS_");
            let value = match Path::new(value).strip_prefix(home) {
                Ok(inside) if !value.starts_with(&*first_build) => home_copy.join(inside).display().to_string(),
                _ => value.clone(),
            };
            configure.arg(format!("-D{name}:{kind}={value}{}", if optimized { " -O0" } else { "" }));
        }
    }
    for flags in ["CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS"] {
        let header = build.join(name);
        configure.arg(format!("-D{flags}={} --coverage -O0 -include \"{}\"", setting(cache, flags), header.display()));
    }
    let configuration = flag(&ctest.arguments, &["-C", "--build-config"]);
    let mut compile = cmake();
    compile.arg("--build").arg(&build).arg("--parallel").arg(rayon::current_num_threads().to_string());
    compile.args(configuration.iter().flat_map(|name| ["--config", name]));
    for step in [configure, compile] {
        if !crate::group::quietly(step, deadline)?.is_some_and(|status| status.success()) {
            return Err(refuse("failed or outlasted --budget"));
        }
    }
    let mut ctest = ctest.bare();
    ctest.arg("--test-dir").arg(&build).args(configuration.iter().flat_map(|name| ["-C", name]));
    Ok((copy, ctest))
}

/// Leaves out git's folder and CMake's own output.
fn copy_sources(root: &Path, copy: &Path) -> io::Result<()> {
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
