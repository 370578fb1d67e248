//! The function or statement around a line, told by indentation. It reads only the starts of lines, so it is cheap
//! enough for the walk.

use std::ops::Range;

use patchgate_core::Language;

use super::Text;

/// A longer block, such as a script wrapped in one function, is taken apart like a class.
const LONGEST_UNIT: u32 = 400;
const TAB: u32 = 4;
const CONTAINERS: &[&str] =
    &["class", "extern", "impl", "interface", "mod", "module", "namespace", "object", "struct", "trait"];
const FUNCTION_WORDS: &[&str] = &["def", "fn", "fun", "func", "function"];
const CONTROL_WORDS: &[&str] =
    &["if", "else", "for", "foreach", "while", "switch", "catch", "return", "using", "new", "throw", "when", "await"];

/// A function, or a statement outside any. Lines count from 0.
#[derive(Debug, Clone)]
pub struct Unit {
    /// With its decorators.
    pub lines: Range<u32>,
    /// The line that names or starts it.
    pub head: u32,
    /// The first lines of the classes around it, outermost first.
    pub containers: Vec<u32>,
}

/// One version of a file, seen as blocks.
#[derive(Clone, Copy)]
pub struct Outline<'a> {
    pub text: &'a Text,
    pub language: Option<Language>,
}

impl<'a> Outline<'a> {
    pub fn unit_at(self, line: u32) -> Unit {
        let mut containers = Vec::new();
        for head in self.heads_above(line) {
            let end = self.end_of_block(head);
            if !self.is_container(head) && end - head <= LONGEST_UNIT {
                return Unit { lines: self.first_decorator(head)..end.max(line + 1), head, containers };
            }
            containers.push(head);
        }
        containers.retain(|&head| head != line);
        Unit { lines: self.statement_at(line), head: line, containers }
    }

    /// The lines of the statement that holds this line, where line breaks end statements. Elsewhere the line alone.
    pub fn statement_at(self, line: u32) -> Range<u32> {
        let starts = |line: &u32| !self.text.continues_earlier_line(*line);
        (0..=line).rfind(starts).unwrap_or(0)..(line + 1..self.text.len()).find(starts).unwrap_or(self.text.len())
    }

    /// In columns.
    pub fn indentation(self, line: u32) -> u32 {
        let margin = self.text.line(line).iter().take_while(|byte| byte.is_ascii_whitespace());
        margin.map(|&byte| if byte == b'\t' { TAB } else { 1 }).sum()
    }

    /// The name of the function whose definition starts on this line, if one does.
    pub fn function_name(self, line: u32) -> Option<&'a str> {
        let code = std::str::from_utf8(self.text.line(line)).ok()?.trim_start();
        if self.text.continues_earlier_line(line) {
            return None;
        }
        let code = code.strip_prefix("pub(").and_then(|rest| rest.split_once(')')).map_or(code, |(_, rest)| rest);
        // Go names the receiver first.
        let code = code.strip_prefix("func (").and_then(|rest| rest.split_once(')')).map_or(code, |(_, rest)| rest);
        let before_bracket = code.split('(').next()?;
        let mut words = words(before_bracket);
        if words.any(|word| FUNCTION_WORDS.contains(&word)) {
            let assigned = || self::words(before_bracket.split_once(['=', ':'])?.0).last();
            return words.find(|&word| word != "self").or_else(assigned);
        }
        if code.contains("=>") && matches!(self.language?, Language::JavaScript | Language::TypeScript) {
            let (named, value) = before_bracket.split_once('=')?;
            return self::words(named.split(':').next()?).last().filter(|_| matches!(value.trim(), "" | "async"));
        }
        let is_go_method = self.language? == Language::Go && self.text.line(line).starts_with(b"func (");
        let needs_keyword = matches!(self.language?, Language::Python | Language::Ruby | Language::Rust | Language::Go);
        let is_call = before_bracket.contains(['=', '.', '@', '#']) || code.ends_with(';');
        let is_control = self::words(before_bracket).any(|word| CONTROL_WORDS.contains(&word));
        let is_method = !needs_keyword && code.contains('(') && !is_call && !is_control;
        self::words(before_bracket).last().filter(|_| is_go_method || is_method)
    }

    /// The starts of the blocks that hold a line, outermost first. The last may be the line itself.
    fn heads_above(self, line: u32) -> Vec<u32> {
        let is_inside_margin = self.margin(line).is_none() && !self.text.line(line).is_empty();
        let mut least = if is_inside_margin { self.indentation(line) + 1 } else { u32::MAX };
        let mut heads = Vec::new();
        for above in (0..=line).rev() {
            if self.is_indented_by(above, least) {
                continue;
            }
            if let Some(margin) = self.margin(above).filter(|&margin| margin < least) {
                heads.push(above);
                least = margin;
            }
            if least == 0 {
                break;
            }
        }
        heads.reverse();
        heads
    }

    /// The line after the block, or after [`LONGEST_UNIT`] lines of it.
    fn end_of_block(self, head: u32) -> u32 {
        let (own, limit) = (self.indentation(head), self.text.len().min(head + LONGEST_UNIT + 1));
        let mut outer = (head + 1..limit).filter(|&line| !self.is_indented_by(line, own + 1));
        outer.find(|&line| self.margin(line).is_some_and(|margin| margin <= own)).unwrap_or(limit)
    }

    /// A quick test that rules out most lines. If it fails, the line may be indented that far all the same.
    fn is_indented_by(self, line: u32, columns: u32) -> bool {
        self.text
            .line(line)
            .get(..columns as usize)
            .is_some_and(|margin| margin.iter().all(|byte| b" \t".contains(byte)))
    }

    fn first_decorator(self, head: u32) -> u32 {
        let starts = (0..head).rev().filter(|&line| self.margin(line).is_some());
        starts.take_while(|&line| self.text.line(line).trim_ascii_start().starts_with(b"@")).last().unwrap_or(head)
    }

    /// A line's indentation, if it can start a statement: it is no comment, label or end of a block.
    fn margin(self, line: u32) -> Option<u32> {
        let code = self.text.line(line).trim_ascii_start();
        let starts_nothing = matches!(code.first()?, b'#' | b'/' | b')' | b']' | b'{' | b'}')
            || matches!(code, b"end" | b"where")
            || self.text.continues_earlier_line(line);
        let is_label = || {
            let name = code.strip_suffix(b":").filter(|_| self.language != Some(Language::Python));
            name.is_some_and(|name| !name.contains(&b' '))
        };
        (!starts_nothing && !is_label()).then(|| self.indentation(line))
    }

    fn is_container(self, head: u32) -> bool {
        let code = String::from_utf8_lossy(self.text.line(head));
        let lead = code.split(['(', '=']).next().unwrap_or_default();
        let is_c = matches!(self.language, Some(Language::C | Language::Cpp));
        // In C, `struct` may be a function's type.
        !(is_c && code.contains('(')) && words(lead).any(|word| CONTAINERS.contains(&word)) && !code.contains("module.")
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}
