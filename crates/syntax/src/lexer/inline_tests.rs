//! Follows Rust items under `#[cfg(test)]` or `#[test]`, and Vitest's in-source tests, to their end.

use std::sync::LazyLock;

use regex::bytes::Regex;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct InlineTests {
    in_item: bool,
    holds_line: bool,
    /// Brackets opened since the attribute.
    depth: u16,
}

impl InlineTests {
    pub fn holds_line(self) -> bool {
        self.holds_line
    }

    pub fn start_line(&mut self, line: &[u8], in_code: bool) {
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r"(?-u)^#!?\[\s*(cfg\(\s*(all\(\s*([^()]*,\s*)?)?test\s*[,)]|(\w+::)*(test|rstest|bench)\s*[\](])";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let starts_test =
            || (line.starts_with(b"#") && ATTRIBUTE.is_match(line)) || line.starts_with(b"if (import.meta.vitest) {");
        if in_code && !self.in_item && starts_test() {
            self.in_item = true;
            // An inner attribute covers the rest of what encloses it.
            self.depth = u16::from(line.starts_with(b"#!"));
        }
        self.holds_line = self.in_item;
    }

    pub fn see(&mut self, punctuation: u8, ends_line: bool) {
        if !self.in_item {
            return;
        }
        match (punctuation, self.depth) {
            (b'(' | b'[' | b'{', _) => self.depth = self.depth.saturating_add(1),
            (b')' | b']' | b'}' | b';', 0) | (b'}', 1) => (self.in_item, self.depth) = (false, 0),
            (b')' | b']' | b'}', _) => self.depth -= 1,
            // A field or a match arm.
            (b',', 0) if ends_line => self.in_item = false,
            _ => {}
        }
    }
}
