//! Streams an XML report as small records: one for each element of interest, with the texts inside it.

use std::io;
use std::path::Path;

use super::excerpt::Excerpt;
use crate::input::{self, invalid};
use crate::xml::{Node, each_node};

const MAX_ATTRIBUTE_BYTES: usize = 1 << 20;

/// What to keep of a format.
pub struct Layout<const N: usize> {
    /// The elements that become records.
    pub records: &'static [&'static str],
    /// The attributes kept of each.
    pub attributes: [&'static str; N],
    /// The elements whose text is the message of the record around them.
    pub messages: &'static [&'static str],
    /// Likewise for its stack trace.
    pub traces: &'static [&'static str],
}

pub struct Record<const N: usize> {
    pub element: &'static str,
    names: [&'static str; N],
    values: [String; N],
    message: Excerpt,
    trace: Excerpt,
    /// How many records lie directly inside it.
    pub children: usize,
    /// Whether the visitor found a failure in any record inside it.
    pub holds_failure: bool,
    depth: usize,
}

impl<const N: usize> Record<N> {
    /// An attribute that the layout names. An absent one is empty.
    pub fn get(&self, name: &str) -> &str {
        self.names.iter().position(|known| *known == name).map_or("", |at| &self.values[at])
    }

    pub fn take_failure(&mut self) -> crate::Failure {
        let [message, text] =
            [&mut self.message, &mut self.trace].map(|text| std::mem::take(text).finish().trim().to_owned());
        crate::Failure { message, text, ..crate::Failure::default() }
    }
}

#[derive(Clone, Copy)]
enum Part {
    Message,
    Trace,
}

/// Calls `visit` as each record ends, with the records around it. It answers whether that record is a failure.
pub fn each_record<const N: usize>(
    path: &Path,
    layout: &Layout<N>,
    mut visit: impl FnMut(&mut Record<N>, &[Record<N>]) -> io::Result<bool>,
) -> io::Result<()> {
    let (mut open, mut depth, mut part) = (Vec::<Record<N>>::new(), 0, None);
    each_node(input::text(path)?, |node| {
        match node {
            Node::Open(element) => {
                depth += 1;
                let name = element.name();
                let message = layout.messages.contains(&name).then_some(Part::Message);
                part = message.or(layout.traces.contains(&name).then_some(Part::Trace));
                let Some(known) = layout.records.iter().find(|known| **known == name) else { return Ok(()) };
                let values = element.attributes(layout.attributes)?;
                if values.iter().any(|value| value.len() > MAX_ATTRIBUTE_BYTES) {
                    return Err(invalid(format_args!(
                        "a name is longer than the limit of {} MiB",
                        MAX_ATTRIBUTE_BYTES >> 20
                    )));
                }
                open.push(Record {
                    element: known,
                    names: layout.attributes,
                    values: values.map(String::from),
                    message: Excerpt::default(),
                    trace: Excerpt::default(),
                    children: 0,
                    holds_failure: false,
                    depth,
                });
            }
            Node::Text(text) => match (open.last_mut(), part) {
                (Some(record), Some(Part::Message)) => record.message.push(text),
                (Some(record), Some(Part::Trace)) => record.trace.push(text),
                _ => {}
            },
            Node::Close => {
                part = None;
                if let Some(mut record) = open.pop_if(|record| record.depth == depth) {
                    let failed = visit(&mut record, &open)?;
                    if let Some(parent) = open.last_mut() {
                        parent.children += 1;
                        parent.holds_failure |= failed || record.holds_failure;
                    }
                }
                depth = depth.saturating_sub(1);
            }
        }
        Ok(())
    })
}

/// `name` without the class that .NET's runners often put before it.
pub fn without_class<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

/// The file's name in a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
