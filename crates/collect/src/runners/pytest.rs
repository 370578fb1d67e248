//! pytest: a plugin on `PYTHONPATH`.

use super::support::{command_by_file, has_any, hook, mentions};
use crate::launch::Launch;
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;
use patchgate_core::Result;
use std::env;
use std::path::Path;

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
        let is_only_choice = has_any(folder, &["pyproject.toml", "setup.py"])
            && !has_any(folder, &["Cargo.toml", "package.json", "CMakeLists.txt"]);
        let launchers = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
        (is_used || is_only_choice).then(|| command_by_file(folder, &launchers, "pytest"))
    }

    fn remedy(&self) -> &'static str {
        "let PYTHONPATH and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        // As an installed plugin, and not one named by a flag, it is merely absent if a wrapper resets PYTHONPATH.
        session.install(&[
            hook!("python", "patchgate_pytest.py"),
            hook!("python", "patchgate_lines.py"),
            ("patchgate-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: patchgate\nVersion: 0\n"),
            ("patchgate-0.dist-info/entry_points.txt", "[pytest11]\npatchgate_pytest = patchgate_pytest\n"),
        ])?;
        launch.extend_path("PYTHONPATH", &session.hooks);
        if env::var_os("PYTEST_DISABLE_PLUGIN_AUTOLOAD").is_some() {
            launch.extend("PYTEST_PLUGINS", ",", "patchgate_pytest");
        }
        Ok(())
    }
}
