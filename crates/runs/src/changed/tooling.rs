//! Files of code that no test is meant to run: declarations, and the settings and scripts of tools.

use std::sync::LazyLock;

use patchgate_core::{Language, paths};
use patchgate_git::Snapshot;
use patchgate_syntax::imports::is_rust_test_module;
use regex::{Regex, RegexSet};

/// Wherever they lie.
const NEVER_PRODUCT: &[&str] = &[
    r"\.((test-)?d\.[cm]?ts|pyi|mli)$",
    r"\.(stories|story)\.([cm]?[jt]sx?|svelte|vue)$",
    r"(^|/)(babel|commitlint|cypress|eslint|jest|karma|playwright|postcss|prettier|rollup|stylelint|tailwind|tsdown|tsup|vite|vitest|webpack)([.-][a-z0-9-]+)*\.(config|conf|setup|workspace)(\.[a-z0-9-]+)*\.[cm]?[jt]s$",
    r"(^|/)(\.[a-z-]+rc|\.pnpmfile|[gG]ulpfile|Gruntfile|dangerfile|setupTests)\.[cm]?[jt]s$",
    r"(^|/)(noxfile\.py|conanfile\.py|Package\.swift|build\.zig|mix\.exs|\.php-cs-fixer(\.dist)?\.php)$",
];

/// What product code could be called too, with the manifests beside which it is a tool's. The group is the folder.
const BESIDE_MANIFEST: &[(&str, &[&str])] = &[
    (r"^(.*/)?[^/]+\.(config|conf|setup)(\.[a-z0-9-]+)?\.[cm]?[jt]s$", &["package.json"]),
    (r"^(.*/)?(\.storybook|\.vitepress|\.husky|\.yarn)/", &["package.json"]),
    (r"^(.*/)?(setup|manage|hatch_build|fabfile|versioneer)\.py$", PYTHON_MANIFESTS),
    // cargo-llvm-cov leaves these out: https://github.com/taiki-e/cargo-llvm-cov#exclude-file-from-coverage
    (r"^(.*/)?(build\.rs$|(examples|benches)/.*\.rs$)", &["Cargo.toml"]),
    (r"^(.*/)?(buildSrc|build-logic)/", &["settings.gradle", "settings.gradle.kts"]),
    (r"^(.*/)?(rector|ecs)\.php$", &["composer.json"]),
    (r"^(.*/)?magefile\.go$", &["go.mod"]),
    (
        r"^(.*/)?(bin|script)/(brakeman|bundle|ci|console|dev|importmap|jobs|rails|rake|rspec|rubocop|setup|test|thrust)$",
        &["Gemfile"],
    ),
    (r"^(.*/)?(lib/tasks/.*|tasks/.*|[^/]*)\.rake$", &["Rakefile"]),
];

const PYTHON_MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];

/// Folders of programs that show or exercise the product.
const SIDE_FOLDERS: &str = "_example _examples bench benches benchmark benchmarks example examples fuzz samples";

/// A folder with one of these holds a project.
pub(super) const MANIFESTS: &[&str] =
    &["package.json", "pyproject.toml", "setup.py", "composer.json", "pom.xml", "Cargo.toml", "go.mod", "Gemfile"];

/// Whether the file is no product, whatever runs or imports it.
pub(super) fn is_no_product(path: &str, sources: &Snapshot) -> bool {
    static NEVER: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(NEVER_PRODUCT).expect("the patterns are valid"));
    let read = |path: &str| sources.text(path).ok().flatten();
    NEVER.is_match(path) || (Language::of(path) == Some(Language::Rust) && is_rust_test_module(path, &read))
}

/// Whether its name or its place is a tool's. It only looks like one if the tests ran it or the product imports it.
pub(super) fn looks_like_tooling(path: &str, sources: &Snapshot, trusted: &Snapshot) -> bool {
    path.starts_with(".github/")
        || lies_beside_manifest(path, sources)
        || lies_in_side_folder(path, trusted)
        || is_ignored_by_go(path, sources)
}

/// A new folder exempts nothing, and neither does one deep in the product, such as Java's `com/example`.
fn lies_in_side_folder(path: &str, trusted: &Snapshot) -> bool {
    let has = |path: &str| trusted.has_entry(path).unwrap_or(false);
    let is_project = |folder: &str| folder.is_empty() || MANIFESTS.iter().any(|name| has(&paths::join(folder, name)));
    paths::folders_around(path).any(|folder| {
        SIDE_FOLDERS.split(' ').any(|name| name == paths::name(folder))
            && has(folder)
            && is_project(paths::folder(folder))
    })
}

fn lies_beside_manifest(path: &str, sources: &Snapshot) -> bool {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        BESIDE_MANIFEST.iter().map(|(pattern, _)| Regex::new(pattern).expect("the pattern is valid")).collect()
    });
    PATTERNS.iter().zip(BESIDE_MANIFEST).any(|(pattern, (_, manifests))| {
        let Some(found) = pattern.captures(path) else { return false };
        let folder = found.get(1).map_or("", |folder| folder.as_str());
        let has = |name: &&str| sources.has_entry(&paths::join(folder, name)).unwrap_or(false);
        // A package's own `setup.py` is a module like any other.
        manifests.iter().any(has) && !has(&"__init__.py")
    })
}

/// A generator that is run by hand: <https://pkg.go.dev/cmd/go#hdr-Build_constraints>.
fn is_ignored_by_go(path: &str, sources: &Snapshot) -> bool {
    let is_ignored = |text: String| {
        let mut before_package = text.lines().take_while(|line| !line.starts_with("package "));
        before_package.any(|line| line.trim_end() == "//go:build ignore")
    };
    path.ends_with(".go") && sources.text(path).ok().flatten().is_some_and(is_ignored)
}
