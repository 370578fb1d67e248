//! The change under trial: its base, and what it touches.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use patchgate_core::{Content, FileKinds, Kind, Language, Result, Status};
use patchgate_git::{Change, FileChange, Repo, Revision, Snapshot};
use patchgate_runs::signature::{Place, Signature};
use patchgate_runs::{TestCase, can_affect_tests};
use patchgate_syntax::dependence::{self, Outline};
use regex::Regex;

use super::copy::{Overlay, untracked_of_change};
use crate::request::Base;

pub struct Subject {
    /// The base, as people know it.
    pub base_name: String,
    /// From the merge base to the files on disk.
    pub change: Change,
    pub kinds: FileKinds,
    pub sources: Snapshot,
    /// What turns a copy of the head into the base.
    pub to_base: Overlay,
}

impl Subject {
    pub fn new(repo: &Repo, base: &Base) -> Result<Self> {
        let kinds = Snapshot::new(repo, Revision::Commit(base.commit))?.file_kinds()?;
        let change = repo.change(base.commit, Revision::WorkingTree, &kinds)?;
        let at_base = Snapshot::new(repo, Revision::Commit(change.base))?;
        let is_own_file = |path: &String| is_plain_file(repo, path) && !is_installed(repo, path);
        let untracked = untracked_of_change(repo)?.into_iter().filter(is_own_file);
        let mut to_base: Overlay = untracked.map(|path| (path, None)).collect();
        let files = change.files.iter().filter(|file| !file.content.may_be_folder() && !is_installed(repo, &file.path));
        for path in files.flat_map(|file| [&file.path].into_iter().chain(&file.old_path)) {
            to_base.insert(path.clone(), at_base.read(path)?);
        }
        let sources = Snapshot::new(repo, Revision::WorkingTree)?;
        Ok(Self { base_name: base.name.clone(), kinds: change.kinds(&kinds), change, sources, to_base })
    }

    /// A changed file that acts before the tests start, on what is installed, built or set. A copy of the base still
    /// has the head's result of that.
    pub fn changed_setup(&self) -> Option<&str> {
        self.change.files.iter().find(|file| is_setup(file)).map(|file| file.path.as_str())
    }

    /// The changed files that a test could tell from the base's.
    pub fn telling_files(&self) -> impl Iterator<Item = &FileChange> {
        self.change.files.iter().filter(|file| is_telling(file))
    }

    /// The number that a line of a failure had on the base, unless the change rewrote it.
    pub fn line_on_base(&self, place: &Place) -> Option<u32> {
        self.file_at(place).map_or(Some(place.line), |file| file.old_line(place.line))
    }

    pub fn file_at(&self, place: &Place) -> Option<&FileChange> {
        self.change.files.iter().filter(|file| place.may_be_in(&file.path)).max_by_key(|file| file.path.len())
    }

    pub fn is_in_new_file(&self, test: &TestCase) -> bool {
        test.file.as_deref().and_then(|path| self.change.file(path)).is_some_and(|file| file.status == Status::Added)
    }

    /// Whether the change edits the test's own function, or a helper among the tests in which it failed.
    pub fn rewrites(&self, test: &TestCase, failure: &Signature) -> bool {
        self.change.files.iter().filter(|file| !file.hunks.is_empty()).any(|file| {
            let is_own_file = test.file.as_deref() == Some(&file.path);
            let lines: Vec<u32> =
                failure.places.iter().filter(|it| it.may_be_in(&file.path)).map(|it| it.line).collect();
            if !is_own_file && lines.is_empty() {
                return false;
            }
            let Some(outline) = self.outline(&file.path) else { return is_own_file };
            let in_tests = lines.iter().filter(|line| file.kind == Kind::Test || outline.is_test_code(**line));
            let own_name = test.id.name.split(['[', '(', '/']).next().unwrap_or_default();
            let named = outline.functions().iter().filter(|function| is_own_file && function.name == own_name);
            let mut bodies = in_tests.filter_map(|line| outline.function_at(*line)).chain(named);
            bodies.any(|body| touches(file, body.first_line, body.last_line))
        })
    }

    pub fn outline(&self, path: &str) -> Option<Outline> {
        dependence::analyse(path, &self.sources.text(path).ok()??)
    }
}

/// Whether the change writes a line in this range, or deletes one from inside it.
pub fn touches(file: &FileChange, first: u32, last: u32) -> bool {
    file.hunks.iter().any(|hunk| match hunk.new_lines() {
        added if added.is_empty() => first < added.start && added.start <= last,
        added => added.start <= last && first < added.end,
    })
}

fn is_plain_file(repo: &Repo, path: &str) -> bool {
    repo.workdir().and_then(|top| fs::symlink_metadata(top.join(path)).ok()).is_some_and(|found| found.is_file())
}

fn is_installed(repo: &Repo, path: &str) -> bool {
    let is_environment = |folder: &Path| repo.workdir().is_some_and(|top| top.join(folder).join("pyvenv.cfg").exists());
    Path::new(path).ancestors().any(|folder| folder.ends_with("node_modules") || is_environment(folder))
}

fn is_telling(file: &FileChange) -> bool {
    [&file.path].into_iter().chain(&file.old_path).any(|path| can_affect_tests(path))
}

pub fn is_setup(file: &FileChange) -> bool {
    static SETUP: LazyLock<Regex> = LazyLock::new(|| {
        let names = [
            r"package\.json|pnpm-workspace\.yaml|composer\.json|go\.(mod|work)|pom\.xml|Pipfile|Gemfile|Rakefile|Brewfile",
            r"setup\.(py|cfg)|noxfile\.py|tox\.ini|MANIFEST\.in|build\.rs|CMakeLists\.txt|meson\.build|rust-toolchain",
            r"(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|Jenkinsfile|(docker-)?compose[^/]*\.ya?ml|environment\.ya?ml",
            r"[^/]*(requirements|constraints)[^/]*\.(txt|in)|[^/]*Dockerfile[^/]*|\.[^/]+",
            r"[^/]+\.(toml|gradle|kts|gemspec|[cf]sproj|props|targets|sln|cmake|mk|nix|patch|bazel|bzl|proto|prisma)",
        ];
        let folders = r"\.[^/]+|requirements|gradle|patches|migrations?|migrate";
        Regex::new(&format!("(^|/)(({})$|({folders})/)", names.join("|"))).expect("the pattern is valid")
    });
    let is_script = matches!(file.language, Some(Language::Shell | Language::PowerShell | Language::Sql));
    let is_dependency = file.kind == Kind::Vendored || (file.kind == Kind::Generated && file.language.is_none());
    let is_odd = file.mode_changed || matches!(file.content, Content::Symlink | Content::Submodule);
    let is_named_so = [&file.path].into_iter().chain(&file.old_path).any(|path| SETUP.is_match(path));
    is_telling(file) && !file.path.ends_with(".editorconfig") && (is_script || is_dependency || is_odd || is_named_so)
}
