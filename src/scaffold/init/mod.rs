//! A starter policy and workflow that fit the repository.
