//! The ways in which coverage tools name files.

use patchgate_core::globs::{self, GlobSet};
use patchgate_core::{paths, pattern};
use regex::{Captures, Regex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A glob from the settings' folder.
    Glob,
    /// The same, but a folder stands for all that it holds.
    GlobOrFolder,
    /// A folder, a glob or a regular expression, by its look.
    Codecov,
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
    /// The same as [`Self::Regex`], but the slash is optional, as only SimpleCov's older versions have it.
    RubyRegex,
    Substring,
    /// Whole parts of a path.
    Segments,
}

/// Matches paths from the settings' folder.
pub(super) enum Pattern {
    Globs(GlobSet),
    Classes(GlobSet),
    Regex { regex: Regex, wants_slash: bool },
}

impl Pattern {
    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Globs(globs) => globs.is_match(path),
            Self::Classes(globs) => {
                globs.is_match(&*pattern!("^(.*/)?src/[^/]+/(java|kotlin|scala|groovy)/").replace(path, ""))
            }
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
                let options = pattern!(r#"--cov[=\s]+["']?([^-\s"'][^\s"']*)"#).captures_iter(value);
                options.map(|option| option.extract::<1>().1[0]).collect()
            }
            Self::Regex | Self::RelativeRegex | Self::LeadingRegex | Self::RubyRegex => vec![value],
            Self::Codecov | Self::Substring | Self::Segments => vec![value],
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
            Self::RubyRegex => return regex(&pattern!(r"^(\^|\\A)").replace(written, "^/?"), true),
            Self::Segments => {
                let end = if written.ends_with('/') { "" } else { "([/.]|$)" };
                let start = if written.contains('.') && !written.contains('/') { "" } else { "/" };
                return regex(&format!("{start}{}{end}", regex::escape(written.trim_start_matches('/'))), true);
            }
            Self::Codecov => return Self::of_codecov(written).compile(written),
            _ if written.contains("${") || written.starts_with("..") => return None,
            _ if path.is_empty() => vec!["**".to_owned()],
            Self::Glob => vec![without_extended_globs(&path)],
            Self::GlobOrFolder => {
                let glob = without_extended_globs(&path);
                vec![format!("{glob}/**"), glob]
            }
            Self::ClassGlob => {
                let stem = path.trim_end_matches(".class").trim_end_matches(".*");
                vec![stem.to_owned(), format!("{stem}.*")]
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
        let globs = GlobSet::new(compiled.ok()?).ok()?;
        Some(if self == Self::ClassGlob { Pattern::Classes(globs) } else { Pattern::Globs(globs) })
    }

    fn of_codecov(written: &str) -> Self {
        let has = |marks: &[&str]| marks.iter().any(|mark| written.contains(mark));
        if !has(&["*", "$", "["]) {
            Self::GlobOrFolder
        } else if has(&["**", "/*"]) || (has(&["*"]) && !has(&[".*", "]*"])) {
            Self::Glob
        } else {
            Self::LeadingRegex
        }
    }
}

/// `+(js|ts)` becomes `{js,ts}`, and an optional part such as `?(x)` becomes `*`.
fn without_extended_globs(glob: &str) -> String {
    let plain = |group: &Captures| match group.get(2) {
        Some(choices) => format!("{{{}}}", choices.as_str().replace('|', ",")),
        None => "*".to_owned(),
    };
    pattern!(r"([?*])\([^)]*\)|[+@]?\(([^)]*\|[^)]*)\)").replace_all(glob, plain).into_owned()
}
