//! The values that conditions compute with. They borrow from the facts.

use std::any::Any;
use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use itertools::Itertools;
use patchgate_core::words::clip;
use patchgate_core::{Known, Unknown};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::JsonRef;

const MOST_ITEMS_SHOWN: usize = 5;
const MOST_CHARACTERS_SHOWN: usize = 200;

pub type Eval<'a> = Known<Value<'a>>;

#[derive(Clone)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Decimal(f64),
    Str(&'a str),
    Built(Rc<str>),
    List(Rc<List<'a>>),
    Object(JsonRef<'a>),
    Record(&'a dyn Labelled),
}

/// A struct of facts.
pub trait Labelled: Any {
    /// What stands for it in a message, if anything short does.
    fn label(&self) -> Option<String>;
}

pub struct List<'a> {
    items: Vec<Value<'a>>,
    texts: OnceCell<FxHashSet<Box<str>>>,
}

impl<'a> Deref for List<'a> {
    type Target = [Value<'a>];

    fn deref(&self) -> &Self::Target {
        &self.items
    }
}

impl List<'_> {
    /// Builds an index on first use, so that asking once for each file stays linear.
    pub fn has_text(&self, text: &str) -> bool {
        self.texts.get_or_init(|| self.iter().filter_map(Value::as_text).map(Box::from).collect()).contains(text)
    }

    pub fn is_indexed(&self) -> bool {
        self.texts.get().is_some()
    }
}

impl<'a> FromIterator<Value<'a>> for Value<'a> {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(Rc::new(List { items: items.into_iter().collect(), texts: OnceCell::new() }))
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Built(text.into())
    }
}

impl From<usize> for Value<'_> {
    fn from(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }
}

impl<'a> Value<'a> {
    /// Infinities and NaN are refused: NaN fails every comparison, and would switch a `when` off.
    pub fn decimal(number: f64) -> Eval<'a> {
        if number.is_finite() { Ok(Self::Decimal(number)) } else { Err(Unknown::because("the result is not a number")) }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            Self::Built(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Known<&str> {
        self.as_text().ok_or_else(|| self.is_not("a string"))
    }

    pub fn truth(&self) -> Known<bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { Err(self.is_not("true or false")) }
    }

    pub fn number(&self) -> Known<f64> {
        match *self {
            Self::Int(number) => Ok(number as f64),
            Self::Decimal(number) => Ok(number),
            _ => Err(self.is_not("a number")),
        }
    }

    /// A list's items, or an object's keys.
    pub fn items(&self) -> Known<Rc<List<'a>>> {
        match self {
            Self::List(list) => Ok(Rc::clone(list)),
            Self::Object(object) => object.keys().map(Self::Str).collect::<Self>().items(),
            _ => Err(self.is_not("a list")),
        }
    }

    pub fn record<T: Any>(&self) -> Known<&'a T> {
        let found = if let Self::Record(record) = self { (*record as &dyn Any).downcast_ref() } else { None };
        found.ok_or_else(|| self.is_not("the right kind of fact"))
    }

    pub fn is_not(&self, what: &str) -> Unknown {
        Unknown(format!("{} is not {what}", self.quoted()))
    }

    /// The bytes that making it took.
    pub fn weight(&self) -> usize {
        match self {
            Self::Built(text) => text.len(),
            Self::List(list) => list.len() * size_of::<Self>(),
            _ => 0,
        }
    }

    /// For a message: short, and without quotes or brackets.
    pub fn plain(&self) -> String {
        match self {
            Self::List(list) if list.is_empty() => "none".to_owned(),
            Self::List(list) => listed(list, |item| item.item(Self::plain)),
            _ => self.as_text().map_or_else(|| self.quoted(), |text| clip(text, MOST_CHARACTERS_SHOWN).into_owned()),
        }
    }

    /// For a deciding value: short, and as a condition would spell it.
    pub fn quoted(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(truth) => truth.to_string(),
            Self::Int(number) => number.to_string(),
            Self::Decimal(number) => rounded(*number),
            Self::Str(_) | Self::Built(_) => Json::from(self.plain()).to_string(),
            Self::List(list) => format!("[{}]", listed(list, |item| item.item(Self::quoted))),
            Self::Object(_) => "{…}".to_owned(),
            Self::Record(record) => record.label().unwrap_or_else(|| "{…}".to_owned()),
        }
    }

    fn item(&self, show: fn(&Self) -> String) -> String {
        if let Self::List(_) = self { "[…]".to_owned() } else { show(self) }
    }
}

fn listed<'a>(list: &[Value<'a>], show: impl Fn(&Value<'a>) -> String) -> String {
    let shown = list.iter().take(MOST_ITEMS_SHOWN).map(show).join(", ");
    match list.len().saturating_sub(MOST_ITEMS_SHOWN) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Two decimals, or more where they would show 79.999 as the 80 that it fell short of.
fn rounded(number: f64) -> String {
    let short = format!("{number:.2}");
    let text = if short.ends_with(".00") { format!("{number:.6}") } else { short };
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
