//! The flags of `go test` and of its test binaries: <https://pkg.go.dev/cmd/go#hdr-Testing_flags>

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use itertools::Itertools;
use patchgate_core::{Context, Result};

use crate::runners::support;

/// Flags that decide what is built: <https://pkg.go.dev/cmd/go#hdr-Compile_packages_and_dependencies>
const BUILD_SWITCHES: &[&str] = &["asan", "linkshared", "msan", "race", "trimpath"];
const BUILD_SETTINGS: &[&str] = &[
    "asmflags",
    "buildmode",
    "compiler",
    "gccgoflags",
    "gcflags",
    "installsuffix",
    "ldflags",
    "mod",
    "modfile",
    "overlay",
    "pgo",
    "tags",
    "toolexec",
    "vet",
];

/// The value of a flag, with one dash or two. For a switch it is meaningless, unless it is `false`.
pub fn value(words: &[OsString], name: &str) -> Option<String> {
    support::flag(words, &[&format!("-{name}"), &format!("--{name}")])
}

pub fn is_on(words: &[OsString], name: &str) -> bool {
    value(words, name).is_some_and(|value| value != "false")
}

/// The name of the flag that a word starts, and whether its value is in the same word.
fn name_in(word: &OsString) -> Option<(&str, bool)> {
    let flag = word.to_str()?.strip_prefix('-')?.trim_start_matches('-');
    Some(flag.split_once('=').map_or((flag, false), |(name, _)| (name, true)))
}

/// The words before `-args`, after which all belong to the test binary.
pub fn for_go(words: &[OsString]) -> &[OsString] {
    let end = words.iter().position(|word| name_in(word) == Some(("args", false)));
    &words[..end.unwrap_or(words.len())]
}

/// The words without a flag that takes a value.
pub fn without(words: &[OsString], name: &str) -> Vec<OsString> {
    let mut words = words.iter();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match name_in(word).filter(|(found, _)| *found == name) {
            Some((_, has_value)) => _ = (!has_value).then(|| words.next()),
            None => kept.push(word.clone()),
        }
    }
    kept
}

/// Takes `-C FOLDER` from before or right after the verb, the only places where go allows it.
pub fn split_folder(words: &[OsString]) -> (PathBuf, Vec<OsString>) {
    let at = words.iter().take(2).position(|word| name_in(word).is_some_and(|(name, _)| name == "C"));
    match at.and_then(|at| value(&words[at..words.len().min(at + 2)], "C")) {
        Some(folder) => (folder.into(), without(words, "C")),
        None => (".".into(), words.to_vec()),
    }
}

/// The build flags among the words, each as one word.
pub fn of_the_build(words: &[OsString]) -> Vec<String> {
    let switches = BUILD_SWITCHES.iter().filter(|name| is_on(words, name)).map(|name| format!("-{name}"));
    // These may be given once for each pattern of packages.
    let settings = words.iter().enumerate().filter_map(|(at, word)| {
        let (name, has_value) = name_in(word).filter(|(name, _)| BUILD_SETTINGS.contains(name))?;
        let given = words.get(at..at + if has_value { 1 } else { 2 })?;
        Some(format!("-{name}={}", value(given, name)?))
    });
    switches.chain(settings).collect()
}

/// Splits a setting as go does: at spaces, but for a word that starts with a quote. Nothing is escaped.
pub fn split_quoted(mut text: &str) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let split = match first {
            '\'' | '"' => text[1..].split_once(first),
            _ => text.split_once(char::is_whitespace),
        };
        let (word, rest) = split.unwrap_or((text, ""));
        words.push(word.to_owned());
        text = rest;
    }
    words
}

/// The flag that has go start a program through one of our hooks.
pub fn exec_through(hook: &str) -> Result<String> {
    let ours = env::current_exe().context("cannot find patchgate's own path")?.display().to_string();
    let quote = if ours.contains('\'') { '"' } else { '\'' };
    Ok(format!("-exec={quote}{ours}{quote} collect --hook {hook} --"))
}

/// The value of `-run` that selects one test or subtest.
pub fn pattern_for(name: &str) -> String {
    name.split('/').map(|part| format!("^{}$", regex::escape(part))).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        split_quoted(line).into_iter().map(Into::into).collect()
    }

    #[test]
    fn keeps_only_the_flags_of_the_build() {
        let given = words("-race -count 2 --tags e2e ./... -ldflags '-X a=b' -trimpath=false -mod=mod -args -tags no");
        assert_eq!(of_the_build(for_go(&given)), ["-race", "-tags=e2e", "-ldflags=-X a=b", "-mod=mod"]);
    }

    #[test]
    fn finds_the_folder_before_or_after_the_verb() {
        for line in ["-C api test ./...", "test -C api ./...", "-C=api test ./..."] {
            assert_eq!(split_folder(&words(line)), ("api".into(), words("test ./...")));
        }
    }
}
