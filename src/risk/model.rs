//! The model file: JSON with a format name, a version and a checksum.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::Fitted;
use super::paper::PaperModel;
use crate::{Context, Error, Result, files};

const FORMAT: &str = "patchgate-model";
const VERSION: u64 = 1;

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
            (Some(FORMAT), Some(VERSION)) => {}
            (Some(FORMAT), Some(newer)) if newer > VERSION => {
                return Err(Error::new(format!(
                    "{name}: model format {newer} is newer than this patchgate reads ({VERSION})"
                ))
                .with_help("upgrade patchgate, or train again with this one"));
            }
            _ => return Err(refuse("not a patchgate model file")),
        }
        let model = Self::deserialize(&file["model"]).ok().filter(Self::is_sound);
        let model = model.filter(|model| model.checksum().is_ok_and(|checksum| file["checksum"] == checksum));
        model.ok_or_else(|| refuse("the model is damaged"))
    }

    /// The file's bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let file = json!({"format": FORMAT, "version": VERSION, "checksum": self.checksum()?, "model": self});
        Ok(format!("{file:#}\n").into_bytes())
    }

    /// Of the content rather than the text, so that line endings and formatters do no harm.
    fn checksum(&self) -> Result<String> {
        Ok(format!("{:016x}", xxh3_64(&serde_json::to_vec(self).context("cannot write the model")?)))
    }

    fn is_sound(&self) -> bool {
        match self {
            Self::Default(model) => model.is_sound(),
            Self::Paper(model) => model.is_sound(),
        }
    }
}
