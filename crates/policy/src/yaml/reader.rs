//! Reads typed values from the tree, and gathers every problem instead of stopping at the first.

use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use patchgate_core::{Error, Result};

use super::{Data, Key, Node, traps, tree};
use crate::problem::{Code, Problem};
use crate::{MAX_BYTES, problem};

pub struct Reader<'a> {
    source: &'a str,
    problems: Vec<Problem>,
}

/// One `key: value` of a mapping.
#[derive(Clone, Copy)]
pub struct Entry<'n> {
    pub name: &'n str,
    pub key: &'n Node,
    pub value: &'n Node,
}

/// The entries of a mapping whose keys have been checked.
pub struct Fields<'n>(Vec<Entry<'n>>);

impl<'n> Fields<'n> {
    pub fn get(&self, name: &str) -> Option<&'n Node> {
        self.entry(name).map(|entry| entry.value)
    }

    /// The line of the key `name`.
    pub fn line(&self, name: &str) -> u32 {
        self.entry(name).map_or(1, |entry| entry.key.line)
    }

    fn entry(&self, name: &str) -> Option<&Entry<'n>> {
        self.0.iter().find(|entry| entry.name == name)
    }
}

impl Reader<'_> {
    /// What `read` makes of the file, unless it or the parser found any problem.
    pub fn read<T>(name: &str, text: &str, read: impl FnOnce(&mut Reader, &Node) -> T) -> Result<T> {
        if text.len() as u64 > MAX_BYTES {
            return Err(Error::new(format!("{name}: larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        // YAML knows three line endings; the excerpts know one.
        let source = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let mut reader = Reader { source: &source, problems: Vec::new() };
        let root = tree::parse(&source, &mut reader.problems);
        let value = read(&mut reader, &root);
        if reader.problems.is_empty() { Ok(value) } else { Err(problem::report(name, &source, reader.problems)) }
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    /// Reports a problem whose span is within the text of the scalar `node`.
    pub fn report_within(&mut self, node: &Node, problem: Problem) {
        let span = self.locate(node, &problem.span).unwrap_or(node.span.clone());
        self.report(Problem { span, ..problem });
    }

    /// Reports a comment that was probably meant as part of the value, and tells whether it did.
    pub fn report_if_cut_short(&mut self, node: &Node) -> bool {
        let Some(trap) = node.plain().and_then(|_| traps::cut_short(self.source, &node.span)) else { return false };
        self.report(trap);
        true
    }

    /// Quoting, escapes and folding add characters and change white space, but keep the others in order.
    fn locate(&self, node: &Node, span: &Range<usize>) -> Option<Range<usize>> {
        let quoted = node.plain().is_none() && self.source.get(node.span.clone())?.starts_with(['"', '\'']);
        let mut written = self.source.get(node.span.clone())?.char_indices().skip(usize::from(quoted));
        let mut found: Option<Range<usize>> = None;
        let mut end = node.span.start;
        let visible = node.scalar()?.char_indices().filter(|(_, character)| !character.is_whitespace());
        for (at, character) in visible.take_while(|&(at, _)| at < span.end) {
            let (offset, _) = written.find(|&(_, other)| other == character)?;
            let start = node.span.start + offset;
            end = start + character.len_utf8();
            if at >= span.start {
                found.get_or_insert(start..end).end = end;
            }
        }
        Some(found.unwrap_or(end..end))
    }

    pub fn expected<T>(&mut self, node: &Node, what: impl Display) -> Option<T> {
        let found = match &node.data {
            Data::Broken => return None,
            Data::Scalar { text, .. } if text.trim().is_empty() => "nothing".to_owned(),
            Data::Scalar { text, .. } => format!("`{text}`"),
            Data::List(_) => "a list".to_owned(),
            Data::Map(_) => "a mapping".to_owned(),
        };
        self.report(Problem::new(Code::BadValue, node.span.clone(), format_args!("expected {what}, found {found}")));
        None
    }

    pub fn entries<'n>(&mut self, node: &'n Node) -> Vec<Entry<'n>> {
        match &node.data {
            Data::Map(entries) => {
                entries.iter().filter_map(|(key, value)| Some(Entry { name: self.text(key)?, key, value })).collect()
            }
            _ if node.is_null() => Vec::new(),
            _ => self.expected(node, "a mapping of `key: value` lines").unwrap_or_default(),
        }
    }

    /// A mapping that has every required key of `keys`, and no others.
    pub fn fields<'n>(&mut self, node: &'n Node, keys: &[Key]) -> Fields<'n> {
        let names: Vec<_> = keys.iter().map(|key| key.name).collect();
        let (known, unknown): (Vec<_>, Vec<_>) =
            self.entries(node).into_iter().partition(|entry| names.contains(&entry.name));
        for Entry { name, key, .. } in &unknown {
            self.report(
                Problem::new(Code::UnknownKey, key.span.clone(), format_args!("unknown key `{name}`"))
                    .suggest(name, &names),
            );
        }
        let fields = Fields(known);
        let misspelt = |name| unknown.iter().any(|entry| problem::nearest(entry.name, &names) == Some(name));
        if matches!(node.data, Data::Map(_)) || node.is_null() {
            for key in keys.iter().filter(|key| key.required && fields.get(key.name).is_none() && !misspelt(key.name)) {
                self.report(
                    Problem::new(Code::MissingKey, node.span.clone(), format_args!("`{}` is missing", key.name))
                        .help(key.doc),
                );
            }
        }
        fields
    }

    pub fn list<'n>(&mut self, node: &'n Node) -> &'n [Node] {
        match &node.data {
            Data::List(items) => items,
            _ if node.is_null() => &[],
            _ => self.expected(node, "a list, each item after `- `").unwrap_or_default(),
        }
    }

    /// A list, or one value in place of a list of one.
    pub fn one_or_more<'n>(&mut self, node: Option<&'n Node>) -> &'n [Node] {
        match node {
            None => &[],
            Some(Node { data: Data::List(items), .. }) => items,
            Some(node) => std::slice::from_ref(node),
        }
    }

    /// A scalar that is not blank.
    pub fn text<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        if let Some(text) = node.scalar().filter(|text| !text.trim().is_empty()) {
            return Some(text);
        }
        let written = self.source.get(node.span.clone()).filter(|written| written.starts_with("{{"));
        match written.and_then(|written| traps::in_value(written, node.span.clone())) {
            Some(trap) if matches!(node.data, Data::Map(_)) => self.report(trap),
            _ => return self.expected(node, "text"),
        }
        None
    }

    pub fn texts(&mut self, node: Option<&Node>) -> Vec<String> {
        self.one_or_more(node).iter().filter_map(|item| self.text(item).map(str::to_owned)).collect()
    }

    pub fn parsed<T: FromStr>(&mut self, node: &Node, what: &str) -> Option<T> {
        node.scalar().and_then(|text| text.trim().parse().ok()).or_else(|| self.expected(node, what))
    }

    pub fn boolean(&mut self, node: &Node) -> Option<bool> {
        match node.scalar().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Some(true),
            Some("false" | "no" | "off") => Some(false),
            _ => self.expected(node, "`true` or `false`"),
        }
    }

    pub fn word<T: Copy>(&mut self, node: &Node, words: &[(&str, T)]) -> Option<T> {
        let text = self.text(node)?;
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
        if found.is_none() {
            let problem = Problem::new(Code::BadValue, node.span.clone(), format_args!("unknown value `{text}`"));
            self.report(problem.suggest(text, words.iter().map(|(word, _)| word)));
        }
        found.map(|&(_, meaning)| meaning)
    }

    /// Checks the `version` of a policy or of its cases.
    pub fn version(&mut self, fields: &Fields) {
        let Some(node) = fields.get("version") else { return };
        if self.parsed::<f64>(node, "the number 1").is_some_and(|version| version != 1.0) {
            let problem =
                Problem::new(Code::UnsupportedVersion, node.span.clone(), "this release reads only version 1");
            self.report(problem.help("write `version: 1`, or upgrade patchgate"));
        }
    }
}
