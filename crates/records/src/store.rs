//! Where records are kept.

use patchgate_core::Known;

/// A place that holds records. It vouches that only the default branch's own runs wrote them.
pub trait Store {
    /// The full ids of the commits that may have a record, in any order. `base` is the one that is hoped for.
    fn commits(&self, base: &str) -> Known<Vec<String>>;

    /// The bytes of the newest record of `commit`, or nothing if it has none or that has expired.
    fn read(&self, commit: &str) -> Known<Option<Vec<u8>>>;

    /// How to get a record, as a clause.
    fn advice(&self) -> String;
}
