//! Small things that several runners need.

use std::ffi::OsString;
use std::path::Path;

use patchgate_core::Error;
use patchgate_core::files::{self, MIB};

/// A hook file's name and content.
macro_rules! hook {
    ($folder:literal, $name:literal) => {
        ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/hooks/", $folder, "/", $name)))
    };
}
pub(crate) use hook;

pub fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

/// Whether the file `name` in `folder` holds `word`.
pub fn mentions(folder: &Path, name: &str, word: &str) -> bool {
    files::read_text(&folder.join(name), MIB).is_ok_and(|text| text.contains(word))
}

/// The command that goes with the first of these files that `folder` has.
pub fn command_by_file(folder: &Path, choices: &[(&str, &str)], otherwise: &str) -> String {
    choices.iter().find(|(file, _)| folder.join(file).exists()).map_or(otherwise, |(_, command)| command).to_owned()
}

/// The value of a flag that has one of these names, written as `NAME=VALUE` or `NAME VALUE`. The last one counts.
pub fn flag(arguments: &[OsString], names: &[&str]) -> Option<String> {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    words.iter().enumerate().rev().find_map(|(at, word)| {
        let next = words.get(at + 1).map_or("", AsRef::as_ref);
        let (name, value) = word.split_once('=').unwrap_or((word, next));
        names.contains(&name).then(|| value.to_owned())
    })
}

pub fn no_coverage(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("no coverage: {cause}"))
}

/// A word of a shell command.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
