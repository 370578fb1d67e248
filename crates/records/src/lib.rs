//! Records of the default branch's test runs, and what a change lost against them.

mod store;

pub use store::Store;

/// The largest record as it is stored, in bytes.
pub const MAX_BYTES: u64 = 64 * patchgate_core::files::MIB;
