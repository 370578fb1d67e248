//! Streams XML as real tools write it, in bounded memory. No DTD is fetched and no entity expanded.

use std::borrow::Cow;
use std::io::{self, Read};

use patchgate_core::files::MIB;
use patchgate_core::words::clip;
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::input::{Text, ends_early, invalid};

const MAX_DEPTH: usize = 200;
/// The parser holds one tag, text or CDATA section at a time.
const MAX_TOKEN_BYTES: u64 = 256 * MIB;

pub enum Node<'a> {
    Open(Element<'a>),
    /// A piece of text, with its references resolved.
    Text(&'a str),
    Close,
}

pub struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    /// Without its namespace's prefix.
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    /// The values of these attributes, in one pass. An absent one is empty.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> io::Result<[Cow<'_, str>; N]> {
        let mut values = [const { Cow::Borrowed("") }; N];
        for attribute in self.0.attributes().with_checks(false) {
            let attribute = attribute
                .map_err(|_| invalid(format_args!("a <{}> has a malformed attribute", clip(self.name(), 40))))?;
            if let Some(at) = names.iter().position(|name| *name == attribute.key.0) {
                values[at] = unescape(attribute.value);
            }
        }
        Ok(values)
    }
}

/// Calls `visit` with each node. Several documents may follow each other.
pub fn each_node(text: Text, mut visit: impl FnMut(Node) -> io::Result<()>) -> io::Result<()> {
    let mut reader = Reader::from_reader(text.take(MAX_TOKEN_BYTES));
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut depth) = (Vec::new(), 0_usize);
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_TOKEN_BYTES);
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            let limit = MAX_TOKEN_BYTES / MIB;
            return Err(invalid(format_args!("a tag or text is longer than the limit of {limit} MiB")));
        }
        match event.map_err(|error| explain(error, reader.error_position()))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(invalid(format_args!("elements are nested deeper than the limit of {MAX_DEPTH}")));
            }
            Event::Start(start) => {
                depth += 1;
                visit(Node::Open(Element(start)))?;
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                visit(Node::Close)?;
            }
            Event::Text(text) => visit(Node::Text(&text))?,
            Event::CData(text) => visit(Node::Text(&text))?,
            Event::GeneralRef(name) => match resolve(&name) {
                Some(character) => visit(Node::Text(character.encode_utf8(&mut [0; 4])))?,
                None => visit(Node::Text(&format!("&{};", &*name)))?,
            },
            Event::DocType(text) if text.contains("<!ENTITY") => {
                return Err(invalid("it declares XML entities, which no report needs"));
            }
            Event::Eof if depth > 0 => return Err(ends_early()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn explain(error: quick_xml::Error, at: u64) -> io::Error {
    use quick_xml::errors::SyntaxError::InvalidBangMarkup;
    match error {
        quick_xml::Error::Io(cause) => invalid(cause),
        // Every other syntax error is a construct left open at the end of the input.
        quick_xml::Error::Syntax(cause) if cause != InvalidBangMarkup => ends_early(),
        _ => invalid(format_args!("malformed XML at byte {at}: {}", clip(&error.to_string(), 200))),
    }
}

fn resolve(name: &str) -> Option<char> {
    resolve_xml_entity(name)
        .and_then(|text| text.chars().next())
        .or_else(|| BytesRef::new(name).resolve_char_ref().ok()?)
}

/// Unlike quick-xml's, this keeps a bare `&` or an unknown reference as it is written.
fn unescape(raw: Cow<'_, str>) -> Cow<'_, str> {
    let Some((first, rest)) = raw.split_once('&') else { return raw };
    let mut text = first.to_owned();
    for piece in rest.split('&') {
        let resolved = piece.split_once(';').and_then(|(name, after)| Some((resolve(name)?, after)));
        let (character, after) = resolved.unwrap_or(('&', piece));
        text.push(character);
        text.push_str(after);
    }
    text.into()
}
