//! The forward walk over history: line origins, fixes, SZZ and the cache.
