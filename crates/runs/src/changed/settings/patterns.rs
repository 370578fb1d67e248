//! The ways in which coverage tools name files.

use std::sync::LazyLock;

use patchgate_core::globs::{self, GlobSet};
use patchgate_core::paths;
use regex::{Captures, Regex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A glob from the settings' folder. A folder stands for all that it holds.
    Glob,
    /// A glob over class files, from the top of a package tree.
    ClassGlob,
    /// <https://coverage.readthedocs.io/en/latest/source.html#file-patterns>
    CoveragePy,
    /// A folder, or a package or module wherever it lies.
    PythonPackage,
    /// pytest's options, among which `--cov=` names a Python package.
    PytestOptions,
    /// Found anywhere in a path that starts with `/`.
    Regex,
    /// Found anywhere in a path that does not.
    RelativeRegex,
    /// The same, but only at its start.
    LeadingRegex,
    Substring,
}

/// Matches paths from the settings' folder.
pub(super) enum Pattern {
    Globs(GlobSet),
    Regex { regex: Regex, wants_slash: bool },
}

impl Pattern {
    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Globs(globs) => globs.is_match(path),
            Self::Regex { regex, wants_slash: true } => regex.is_match(&format!("/{path}")),
            Self::Regex { regex, wants_slash: false } => regex.is_match(path),
        }
    }
}

impl Dialect {
    /// The patterns in one value.
    pub fn split(self, value: &str) -> Vec<&str> {
        let pieces: Vec<&str> = match self {
            Self::PytestOptions => {
                value.split_whitespace().filter_map(|option| option.strip_prefix("--cov=")).collect()
            }
            Self::Regex | Self::RelativeRegex | Self::LeadingRegex | Self::Substring => vec![value],
            _ if value.contains('{') => vec![value],
            _ => value.split(',').collect(),
        };
        pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty()).collect()
    }

    /// `None` if only the tool itself can tell what it means.
    pub fn compile(self, written: &str) -> Option<Pattern> {
        let regex = |text: &str, wants_slash| Some(Pattern::Regex { regex: Regex::new(text).ok()?, wants_slash });
        let path = paths::join("", written.trim_start_matches("<rootDir>"));
        let spellings = match self {
            Self::Regex => return regex(&written.replace("<rootDir>", "^"), true),
            Self::Substring => return regex(&regex::escape(written), true),
            Self::RelativeRegex => return regex(written, false),
            Self::LeadingRegex => return regex(&format!("^(?:{written})"), false),
            _ if written.contains("${") || written.starts_with("..") => return None,
            _ if path.is_empty() => vec!["**".to_owned()],
            Self::Glob => {
                let glob = without_extended_globs(&path);
                vec![format!("{glob}/**"), glob]
            }
            Self::ClassGlob => {
                let stem = path.trim_end_matches(".class").trim_end_matches(".*");
                vec![format!("**/{stem}"), format!("**/{stem}.*")]
            }
            Self::CoveragePy => {
                let start = if path.starts_with("*/") || !path.contains('/') { "**/" } else { "" };
                let end = if path.ends_with("/*") { "*" } else { "" };
                vec![format!("{start}{}{end}", path.strip_prefix("*/").unwrap_or(&path))]
            }
            Self::PythonPackage | Self::PytestOptions => {
                let module = if path.contains('/') { path } else { path.replace('.', "/") };
                vec![format!("**/{module}/**"), format!("**/{module}.py")]
            }
        };
        let compiled: Result<Vec<_>, _> = spellings.iter().map(|glob| globs::compile(glob)).collect();
        GlobSet::new(compiled.ok()?).ok().map(Pattern::Globs)
    }
}

/// `+(js|ts)` becomes `{js,ts}`, and an optional part such as `?(x)` becomes `*`.
fn without_extended_globs(glob: &str) -> String {
    static GROUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([?*])\([^)]*\)|[+@]?\(([^)]*\|[^)]*)\)").expect("the pattern is valid"));
    let plain = |group: &Captures| match group.get(2) {
        Some(choices) => format!("{{{}}}", choices.as_str().replace('|', ",")),
        None => "*".to_owned(),
    };
    GROUP.replace_all(glob, plain).into_owned()
}
