//! Runs a test command so that it yields per-test coverage.
