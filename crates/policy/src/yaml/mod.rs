//! YAML as a tree that remembers where each value was written.

mod keys;
mod reader;
mod traps;
mod tree;

use std::ops::Range;
use std::rc::Rc;

pub use keys::{Form, Key};
pub use reader::{Entry, Fields, Reader};

/// A value, and its place in the file.
#[derive(Debug, Clone)]
pub struct Node {
    pub span: Range<usize>,
    pub line: u32,
    pub data: Data,
}

#[derive(Debug, Clone)]
pub enum Data {
    /// Its type is up to whoever reads it, so `no` and `1.10` stay as written.
    Scalar {
        text: Rc<str>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
    /// Already reported.
    Broken,
}

impl Node {
    pub fn scalar(&self) -> Option<&str> {
        if let Data::Scalar { text, .. } = &self.data { Some(text) } else { None }
    }

    /// The text of a scalar without quotes.
    pub fn plain(&self) -> Option<&str> {
        if let Data::Scalar { text, plain: true } = &self.data { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null"))
    }
}
