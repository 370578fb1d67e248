//! Writes new files for the user: a starter set-up, and the demo.

pub mod demo;
pub mod init;
