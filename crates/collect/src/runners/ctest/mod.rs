//! CTest: a stand-in asks for its JUnit report, and reads the build's counters if it has any.
//!
//! A unit is one call of `ctest`. Its tests are one lane, since they share the build folder.

mod call;
mod cmake;
mod gcov;
mod listing;
mod results;
mod rig;

use std::path::Path;
use std::process::ExitStatus;

use patchgate_core::Result;
use patchgate_runs::TestCase;

use self::call::Call;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::rig::{Rig, Site};
use crate::runner::{Ecosystem, Runner, ShimCall};
use crate::session::Session;
use patchgate_core::paths::relative;

pub struct Ctest;

impl Runner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::CMake
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        program == "ctest"
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        folder.join("CMakeLists.txt").exists().then(|| "ctest --test-dir build".into())
    }

    fn remedy(&self) -> &'static str {
        "call `ctest` from the PATH, not through the build's `test` target"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        launch.intercept(session, "ctest", "ctest:ctest")
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        call.session.map_or(Ok(None), |session| call::run(session, call.program, call.arguments))
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let call = Call::of(unit).ok()?;
        let build = relative(&unit.invocation.folder, &call.build);
        let pattern = format!("^{}$", regex::escape(&test.id.name));
        let mut words = vec!["ctest", "--output-on-failure", "-R", &pattern];
        words.extend(["--test-dir", &build].into_iter().filter(|_| !build.is_empty()));
        words.extend(call.configuration.iter().flat_map(|name| ["-C", name]));
        shlex::try_join(words).ok()
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(rig::CtestRig::new(site)?))
    }
}
