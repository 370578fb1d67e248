//! Builds the tree from the parser's events, within limits.
//!
//! Deserializing would stop at the first error and drop tags, and so turn `! pr.draft` into `pr.draft`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Span};

use super::{Data, Node, traps};
use crate::problem::{Code, Problem};

const MAX_DEPTH: usize = 32;
/// With aliases expanded, counting each value as its text plus `VALUE_BYTES`.
const MAX_EXPANDED_BYTES: usize = 4 << 20;
const VALUE_BYTES: usize = 16;
const MAX_RECOVERIES: usize = 20;
/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

/// The file's one document. A value that falls into a known trap is reported and blanked, so that
/// the rest is still checked.
pub fn parse(source: &str, problems: &mut Vec<Problem>) -> Node {
    let mut text = source.to_owned();
    let mut blanked = Vec::new();
    loop {
        let mut builder = Builder { source, blanked: &blanked, ..Builder::default() };
        let problem = match builder.build(&text) {
            Ok(root) => {
                problems.append(&mut builder.problems);
                return root;
            }
            Err(Stop::Limit(problem)) => problem,
            Err(Stop::Syntax(problem)) => match traps::on_line(&text, problem.span.start) {
                Some(trap) if blanked.len() < MAX_RECOVERIES => {
                    text.replace_range(trap.span.clone(), &"_".repeat(trap.span.len()));
                    blanked.push(trap.span.start);
                    problems.push(trap);
                    continue;
                }
                trap => trap.or_else(|| traps::odd_space(source)).unwrap_or(problem),
            },
        };
        problems.push(problem);
        return Node { span: 0..0, line: 1, data: Data::Broken };
    }
}

enum Stop {
    Syntax(Problem),
    Limit(Problem),
}

/// A node, with its size and depth once aliases are expanded.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    depth: usize,
}

/// A list or a mapping whose end has not come yet.
struct Open {
    start: Span,
    anchor: usize,
    children: Vec<Measured>,
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    /// Where the values start that fell into a trap.
    blanked: &'a [usize],
    problems: Vec<Problem>,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    bytes: usize,
    root: Option<Node>,
}

impl Builder<'_> {
    fn build(&mut self, text: &str) -> Result<Node, Stop> {
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| {
                let at = error.marker().byte_offset().unwrap_or_default();
                Stop::Syntax(Problem::new(
                    Code::YamlSyntax,
                    at..at + 1,
                    format_args!("this is not valid YAML: {}", error.info()),
                ))
            })?;
            if event.tag().is_some() {
                let at = span.tag_start().and_then(|mark| mark.byte_offset()).unwrap_or(bytes(span).start);
                return Err(Stop::Syntax(traps::tag(at..at + 1)));
            }
            self.take(event, span).map_err(Stop::Limit)?;
        }
        Ok(self.root.take().unwrap_or(Node {
            span: 0..0,
            line: 1,
            data: Data::Scalar { text: "".into(), plain: true },
        }))
    }

    fn take(&mut self, event: Event, span: Span) -> Result<(), Problem> {
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                // The parser spells a missing value as `~`.
                let text = if plain && self.source.get(bytes(span)) != Some("~") && value == "~" { "" } else { &value };
                let blanked = self.blanked.contains(&bytes(span).start);
                let data = if blanked { Data::Broken } else { Data::Scalar { text: text.into(), plain } };
                let node = Node { span: bytes(span), line: span.start.line() as u32, data };
                self.grow(value.len() + VALUE_BYTES, 0, span)?;
                self.add(Measured { node, bytes: value.len() + VALUE_BYTES, depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let anchored = self.anchors.get(&anchor_id).cloned();
                let anchored = anchored.ok_or_else(|| {
                    Problem::new(Code::YamlSyntax, bytes(span), "this alias is inside its own anchor")
                })?;
                self.grow(anchored.bytes, anchored.depth, span)?;
                self.add(anchored, NO_ANCHOR)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.grow(VALUE_BYTES, 1, span)?;
                self.open.push(Open { start: span, anchor: anchor_id, children: Vec::new() });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(span, |_, items| Data::List(items.into())),
            Event::MappingEnd { .. } => self.close(span, Self::map),
            _ => Ok(()),
        }
    }

    fn grow(&mut self, size: usize, depth: usize, span: Span) -> Result<(), Problem> {
        self.bytes += size;
        if self.bytes > MAX_EXPANDED_BYTES {
            let message = format!("with its aliases expanded, the file is over {} MiB", MAX_EXPANDED_BYTES >> 20);
            return Err(Problem::new(Code::OverLimit, bytes(span), message));
        }
        if self.open.len() + depth > MAX_DEPTH {
            return Err(Problem::new(
                Code::OverLimit,
                bytes(span),
                format_args!("this is nested more than {MAX_DEPTH} deep"),
            ));
        }
        Ok(())
    }

    fn close(&mut self, end: Span, data: fn(&mut Self, Vec<Node>) -> Data) -> Result<(), Problem> {
        let Some(Open { start, anchor, children }) = self.open.pop() else { return Ok(()) };
        let size = VALUE_BYTES + children.iter().map(|child| child.bytes).sum::<usize>();
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or_default();
        let data = data(self, children.into_iter().map(|child| child.node).collect());
        let node = Node { span: bytes(start).start..bytes(end).end, line: start.start.line() as u32, data };
        self.add(Measured { node, bytes: size, depth }, anchor)
    }

    fn add(&mut self, measured: Measured, anchor: usize) -> Result<(), Problem> {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, measured.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(measured),
            None if measured.node.is_null() => {}
            None if self.root.is_some() => {
                let problem = Problem::new(Code::YamlSyntax, measured.node.span, "a second YAML document starts here");
                return Err(problem.help("remove the `---` above it"));
            }
            None => self.root = Some(measured.node),
        }
        Ok(())
    }

    /// Pairs keys with values, and takes in what `<<` names.
    fn map(&mut self, nodes: Vec<Node>) -> Data {
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for [key, value] in nodes.as_chunks().0 {
            let mut value = value.clone();
            if value.plain() == Some("") {
                value.span = key.span.clone();
            }
            if let Some(name) = key.scalar().filter(|&name| !seen.insert(name.to_owned())) {
                let problem =
                    Problem::new(Code::Duplicate, key.span.clone(), format_args!("the key `{name}` is given twice"));
                self.problems.push(problem.help("keep one of them; a new item of a list starts with `- `"));
            } else if let (Some("<<"), Data::Map(inherited)) = (key.plain(), &value.data) {
                merged.extend_from_slice(inherited);
            } else {
                entries.push((key.clone(), value));
            }
        }
        entries.extend(merged.into_iter().filter(|(key, _)| key.scalar().is_none_or(|name| !seen.contains(name))));
        Data::Map(entries.into())
    }
}

fn bytes(span: Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}
