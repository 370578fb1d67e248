//! Making outside text safe for a terminal and for a CI log.

/// `text` on one line, unable to move the cursor, reorder the line or start a workflow command.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => safe.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.push('\u{fffd}'),
            _ if character.is_control() => safe.push('\u{fffd}'),
            _ => safe.push(character),
        }
    }
    // GitHub's runner obeys `##[` anywhere in a line, and `::` after any indentation.
    let safe = safe.replace("##[", "## [");
    if safe.trim_start().starts_with("::") { safe.replacen("::", ": :", 1) } else { safe }
}

/// Like [`inert`], keeping line breaks.
pub fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}
