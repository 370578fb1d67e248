//! PHPUnit's `--coverage-xml`: a document for each source file, and an `index.xml` that names their root.

use std::io::{self, Read};
use std::path::Path;

use super::line_number;
use crate::input;
use crate::measured::Measured;
use crate::xml::{Node, each_node};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    report.omits_misses = true;
    let (mut source, mut number) = (None, 0);
    each_node(input::text(path)?, |node| {
        let Node::Open(element) = node else { return Ok(()) };
        match (element.name(), source) {
            ("file", _) => {
                let [name, folder, link] = element.attributes(["name", "path", "href"])?;
                // The index lists each file too, with a link and no lines.
                if link.is_empty() {
                    let file = format!("{folder}/{name}").replace('\\', "/");
                    source = Some(report.source(file.trim_start_matches('/'))?);
                }
            }
            ("line", _) => {
                // The listing of the source has `line` elements too, without `nr`.
                let [nr] = element.attributes(["nr"])?;
                number = if nr.is_empty() { 0 } else { line_number(nr.as_bytes())? };
            }
            ("covered", Some(source)) => {
                let [by] = element.attributes(["by"])?;
                let test = report.test(&by)?;
                report.line(source, number, true, test)?;
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(report)
}

/// The root that an `index.xml` names. It also lists every test, so only its start is read.
pub fn source_folder(index: &Path) -> Option<String> {
    let mut root = None;
    let head: Box<dyn Read> = Box::new(input::text(index).ok()?.take(4096));
    let _cut_off = each_node(io::BufReader::new(head), |node| {
        if let Node::Open(element) = node
            && element.name() == "project"
        {
            root = element.attributes(["source"]).ok().map(|[source]| source.into_owned());
        }
        Ok(())
    });
    root.filter(|root| !root.is_empty())
}
