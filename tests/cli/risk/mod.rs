//! `risk`.
