//! Tells which changed lines of settings can have no bearing on a test.

use super::lock_files::LockFormat;
use super::program::Program;
use super::source::SourceFile;

/// Most hidden files and folders are for git, editors, linters and the CI. The tests may read these.
const HIDDEN_BUT_READ: &[&str] =
    &[".babelrc", ".cargo", ".config", ".env", ".mocharc", ".mvn", ".nvmrc", ".python-version", ".rspec", ".swcrc"];
const MANIFESTS: &[&str] = &["package.json", "composer.json", "jsr.json", "pyproject.toml", "setup.cfg", "Cargo.toml"];
/// The keys at the top of a manifest that describe or publish the package.
const DESCRIBING_KEYS: &[&str] = &[
    "author",
    "authors",
    "bugs",
    "categories",
    "classifiers",
    "contributors",
    "description",
    "documentation",
    "engines",
    "files",
    "funding",
    "homepage",
    "keywords",
    "license",
    "lint-staged",
    "maintainers",
    "packageManager",
    "prettier",
    "publishConfig",
    "readme",
    "repository",
    "scripts",
    "size-limit",
    "types",
    "typings",
    "version",
];

/// Whether no line of a file is a suspect. A lock file's packages are, but not its lines.
pub(crate) fn is_idle_file(path: &str) -> bool {
    let is_unread = |part: &str| part.starts_with('.') && !HIDDEN_BUT_READ.iter().any(|read| part.starts_with(read));
    path.split('/').any(is_unread) || LockFormat::of(path).is_some()
}

/// Whether a line of a manifest only describes the package, or asks for a version that a lock file then settles.
pub(crate) fn is_idle_line(file: &SourceFile, line: u32, program: &Program) -> bool {
    if !MANIFESTS.contains(&patchgate_core::paths::name(&file.path)) {
        return false;
    }
    let key = |line: u32| file.line(line).trim_start_matches('"').split(['"', ' ', '=', ':', '<', '>', '[']).next();
    let outermost = file.enclosing(line).filter(|&head| file.is_code(head)).last().unwrap_or(line);
    key(outermost).is_some_and(|key| DESCRIBING_KEYS.contains(&key))
        || program.bumps().iter().any(|bump| key(line).is_some_and(|key| key.eq_ignore_ascii_case(&bump.package)))
}
