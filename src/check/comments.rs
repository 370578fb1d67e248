//! Waivers and overrides, as people write them in comments.

use std::sync::LazyLock;

use regex::Regex;

/// `patchgate waive RULE SHA: reason`, or `patchgate override SHA: reason`.
#[derive(Debug, PartialEq, Eq)]
pub struct Command<'a> {
    /// `None` for an override.
    pub rule: Option<&'a str>,
    pub commit: String,
    pub reason: &'a str,
}

/// The commands that a comment gives. One that it only quotes or hides does not count.
pub fn parse(comment: &str) -> Vec<Command<'_>> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^ {0,3}(?i-u:patchgate +(?:waive +(?u:(\S+))|override) +([0-9a-f]{7,64})) *: *(\S.*)$")
            .expect("the pattern is valid")
    });
    let (mut fenced, mut hidden) = (false, false);
    let mut commands = Vec::new();
    for line in comment.lines().map(str::trim_end) {
        if let Some(found) = COMMAND.captures(line).filter(|_| !fenced && !hidden) {
            let part = |group| found.get(group).map(|part| part.as_str());
            let reason = part(3).unwrap_or_default();
            commands.push(Command { rule: part(1), commit: found[2].to_lowercase(), reason });
        }
        fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if line.contains("<!--") || line.contains("-->") {
            hidden = line.rfind("<!--") > line.rfind("-->");
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_commands_as_people_type_them() {
        let found = parse(
            "Fine by me.\r\nPatchgate  waive big-change ABC1234 : one rename \r\npatchgate override abc1234: outage",
        );
        assert_eq!(found[0], Command { rule: Some("big-change"), commit: "abc1234".into(), reason: "one rename" });
        assert_eq!(found[1], Command { rule: None, commit: "abc1234".into(), reason: "outage" });
    }

    #[test]
    fn a_mention_is_not_a_command() {
        for comment in [
            "> patchgate waive a abc1234: quoted",
            "```\npatchgate waive a abc1234: fenced\n```",
            "    patchgate waive a abc1234: indented",
            "<!--\npatchgate waive a abc1234: hidden\n-->",
            "do not write patchgate waive a abc1234: here",
            "patchgate waive a abc1234:",
            "patchgate waive a abc: too short",
        ] {
            assert_eq!(parse(comment), [], "{comment}");
        }
    }
}
