//! A CMake build folder: its settings, and a second build that has coverage.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use super::{flag, hook, no_coverage};
use crate::Result;
use crate::collect::session::Session;
use crate::collect::solo::{self, Invocation};

pub const CACHE: &str = "CMakeCache.txt";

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

/// Builds the project again in the scratch space, with the same settings and coverage, and returns a ctest for it.
pub fn second_build(session: &Session, first: &Path, ctest: &Invocation) -> Result<Command> {
    let cache = &read_cache(first);
    let (build, (name, header)) = (session.scratch()?, hook!("c", "dump_on_crash.h"));
    crate::files::write_atomically(&build.join(name), header.as_bytes())?;
    let cmake = || Invocation { program: setting(cache, "CMAKE_COMMAND").into(), ..ctest.clone() }.bare();
    let mut configure = cmake();
    configure.args(["-S", setting(cache, "CMAKE_HOME_DIRECTORY"), "-G", setting(cache, "CMAKE_GENERATOR"), "-B"]);
    configure.arg(&build);
    let first_build = first.to_string_lossy();
    for (name, (kind, value)) in cache.iter().filter(|(_, (kind, _))| !["INTERNAL", "STATIC"].contains(&kind.as_str()))
    {
        // Outputs must not land in the first build.
        if !(value.starts_with(&*first_build) && (name.contains("OUTPUT") || name == "FETCHCONTENT_BASE_DIR")) {
            let optimized = name.starts_with("CMAKE_C_FLAGS_") || name.starts_with("CMAKE_CXX_FLAGS_");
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
    let deadline = Instant::now() + session.budget;
    for step in [configure, compile] {
        if !solo::quietly(step, deadline)?.is_some_and(|status| status.success()) {
            return Err(no_coverage("a second build with --coverage failed or outlasted --budget")
                .with_help("add --coverage to CMAKE_C_FLAGS and CMAKE_CXX_FLAGS in the build that is tested"));
        }
    }
    let mut ctest = ctest.bare();
    ctest.arg("--test-dir").arg(&build).args(configuration.iter().flat_map(|name| ["-C", name]));
    Ok(ctest)
}
