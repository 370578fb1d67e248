//! The old lines that bear on a fix: those that it removes, and those around its hunks.

use std::ops::Range;

use patchgate_syntax::lexer::{Token, TokenKind};
use rustc_hash::FxHashSet;

use super::{Edit, Role, Sides, Text};

/// How far from a hunk a line is still looked at.
const REACH: u32 = 20;

/// An old line that may hold the bug.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    pub line: u32,
    pub hunk: u32,
    /// In lines of code from its hunk; 0 if the fix removes it.
    pub distance: u8,
    pub role: Role,
    /// How many of its names the hunk adds or drops.
    pub shared_names: u8,
}

pub(super) fn around(edit: &Edit, sides: Sides) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (at, hunk) in edit.hunks.iter().enumerate().filter(|_| sides.old.len() > 0) {
        let changed = &names(sides, sides.old, hunk.old_lines()) ^ &names(sides, sides.new, hunk.new_lines());
        let probe = |line: u32| {
            let role = Role::without_tokens(sides.old.line(line));
            let mut probe = Probe { line, hunk: at as u32, distance: 0, role, shared_names: 0 };
            sides.old.tokens(sides.lexer, line, |token| {
                probe.role = probe.role.with(token);
                let is_shared = token.kind == TokenKind::Word && changed.contains(token.text);
                probe.shared_names = probe.shared_names.saturating_add(u8::from(is_shared));
            });
            probe
        };
        probes.extend(hunk.old_lines().map(probe).filter(|probe| probe.role > Role::Blank));
        let mut outwards = |lines: &mut dyn Iterator<Item = u32>| {
            let code = lines.take(REACH as usize).map(probe).filter(|probe| probe.role > Role::Comment);
            probes.extend(code.zip(1..).map(|(probe, distance)| Probe { distance, ..probe }));
        };
        outwards(&mut (0..hunk.old_start).rev());
        outwards(&mut (hunk.old_lines().end..sides.old.len()));
    }
    probes
}

fn names<'a>(sides: Sides, text: &'a Text, lines: Range<u32>) -> FxHashSet<&'a [u8]> {
    let is_telling = |token: &Token| {
        let is_common =
            matches!(token.text, b"if" | b"else" | b"return" | b"struct" | b"const" | b"int" | b"self" | b"this");
        token.kind == TokenKind::Word && !is_common
    };
    let mut names = FxHashSet::default();
    for line in lines {
        text.tokens(sides.lexer, line, |token| names.extend(Some(token).filter(is_telling).map(|token| token.text)));
    }
    names
}
