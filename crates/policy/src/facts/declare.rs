//! Turns the declaration of the facts into structs, types, getters and readers.

use std::collections::BTreeMap;

use patchgate_core::{Content, Kind, Known, Language, RiskLevel, Status, Unknown};
use serde_json::Value as Json;

use super::Document;
use crate::problem::{Code, Problem};
use crate::values::{Eval, JsonRef, Origin, Shape, Type, Value};
use crate::yaml::{Data, Entry, Node, Reader};

/// A type that a fact can have.
pub(crate) trait Fact: Sized {
    const MAY_BE_UNKNOWN: bool = false;

    fn ty() -> Type;

    fn value(&self) -> Eval<'_>;

    /// What a test case gets for a fact that it leaves out.
    fn blank() -> Self;

    /// What a program gets for a fact that it leaves out.
    fn absent(_name: &str) -> Self {
        Self::blank()
    }

    /// From a test case. Nothing, if a problem was reported.
    fn read(node: &Node, reader: &mut Reader) -> Option<Self>;
}

/// A struct of facts.
pub(crate) trait Record: Fact {
    fn shape() -> &'static Shape;

    fn set(&mut self, field: &str, node: &Node, reader: &mut Reader);
}

/// Reads a record from a test case, and tells which fields it gave.
pub(super) fn read_record<'n, R: Record>(node: &'n Node, reader: &mut Reader) -> (R, Vec<&'n str>) {
    let (mut record, shape) = (R::blank(), R::shape());
    let entries = match shape.shorthand {
        Some(name) if node.scalar().is_some() => vec![Entry { name, key: node, value: node }],
        _ => reader.entries(node),
    };
    let given = || shape.given().map(|field| field.name);
    for &Entry { name, key, value } in &entries {
        let problem = |message| Problem::new(Code::UnknownKey, key.span.clone(), message);
        match shape.fields.iter().find(|field| field.name == name).map(|field| field.origin) {
            Some(Origin::Given | Origin::Hidden) => record.set(name, value, reader),
            Some(Origin::Derived) => {
                reader.report(problem(format!("`{name}` follows from other facts")).suggest("", given()));
            }
            None => reader.report(problem(format!("unknown fact `{name}`")).suggest(name, given())),
        }
    }
    (record, entries.into_iter().map(|entry| entry.name).collect())
}

/// Declares structs of facts. Each reads as a Rust struct, with these additions:
///
/// - `"name"` is what the manual and the policies call it.
/// - `short FIELD` lets a test case give that one field in place of the whole struct.
/// - `then FUNCTION =>` fills in what a test case left out.
/// - `= |record| …` after a field is how a condition reads it, if not as it is stored.
/// - `derived { … }` are facts that are computed and not stored.
/// - `hidden { … }` are fields that are stored, and that conditions reach only through other facts.
macro_rules! records {
    ($(
        #[doc = $doc:literal] $record:ident $name:literal $(short $short:ident)? $(then $complete:path =>)?
        { $(#[doc = $field_doc:literal] $field:ident: $type:ty $(= $getter:expr)?,)+ }
        $(derived { $(#[doc = $derived_doc:literal] $derived:ident: $derived_type:ty = $compute:expr,)+ })?
        $(hidden { $(#[doc = $hidden_doc:literal] $hidden:ident: $hidden_type:ty,)+ })?
    )+) => {$(
        #[doc = $doc]
        #[derive(Debug, Clone, PartialEq)]
        pub struct $record {
            $(#[doc = $field_doc] pub $field: $type,)+
            $($(#[doc = $hidden_doc] pub $hidden: $hidden_type,)+)?
        }

        impl Default for $record {
            fn default() -> Self {
                Self {
                    $($field: Fact::absent(concat!($name, ".", stringify!($field)).trim_start_matches('.')),)+
                    $($($hidden: Fact::absent(concat!($name, ".", stringify!($hidden)).trim_start_matches('.')),)+)?
                }
            }
        }

        impl Fact for $record {
            fn ty() -> Type {
                Type::Record(Self::shape())
            }

            fn value(&self) -> Eval<'_> {
                Ok(Value::Record(self))
            }

            fn blank() -> Self {
                Self { $($field: Fact::blank(),)+ $($($hidden: Fact::blank(),)+)? }
            }

            fn absent(_: &str) -> Self {
                Self::default()
            }

            fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
                let (record, _given) = declare::read_record(node, reader);
                $(let record = $complete(record, &_given);)?
                Some(record)
            }
        }

        impl Labelled for $record {
            fn label(&self) -> Option<String> {
                label(self)
            }
        }

        impl Record for $record {
            fn shape() -> &'static Shape {
                static SHAPE: Shape = Shape {
                    name: $name,
                    shorthand: records!(@optional $($short)?),
                    fields: &[
                        $(records!(@field $record $name Given $field_doc $field: $type = records!(@getter $field $($getter)?)),)+
                        $($(records!(@field $record $name Derived $derived_doc $derived: $derived_type = $compute),)+)?
                        $($(records!(@field $record $name Hidden $hidden_doc $hidden: $hidden_type = |_| Ok(Value::Null)),)+)?
                    ],
                };
                &SHAPE
            }

            fn set(&mut self, field: &str, node: &Node, reader: &mut Reader) {
                match field {
                    $(stringify!($field) => self.$field = Fact::read(node, reader).unwrap_or_else(Fact::blank),)+
                    $($(stringify!($hidden) => self.$hidden = Fact::read(node, reader).unwrap_or_else(Fact::blank),)+)?
                    _ => {}
                }
            }
        }
    )+};
    (@getter $field:ident) => { |it| it.$field.value() };
    (@getter $field:ident $getter:expr) => { $getter };
    (@optional) => { None };
    (@optional $field:ident) => { Some(stringify!($field)) };
    (@field $record:ident $name:literal $origin:ident $doc:literal $field:ident: $type:ty = $get:expr) => {
        Field {
            name: stringify!($field),
            dotted: concat!($name, ".", stringify!($field)),
            doc: $doc.trim_ascii(),
            origin: Origin::$origin,
            may_be_unknown: <$type>::MAY_BE_UNKNOWN,
            ty: <$type>::ty,
            get: |record| {
                let get: fn(&$record) -> Eval<'_> = $get;
                get(Value::Record(record).record()?)
            },
        }
    };
}
pub(super) use records;

impl<T: Fact> Fact for Known<T> {
    const MAY_BE_UNKNOWN: bool = true;

    fn ty() -> Type {
        T::ty()
    }

    fn value(&self) -> Eval<'_> {
        self.as_ref().map_err(Clone::clone)?.value()
    }

    fn blank() -> Self {
        Ok(T::blank())
    }

    fn absent(name: &str) -> Self {
        Err(Unknown(format!("`{name}` was not supplied")))
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.plain() {
            Some("unknown") => Some(Err(Unknown(format!("the case makes it unknown on line {}", node.line)))),
            _ => T::read(node, reader).map(Ok),
        }
    }
}

/// A fact that follows from others unless it is given. Its field has a getter that says how.
impl<T: Fact> Fact for Option<Known<T>> {
    const MAY_BE_UNKNOWN: bool = true;

    fn ty() -> Type {
        T::ty()
    }

    fn value(&self) -> Eval<'_> {
        self.as_ref().map_or(Ok(Value::Null), Fact::value)
    }

    fn blank() -> Self {
        None
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Known::read(node, reader).map(Some)
    }
}

impl<T: Fact> Fact for Vec<T> {
    fn ty() -> Type {
        Type::list(T::ty())
    }

    fn value(&self) -> Eval<'_> {
        self.iter().map(T::value).collect()
    }

    fn blank() -> Self {
        Self::new()
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Some(reader.list(node).iter().filter_map(|item| T::read(item, reader)).collect())
    }
}

impl<T: Fact> Fact for BTreeMap<String, T> {
    const MAY_BE_UNKNOWN: bool = T::MAY_BE_UNKNOWN;

    fn ty() -> Type {
        Type::Named(Box::new(T::ty()))
    }

    /// The checker lets a condition reach only the entries.
    fn value(&self) -> Eval<'_> {
        Ok(Value::Null)
    }

    fn blank() -> Self {
        Self::new()
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let entries = reader.entries(node).into_iter();
        Some(entries.filter_map(|entry| Some((entry.name.to_owned(), T::read(entry.value, reader)?))).collect())
    }
}

macro_rules! scalars {
    ($($type:ty: $ty:expr, |$it:ident| $value:expr, |$node:ident, $reader:ident| $read:expr;)+) => {$(
        impl Fact for $type {
            fn ty() -> Type {
                $ty
            }

            fn value(&self) -> Eval<'_> {
                let $it = self;
                $value
            }

            fn blank() -> Self {
                Self::default()
            }

            fn read($node: &Node, $reader: &mut Reader) -> Option<Self> {
                $read
            }
        }
    )+};
}

scalars! {
    bool: Type::Bool, |it| Ok(Value::Bool(*it)), |node, reader| reader.boolean(node);
    Option<bool>: Type::Bool, |it| it.map(Value::Bool).ok_or_else(|| Unknown::because("it was not supplied")),
        |node, reader| if node.plain() == Some("unknown") { Some(None) } else { reader.boolean(node).map(Some) };
    usize: Type::Int, |it| Ok((*it).into()), |node, reader| reader.parsed(node, "a whole number");
    u32: Type::Int, |it| Ok(Value::Int((*it).into())), |node, reader| reader.parsed(node, "a whole number");
    f64: Type::Decimal, |it| Value::decimal(*it), |node, reader| reader.parsed(node, "a number");
    String: Type::Text, |it| Ok(Value::Str(it)),
        |node, reader| node.scalar().map(str::to_owned).or_else(|| reader.expected(node, "text"));
    Option<String>: Type::Text, |it| Ok(Value::Str(it.as_deref().unwrap_or_default())),
        |node, reader| String::read(node, reader).map(|text| Some(text).filter(|text| !text.is_empty()));
    Option<Language>: Type::Word(languages().iter().map(|&(word, _)| word).collect()),
        |it| Ok(Value::Str(it.map_or("", Language::name))),
        |node, reader| if node.scalar() == Some("") { Some(None) } else { reader.word(node, &languages()) };
    Json: Type::Any, |it| Ok(JsonRef::Tree(it).into()), |node, reader| Some(json(node, reader));
}

impl Fact for Document {
    fn ty() -> Type {
        Type::Any
    }

    fn value(&self) -> Eval<'_> {
        Ok(JsonRef::Flat(self.root()).into())
    }

    fn blank() -> Self {
        Self::default()
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Self::parse(&json(node, reader).to_string()).ok()
    }
}

fn languages() -> Vec<(&'static str, Option<Language>)> {
    Language::ALL.iter().map(|&language| (language.name(), Some(language))).chain([("", None)]).collect()
}

fn json(node: &Node, reader: &mut Reader) -> Json {
    match &node.data {
        _ if node.is_null() => Json::Null,
        Data::Scalar { text, .. } => node.plain().and_then(|text| text.parse().ok()).unwrap_or_else(|| text[..].into()),
        Data::List(items) => items.iter().map(|item| json(item, reader)).collect(),
        Data::Map(_) | Data::Broken => {
            reader.entries(node).into_iter().map(|entry| (entry.name, json(entry.value, reader))).collect()
        }
    }
}

macro_rules! words {
    ($($type:ident, $blank:ident: $($variant:ident $word:literal),+;)+) => {$(
        impl Fact for $type {
            fn ty() -> Type {
                Type::Word(vec![$($word),+])
            }

            fn value(&self) -> Eval<'_> {
                Ok(Value::Str(match self { $(Self::$variant => $word),+ }))
            }

            fn blank() -> Self {
                Self::$blank
            }

            fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
                reader.word(node, &[$(($word, Self::$variant)),+])
            }
        }
    )+};
}

words! {
    Status, Modified: Added "added", Modified "modified", Deleted "deleted", Renamed "renamed";
    Kind, Source: Source "source", Test "test", Docs "docs", Generated "generated", Vendored "vendored", Other "other";
    Content, Text: Text "text", Binary "binary", Symlink "symlink", Submodule "submodule", Unread "unread";
    RiskLevel, Low: Low "low", Medium "medium", High "high";
}
