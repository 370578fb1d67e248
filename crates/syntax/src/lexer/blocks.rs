//! Follows Python's blocks, which indentation alone opens and closes.

use super::{Token, TokenKind};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Blocks {
    /// A bit for the column of each open block.
    columns: u64,
    brackets: u8,
    after_backslash: bool,
}

impl Blocks {
    pub fn depth(self) -> i8 {
        self.columns.count_ones() as i8
    }

    /// Whether the next line would go on with the same statement.
    pub fn is_unfinished(self) -> bool {
        self.brackets > 0 || self.after_backslash
    }

    /// `column` is given for a line's first token.
    pub fn see(&mut self, token: Token, column: Option<usize>) {
        if let Some(column) = column.filter(|_| !self.is_unfinished()) {
            let bit = 1 << column.min(63);
            self.columns = self.columns & (bit - 1) | bit;
        }
        self.after_backslash = token.kind == TokenKind::Operator && token.text == b"\\";
        match (token.kind, token.text) {
            (TokenKind::Punctuation, b"(" | b"[" | b"{") => self.brackets = self.brackets.saturating_add(1),
            (TokenKind::Punctuation, b")" | b"]" | b"}") => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
    }
}
