//! PHPUnit: a script that PHP loads first.

use std::env;
use std::path::Path;
use std::process::Command;

use patchgate_core::Result;
use patchgate_runs::TestCase;

use super::support::{command_by_file, has_any, hook, quoted};
use crate::journal::Unit;
use crate::launch::{Launch, PATH_SEPARATOR};
use crate::process;
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;

/// PHP fills in the variables, so the paths need no quoting.
const SETTINGS: &str = "auto_prepend_file=${PATCHGATE_HOOKS}/prepend.php\n\
    pcov.enabled=1\npcov.directory=${PATCHGATE_ROOT}\npcov.exclude=\"~/vendor/~\"\n";

const HOOK: &[(&str, &str)] = &[
    ("patchgate.ini", SETTINGS),
    hook!("php", "prepend.php"),
    hook!("php", "start.php"),
    hook!("php", "bootstrap.php"),
    hook!("php", "Choice.php"),
    hook!("php", "Copy.php"),
    hook!("php", "Lines.php"),
    hook!("php", "Listener.php"),
    hook!("php", "Run.php"),
    hook!("php", "Settings.php"),
    hook!("php", "Tracer.php"),
];

pub struct Phpunit;

impl Runner for Phpunit {
    fn name(&self) -> &'static str {
        "phpunit"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Php
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        program == "phpunit"
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let is_used = has_any(folder, &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]);
        is_used.then(|| command_by_file(folder, &[("composer.json", "vendor/bin/phpunit")], "phpunit"))
    }

    fn remedy(&self) -> &'static str {
        "let PHP_INI_SCAN_DIR and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        session.install(HOOK)?;
        if let Ok(theirs) = process::output(Command::new("php").args(["-r", "echo ini_get('auto_prepend_file');"])) {
            launch.set("PATCHGATE_PHP_PREPEND", theirs.lines().last().unwrap_or_default());
        }
        // An empty entry stands for PHP's own folder of settings.
        let mut folders = env::var_os("PHP_INI_SCAN_DIR").unwrap_or_default();
        folders.extend([PATH_SEPARATOR.as_ref(), session.hooks.as_os_str()]);
        launch.set("PHP_INI_SCAN_DIR", folders);
        launch.extend("XDEBUG_MODE", ",", "coverage");
        Ok(())
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let method = test.id.name.split(' ').next()?;
        let class = test.id.classname.rsplit('.').next().filter(|class| !class.is_empty())?;
        let filter = format!("/\\b{class}::{method}\\b/");
        Some(format!("{} --filter {}", quoted(unit.details["script"].as_str()?), quoted(&filter)))
    }
}
