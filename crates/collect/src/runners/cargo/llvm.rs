//! Turns LLVM's raw profiles into lines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, progress};
use patchgate_runs::counts::{self, LineCounts};
use patchgate_runs::{TestId, TestStatus};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lines::Counts;
use crate::process;
use crate::rig::Site;
use crate::runners::{compiled, support};
use crate::session::{self, Session};

/// Where an instrumented program writes its counters.
pub const PROFILE: &str = "LLVM_PROFILE_FILE";

#[derive(Serialize, Deserialize)]
pub struct Llvm {
    profdata: PathBuf,
    cov: PathBuf,
}

/// The counters of one start of a test binary.
#[derive(Serialize, Deserialize)]
pub struct Profiles {
    pub folder: PathBuf,
    /// The programs that may have written them.
    pub objects: Vec<PathBuf>,
    /// Under nextest they are one test's.
    pub test: Option<TestId>,
}

impl Profiles {
    pub fn of(site: Site) -> Result<Vec<Self>> {
        site.session.files_of("probes", &site.unit.id).iter().flat_map(|file| session::records_in(file)).collect()
    }
}

impl Llvm {
    /// The tools of the compiler's own LLVM, since the raw format changes with each major version.
    pub fn find(toolchain: &Path, version: &str) -> Result<Self> {
        let major = version.split('.').next().unwrap_or_default();
        let matches = |path: &PathBuf| {
            let said = process::output(Command::new(path).arg("--version"));
            said.is_ok_and(|said| said.contains(&format!("version {major}.")))
        };
        let tool = |name: &str, variable| {
            let beside_rustc = [toolchain.join(name).into(), format!("{name}-{major}").into()];
            let trusted =
                env::var_os(variable).into_iter().chain(beside_rustc).find_map(|path| which::which(path).ok());
            trusted.or_else(|| which::which_all(name).ok()?.find(matches)).ok_or_else(|| {
                support::no_coverage(format!("{name} of LLVM {major} is missing"))
                    .with_help("run `rustup component add llvm-tools`")
            })
        };
        Ok(Self { profdata: tool("llvm-profdata", "LLVM_PROFDATA")?, cov: tool("llvm-cov", "LLVM_COV")? })
    }

    /// Adds the lines that count towards the coverage of the whole run to `counts`.
    pub fn count_product(&self, session: &Session, profiles: &[Profiles], counts: &mut Counts) -> Result<()> {
        let inside = |path: &str| Some(Path::new(path).strip_prefix(&session.root).ok()?.to_owned());
        compiled::add_counts(counts, self.export(session, profiles)?, |path| {
            inside(path).filter(|path| is_product(path))
        });
        Ok(())
    }

    /// Adds the project's lines by these profiles to `counts`.
    pub fn count(&self, session: &Session, profiles: &[Profiles], counts: &mut Counts) -> Result<()> {
        let is_ours = |path: &str| Some(PathBuf::from(path)).filter(|path| path.starts_with(&session.root));
        compiled::add_counts(counts, self.export(session, profiles)?, is_ours);
        Ok(())
    }

    fn export(&self, session: &Session, profiles: &[Profiles]) -> Result<LineCounts> {
        let files = profiles.iter().flat_map(|profiles| fs::read_dir(&profiles.folder)).flatten().flatten();
        // A test that aborts leaves an empty file.
        let files = files.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0));
        let files = files.map(|file| file.path().display().to_string()).join("\n");
        if files.is_empty() {
            return Ok(LineCounts::new());
        }
        let scratch = tempfile::tempdir_in(&session.work).context(session.work.display())?;
        let [list, merged, lcov] = ["list", "merged", "lcov"].map(|name| scratch.path().join(name));
        fs::write(&list, files).context(list.display())?;
        let mut merge = Command::new(&self.profdata);
        process::output(merge.args(["merge", "-sparse", "-failure-mode=all", "-f"]).arg(list).arg("-o").arg(&merged))?;

        let mut export = Command::new(&self.cov);
        export.args(["export", "-format=lcov", "-skip-functions", "-skip-branches", "-instr-profile"]).arg(merged);
        for object in profiles.iter().flat_map(|profiles| &profiles.objects).unique().filter(|object| object.exists()) {
            export.arg("-object").arg(object);
        }
        fs::write(&lcov, process::output(&mut export)?).context(lcov.display())?;
        counts::of_lcov(&lcov).context(self.cov.display())
    }

    /// Records each test's lines from the first run, where each had a process of its own. Failing tests go first.
    pub fn record_each_test(&self, site: Site, deadline: Instant) -> Result<()> {
        let mut by_test = Profiles::of(site)?.into_iter().into_group_map_by(|profiles| profiles.test.clone());
        let tests = site.unit.cases().sorted_by_key(|test| test.status != TestStatus::Failed);
        let tests = tests.filter_map(|test| Some((test, by_test.remove(&Some(test.id.clone()))?))).collect_vec();
        let bar = progress::bar("measuring", tests.len());
        for batch in tests.chunks(4 * rayon::current_num_threads()) {
            let count = |profiles: &[Profiles]| {
                let mut counts = Counts::default();
                self.count(site.session, profiles, &mut counts).map(|()| counts)
            };
            let counts: Vec<_> = batch.par_iter().map(|(_, profiles)| count(profiles)).collect();
            batch.iter().zip(counts).try_for_each(|((test, _), counts)| counts?.record(&test.id, site.session))?;
            bar.inc(batch.len() as u64);
            if Instant::now() >= deadline && bar.position() < tests.len() as u64 {
                site.session.warn("per-test coverage is partial: converting it took longer than --budget");
                break;
            }
        }
        Ok(())
    }
}

/// Leaves out what cargo-llvm-cov does: <https://github.com/taiki-e/cargo-llvm-cov#exclude-file-from-coverage>
fn is_product(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_test_file = name == "tests.rs" || name.ends_with("_tests.rs") || name.ends_with("-tests.rs");
    !is_test_file && !path.iter().any(|part| part == "tests" || part == "examples" || part == "benches")
}
