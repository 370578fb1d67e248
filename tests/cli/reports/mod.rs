//! `reports`.
