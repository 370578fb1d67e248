//! The arguments of `cargo test` and `cargo nextest run`.

use std::ffi::OsString;
use std::{env, fs};

use cargo_config2::Config;
use serde::{Deserialize, Serialize};

use crate::runners::support::flag;

/// Flags before the verb that take a value.
const GLOBAL_SETTINGS: &[&str] = &["--color", "--config", "-C", "-Z"];
/// Flags that decide what is built, but not which targets: <https://doc.rust-lang.org/cargo/commands/cargo-test.html>
const FEATURE_SWITCHES: &[&str] = &["--all-features", "--no-default-features", "--release", "-r"];
const FEATURE_SETTINGS: &[&str] = &["--features", "-F", "--manifest-path", "--target"];
const OTHER_SWITCHES: &[&str] = &["--all", "--frozen", "--ignore-rust-version", "--locked", "--offline", "--workspace"];
const OTHER_SETTINGS: &[&str] = &["--config", "--exclude", "--package", "-p", "-Z"];

/// A command of cargo's that runs tests.
pub struct Arguments {
    pub words: Vec<OsString>,
    /// The place of `test`, or of nextest's `run`.
    verb: usize,
    pub is_nextest: bool,
}

/// What the tests were built with, in the words of `cargo test`.
#[derive(Default, Serialize, Deserialize)]
pub struct Build {
    /// Such as `+nightly`.
    pub toolchain: Option<String>,
    /// Features and the like, which matter to a single test too.
    pub features: Vec<String>,
    /// Packages and settings.
    pub others: Vec<String>,
}

impl Arguments {
    /// None if they run no tests.
    pub fn read(given: &[OsString], config: Option<&Config>) -> Option<Self> {
        let mut words = given.to_vec();
        let first = first_operand(&words, 0)?;
        let alias =
            config.and_then(|config| config.alias.get(words[first].to_str()?)).filter(|_| words[first] != "test");
        if let Some(alias) = alias {
            words.splice(first..=first, alias.list.iter().map(OsString::from));
        }
        let first = first_operand(&words, 0)?;
        let is_nextest = words[first] == "nextest";
        let verbs = if is_nextest { ["run", "r"] } else { ["test", "t"] };
        let verb = words.iter().skip(first).position(|word| verbs.iter().any(|verb| word == verb))? + first;
        let arguments = Self { words, verb, is_nextest };
        let only_builds = ["--no-run", "--help", "-h"].iter().any(|flag| arguments.has(flag));
        let only_lists = arguments.words.iter().any(|word| word == "--list");
        Some(arguments).filter(|_| (is_nextest || verb == first) && !only_builds && !only_lists)
    }

    /// The words before `--`, after which all belong to the test binaries.
    pub fn for_cargo(&self) -> &[OsString] {
        &self.words[..self.words.iter().position(|word| word == "--").unwrap_or(self.words.len())]
    }

    pub fn has(&self, name: &str) -> bool {
        flag(self.for_cargo(), &[name]).is_some()
    }

    /// Each value of a flag that may be repeated.
    pub fn values(&self, name: &str) -> Vec<String> {
        self.settings().filter(|(found, _)| found == name).map(|(_, value)| value).collect()
    }

    /// Each flag with what may be its value: `--name=value`, `--name value` or `-nvalue`.
    fn settings(&self) -> impl Iterator<Item = (String, String)> {
        let words = self.for_cargo();
        words.iter().enumerate().filter_map(move |(at, word)| {
            let word = word.to_str().filter(|word| word.starts_with('-'))?;
            let next = words.get(at + 1).and_then(|next| next.to_str()).unwrap_or_default();
            let glued = if word.starts_with("--") { word.split_once('=') } else { word.split_at_checked(2) };
            let (name, value) = glued.filter(|(_, value)| !value.is_empty()).unwrap_or((word, next));
            Some((name.to_owned(), value.trim_start_matches('=').to_owned()))
        })
    }

    pub fn with_flag(&self, flag: &str) -> Vec<OsString> {
        let mut words = self.words.clone();
        words.insert(self.verb + 1, flag.into());
        words
    }

    pub fn build(&self) -> Build {
        let toolchain = self.words.first().and_then(|word| word.to_str()).filter(|word| word.starts_with('+'));
        let mut build = Build { toolchain: toolchain.map(str::to_owned), ..Build::default() };
        // nextest's own `--profile` is about running.
        let profile = if self.is_nextest { "--cargo-profile" } else { "--profile" };
        for (name, value) in self.settings() {
            match name.as_str() {
                found if found == profile => build.others.extend(["--profile".into(), value]),
                found if FEATURE_SWITCHES.contains(&found) => build.features.push(name),
                found if FEATURE_SETTINGS.contains(&found) => build.features.extend([name, value]),
                found if OTHER_SWITCHES.contains(&found) => build.others.push(name),
                found if OTHER_SETTINGS.contains(&found) => build.others.extend([name, value]),
                _ => {}
            }
        }
        build
    }

    /// Whether the user chose if a failure stops the run. By default it does, in both runners.
    pub fn chooses_fail_fast(&self) -> bool {
        let flags = ["--fail-fast", "--no-fail-fast", "--max-fail", "--ff", "--nff"];
        flags.iter().any(|flag| self.has(flag)) || (self.is_nextest && self.nextest_profile_sets("fail-fast"))
    }

    fn nextest_profile_sets(&self, key: &str) -> bool {
        let here = env::current_dir().unwrap_or_default();
        let text = here.ancestors().find_map(|folder| fs::read_to_string(folder.join(".config/nextest.toml")).ok());
        let settings: toml::Table = text.and_then(|text| text.parse().ok()).unwrap_or_default();
        let chosen = flag(self.for_cargo(), &["--profile", "-P"]).or(env::var("NEXTEST_PROFILE").ok());
        let mut profiles = chosen.as_deref().into_iter().chain(["default"]);
        profiles.any(|name| settings.get("profile").and_then(|profiles| profiles.get(name)?.get(key)).is_some())
    }
}

/// The place of the first word that is no flag, no flag's value and no toolchain.
fn first_operand(words: &[OsString], from: usize) -> Option<usize> {
    let word = words.get(from)?.to_string_lossy();
    match word.starts_with(['-', '+']) {
        true => first_operand(words, from + if GLOBAL_SETTINGS.contains(&&*word) { 2 } else { 1 }),
        false => Some(from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<Arguments> {
        Arguments::read(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), None)
    }

    #[test]
    fn keeps_the_flags_of_the_build_and_no_filter() {
        let line = "+beta --config a=1 nextest run -pone --features=x -P ci --cargo-profile fast --lib name -- -r";
        let Build { toolchain, features, others } = read(line).unwrap().build();
        assert_eq!(toolchain.as_deref(), Some("+beta"));
        assert_eq!(features, ["--features", "x"]);
        assert_eq!(others, ["--config", "a=1", "-p", "one", "--profile", "fast"]);
    }

    #[test]
    fn leaves_other_commands_alone() {
        for line in ["build", "run -- test", "xtask test", "test --no-run", "nextest list", "test -- --list"] {
            assert!(read(line).is_none(), "{line}");
        }
    }
}
