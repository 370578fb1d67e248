//! What marks a model file. The walk over history needs it too, since such a file adds nothing to a change's risk.

/// The value of the file's first key.
pub const FORMAT: &str = "patchgate-model";

/// Whether these are the bytes of a model file, as `train` writes it.
pub fn is_model(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(60)];
    start.starts_with(b"{") && memchr::memmem::find(start, FORMAT.as_bytes()).is_some()
}
