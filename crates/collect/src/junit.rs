//! A journal as JUnit XML.

use std::path::Path;

use patchgate_core::words::clip;
use quick_xml::escape::escape;

use super::folder::relative;
use super::journal::{Journal, Status, Verdict};

/// Characters kept of a failure's text, and of its message.
const MAX_TEXT: usize = 1 << 17;
const MAX_MESSAGE: usize = 1000;

pub fn render(journal: &Journal, root: &Path) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    let count = |status| journal.tests.values().filter(|verdict| verdict.status == status).count();
    let (tests, failures, skipped) = (journal.tests.len(), count(Status::Failed), count(Status::Skipped));
    xml += &format!("<testsuite name=\"tests\" tests=\"{tests}\" failures=\"{failures}\" skipped=\"{skipped}\">\n");
    for (id, verdict) in &journal.tests {
        xml += &format!("<testcase classname=\"{}\" name=\"{}\"", attribute(&id.classname), attribute(&id.name));
        if !verdict.file.is_empty() {
            xml += &format!(" file=\"{}\"", attribute(&relative(root, Path::new(&verdict.file))));
        }
        let inside = match verdict.status {
            Status::Passed => String::new(),
            Status::Skipped => "<skipped/>".to_owned(),
            Status::Failed => failure("failure", verdict),
            Status::Flaky | Status::Recovered => failure("flakyFailure", verdict),
        };
        xml += &format!(" time=\"{:.3}\">{inside}</testcase>\n", verdict.seconds);
    }
    xml += "</testsuite>\n";
    for (name, text) in &journal.errors {
        let error = failure("error", &Verdict { text: text.clone(), ..Verdict::default() });
        xml += &format!("<testsuite name=\"{}\" tests=\"0\" errors=\"1\">{error}</testsuite>\n", attribute(name));
    }
    xml + "</testsuites>\n"
}

fn failure(tag: &str, verdict: &Verdict) -> String {
    let plain = |text| anstream::adapter::strip_str(text).to_string();
    let (text, message) = (plain(&verdict.text), plain(&verdict.message));
    let message = [&message, &text].into_iter().flat_map(|text| text.lines()).find(|line| !line.trim().is_empty());
    let message = attribute(&clip(message.unwrap_or_default().trim(), MAX_MESSAGE));
    // Some runners print a failure's place first, and some last.
    let (head, tail) = (text.floor_char_boundary(MAX_TEXT / 2), text.len().saturating_sub(MAX_TEXT / 2));
    let text = if head < tail {
        format!("{}\n…\n{}", &text[..head], &text[text.ceil_char_boundary(tail)..])
    } else {
        text.clone()
    };
    let lines: Vec<_> = text.lines().map(|line| escape(one_line(line)).into_owned()).collect();
    format!("<{tag} type=\"{}\" message=\"{message}\">{}</{tag}>", attribute(&verdict.kind), lines.join("\n"))
}

fn attribute(text: &str) -> String {
    escape(one_line(text)).into_owned()
}

/// `text` as both XML and a line of LCOV can hold it.
pub fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
