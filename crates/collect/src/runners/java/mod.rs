//! Maven and Gradle: a stand-in watches the build, and an agent in each test JVM adds JaCoCo and our listeners.
//!
//! A unit is one build, and a lane is one test JVM.

mod agent;
mod build;
mod coverage;
mod gradle;
mod jacoco;
mod jvm;
mod log;
mod maven;
mod rig;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use patchgate_core::Result;
use patchgate_runs::TestCase;

use self::jacoco::Jacoco;
use super::support::{command_by_file, flag, has_any, hook};
use crate::journal::Unit;
use crate::launch::Launch;
use crate::process;
use crate::rig::{Rig, Site};
use crate::runner::{AfterRun, Ecosystem, Runner, ShimCall};
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Java {
    Maven,
    Gradle,
}

impl Java {
    /// The tool, and the wrapper that projects commit.
    fn programs(self) -> [&'static str; 2] {
        match self {
            Self::Maven => ["mvn", "mvnw"],
            Self::Gradle => ["gradle", "gradlew"],
        }
    }
}

impl Runner for Java {
    fn name(&self) -> &'static str {
        match self {
            Self::Maven => "maven",
            Self::Gradle => "gradle",
        }
    }

    fn ecosystem(&self) -> Ecosystem {
        match self {
            Self::Maven => Ecosystem::Maven,
            Self::Gradle => Ecosystem::Gradle,
        }
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        self.programs().contains(&program)
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let (scripts, wrapped, plain): (&[&str], _, _) = match self {
            Self::Maven => (&["pom.xml"], ("mvnw", "./mvnw --batch-mode test"), "mvn --batch-mode test"),
            Self::Gradle => (gradle::SCRIPTS, ("gradlew", "./gradlew test"), "gradle test"),
        };
        has_any(folder, scripts).then(|| command_by_file(folder, &[wrapped], plain))
    }

    fn remedy(&self) -> &'static str {
        match self {
            Self::Maven => "let Surefire fork, and let JAVA_TOOL_OPTIONS and the PATCHGATE_* variables reach it",
            Self::Gradle => "pass --rerun to the test task, and let JAVA_TOOL_OPTIONS reach it",
        }
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        session.install(&[hook!("java", "init.gradle")])?;
        for program in self.programs() {
            launch.intercept(session, program, &format!("{}:build", self.name()))?;
        }
        let built = agent::build(session)?;
        // If it is missing, the build may yet bring the project's own.
        if let Ok(jacoco) = Jacoco::find(flag(&launch.arguments, &[maven::REPOSITORY]).map(PathBuf::from))
            && let Some(jar) = session.attempt(agent::unpack_jacoco(session, &jacoco))
        {
            launch.set(agent::JACOCO, jar);
        }
        // The only place that neither a pom's argLine nor a build script's jvmArgs overrides.
        launch.extend("JAVA_TOOL_OPTIONS", " ", format!("\"-javaagent:{}\"", built.join("agent.jar").display()));
        launch.set("PATCHGATE_JVM", built);
        Ok(())
    }

    fn stand_in(&self, call: &ShimCall) -> Result<Option<ExitStatus>> {
        match call.session {
            Some(session) => build::run(*self, session, call.program, call.arguments),
            // The agent does nothing without this variable, so a build that a test starts is left alone.
            None => process::run(Command::new(call.program).args(call.arguments).env_remove("PATCHGATE_WORK")),
        }
        .map(Some)
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        // One pass serves both tools.
        let first = after.journal.units.iter().find(|unit| ["maven", "gradle"].contains(&unit.runner.as_str()));
        let Some(unit) = first.filter(|unit| unit.runner == self.name()) else { return Ok(()) };
        if after.journal.cases().next().is_none() {
            coverage::copy_own_reports(after.session)?;
        }
        coverage::write(after.session, maven::repository(after.session, unit), after.keep_lines)
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let [tool, wrapper] = self.programs();
        let program = if unit.invocation.folder.join(wrapper).exists() { format!("./{wrapper}") } else { tool.into() };
        let (class, method) = (&test.id.classname, test.id.name.split(['(', '[']).next()?);
        let selection = match self {
            Self::Maven => [format!("-Dtest={class}#{method}"), "-Dsurefire.failIfNoSpecifiedTests=false".into()],
            Self::Gradle => ["--tests".into(), format!("{class}.{method}")],
        };
        // Gradle fails in each project that lacks the test.
        let module = test.file.as_deref().and_then(|file| file.split_once("/src/")).map(|(module, _)| module);
        let module = module.filter(|module| *self == Self::Gradle && unit.invocation.folder.join(module).is_dir());
        let place = module.into_iter().flat_map(|module| ["-p", module]);
        shlex::try_join([&*program].into_iter().chain(place).chain(["test", &selection[0], &selection[1]])).ok()
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(rig::JvmRig::new(*self, site)?))
    }

    /// Each test's probes were kept in the first run.
    fn measure_tests(&self, _after: &AfterRun) -> Result<()> {
        Ok(())
    }
}
