//! The types of facts and expressions.

use std::fmt::{self, Debug, Display};

use super::{Eval, Labelled};

#[derive(Debug, Clone)]
pub enum Type {
    Bool,
    Int,
    Decimal,
    Text,
    /// Text from a fixed set.
    Word(Vec<&'static str>),
    /// A login. A test case can say more of its owner.
    Person,
    List(Box<Type>),
    Record(&'static Shape),
    /// Values under names that the policy chooses.
    Named(Box<Type>),
    /// Known only when it runs, as outside JSON is. Also the type of what is already reported.
    Any,
}

/// A struct of facts.
pub struct Shape {
    pub name: &'static str,
    pub fields: &'static [Field],
    /// The field that a test case fills by giving one value for the whole struct.
    pub shorthand: Option<&'static str>,
}

pub struct Field {
    pub name: &'static str,
    pub(crate) dotted: &'static str,
    pub doc: &'static str,
    pub origin: Origin,
    pub may_be_unknown: bool,
    pub ty: fn() -> Type,
    pub get: for<'a> fn(&'a dyn Labelled) -> Eval<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Given,
    /// Follows from the given fields.
    Derived,
    /// Given, but not for conditions to read.
    Hidden,
}

impl Shape {
    /// The fields that a condition can read.
    pub fn visible(&'static self) -> impl Iterator<Item = &'static Field> {
        self.fields.iter().filter(|field| field.origin != Origin::Hidden)
    }

    /// The fields that a test case can set.
    pub fn given(&'static self) -> impl Iterator<Item = &'static Field> {
        self.fields.iter().filter(|field| field.origin != Origin::Derived)
    }
}

impl Field {
    /// Its name in the manual, such as `pr.title`.
    pub fn path(&self) -> &'static str {
        self.dotted.trim_start_matches('.')
    }
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Decimal)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Word(_) | Self::Person)
    }

    /// Whether a value of one type can equal, or stand for, a value of the other.
    pub fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) | (Self::Bool, Self::Bool) => true,
            (Self::List(one), Self::List(other)) => one.fits(other),
            (Self::Record(one), Self::Record(other)) => one.name == other.name,
            _ => (self.is_number() && other.is_number()) || (self.is_text() && other.is_text()),
        }
    }

    /// The type of a value that has one of two types that fit.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => Self::Any,
            (Self::List(one), Self::List(other)) => Self::list(one.or(*other)),
            (Self::Int, other) => other,
            (one, _) if one.is_text() => Self::Text,
            (one, _) => one,
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Decimal => f.write_str("double"),
            Self::Text | Self::Word(_) | Self::Person => f.write_str("string"),
            Self::List(item) => write!(f, "list({item})"),
            Self::Record(shape) => f.write_str(shape.name),
            Self::Named(item) => write!(f, "{item}, by name"),
            Self::Any => f.write_str("any"),
        }
    }
}

impl Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path())
    }
}
