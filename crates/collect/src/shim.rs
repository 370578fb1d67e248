//! Programs that stand in for another, and only call `collect --hook`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, files};

use crate::process;

/// Ends the name of the file that holds a Windows shim's command, as a list in JSON.
const COMMAND_FILE: &str = "shim";

/// Makes the program `name` in `folder`, which runs `command` with its own arguments added. Returns its file's name.
///
/// On Windows only a shell finds a script, so there the program is a twin of this one. See [`run_as_shim`].
pub fn write(folder: &Path, name: &str, command: &[OsString]) -> Result<String> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = folder.join(&name);
    let words = command.iter().map(|word| word.to_string_lossy()).collect_vec();
    if cfg!(windows) {
        files::write_atomically(&path.with_extension(COMMAND_FILE), &serde_json::to_vec(&words).context(&name)?)?;
        if !path.exists() {
            fs::hard_link(&command[0], &path)
                .or_else(|_| fs::copy(&command[0], &path).map(drop))
                .context(path.display())?;
        }
        return Ok(name);
    }
    let line = shlex::try_join(words.iter().map(AsRef::as_ref)).context(&name)?;
    files::write_atomically(&path, format!("#!/bin/sh\nexec {line} \"$@\"\n").as_bytes())?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).context(path.display())?;
    Ok(name)
}

/// If this program is a shim, runs its command and returns how that ended.
pub fn run_as_shim() -> Option<ExitCode> {
    let command = fs::read(env::current_exe().ok()?.with_extension(COMMAND_FILE)).ok()?;
    let command: Vec<String> = serde_json::from_slice(&command).ok()?;
    let (program, leading) = command.split_first()?;
    let ended = process::run(Command::new(program).args(leading).args(env::args_os().skip(1)));
    Some(ended.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, process::exit_like))
}
