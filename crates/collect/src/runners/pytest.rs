//! pytest: plugins that the Python hook hands to it.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use patchgate_core::paths::relative;
use patchgate_core::{Result, files};
use patchgate_runs::{TestCase, TestStatus};

use super::python::{self, PythonRig};
use super::support::{has_any, mentions, quoted};
use super::unittest::Unittest;
use crate::journal::{Journal, Unit};
use crate::launch::Launch;
use crate::replay::Replay;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runner::{Ecosystem, Runner};
use crate::session::{self, Session};

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Python
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        ["pytest", "py.test", "pytest-3"].contains(&program)
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt"];
        let is_used = has_any(folder, &["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"])
            || settings.iter().any(|name| mentions(folder, name, "pytest"));
        let has_other_runner = Unittest::Django.usual_command(folder).is_some() || Unittest::is_named_in(folder);
        let is_only_choice = has_any(folder, &["pyproject.toml", "setup.py"])
            && !has_other_runner
            && !has_any(folder, &["Cargo.toml", "package.json", "CMakeLists.txt"]);
        (is_used || is_only_choice).then(|| "pytest".into())
    }

    fn remedy(&self) -> &'static str {
        python::REMEDY
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        python::prepare(session, launch)
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let file = Path::new(unit.details["root"].as_str()?).join(test.file.as_ref()?);
        let path = relative(&unit.invocation.folder, &file);
        // The class name is the module's dotted path, and then the classes.
        let from_top = relative(Path::new(unit.details["rootdir"].as_str()?), &file);
        let module = from_top.strip_suffix(".py").unwrap_or(&from_top).replace('/', ".");
        let classes = test.id.classname.strip_prefix(&module)?.split('.').filter(|class| !class.is_empty());
        let nodeid = [path.as_str()].into_iter().chain(classes).chain([test.id.name.as_str()]).join("::");
        let is_module =
            unit.invocation.arguments.iter().tuple_windows().any(|(flag, name)| flag == "-m" && name == "pytest");
        Some(format!("{}pytest {}", if is_module { "python -m " } else { "" }, quoted(&nodeid)))
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        // macOS's system libraries are not safe to use after a fork, and a script around pytest must run each time.
        let can_fork = cfg!(target_os = "linux") && site.unit.details["is_program"] == true;
        let replay = if can_fork { Replay::warm(site) } else { Replay::cold(site) };
        Ok(Box::new(PytestRig { rig: PythonRig::new(site, replay), is_copy: site.is_copy(), scope: Scope::Untried }))
    }

    fn reports_leaks(&self) -> bool {
        true
    }
}

/// Collects only the chosen tests, which is much quicker, unless they fail only when the others are imported too.
struct PytestRig<'a> {
    rig: PythonRig<'a>,
    is_copy: bool,
    scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Untried,
    Chosen,
    All,
}

impl Rig for PytestRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        let Some(tests) = trial.tests.filter(|_| self.scope != Scope::All) else { return self.rig.run(trial) };
        let marker = trial.session.work.join("collect-only-chosen");
        files::write_atomically(&marker, b"")?;
        let completion = self.rig.run(trial)?;
        // A copy's first trial is of the same code as the first run. Its later ones are meant to differ.
        let is_edited = self.is_copy && self.scope == Scope::Chosen;
        if is_edited || completion == Completion::TimedOut || fail_as_before(tests, &Journal::read(trial.session)?) {
            self.scope = Scope::Chosen;
            return Ok(completion);
        }
        self.scope = Scope::All;
        let records = ["journal", "lines"].map(|place| session::files_in(&trial.session.work.join(place)));
        for file in records.into_iter().flatten().flatten().chain([marker, trial.session.work.join("done")]) {
            // A process that is not kept warm leaves no `done`.
            let _ = fs::remove_file(file);
        }
        self.rig.run(&Trial { edited: &[], ..*trial })
    }
}

fn fail_as_before(tests: &[TestCase], journal: &Journal) -> bool {
    let kind = |test: &TestCase| test.failure.as_ref().map(|failure| failure.kind.clone());
    let mut failed = tests.iter().filter(|test| test.status == TestStatus::Failed);
    failed.all(|test| journal.case(&test.id).is_some_and(|again| kind(again) == kind(test)))
}
