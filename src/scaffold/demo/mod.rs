//! A small repository with a failing pull request.
