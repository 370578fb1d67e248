//! How a mapping's keys are described, for the reader and for the JSON Schemas.

pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub doc: &'static str,
    pub required: bool,
}

/// What a key holds.
pub enum Form {
    Version,
    Text,
    /// One text or a list of them.
    Texts,
    Name,
    Date,
    Boolean,
    Count,
    Condition,
    Word(fn() -> Vec<&'static str>),
    Facts,
    Object(&'static [Key]),
    List(&'static Form),
    /// A mapping from names of the user's choice.
    Named(&'static Form),
    Either(&'static Form, &'static Form),
}
