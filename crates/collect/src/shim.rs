//! Programs that stand in for another, and only call `collect --hook`.
//!
//! Each is a twin of this program, with its command in a file beside it. A script would not do. On Windows only a shell
//! finds one, and Debian's `sh` drops each variable whose name has a hyphen, such as `CARGO_BIN_EXE_my-tool`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use patchgate_core::{Context, Result, files};

/// Makes the program `name` in `folder`, which gives this program `leading` and then its own arguments. Returns its
/// file's name.
pub fn write(folder: &Path, name: &str, leading: &[OsString]) -> Result<String> {
    let ours = env::current_exe().context("cannot find patchgate's own path")?;
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = folder.join(&name);
    let command = (ours.as_os_str(), leading);
    files::write_atomically(&command_file(&path), &serde_json::to_vec(&command).context(&name)?)?;
    // A link cannot cross file systems. Then one copy serves all shims.
    let first = folder.join("patchgate-twin");
    if !first.exists() {
        fs::hard_link(&ours, &first).or_else(|_| fs::copy(&ours, &first).map(drop)).context(first.display())?;
    }
    if !path.exists() {
        fs::hard_link(&first, &path).or_else(|_| fs::copy(&first, &path).map(drop)).context(path.display())?;
    }
    Ok(name)
}

fn command_file(shim: &Path) -> PathBuf {
    shim.with_added_extension("shim")
}

/// If this program is a shim, runs its command and returns how that ended.
pub fn run_as_shim() -> Option<ExitCode> {
    let command = fs::read(command_file(&env::current_exe().ok()?)).ok()?;
    let (program, leading): (OsString, Vec<OsString>) = serde_json::from_slice(&command).ok()?;
    let mut command = Command::new(&program);
    command.args(leading).args(env::args_os().skip(1));
    let ended = cfg_select! {
        unix => Err(std::os::unix::process::CommandExt::exec(&mut command)),
        _ => command.status(),
    };
    let ended = ended.inspect_err(|cause| eprintln!("error: cannot run `{}`: {cause}", program.display()));
    Some(ended.map_or(ExitCode::FAILURE, crate::process::exit_like))
}
