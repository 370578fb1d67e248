//! `collect`.
