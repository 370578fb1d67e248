//! What `collect` needs from a test runner. Each one is a file in `runners/`, with a hook that runs inside it.

use std::ffi::OsString;
use std::fmt::{self, Debug};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use patchgate_core::Result;
use patchgate_runs::TestCase;

use crate::journal::{Journal, Unit};
use crate::launch::Launch;
use crate::project::Project;
use crate::replay::Replay;
use crate::rig::{Rig, Site};
use crate::session::Session;

/// A test runner. Its hook announces each start, lists the planned tests and gives the verdicts, all as
/// the events of `events.rs`.
pub trait Runner: Sync {
    /// As `--runner` spells it, and as its hook announces itself.
    fn name(&self) -> &'static str;

    fn ecosystem(&self) -> Ecosystem;

    /// Whether a command starts this runner itself. `program` has no folder and no ending such as `.cmd`.
    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool;

    /// Whether a script might start it in this project. If so, its hook is offered, and must be harmless if unused.
    fn fits(&self, project: &Project) -> bool {
        self.ecosystem().is_used_in(project)
    }

    /// The command that probably runs the tests of the project in `folder`, if it uses this runner.
    fn usual_command(&self, folder: &Path) -> Option<String>;

    /// What to do if it ran tests and its hook stayed silent.
    fn remedy(&self) -> &'static str;

    /// Puts the hook within reach of the command. Runners that share a hook may each call for it.
    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()>;

    /// Runs `program` for a shim of this runner's, or returns `None` to have it run unchanged.
    fn stand_in(&self, _call: &ShimCall) -> Result<Option<ExitStatus>> {
        Ok(None)
    }

    /// Adds verdicts that only the runner's own reports have, and says whether there were any.
    fn add_verdicts(&self, _session: &Session, _journal: &Journal) -> Result<bool> {
        Ok(false)
    }

    /// Writes the coverage of the whole run, unless the hook has.
    fn write_coverage(&self, _after: &AfterRun) -> Result<()> {
        Ok(())
    }

    /// A shell command that runs one test, from the folder in which `unit` ran.
    fn command_for(&self, _unit: &Unit, _test: &TestCase) -> Option<String> {
        None
    }

    /// Something that runs chosen tests again, in the checkout or in an edited copy of it.
    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(Replay::cold(site)))
    }

    /// Whether the hook reports each file that a trial in a copy takes from the checkout or from an installed twin,
    /// or there can be none. If not, a trial must show by other means that it sees the copy.
    fn reports_leaks(&self) -> bool {
        false
    }

    /// After a failure, records the lines that each test runs. By default the rig runs all tests again for that.
    fn measure_tests(&self, after: &AfterRun) -> Result<()> {
        measure_by_rig(self, after)
    }
}

/// Runs the tests of each unit that has no lines yet again, for their lines.
pub fn measure_by_rig(runner: &(impl Runner + ?Sized), after: &AfterRun) -> Result<()> {
    for unit in after.journal.units_of(runner.name()) {
        if after.session.files_of("lines", &unit.id).is_empty() && Instant::now() < after.deadline {
            (after.tell)("running the tests again, quietly, for the lines that each one runs");
            let site = Site::checkout(after.session, unit);
            crate::lines::measure_again(site, runner.rig(site)?.as_mut(), after.deadline)?;
        }
    }
    Ok(())
}

impl Debug for dyn Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A toolchain, which `init` has to install.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    Python,
    Node,
    Go,
    Rust,
    Maven,
    Gradle,
    Dotnet,
    CMake,
    Php,
    Ruby,
}

impl Ecosystem {
    fn is_used_in(self, project: &Project) -> bool {
        let endings: &[&str] = match self {
            Self::Python => &[".py"],
            Self::Node => &["package.json", ".js", ".mjs", ".cjs", ".ts"],
            Self::Go => &["go.mod"],
            Self::Rust => &["Cargo.toml"],
            Self::Maven => &["pom.xml"],
            Self::Gradle => &[".gradle", ".gradle.kts"],
            Self::Dotnet => &[".csproj", ".fsproj", ".vbproj"],
            Self::CMake => &["CMakeLists.txt"],
            Self::Php => &[".php"],
            Self::Ruby => &[".rb"],
        };
        project.has_file_ending(endings)
    }
}

/// One call of a program that `collect` stands in for.
pub struct ShimCall<'a> {
    /// Which of the runner's shims was called.
    pub role: &'a str,
    pub program: &'a OsString,
    pub arguments: &'a [OsString],
    /// None if a test made the call, or the run is over.
    pub session: Option<&'a Session>,
}

/// How the tests went, for the steps that follow them.
pub struct AfterRun<'a> {
    pub session: &'a Session,
    pub journal: &'a Journal,
    /// Per-test data that exists already is wanted: this run failed, or another shard may have.
    pub keep_lines: bool,
    /// No test may run past this. With `--budget 0` it has passed.
    pub deadline: Instant,
    /// Hears of each slow step.
    pub tell: &'a dyn Fn(&str),
}
