//! Reads which package is pinned to which version, line by line, from the usual lock files.

use std::sync::LazyLock;

use regex::Regex;

/// One package at one version.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pin<'t> {
    pub package: &'t str,
    pub version: &'t str,
    /// Where the version stands.
    pub line: u32,
}

/// For each kind of file, a pattern of its name, and patterns of the lines that name a package, give a version, or both.
/// A version belongs to the package named last.
const FORMATS: &[(&str, &[&str])] = &[
    (
        r"(uv|poetry|pdm|Cargo)\.lock|pylock\..*toml",
        &[r#"^name = "(?<package>[^"]+)""#, r#"^version = "(?<version>[^"]+)""#],
    ),
    (
        r"package-lock\.json|npm-shrinkwrap\.json|Pipfile\.lock",
        &[r#"^ +"(?:.*node_modules/)?(?<package>[^"]*)": \{"#, r#"^ {6,}"version": "=*(?<version>[^"]+)""#],
    ),
    (r"packages\.lock\.json", &[r#"^ +"(?<package>[^"]+)": \{"#, r#"^ +"resolved": "(?<version>[^"]+)""#]),
    (r"composer\.lock", &[r#"^ {12}"name": "(?<package>[^"]+)""#, r#"^ {12}"version": "v?(?<version>[^"]+)""#]),
    (r"yarn\.lock", &[r#"^"?(?<package>@?[^@ "]+)@"#, r#"^  version:? "?(?<version>[^"]+)"#]),
    (r"pnpm-lock\.yaml", &[r"^  '?/?(?<package>(?:@[^/]+/)?[^@/ ']+)[@/](?<version>[0-9][^:'(_]*)"]),
    (r"bun\.lock", &[r#"^ +"[^"]+": \["(?<package>@?[^@"]+)@(?<version>[^"]+)""#]),
    (r"go\.mod", &[r"^(?:require |\t)(?<package>[^ ]+) (?<version>v[0-9][^ ]*)"]),
    // Sums decide no version: `go.mod` does.
    (r"go\.(work\.)?sum", &[]),
    (r"Gemfile\.lock|gems\.locked", &[r"^    (?<package>[^ ]+) \((?<version>[^)]+)\)"]),
    (r".*gradle\.lockfile", &[r"^(?<package>[^:]+:[^:]+):(?<version>[^=]+)="]),
    (r".*(requirements|constraints).*\.txt", &[r"^(?<package>[A-Za-z0-9_.-]+)(?:\[.*\])? *== *(?<version>[^ ;\\]+)"]),
];

/// How one kind of lock file is read.
pub(crate) struct LockFormat(&'static [&'static str]);

impl LockFormat {
    pub fn of(path: &str) -> Option<Self> {
        static NAMES: LazyLock<Vec<Regex>> =
            LazyLock::new(|| FORMATS.iter().map(|(name, _)| pattern(&format!("(^|/)({name})$"))).collect());
        let may_be_one =
            path.contains("lock") || [".mod", ".sum", ".txt", "wrap.json"].iter().any(|end| path.ends_with(end));
        let known = may_be_one.then(|| NAMES.iter().position(|name| name.is_match(path)))??;
        Some(Self(FORMATS[known].1))
    }

    pub fn pins<'t>(&self, text: &'t str) -> Vec<Pin<'t>> {
        let patterns: Vec<Regex> = self.0.iter().map(|line| pattern(line)).collect();
        let (mut pins, mut package) = (Vec::new(), None);
        for (text, line) in text.lines().zip(1..) {
            let Some(parts) = patterns.iter().find_map(|pattern| pattern.captures(text)) else { continue };
            package = parts.name("package").map(|name| name.as_str()).or(package);
            if let Some(version) = parts.name("version") {
                // npm lists the project itself under the empty name.
                let named = package.take().filter(|name| !name.is_empty());
                pins.extend(named.map(|package| Pin { package, version: version.as_str(), line }));
            }
        }
        pins
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
