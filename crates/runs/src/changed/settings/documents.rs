//! Files of settings, whatever their syntax, as lists of keys and texts.

use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::Language;
use patchgate_syntax::lexer::{Lexer, State, Token, TokenKind};
use quick_xml::events::Event;
use regex::Regex;
use serde_json::Value;

/// One text of a setting. A list gives an entry for each item.
pub(super) struct Entry {
    /// The keys that lead to it, separated by dots.
    path: String,
    /// `None` if a script computes it.
    pub value: Option<String>,
}

impl Entry {
    /// Whether its path has the parts of `key` in order, and ends with the last.
    pub fn is_under(&self, key: &str) -> bool {
        let mut own = self.path.rsplit('.');
        let mut wanted = key.rsplit('.');
        own.next() == wanted.next() && wanted.all(|part| own.any(|other| other == part))
    }

    fn new(path: impl Into<String>, value: &str) -> Self {
        Self { path: path.into(), value: Some(value.to_owned()) }
    }
}

/// The entries of the file called `name`, each under the key `root`.
pub(super) fn entries(name: &str, text: &str, root: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    match name.rsplit('.').next().unwrap_or(name) {
        "toml" => flatten(&toml::from_str(text).unwrap_or_default(), root, &mut entries),
        "yml" | "yaml" => flatten(&serde_saphyr::from_str(text).unwrap_or_default(), root, &mut entries),
        "coveragerc" | "cfg" | "ini" | "properties" => entries = ini(text, root),
        "xml" | "dist" | "runsettings" | "props" => entries = xml(text, root),
        "simplecov" | "rb" => entries = simplecov(text, root),
        "gradle" | "kts" => entries = gradle(text, root),
        _ => entries = javascript(text, root),
    }
    entries
}

fn flatten(value: &Value, path: &str, entries: &mut Vec<Entry>) {
    match value {
        Value::String(text) => entries.extend(text.lines().map(|line| Entry::new(path, line))),
        Value::Array(items) => items.iter().for_each(|item| flatten(item, path, entries)),
        Value::Object(fields) => fields.iter().for_each(|(key, item)| flatten(item, &format!("{path}.{key}"), entries)),
        _ => {}
    }
}

/// A value goes on over indented lines, as Python's configparser has it.
fn ini(text: &str, root: &str) -> Vec<Entry> {
    let (mut section, mut path, mut entries) = (root.to_owned(), String::new(), Vec::new());
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let value = if line.starts_with(char::is_whitespace) {
            line
        } else if let Some(name) = line.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = format!("{root}.{}", name.replace(':', "."));
            continue;
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            path = format!("{section}.{}", key.trim());
            value
        } else {
            continue;
        };
        let value = value.trim().trim_end_matches('\\');
        entries.extend((!value.is_empty()).then(|| Entry::new(&path, value)));
    }
    entries
}

/// A Maven plugin's element takes the plugin's name, since other plugins have `excludes` too.
fn xml(text: &str, root: &str) -> Vec<Entry> {
    let (mut reader, mut open, mut entries) = (quick_xml::Reader::from_str(text), vec![root.to_owned()], Vec::new());
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => open.push(element.local_name().into_inner().to_owned()),
            Ok(Event::End(_)) => drop(open.pop()),
            Ok(Event::Text(text)) if !text.trim().is_empty() => match &mut open[..] {
                [.., plugin, element] if element == "artifactId" => text.trim().clone_into(plugin),
                _ => entries.push(Entry::new(open.join("."), text.trim())),
            },
            Ok(Event::Eof) | Err(_) => return entries,
            Ok(_) => {}
        }
    }
}

/// The arguments of `add_filter`, under the keys `text` and `regex`.
fn simplecov(text: &str, root: &str) -> Vec<Entry> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["'](?<text>[^"']+)["']|%r\{(?<braced>[^}]+)\}|/(?<slashed>(?:\\.|[^/])+)/"#)
            .expect("the pattern is valid")
    });
    let calls = text.lines().filter_map(|line| line.trim().trim_start_matches("SimpleCov.").strip_prefix("add_filter"));
    // A block decides for itself.
    let arguments =
        calls.filter(|call| !call.contains('|') || call.contains("%r")).flat_map(|call| ARGUMENT.captures_iter(call));
    let entry = |argument: regex::Captures| match argument.name("text") {
        Some(text) => Some(Entry::new(format!("{root}.text"), text.as_str())),
        None => {
            Some(Entry::new(format!("{root}.regex"), argument.name("braced").or(argument.name("slashed"))?.as_str()))
        }
    };
    arguments.filter_map(entry).collect()
}

/// The globs after an `exclude`, in what a JaCoCo task sets its `classDirectories` to.
fn gradle(text: &str, root: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let (mut depth, mut setting_depth, mut excludes) = (0, None, false);
    for token in tokens(Language::Groovy, text) {
        match (token.kind, token.text) {
            (TokenKind::Punctuation, b"(" | b"[" | b"{") => depth += 1,
            (TokenKind::Punctuation, b")" | b"]" | b"}") => {
                depth -= 1;
                if setting_depth.is_some_and(|start| depth <= start) {
                    (setting_depth, excludes) = (None, false);
                }
            }
            (TokenKind::Word, b"classDirectories") => setting_depth = setting_depth.or(Some(depth)),
            (TokenKind::Word, b"exclude" | b"excludes") => excludes = setting_depth.is_some(),
            (TokenKind::Word, _) => excludes = false,
            (TokenKind::Text, glob) if excludes => {
                entries.push(Entry::new(format!("{root}.exclude"), &String::from_utf8_lossy(glob)));
            }
            _ => {}
        }
    }
    entries
}

/// The strings in the object literals of a script, or of JSON.
fn javascript(text: &str, root: &str) -> Vec<Entry> {
    let tokens = tokens(Language::JavaScript, text);
    let is = |at: usize, texts: &[&[u8]]| {
        tokens.get(at).is_some_and(|token| token.kind != TokenKind::Text && texts.contains(&token.text))
    };
    // For each open bracket, the key whose value is being read in it.
    let mut keys = vec![Some(root.to_owned())];
    let mut entries = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let text = String::from_utf8_lossy(token.text);
        let path = || keys.iter().flatten().join(".");
        match (token.kind, token.text) {
            (TokenKind::Punctuation, b"(" | b"[" | b"{") => keys.push(None),
            (TokenKind::Punctuation, b")" | b"]" | b"}") if keys.len() > 1 => drop(keys.pop()),
            (TokenKind::Punctuation, b",") if keys.len() > 1 => keys.last_mut().into_iter().for_each(|key| *key = None),
            (TokenKind::Word | TokenKind::Text, _)
                if keys.len() > 1 && is(at + 1, &[b":"]) && is(at - 1, &[b"{", b","]) =>
            {
                keys.last_mut().into_iter().for_each(|key| *key = Some(text.to_string()));
            }
            (TokenKind::Text, _) if at > 0 && is(at - 1, &[b":", b"[", b","]) && is(at + 1, &[b",", b"]", b"}"]) => {
                entries.push(Entry::new(path(), &text.replace(r"\\", r"\")));
            }
            (TokenKind::Word | TokenKind::Text, _) => entries.push(Entry { path: path(), value: None }),
            _ => {}
        }
    }
    entries
}

fn tokens(language: Language, text: &str) -> Vec<Token<'_>> {
    let (lexer, mut state, mut tokens) = (Lexer::new(Some(language)), State::default(), Vec::new());
    for line in text.lines() {
        state = lexer.line(line.as_bytes(), state, |token| tokens.push(token));
    }
    tokens
}
