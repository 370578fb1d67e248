//! The values that facts give and conditions compute with, and their types.

mod document;
mod json;
mod types;
mod value;

pub use document::Document;
pub use json::JsonRef;
pub use types::{Field, Origin, Shape, Type};
pub use value::{Eval, Labelled, Value};
