//! The tests that a call of ctest selects: <https://cmake.org/cmake/help/latest/manual/ctest.1.html#show-as-json-object-model>

use std::collections::HashMap;
use std::path::Path;

use patchgate_core::{Context, Result};
use patchgate_runs::TestId;
use serde::Deserialize;

pub const FLAG: &str = "--show-only=json-v1";

#[derive(Deserialize)]
pub struct Listed {
    pub name: String,
    /// Empty if its program was not built.
    #[serde(default)]
    pub command: Vec<String>,
    pub config: Option<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

impl Listed {
    /// Reads what ctest printed, which may start with a remark.
    pub fn all(printed: &str) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Listing {
            tests: Vec<Listed>,
        }
        let mut json = serde_json::Deserializer::from_str(&printed[printed.find('{').unwrap_or(0)..]);
        Listing::deserialize(&mut json).map(|listing| listing.tests).context("ctest --show-only")
    }

    pub fn folder(&self) -> Option<&Path> {
        self.properties.iter().find(|property| property.name == "WORKING_DIRECTORY")?.value.as_str().map(Path::new)
    }

    /// Its command, and the texts among its properties, such as its environment.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let values = self.properties.iter().map(|property| &property.value);
        let items = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        self.command.iter().map(String::as_str).chain(items.filter_map(|item| item.as_str()))
    }
}

/// The tests' ids. Two folders may each have a test of one name.
pub fn ids(tests: &[Listed]) -> Vec<TestId> {
    let mut namesakes: HashMap<&str, u32> = HashMap::new();
    let ids = tests.iter().map(|test| {
        let seen = namesakes.entry(&test.name).or_default();
        *seen += 1;
        TestId { occurrence: *seen - 1, ..TestId::new("ctest", &test.name) }
    });
    ids.collect()
}
