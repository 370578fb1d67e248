//! The start and end of a text of any length.

/// A stack trace has its innermost frame at one end or the other.
const KEPT_AT_EACH_END: usize = 16 << 10;

#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    text: String,
    cut: bool,
}

impl Excerpt {
    pub fn push(&mut self, mut piece: &str) {
        while !piece.is_empty() {
            let (now, later) = piece.split_at(piece.floor_char_boundary(KEPT_AT_EACH_END));
            self.text.push_str(now);
            if self.text.len() > 8 * KEPT_AT_EACH_END {
                self.cut_middle("");
            }
            piece = later;
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Starts a new line, unless there is no text yet.
    pub fn separate(&mut self) {
        if !self.text.is_empty() {
            self.push("\n");
        }
    }

    /// The text without colours or control characters, with `…` for what was cut.
    pub fn finish(mut self) -> String {
        if self.cut || self.text.len() > 2 * KEPT_AT_EACH_END {
            self.cut_middle("\n…\n");
        }
        // pytest and Surefire spell the escape character out.
        let text = self.text.replace("#x1B[", "\x1b[").replace("&amp#27;[", "\x1b[").replace("\r\n", "\n");
        // An unfinished escape sequence must not swallow the lines after it.
        let lines = text.split_inclusive('\n').flat_map(anstream::adapter::strip_str);
        lines.collect()
    }

    fn cut_middle(&mut self, mark: &str) {
        let from = self.text.floor_char_boundary(KEPT_AT_EACH_END);
        let to = self.text.ceil_char_boundary(self.text.len().saturating_sub(KEPT_AT_EACH_END)).max(from);
        self.text.replace_range(from..to, mark);
        self.cut = true;
    }
}
