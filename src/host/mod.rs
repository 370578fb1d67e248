//! Detects the CI, reads the pull request from its host, and posts the result.
