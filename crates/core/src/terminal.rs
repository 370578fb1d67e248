//! Making outside text safe for a terminal and for a CI log.

/// `text` on one line, unable to move the cursor, reorder the line or start a workflow command.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => safe.push(' '),
            _ if steers_terminal(character) => safe.push('\u{fffd}'),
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

/// The same value to a JSON reader, and as harmless in a log as [`inert`] text. `json` is one line.
pub fn inert_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if steers_terminal(character) {
            safe += &format!(r"\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe.replace("##[", r"#\u0023[")
}

fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
