//! pytest: plugins that the Python hook hands to it.

use std::path::Path;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::TestCase;

use super::python::{self, PythonRig};
use super::support::{command_by_file, has_any, mentions};
use super::unittest::Unittest;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::replay::Replay;
use crate::rig::{Rig, Site};
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;
use patchgate_core::paths::relative;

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
        let launchers = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
        (is_used || is_only_choice).then(|| command_by_file(folder, &launchers, "pytest"))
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
        Some(format!("{}pytest {}", if is_module { "python -m " } else { "" }, python::quoted(&nodeid)))
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        // macOS's system libraries are not safe to use after a fork, and a script around pytest must run each time.
        let can_fork = cfg!(target_os = "linux") && site.unit.details["is_program"] == true;
        Ok(Box::new(PythonRig::new(site, if can_fork { Replay::warm(site) } else { Replay::cold(site) })))
    }

    fn reports_leaks(&self) -> bool {
        true
    }
}
