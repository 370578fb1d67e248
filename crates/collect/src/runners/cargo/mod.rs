//! `cargo test` and nextest: a stand-in for `cargo` adds a compiler wrapper that instruments the workspace, and a
//! target runner through which we start each test binary.
//!
//! A unit is one call of cargo, and a lane is one test binary or one package's doctests.

mod arguments;
mod call;
mod failure;
mod libtest;
mod llvm;
mod rig;
mod seed;
mod suite;
mod workshop;

use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use patchgate_core::Result;
use patchgate_runs::TestCase;

use self::call::Call;
use self::llvm::Profiles;
use super::support;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::lines::{self, Counts};
use crate::process;
use crate::rig::{Rig, Site};
use crate::runner::{AfterRun, Ecosystem, Runner, ShimCall};
use crate::session::Session;

pub struct Cargo;

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Rust
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        program == "cargo-nextest"
            || (program == "cargo" && arguments.iter().any(|word| ["test", "t", "nextest"].contains(&word.as_str())))
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let nextest = [(".config/nextest.toml", "cargo nextest run --workspace")];
        folder.join("Cargo.toml").exists().then(|| support::command_by_file(folder, &nextest, "cargo test --workspace"))
    }

    fn remedy(&self) -> &'static str {
        "have the script call `cargo test` or `cargo nextest` from the PATH"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        ["cargo", "cargo-nextest"].into_iter().try_for_each(|name| launch.intercept(session, name, "cargo:cargo"))
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        match (call.role, call.session) {
            // Also for a build that a test starts, since cargo shares the artifacts.
            ("rustc", _) => process::run(&mut call::instrument(call.program, call.arguments)).map(Some),
            ("cargo", Some(session)) => call::run(session, call.program, call.arguments),
            ("cargo", None) => Ok(None),
            _ => suite::stand_in(call).map(Some),
        }
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        let mut counts = Counts::default();
        for unit in after.journal.units_of(self.name()) {
            if let Some(llvm) = Call::of(unit)?.llvm {
                llvm.count_product(after.session, &Profiles::of(Site::checkout(after.session, unit))?, &mut counts)?;
            }
        }
        counts.write(after.session)
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let call = Call::of(unit).ok()?;
        let (package, target) = test.id.classname.split_once("::").unwrap_or((&test.id.classname, ""));
        let mut words = vec!["cargo"];
        words.extend(call.build.toolchain.as_deref());
        words.extend(if call.is_nextest { &["nextest", "run"][..] } else { &["test"] });
        words.extend(call.build.features.iter().map(String::as_str).chain(["-p", package]));
        match target {
            suite::DOCTESTS => words.extend(["--doc", "--", suite::doctest_filter(&test.id.name)]),
            // A binary without Rust's harness is one test.
            _ if test.id.name == test.id.classname => {}
            _ => words.extend(["--", "--exact", &test.id.name]),
        }
        shlex::try_join(words).ok()
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(rig::CargoRig::new(site)?))
    }

    fn reports_leaks(&self) -> bool {
        true
    }

    fn measure_tests(&self, after: &AfterRun) -> Result<()> {
        for unit in after.journal.units_of(self.name()) {
            let Call { llvm: Some(llvm), is_nextest, .. } = Call::of(unit)? else { continue };
            let site = Site::checkout(after.session, unit);
            if is_nextest {
                llvm.record_each_test(site, after.deadline)?;
            } else if Instant::now() < after.deadline {
                (after.tell)("running each test alone, for the lines that it runs");
                lines::measure_again(site, self.rig(site)?.as_mut(), after.deadline)?;
            }
        }
        Ok(())
    }
}
