//! What each test JVM of the first run said of itself.

use std::collections::BTreeMap;
use std::path::PathBuf;

use patchgate_core::Result;
use patchgate_runs::TestId;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::journal::Unit;
use crate::session::{self, Session};

#[derive(Deserialize)]
pub struct Jvm {
    pub lane: String,
    pub home: PathBuf,
    pub folder: PathBuf,
    pub options: Vec<String>,
    /// Those that the build tool set after the start, as `NAME=VALUE`.
    pub properties: Vec<String>,
    pub class_path: Vec<PathBuf>,
    pub uses_modules: bool,
    pub variables: BTreeMap<String, String>,
}

/// How to run one test again.
#[derive(Deserialize)]
pub struct Selector {
    #[serde(flatten)]
    pub id: TestId,
    pub lane: String,
    /// A line for `Trial.java`.
    pub recipe: String,
}

pub fn jvms(session: &Session, unit: &Unit) -> Result<Vec<Jvm>> {
    read(session, "jvms", unit)
}

pub fn selectors(session: &Session, unit: &Unit) -> Result<Vec<Selector>> {
    read(session, "selectors", unit)
}

fn read<T: DeserializeOwned>(session: &Session, place: &str, unit: &Unit) -> Result<Vec<T>> {
    session.files_of(place, &unit.id).iter().flat_map(|file| session::records_in::<T>(file)).collect()
}
