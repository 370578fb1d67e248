//! Turns the declaration of the facts into structs.

use std::collections::BTreeMap;

use crate::git::{Content, Status};
use crate::risk::RiskLevel;
use crate::syntax::Kind;
use crate::{Known, Unknown};

pub(super) trait Fact {
    fn absent(name: &str) -> Self;
}

impl<T> Fact for Known<T> {
    fn absent(name: &str) -> Self {
        Err(Unknown::because(format_args!("`{name}` was not supplied")))
    }
}

macro_rules! absent {
    ($([$($generic:ident)?] $type:ty = $value:expr;)+) => {
        $(impl<$($generic)?> Fact for $type { fn absent(_: &str) -> Self { $value } })+
    };
}

absent! {
    [T] Vec<T> = Vec::new(); [T] Option<T> = None; [T] BTreeMap<String, T> = BTreeMap::new();
    [] String = String::new(); [] bool = false; [] usize = 0; [] u32 = 0; [] f64 = 0.0;
    [] Status = Status::Modified; [] Kind = Kind::Source; [] Content = Content::Text; [] RiskLevel = RiskLevel::Low;
    [] super::Person = super::Person::named("");
}

macro_rules! records {
    ($(
        #[doc = $doc:literal] $record:ident $name:literal { $(#[doc = $field_doc:literal] $field:ident: $type:ty,)+ }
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
                    $($field: declare::Fact::absent(stringify!($field)),)+
                    $($($hidden: declare::Fact::absent(stringify!($hidden)),)+)?
                }
            }
        }

        impl declare::Fact for $record {
            fn absent(_: &str) -> Self {
                Self::default()
            }
        }
    )+};
}
pub(super) use records;
