//! Files of settings, whatever their syntax, as lists of keys and texts.

use itertools::Itertools;
use patchgate_core::{Language, pattern};
use patchgate_syntax::lexer::{Lexer, State, Token, TokenKind};
use patchgate_syntax::lines::indent;
use quick_xml::events::{BytesStart, Event};
use serde_json::Value;

/// One text of a setting. A list gives an entry for each item.
pub(super) struct Entry {
    /// The keys that lead to it, separated by slashes.
    path: String,
    /// `None` if a script computes it.
    pub value: Option<String>,
}

impl Entry {
    pub fn new(path: impl Into<String>, value: &str) -> Self {
        Self { path: path.into(), value: Some(value.to_owned()) }
    }

    pub fn computed(path: impl Into<String>) -> Self {
        Self { path: path.into(), value: None }
    }

    /// Whether its path has the parts of `key` in order, and ends with the last.
    pub fn is_under(&self, key: &str) -> bool {
        let mut own = self.path.rsplit('/');
        let mut wanted = key.rsplit('/');
        own.next() == wanted.next() && wanted.all(|part| own.any(|other| other == part))
    }

    pub fn is_within(&self, section: &str) -> bool {
        self.path.split('/').any(|part| part == section)
    }
}

/// The entries of the file called `name`, each under the key `root`. `None` if it does not parse.
pub(super) fn entries(name: &str, text: &str, root: &str) -> Option<Vec<Entry>> {
    Some(match name.rsplit('.').next().unwrap_or(name) {
        "toml" => flatten(&toml::from_str(text).ok()?, root),
        "yml" | "yaml" => flatten(&serde_saphyr::from_str(text).ok()?, root),
        "properties" => ini(&text.replace("\r\n", "\n").replace("\\\n", ""), root),
        "cfg" if name == "gcovr.cfg" => ini(&without_comments(text), root),
        "coveragerc" | "cfg" | "ini" => ini(text, root),
        "xml" | "dist" | "runsettings" | "props" => xml(text, root)?,
        "simplecov" | "rb" => simplecov(text, root),
        "gradle" | "kts" => gradle(text, root),
        _ => javascript(text, root),
    })
}

fn flatten(value: &Value, path: &str) -> Vec<Entry> {
    match value {
        Value::String(text) => text.lines().map(|line| Entry::new(path, line)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| flatten(item, path)).collect(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, item)| flatten(item, &format!("{path}/{key}"))).collect()
        }
        _ => Vec::new(),
    }
}

/// A value goes on over the lines that are indented deeper than its key, as Python's configparser has it.
fn ini(text: &str, root: &str) -> Vec<Entry> {
    let (mut section, mut path, mut entries) = (root.to_owned(), String::new(), Vec::new());
    let mut key_indent = usize::MAX;
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        let value = if indent(line) > key_indent {
            line
        } else if let Some(name) = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (section, key_indent) = (format!("{root}/{}", name.replace(':', "/")), usize::MAX);
            continue;
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            (path, key_indent) = (format!("{section}/{}", key.trim()), indent(line));
            value
        } else {
            continue;
        };
        let value = value.trim().trim_end_matches('\\');
        entries.extend((!value.is_empty()).then(|| Entry::new(&path, value)));
    }
    entries
}

fn without_comments(text: &str) -> String {
    pattern!(r"(?m)(^|[ \t])#.*").replace_all(text, "").into_owned()
}

/// A Maven plugin's element takes the plugin's name, since other plugins have `excludes` too.
fn xml(text: &str, root: &str) -> Option<Vec<Entry>> {
    let (mut reader, mut open, mut entries) = (quick_xml::Reader::from_str(text), vec![root.to_owned()], Vec::new());
    let mut files_below = String::new();
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                open.push(element.local_name().into_inner().to_owned());
                files_below = files_below_directory(&element);
            }
            Event::End(_) => drop(open.pop()),
            Event::Text(text) if !text.trim().is_empty() => match &mut open[..] {
                [.., plugin, element] if element == "artifactId" => text.trim().clone_into(plugin),
                _ => entries.push(Entry::new(open.join("/"), &format!("{}{files_below}", text.trim()))),
            },
            Event::Eof => return Some(entries),
            _ => {}
        }
    }
}

/// PHPUnit's `<directory>` stands only for the files whose names have its prefix and its suffix.
fn files_below_directory(element: &BytesStart) -> String {
    if element.local_name().into_inner() != "directory" {
        return String::new();
    }
    let attribute = |name| element.try_get_attribute(name).ok().flatten().map(|found| found.value).unwrap_or_default();
    format!("/**/{}*{}", attribute("prefix"), attribute("suffix"))
}

/// The arguments of SimpleCov's calls: strings under the call's name, and regular expressions under `NAME_regex`.
fn simplecov(text: &str, root: &str) -> Vec<Entry> {
    // Minitest has a `skip` too, so only SimpleCov's own lines and blocks are read.
    let mut block_indent = None;
    let is_simplecovs = |line: &&str| {
        if block_indent.is_none_or(|start| indent(line) <= start) {
            block_indent = line.contains("SimpleCov").then(|| indent(line));
        }
        block_indent.is_some()
    };
    let text = without_comments(text).lines().filter(|line| !line.trim().is_empty()).filter(is_simplecovs).join("\n");

    let mut entries = Vec::new();
    if pattern!(r#"(start|load_profile)[ (]+["':]rails\b"#).is_match(&text) {
        entries.push(Entry::new(format!("{root}/skip_regex"), "^(config|db)/"));
    }
    // A line's end ends the arguments, unless it follows a comma or an opening bracket.
    let argument = pattern!(
        r#"(?x) ^ (?:[(\[,]\s* | [\ \t])* (?:
            "(?<text>[^"\#\n]+)" | '(?<plain>[^'\n]+)' | %w[\[(](?<words>[^\])]*)[\])]
            | %r\{(?<braced>[^}\n]+)\} | /(?<slashed>(?:\\.|[^/\n])+)/ )"#
    );
    for call in pattern!(r"(?m)(?:^|[{;.])[ \t]*(add_filter|skip|cover)\b").captures_iter(&text) {
        let (key, mut rest) = (format!("{root}/{}", &call[1]), &text[call.get_match().end()..]);
        while let Some(found) = argument.captures(rest) {
            let group = |name| found.name(name).map(|group| group.as_str());
            let words = group("words").into_iter().flat_map(str::split_whitespace);
            entries.extend(words.chain(group("text")).chain(group("plain")).map(|text| Entry::new(&key, text)));
            entries.extend(group("braced").or(group("slashed")).map(|regex| Entry::new(format!("{key}_regex"), regex)));
            rest = &rest[found[0].len()..];
        }
        if !pattern!(r"^(,?\s*[\])}]|[ \t]*(\n|$))").is_match(rest) {
            entries.push(Entry::computed(key));
        }
    }
    entries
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
                entries.push(Entry::new(format!("{root}/exclude"), &String::from_utf8_lossy(glob)));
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
        let path = || keys.iter().flatten().join("/");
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
            (TokenKind::Word | TokenKind::Text, _) => entries.push(Entry::computed(path())),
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
