//! `locate`.
