//! What a Rust test's output says of its failure, and what cargo's says of a build.

use std::process::ExitStatus;

use itertools::Itertools;

use crate::watch::Tail;

/// The first errors tell the most.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// cargo's standard error, without colours.
#[derive(Default)]
pub struct CargoLog {
    errors: String,
    is_in_error: bool,
    ending: Tail,
}

impl CargoLog {
    pub fn read(&mut self, raw: &[u8]) {
        let line = anstream::adapter::strip_str(&String::from_utf8_lossy(raw)).to_string();
        let is_progress =
            ["Compiling ", "Running ", "Finished "].iter().any(|verb| line.trim_start().starts_with(verb));
        self.is_in_error =
            line.starts_with("error") || (self.is_in_error && !is_progress && !line.starts_with("warning"));
        if self.is_in_error && self.errors.len() < MAX_ERROR_BYTES {
            self.errors.push_str(&line);
        }
        self.ending.push(&line);
    }

    /// The errors as the compiler printed them, without warnings and progress.
    pub fn errors(&self) -> &str {
        &self.errors
    }

    pub fn ending(&self) -> &str {
        self.ending.text()
    }
}

/// What a failed test's panics, its `Err` and the harness say, without places and stacks.
pub fn message(output: &str) -> String {
    let (mut said, mut is_in_message) = (Vec::new(), false);
    for line in output.lines() {
        let is_panic = line.starts_with("thread '") && line.contains(" panicked at ");
        let is_harness = ["note: run with `RUST_BACKTRACE", "stack backtrace:", "test ", "failures:"];
        if is_panic || is_harness.iter().any(|start| line.starts_with(start)) {
            is_in_message = is_panic;
        } else if line.starts_with("note: test did not panic") {
            said.push("the test did not panic as expected");
        } else if is_in_message || line.starts_with("Error: ") || line.starts_with("note: panic did not") {
            is_in_message = true;
            said.push(line);
        } else if line.starts_with("fatal runtime error") || (said.is_empty() && line.starts_with("error")) {
            said.push(line);
        }
    }
    said.into_iter().join("\n").trim().to_owned()
}

/// The message of a test whose process ended before the harness gave a verdict.
pub fn last_words(output: &str, status: ExitStatus) -> String {
    Some(message(output))
        .filter(|said| !said.is_empty())
        .unwrap_or_else(|| format!("the test's process ended with {status}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_has_all_lines_of_the_assertion_and_no_place() {
        let output = "printed\n\nthread 'adds' (7) panicked at src/lib.rs:4:5:\nassertion `left == right` failed\n  left: 1\n \
                      right: 2\nstack backtrace:\n   0: shop::adds\n";
        assert_eq!(message(output), "assertion `left == right` failed\n  left: 1\n right: 2");
        assert_eq!(message("Error: Custom(3)\n"), "Error: Custom(3)");
    }
}
