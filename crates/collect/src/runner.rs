//! The test runners, and how to tell from a command which one it starts.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::ValueEnum;
use patchgate_core::files;
use patchgate_core::files::MIB;

/// A test runner that `collect` has a recipe for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Runner {
    Pytest,
    Jest,
    Vitest,
    Go,
    #[value(alias = "nextest")]
    Cargo,
    Maven,
    Gradle,
    Ctest,
    Phpunit,
    Rspec,
}

impl Runner {
    /// As `--runner` spells it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The runner that a command names, as in `uv run pytest`, or that its package script does.
    pub fn recognise(program: &OsStr, arguments: &[OsString]) -> Option<Self> {
        let words: Vec<_> = [program].into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect();
        Self::named_in(&words.join(OsStr::new(" ")).to_string_lossy(), Path::new("."), MAX_SCRIPT_DEPTH)
    }

    /// The runner behind the script `test` of the package in `folder`.
    pub(crate) fn of_package(folder: &Path) -> Option<Self> {
        Self::named_in("npm test", folder, MAX_SCRIPT_DEPTH)
    }

    fn named_in(line: &str, folder: &Path, depth: u8) -> Option<Self> {
        let words: Vec<&str> = line.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c)).collect();
        words.iter().enumerate().find_map(|(at, word)| {
            let rest = &words[at + 1..];
            let then = |names: &[&str]| rest.iter().any(|word| names.contains(word));
            match program_name(word).as_str() {
                "pytest" | "py.test" | "pytest-3" => Some(Self::Pytest),
                "jest" => Some(Self::Jest),
                "react-scripts" | "craco" if then(&["test"]) => Some(Self::Jest),
                "vitest" => Some(Self::Vitest),
                "go" if then(&["test"]) => Some(Self::Go),
                "gotestsum" => Some(Self::Go),
                "cargo" if then(&["test", "t", "nextest"]) => Some(Self::Cargo),
                "cargo-nextest" => Some(Self::Cargo),
                "mvn" | "mvnw" => Some(Self::Maven),
                "gradle" | "gradlew" => Some(Self::Gradle),
                "ctest" => Some(Self::Ctest),
                "phpunit" => Some(Self::Phpunit),
                "rspec" => Some(Self::Rspec),
                "npm" | "pnpm" | "yarn" => Self::in_script("package.json", rest, folder, depth),
                "composer" => Self::in_script("composer.json", rest, folder, depth),
                _ => None,
            }
        })
    }

    fn in_script(manifest: &str, words: &[&str], folder: &Path, depth: u8) -> Option<Self> {
        let text = files::read_text(&folder.join(manifest), 16 * MIB).ok()?;
        let package: serde_json::Value = serde_json::from_str(&text).ok()?;
        let script = |name: &&str| package["scripts"].get(if *name == "t" { "test" } else { name });
        let lines = words.iter().find_map(script)?;
        let line = lines.as_str().map_or_else(|| lines.to_string(), str::to_owned);
        Self::named_in(&line, folder, depth.checked_sub(1)?)
    }
}

/// Scripts may call each other in a circle.
const MAX_SCRIPT_DEPTH: u8 = 4;

/// `jest` for `node_modules/.bin/jest.cmd` and for `jest@30`.
pub(crate) fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or(&name);
    let endings = [".exe", ".cmd", ".bat", ".js", ".mjs", ".phar"];
    endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).to_owned()
}
