//! Turns LLVM's raw profiles into lines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, files};
use serde::{Deserialize, Serialize};

use crate::lines::Counts;
use crate::process;
use crate::session::Session;

/// Where an instrumented program writes its counters.
pub const PROFILE: &str = "LLVM_PROFILE_FILE";

#[derive(Serialize, Deserialize)]
pub struct Llvm {
    profdata: PathBuf,
    cov: PathBuf,
}

impl Llvm {
    /// The tools of the compiler's own LLVM, since the raw format changes with each major version.
    pub fn find(toolchain: &Path, version: &str) -> Result<Self> {
        let major = version.split('.').next().unwrap_or_default();
        let matches = |path: &PathBuf| {
            process::output(Command::new(path).arg("--version"))
                .is_ok_and(|said| said.contains(&format!("version {major}.")))
        };
        let tool = |name: &str, variable| {
            let trusted = env::var_os(variable)
                .into_iter()
                .chain([toolchain.join(name).into(), format!("{name}-{major}").into()]);
            let found = trusted.filter_map(|path| which::which(path).ok()).next();
            found.or_else(|| which::which_all(name).ok()?.find(matches)).ok_or_else(|| {
                super::support::no_coverage(format!("{name} of LLVM {major} is missing"))
                    .with_help("run `rustup component add llvm-tools`")
            })
        };
        Ok(Self { profdata: tool("llvm-profdata", "LLVM_PROFDATA")?, cov: tool("llvm-cov", "LLVM_COV")? })
    }

    pub fn save(&self, session: &Session) -> Result<()> {
        files::write_atomically(&session.work.join("llvm"), &serde_json::to_vec(self).context("llvm-cov")?)
    }

    /// None if the tests were not instrumented.
    pub fn saved(session: &Session) -> Option<Self> {
        serde_json::from_slice(&fs::read(session.work.join("llvm")).ok()?).ok()
    }

    /// The repository's lines in `objects`, by the profiles in `folders`.
    pub fn counts<'a>(
        &self,
        session: &Session,
        folders: impl IntoIterator<Item = &'a Path>,
        objects: &[PathBuf],
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        let profiles = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
        // A test that aborts leaves an empty file.
        let profiles = profiles.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0));
        let profiles = profiles.map(|file| file.path().display().to_string()).join("\n");
        if profiles.is_empty() {
            return Ok(counts);
        }
        let scratch = tempfile::tempdir_in(&session.work).context(session.work.display())?;
        let (list, merged) = (scratch.path().join("list"), scratch.path().join("merged"));
        fs::write(&list, profiles).context(list.display())?;
        let mut merge = Command::new(&self.profdata);
        process::output(merge.args(["merge", "-sparse", "-failure-mode=all", "-f"]).arg(list).arg("-o").arg(&merged))?;

        let mut export = Command::new(&self.cov);
        export.args(["export", "-format=lcov", "-skip-functions", "-skip-branches", "-instr-profile"]).arg(merged);
        for object in objects.iter().filter(|object| object.exists()) {
            export.arg("-object").arg(object);
        }
        let lcov = process::output(&mut export)?;
        for section in lcov.split("SF:").skip(1) {
            let mut lines = section.lines();
            let Some(path) = lines.next().filter(|path| Path::new(path).starts_with(&session.root)) else { continue };
            let hits = lines.filter_map(|line| line.strip_prefix("DA:")?.split_once(','));
            counts.file(path).extend(
                hits.filter_map(|(line, count)| Some((line.parse::<u32>().ok()?, count.parse::<i128>().ok()?))),
            );
        }
        Ok(counts)
    }
}
