//! Outside JSON, in either of the forms that the facts may hold it.

use itertools::Either;
use serde_json::Value as Json;

use super::Value;
use super::document::Part;

#[derive(Clone, Copy)]
pub enum JsonRef<'a> {
    Tree(&'a Json),
    Flat(Part<'a>),
}

impl<'a> JsonRef<'a> {
    /// Its items, if it is a list.
    fn items(self) -> Option<impl Iterator<Item = Self>> {
        Some(match self {
            Self::Tree(json) => Either::Left(json.as_array()?.iter().map(Self::Tree)),
            Self::Flat(part) => Either::Right(part.items()?.map(Self::Flat)),
        })
    }

    /// An object's keys.
    pub fn keys(self) -> impl ExactSizeIterator<Item = &'a str> {
        static NONE: std::sync::LazyLock<serde_json::Map<String, Json>> = std::sync::LazyLock::new(Default::default);
        match self {
            Self::Tree(json) => Either::Left(json.as_object().unwrap_or(&NONE).keys().map(String::as_str)),
            Self::Flat(part) => Either::Right(part.keys()),
        }
    }

    /// An object's value for `key`.
    pub fn get(self, key: &str) -> Option<Self> {
        match self {
            Self::Tree(json) => json.get(key).map(Self::Tree),
            Self::Flat(part) => part.get(key).map(Self::Flat),
        }
    }

    /// The bytes that its [`Value`] will take. Nested lists are made at once, and objects only when read.
    pub fn weight(self) -> usize {
        self.items().into_iter().flatten().map(|item| size_of::<Value>() + item.weight()).sum()
    }

    fn scalar(self) -> Option<Value<'a>> {
        match self {
            Self::Flat(part) => part.scalar(),
            Self::Tree(Json::Null) => Some(Value::Null),
            Self::Tree(Json::Bool(truth)) => Some(Value::Bool(*truth)),
            Self::Tree(Json::Number(number)) => number.as_i64().map(Value::Int).or(number.as_f64().map(Value::Decimal)),
            Self::Tree(Json::String(text)) => Some(Value::Str(text)),
            Self::Tree(Json::Array(_) | Json::Object(_)) => None,
        }
    }
}

impl<'a> From<JsonRef<'a>> for Value<'a> {
    fn from(json: JsonRef<'a>) -> Self {
        match json.items() {
            Some(items) => items.map(Self::from).collect(),
            None => json.scalar().unwrap_or(Self::Object(json)),
        }
    }
}
