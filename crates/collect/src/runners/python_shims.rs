//! Brings the Python hook back where a wrapper would lose it. Only then is anything put on the `PATH`.

use std::ffi::OsStr;
use std::path::Path;

use patchgate_core::Result;
use patchgate_core::files::{self, MIB};

use super::support::{mentions, quoted};
use crate::launch::{Launch, PATH_SEPARATOR};
use crate::session::Session;

/// As in `PYTHONPATH=src pytest`.
const RESETS: [&str; 4] = ["PYTHONPATH=", "PYTHONPATH =", "PYTHONPATH :=", "PYTHONPATH:="];
const WRAPPER_FILES: [&str; 6] = ["GNUmakefile", "Makefile", "makefile", "justfile", "Justfile", "package.json"];
const STARTERS: [&str; 7] = ["coverage", "pipenv", "poetry", "pytest", "python", "python3", "uv"];
/// pipx starts what it installs with `python -E`, which ignores `PYTHONPATH`.
const OFTEN_FROM_PIPX: [&str; 3] = ["nox", "pytest", "tox"];

pub fn add(session: &Session, launch: &mut Launch, hook_folder: &Path) -> Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    let mut programs: Vec<(&str, String)> = Vec::new();
    if resets_search_path(launch) {
        programs
            .extend(STARTERS.iter().filter(|name| which::which(name).is_ok()).map(|name| (*name, (*name).to_owned())));
    }
    programs.extend(OFTEN_FROM_PIPX.iter().filter_map(|name| Some((*name, without_isolation(name)?))));
    if programs.is_empty() {
        return Ok(());
    }
    let folder = session.work.join("python-bin");
    let (own, hook) = (quoted(&format!("{}:", folder.display())), quoted(&hook_folder.to_string_lossy()));
    for (name, start) in programs {
        // It leaves the PATH as the tests expect it.
        let script = format!(
            "#!/bin/sh\nown={own}\nhook={hook}\n\
             case $PATH in *\"$own\"*) PATH=${{PATH%%\"$own\"*}}${{PATH#*\"$own\"}} ;; esac\n\
             case $PYTHONPATH in *\"$hook\"*) ;; *) export PYTHONPATH=\"$hook${{PYTHONPATH:+:$PYTHONPATH}}\" ;; esac\n\
             exec {start} \"$@\"\n"
        );
        let path = folder.join(name);
        files::write_atomically(&path, script.as_bytes())?;
        #[cfg(unix)]
        patchgate_core::Context::context(
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)),
            name,
        )?;
    }
    launch.set("PATH", [folder.into(), launch.get("PATH").unwrap_or_default()].join(OsStr::new(PATH_SEPARATOR)));
    Ok(())
}

/// Whether the command, a script that it names or a file that its wrapper reads sets `PYTHONPATH`.
fn resets_search_path(launch: &Launch) -> bool {
    let words = launch.words();
    let is_wrapper = launch.is(&["make", "just", "npm", "pnpm", "yarn", "sh", "bash"]);
    let scripts = words.iter().map(String::as_str).filter(|word| word.ends_with(".sh") || word.contains("script"));
    let mut read = scripts.chain(WRAPPER_FILES.into_iter().filter(|_| is_wrapper));
    words.iter().any(|word| word.contains(RESETS[0]))
        || read.any(|name| RESETS.iter().any(|reset| mentions(Path::new("."), name, reset)))
}

/// How to start an installed script whose first line has `-E`, without that flag.
fn without_isolation(name: &str) -> Option<String> {
    let script = which::which(name).ok()?;
    let text = files::read_text(&script, MIB).ok()?;
    let python = text.lines().next()?.strip_prefix("#!")?.strip_suffix(" -E")?;
    Some(format!("{} {}", quoted(python), quoted(&script.to_string_lossy())))
}
