//! The model file.

use crate::{Error, Result};

/// A fitted model, as `train` writes it.
#[derive(Debug, Clone)]
pub struct Model {}

impl Model {
    /// Larger files are refused.
    pub const MAX_BYTES: u64 = 64 * crate::files::MIB;

    /// Reads a model file's bytes. `name` is the file's, for errors.
    pub fn parse(name: &str, _bytes: &[u8]) -> Result<Self> {
        Err(Error::new(format!("{name}: model files are not built yet")))
    }
}
