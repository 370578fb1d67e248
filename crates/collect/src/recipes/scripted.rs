//! Runners in scripting languages. A variable makes the interpreter load our hook, which does the rest.

use std::env;
use std::process::Command;

use patchgate_core::Result;

use super::launch::PATH_SEPARATOR;
use super::{Launch, hook};
use crate::process;
use crate::session::Session;

pub fn pytest(session: &Session, launch: &mut Launch) -> Result<()> {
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

pub fn node(session: &Session, launch: &mut Launch) -> Result<()> {
    session.install(&[
        hook!("node", "preload.cjs"),
        hook!("node", "journal.cjs"),
        hook!("node", "counters.cjs"),
        hook!("node", "v8.cjs"),
        hook!("node", "jest-config.cjs"),
        hook!("node", "jest-reporter.cjs"),
        hook!("node", "jest-setup.cjs"),
        hook!("node", "vite-redirect.cjs"),
        hook!("node", "vitest-plugin.cjs"),
        hook!("node", "vitest-setup.mjs"),
    ])?;
    let preload = session.hooks.join("preload.cjs").to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    launch.extend("NODE_OPTIONS", " ", format!("--require \"{preload}\""));
    Ok(())
}

pub fn rspec(session: &Session, launch: &mut Launch) -> Result<()> {
    // RUBYOPT has no quoting, so it names the copy in the scratch space, whose path is short and plain.
    let (name, content) = hook!("ruby", "patchgate_rspec.rb");
    let path = session.work.join(name);
    patchgate_core::files::write_atomically(&path, content.as_bytes())?;
    if path.to_string_lossy().contains(char::is_whitespace) {
        launch.extend_path("RUBYLIB", &session.work);
        launch.extend("RUBYOPT", " ", format!("-r{name}"));
    } else {
        launch.extend("RUBYOPT", " ", format!("-r{}", path.display()));
    }
    Ok(())
}

pub fn phpunit(session: &Session, launch: &mut Launch) -> Result<()> {
    // PHP fills in the variables, so the paths need no quoting.
    let settings = "auto_prepend_file=${PATCHGATE_HOOKS}/prepend.php\n\
                    pcov.enabled=1\npcov.directory=${PATCHGATE_ROOT}\npcov.exclude=\"~/vendor/~\"\n";
    session.install(&[hook!("php", "prepend.php"), ("patchgate.ini", settings)])?;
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
