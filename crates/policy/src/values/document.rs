//! Another tool's JSON, stored flat. A tree of maps and strings would take sixty times the file's size.

use std::fmt::{self, Debug};
use std::ops::Range;

use patchgate_core::{Error, Result};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Value;

/// A JSON value that conditions can read as `facts.NAME`. It takes at most six times the size of its text.
///
/// ```
/// use patchgate_policy::facts::Document;
/// use patchgate_policy::{Facts, Policy, Verdict};
///
/// let mut facts = Facts::default();
/// facts.documents.insert("scan".into(), Ok(Document::parse(r#"{"findings": [1, 2]}"#)?));
/// let policy = Policy::parse("p.yml", "{version: 1, rules: [{id: clean, require: size(facts.scan.findings) == 0}]}")?;
/// assert_eq!(policy.evaluate(&facts).verdict, Verdict::Blocked);
/// # Ok::<(), patchgate_policy::Error>(())
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct Document {
    root: Cell,
    /// The items of each list lie side by side, and so do each object's keys and values, sorted by key.
    cells: Vec<Cell>,
    /// Every string, end to end.
    texts: String,
}

/// One value in 12 bytes. A number is kept as its bytes, since its alignment would make that 16.
#[derive(Clone, Copy, Default, PartialEq)]
enum Cell {
    #[default]
    Null,
    Bool(bool),
    Int([u8; 8]),
    Decimal([u8; 8]),
    Text(Span),
    List(Span),
    Object(Span),
}

/// A stretch of [`Document::cells`] or of [`Document::texts`].
#[derive(Clone, Copy, PartialEq)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Document {
    /// Reads one JSON value of less than 4 GiB. Of two equal keys, the later counts.
    pub fn parse(json: &str) -> Result<Self> {
        u32::try_from(json.len()).map_err(|_| Error::new("larger than the limit of 4 GiB"))?;
        let (mut document, mut reader) = (Self::default(), serde_json::Deserializer::from_str(json));
        document.root = Builder(&mut document).deserialize(&mut reader).map_err(Error::new)?;
        reader.end().map_err(Error::new)?;
        document.cells.shrink_to_fit();
        Ok(document)
    }

    pub(crate) fn root(&self) -> Part<'_> {
        Part { document: self, cell: &self.root }
    }

    fn text(&self, cell: &Cell) -> Option<&str> {
        if let Cell::Text(span) = cell { Some(&self.texts[span.range()]) } else { None }
    }

    fn store(&mut self, mut cells: Vec<Cell>) -> Span {
        let start = self.cells.len() as u32;
        if self.cells.is_empty() {
            // One huge list of numbers is then never copied.
            self.cells = cells;
        } else {
            self.cells.append(&mut cells);
        }
        Span { start, end: self.cells.len() as u32 }
    }
}

impl Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").finish_non_exhaustive()
    }
}

/// A value inside a document.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    document: &'a Document,
    cell: &'a Cell,
}

impl<'a> Part<'a> {
    /// Its value, unless it is a list or an object.
    pub fn scalar(self) -> Option<Value<'a>> {
        match *self.cell {
            Cell::Null => Some(Value::Null),
            Cell::Bool(truth) => Some(Value::Bool(truth)),
            Cell::Int(bytes) => Some(Value::Int(i64::from_ne_bytes(bytes))),
            Cell::Decimal(bytes) => Some(Value::Decimal(f64::from_ne_bytes(bytes))),
            Cell::Text(_) => self.document.text(self.cell).map(Value::Str),
            Cell::List(_) | Cell::Object(_) => None,
        }
    }

    /// Its items, if it is a list.
    pub fn items(self) -> Option<impl Iterator<Item = Self>> {
        let Cell::List(span) = self.cell else { return None };
        Some(self.document.cells[span.range()].iter().map(move |cell| Self { cell, ..self }))
    }

    pub fn keys(self) -> impl ExactSizeIterator<Item = &'a str> {
        self.pairs().iter().map(|[key, _]| self.document.text(key).unwrap_or_default())
    }

    pub fn get(self, name: &str) -> Option<Self> {
        let at = self.pairs().binary_search_by_key(&Some(name), |[key, _]| self.document.text(key)).ok()?;
        let [_, cell] = &self.pairs()[at];
        Some(Self { cell, ..self })
    }

    /// Its keys and values, if it is an object.
    fn pairs(self) -> &'a [[Cell; 2]] {
        let Cell::Object(span) = self.cell else { return &[] };
        self.document.cells[span.range()].as_chunks().0
    }
}

/// Adds the next value's content to the document, and gives the cell that stands for it.
struct Builder<'a>(&'a mut Document);

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Cell;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Cell, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Cell;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Cell, E> {
        Ok(Cell::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Cell, E> {
        Ok(Cell::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Cell, E> {
        Ok(Cell::Int(number.to_ne_bytes()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Cell, E> {
        Ok(match i64::try_from(number) {
            Ok(number) => Cell::Int(number.to_ne_bytes()),
            Err(_) => Cell::Decimal((number as f64).to_ne_bytes()),
        })
    }

    fn visit_f64<E>(self, number: f64) -> Result<Cell, E> {
        Ok(Cell::Decimal(number.to_ne_bytes()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Cell, E> {
        let Self(Document { texts, .. }) = self;
        let start = texts.len() as u32;
        texts.push_str(text);
        Ok(Cell::Text(Span { start, end: texts.len() as u32 }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Cell, A::Error> {
        let Self(document) = self;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(Builder(document))? {
            items.push(item);
        }
        Ok(Cell::List(document.store(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Cell, A::Error> {
        let Self(document) = self;
        let mut pairs = Vec::new();
        while let Some(key) = object.next_key_seed(Builder(document))? {
            pairs.push([key, object.next_value_seed(Builder(document))?]);
        }
        // The sort is stable and `dedup` keeps the first, which after this is the one written last.
        pairs.reverse();
        pairs.sort_by_key(|[key, _]| document.text(key));
        pairs.dedup_by_key(|[key, _]| document.text(key));
        Ok(Cell::Object(document.store(pairs.into_flattened())))
    }
}
