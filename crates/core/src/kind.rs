//! The role that a file plays in its repository, judged from its path.
//!
//! A file's own text has no say: a change could otherwise mark itself as generated.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde::{Deserialize, Serialize};

use super::Language;
use super::globs::{self, GlobSet};

/// The role that a file plays in its repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The product's code.
    Source,
    /// Tests, their helpers and their data.
    Test,
    /// Prose and its assets.
    Docs,
    /// Written by a tool: lock files, minified and compiled output.
    Generated,
    /// Someone else's code, copied in.
    Vendored,
    /// Configuration, data, build files and the rest.
    Other,
}

/// What must exist already before a convention can exempt a file as vendored or generated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precedent<'a> {
    /// This folder, such as `app/vendor`.
    Folder(&'a str),
    /// Any file with this ending, such as `.pb.go`.
    Ending(&'a str),
}

/// The first match decides.
const CONVENTIONS: &[(Kind, &str)] = &[
    (Kind::Vendored, r"(^|/)(_?vendor(ed)?|third[_-]?party|3rdparty|node_modules|bower_components)/"),
    (Kind::Generated, r"(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|ya?ml|hcl)|(^|/)(go\.sum|npm-shrinkwrap\.json))$"),
    (
        Kind::Generated,
        r"(\.min\.(js|css)|\.(js|css)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?|\.g\.dart|[._]generated\.[a-z]+)$",
    ),
    (Kind::Generated, r"(^|/)(__generated__|generated|gen-(cpp|go|java|js|nodejs|php|py|rb))/|^dist/"),
    (
        Kind::Test,
        r"(^|/)([Tt]ests?|specs?|__tests__|__mocks__|__snapshots__|testdata|test[-_](data|suite|utils)|testsuite|unit[-_]?tests?|e2e|(acceptance|android|common|functional|instrumented|int|integ|integration|ios|js|jvm|native|smoke|unit)Test|[a-z0-9]+[-_]tests|[A-Za-z.]+\.Tests)/|^(t|testing)/",
    ),
    (
        Kind::Test,
        r"(^|/)(test[-_][^/]+|conftest|tests?)\.(py|rb|rs|c|cc|cpp|js|ts|sh|lua|R)$|[-_.](test|tests|unittest|spec)\.(go|py|rb|rs|c|cc|cpp|[cm]?[jt]sx?|exs|dart|lua|sh)$",
    ),
    (
        Kind::Test,
        r"(^|/)(cypress|step[-_]definitions)/|(^|/)features/((steps|support)/.*|environment)\.(py|rb)$|\.(cy|e2e)\.[cm]?[jt]sx?$",
    ),
    (Kind::Test, r"[a-z0-9](Test|Tests|TestCase|IT)\.(java|kt|scala|groovy|cs|php|swift)$|\.snap$"),
    (Kind::Docs, r"\.(?i:md|markdown|rst|adoc|asciidoc|mdx|pod|texi|rdoc)$|^(docs?|[Dd]ocumentation|man)/"),
    (
        Kind::Docs,
        r"(^|/)(README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CONTRIBUTING|THANKS)([-_.][A-Z0-9]+)?(\.txt)?$",
    ),
    // Scripts, which have no ending to tell their language by.
    (Kind::Source, r"(^|/)(s?bin|exe|libexec|scripts?)/[a-z0-9_-]+$"),
];

/// The attributes that GitHub Linguist and GitLab read, strongest first.
const ATTRIBUTES: &[(&str, Kind)] = &[
    ("linguist-vendored", Kind::Vendored),
    ("linguist-generated", Kind::Generated),
    ("gitlab-generated", Kind::Generated),
    ("linguist-documentation", Kind::Docs),
];

/// What an attribute says of a kind.
#[derive(Debug, Clone, Copy)]
struct Mark {
    kind: Kind,
    /// Otherwise it rules the kind out.
    is_set: bool,
}

/// Tells a file's [`Kind`] by convention and by a `.gitattributes` file.
#[derive(Debug, Clone, Default)]
pub struct FileKinds {
    patterns: GlobSet,
    /// One for each pattern.
    marks: Vec<Mark>,
    /// The patterns and their marks, as one text.
    cache_key: String,
    trusted_commit: Option<String>,
    /// Files whose kind is known to be other than their path says.
    exceptions: HashMap<String, Kind>,
}

impl FileKinds {
    /// The conventions, amended by the text of a repository's top-level `.gitattributes`.
    pub fn with_attributes(text: &str) -> Self {
        let (mut patterns, mut marks, mut cache_key) = (Vec::new(), Vec::new(), String::new());
        for line in text.lines() {
            let mut words = line.split_whitespace();
            let Some(pattern) = words.next().filter(|word| !word.starts_with('#')) else { continue };
            for mark in words.filter_map(mark) {
                let anchor = if pattern.contains('/') { "" } else { "**/" };
                // git too ignores a pattern that it cannot read.
                if let Ok(glob) = globs::compile(&format!("{anchor}{}", pattern.trim_start_matches('/'))) {
                    cache_key += &format!("{glob} {mark:?}\n");
                    patterns.push(glob);
                    marks.push(mark);
                }
            }
        }
        Self { patterns: GlobSet::new(patterns).unwrap_or_default(), marks, cache_key, ..Self::default() }
    }

    /// For judging a change, whose paths exempt its files only as far as this commit bears them out.
    #[must_use]
    pub fn trusting(self, commit: impl ToString) -> Self {
        Self { trusted_commit: Some(commit.to_string()), ..self }
    }

    /// For reading what was merged long ago, whose paths are taken at their word.
    #[must_use]
    pub fn for_history(&self) -> Self {
        Self { trusted_commit: None, ..self.clone() }
    }

    /// The commit given to [`Self::trusting`].
    pub fn trusted_commit(&self) -> Option<&str> {
        self.trusted_commit.as_deref()
    }

    /// The same, except that these files have these kinds.
    #[must_use]
    pub fn except<'a>(&self, files: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        let mut kinds = self.clone();
        let differing = files.into_iter().filter(|&(path, kind)| self.of(path) != kind);
        kinds.exceptions.extend(differing.map(|(path, kind)| (path.to_owned(), kind)));
        kinds
    }

    /// Equal for two values with the same attributes; for keying caches.
    pub fn key(&self) -> &str {
        &self.cache_key
    }

    /// The kind of the file at `path`, relative to the repository's root.
    pub fn of(&self, path: &str) -> Kind {
        self.exceptions.get(path).copied().unwrap_or_else(|| self.by_conventions(path, |_| true))
    }

    /// Like [`Self::of`], but a convention makes a file vendored or generated only if its precedent `exists`.
    pub fn given_precedents(&self, path: &str, mut exists: impl FnMut(Precedent) -> bool) -> Kind {
        self.by_conventions(path, |convention| precedent(convention, path).is_none_or(&mut exists))
    }

    /// `applies` may rule out a convention, by its place in [`CONVENTIONS`].
    fn by_conventions(&self, path: &str, mut applies: impl FnMut(usize) -> bool) -> Kind {
        static CONVENTIONAL: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new(CONVENTIONS.iter().map(|(_, pattern)| pattern)).expect("the patterns are valid")
        });
        let matched = self.patterns.matches(path);
        let marked = |kind: Kind| {
            let last = matched.iter().rev().map(|&at| self.marks[at]).find(|mark| mark.kind == kind);
            last.map(|mark| mark.is_set)
        };
        let declared = ATTRIBUTES.iter().map(|&(_, kind)| kind).find(|&kind| marked(kind) == Some(true));
        let conventional = || {
            let conventions = CONVENTIONAL.matches(path).into_iter().filter(|&convention| applies(convention));
            conventions.map(|convention| CONVENTIONS[convention].0).find(|&kind| marked(kind) != Some(false))
        };
        let plain = || if Language::of(path).is_some() { Kind::Source } else { Kind::Other };
        declared.or_else(conventional).unwrap_or_else(plain)
    }
}

/// A lock file or a source map needs none, since it holds no code.
fn precedent(convention: usize, path: &str) -> Option<Precedent<'_>> {
    static EXEMPTING: LazyLock<Vec<Option<Regex>>> = LazyLock::new(|| {
        let compile = |(kind, pattern): &(Kind, &str)| {
            matches!(kind, Kind::Vendored | Kind::Generated).then(|| Regex::new(pattern).expect("the pattern is valid"))
        };
        CONVENTIONS.iter().map(compile).collect()
    });
    let found = EXEMPTING[convention].as_ref()?.find(path)?;
    match path[..found.end()].strip_suffix('/') {
        Some(folder) => Some(Precedent::Folder(folder)),
        None => Language::of(path).map(|_| Precedent::Ending(found.as_str())),
    }
}

/// Whether the file is, by convention, source or a test in a known language.
pub fn is_code(path: &str) -> bool {
    Language::of(path).is_some() && matches!(FileKinds::default().of(path), Kind::Source | Kind::Test)
}

fn mark(attribute: &str) -> Option<Mark> {
    let (name, value) = attribute.split_once('=').unwrap_or((attribute, "true"));
    let bare = name.trim_start_matches(['-', '!']);
    let (_, kind) = ATTRIBUTES.iter().find(|(known, _)| *known == bare)?;
    Some(Mark { kind: *kind, is_set: bare == name && value != "false" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conventions_tell_kinds() {
        for (path, kind) in [
            ("src/click/testing.py", Kind::Source),
            ("src/latest/contest.py", Kind::Source),
            ("src/gen-ai/chat.py", Kind::Source),
            ("src/abTest/split.js", Kind::Source),
            ("bin/deploy", Kind::Source),
            ("contracts/Vault.sol", Kind::Source),
            ("app/src/androidTest/Login.kt", Kind::Test),
            ("pkg/order_test.go", Kind::Test),
            ("core/src/test/java/Helper.java", Kind::Test),
            ("web/cart.spec.tsx", Kind::Test),
            ("web/Cart.cy.tsx", Kind::Test),
            ("features/step_definitions/pay.js", Kind::Test),
            ("features/steps/pay.py", Kind::Test),
            ("src/features/support/Chat.tsx", Kind::Source),
            ("docs/conf.py", Kind::Docs),
            ("LICENSE-MIT", Kind::Docs),
            ("requirements.txt", Kind::Other),
            ("web/package-lock.json", Kind::Generated),
            ("vendor/zlib/test/example.c", Kind::Vendored),
        ] {
            assert_eq!(FileKinds::default().of(path), kind, "{path}");
        }
    }

    #[test]
    fn the_last_attribute_line_wins_over_conventions() {
        let kinds = FileKinds::with_attributes(
            "api/** linguist-generated\r\napi/own.go -linguist-generated\nvendor/** linguist-vendored=false",
        );
        assert_eq!(kinds.of("api/v1/client.go"), Kind::Generated);
        assert_eq!(kinds.of("api/own.go"), Kind::Source);
        assert_eq!(kinds.of("vendor/ours.go"), Kind::Source);
    }
}
