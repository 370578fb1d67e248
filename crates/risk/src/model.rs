//! The model file: JSON with a format name, a version and a checksum.

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::Fitted;
use super::history::Counting;
use super::model_format::FORMAT;
use super::paper::PaperModel;

/// The newest. Version 2 counts only what can change behaviour, so an older patchgate would score it wrongly.
const VERSION: u64 = 2;

/// A fitted model, as `train` writes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// What `check` fits for itself.
    Default(Fitted),
    /// What `train --preset paper` fits.
    Paper(PaperModel),
}

impl Model {
    /// Larger files are refused.
    pub const MAX_BYTES: u64 = 64 * files::MIB;

    /// Reads a model file's bytes. `name` is the file's, for errors.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: &str| {
            Error::new(format!("{name}: {cause}")).with_help("write it again with `patchgate train --output`")
        };
        let file: Value = serde_json::from_str(&files::decode(bytes))
            .map_err(|error| refuse(&format!("not a model file, or a damaged one: {error}")))?;
        match (file["format"].as_str(), file["version"].as_u64()) {
            (Some(FORMAT), Some(1..=VERSION)) => {}
            (Some(FORMAT), Some(newer)) if newer > VERSION => {
                return Err(Error::new(format!(
                    "{name}: model format {newer} is newer than this patchgate reads ({VERSION})"
                ))
                .with_help("upgrade patchgate, or train again with this one"));
            }
            _ => return Err(refuse("not a patchgate model file")),
        }
        let model = Self::deserialize(&file["model"]).ok().filter(Self::is_sound);
        model.filter(|_| file["checksum"] == checksum(&file["model"])).ok_or_else(|| refuse("the model is damaged"))
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let model = serde_json::to_value(self).context("cannot write the model")?;
        let version = if self.counting() == Counting::of_version_1() { 1 } else { VERSION };
        let file = json!({"format": FORMAT, "version": version, "checksum": checksum(&model), "model": model});
        Ok(format!("{file:#}\n").into_bytes())
    }

    /// How a change must be measured for it.
    pub(crate) fn counting(&self) -> Counting {
        match self {
            Self::Default(model) => model.counting,
            Self::Paper(_) => Counting::Tokens,
        }
    }

    fn is_sound(&self) -> bool {
        match self {
            Self::Default(model) => model.is_sound(),
            Self::Paper(model) => model.is_sound(),
        }
    }
}

/// Of the values rather than their text or our types, so that neither a formatter nor a later release upsets it.
fn checksum(value: &Value) -> String {
    let content = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| name.clone() + &checksum(field)).sorted().join(","),
        Value::Array(items) => items.iter().map(checksum).join(","),
        Value::Number(number) => (number.as_f64().unwrap_or_default() + 0.0).to_bits().to_string(),
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Null => value.to_string(),
    };
    format!("{:016x}", xxh3_64(content.as_bytes()))
}
