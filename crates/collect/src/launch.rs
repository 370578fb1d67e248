//! The test command, as runners extend it.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use patchgate_core::Result;

use crate::session::{INSIDE, Session, UNIT};

pub struct Launch {
    program: OsString,
    pub arguments: Vec<OsString>,
    variables: BTreeMap<OsString, OsString>,
    added: BTreeSet<(String, OsString)>,
}

impl Launch {
    pub fn new(program: &OsStr, arguments: &[OsString], session: &Session) -> Self {
        let variables = session.variables().into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { program: program.to_owned(), arguments: arguments.to_vec(), variables, added: BTreeSet::new() }
    }

    /// Whether the command is one of these programs itself, and no wrapper.
    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&program_name(&self.program.to_string_lossy()).as_str())
    }

    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.arguments).map(|word| word.to_string_lossy().into_owned()).collect()
    }

    pub fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|given| given == argument)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn get(&self, name: &str) -> Option<OsString> {
        self.variables.get(OsStr::new(name)).cloned().or_else(|| env::var_os(name)).filter(|value| !value.is_empty())
    }

    /// Adds to a variable that holds a list, after what the user put there. A second call with one item adds nothing.
    pub fn extend(&mut self, name: &str, separator: &str, item: impl Into<OsString>) {
        let item = item.into();
        if !self.added.insert((name.to_owned(), item.clone())) {
            return;
        }
        let items: Vec<_> = self.get(name).into_iter().chain([item]).collect();
        self.set(name, items.join(OsStr::new(separator)));
    }

    pub fn extend_path(&mut self, name: &str, folder: &Path) {
        self.extend(name, PATH_SEPARATOR, folder);
    }

    /// Makes a program `name` that hands `leading` and its own arguments to `hook`, written `RUNNER:ROLE`. Tools split
    /// such settings at spaces, so it goes on the PATH, and the name that it has there is returned.
    pub fn shim(&mut self, session: &Session, name: &str, hook: &str, leading: Option<&Path>) -> Result<String> {
        let folder = session.work.join("bin");
        let call = ["collect", "--hook", hook, "--"].map(OsString::from).into_iter().chain(leading.map(OsString::from));
        let name = crate::shim::write(&folder, name, &call.collect::<Vec<_>>())?;
        let path = self.get("PATH").unwrap_or_default();
        if env::split_paths(&path).next().as_ref() != Some(&folder) {
            self.set("PATH", [folder.into(), path].join(OsStr::new(PATH_SEPARATOR)));
        }
        Ok(name)
    }

    /// Has `hook` stand in for the program `name`, whether the command is that program or calls it.
    pub fn intercept(&mut self, session: &Session, name: &str, hook: &str) -> Result<()> {
        let direct = self.is(&[name]);
        // If it is missing, the command says so.
        let Ok(real) = which::which(if direct { self.program.as_os_str() } else { name.as_ref() }) else {
            return Ok(());
        };
        let shim = self.shim(session, name, hook, Some(&real))?;
        if direct {
            self.program = session.work.join("bin").join(shim).into();
        }
        Ok(())
    }

    pub fn command(self) -> Command {
        // Windows finds npm.cmd and its like only through a shell.
        let found = cfg!(windows).then(|| which::which(&self.program).ok()).flatten();
        let mut command = Command::new(found.unwrap_or_else(|| PathBuf::from(self.program)));
        // These belong to another `collect`, if this one runs inside its tests.
        for name in [INSIDE, UNIT, "PATCHGATE_TRIAL", "PATCHGATE_CARGO", "PATCHGATE_KEEP"] {
            command.env_remove(name);
        }
        // The gate's tokens are none of the tests' business.
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("PATCHGATE_") && upper.ends_with("TOKEN") {
                command.env_remove(name);
            }
        }
        command.args(self.arguments).envs(self.variables);
        command
    }
}

pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// `jest` for `node_modules/.bin/jest.cmd` and for `jest@30`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or(&name);
    let endings = [".exe", ".cmd", ".bat", ".js", ".mjs", ".phar"];
    endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).to_owned()
}
