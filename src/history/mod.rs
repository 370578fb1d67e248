//! The forward walk over a repository's commits: line origins, fixes, SZZ and the cache.

mod fixes;
mod labels;

pub use fixes::FixPatterns;
pub use labels::Labels;
