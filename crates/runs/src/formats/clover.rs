//! Clover XML, as PHPUnit, Istanbul and OpenClover write it.

use std::io;
use std::path::Path;

use super::{line_number, ran};
use crate::input;
use crate::measured::Measured;
use crate::xml::{Node, each_node};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let mut source = None;
    each_node(input::text(path)?, |node| {
        let Node::Open(element) = node else { return Ok(()) };
        match (element.name(), source) {
            ("file", _) => {
                let [path, name] = element.attributes(["path", "name"])?;
                source = Some(report.source(if path.is_empty() { &name } else { &path })?);
            }
            ("line", Some(source)) => {
                let [number, kind, counts @ ..] =
                    element.attributes(["num", "type", "count", "truecount", "falsecount"])?;
                // A method's line is its signature, not a statement.
                if kind != "method" {
                    let mut counts = counts.iter().filter(|count| !count.is_empty());
                    let ran = counts.try_fold(false, |any, count| ran(count.as_bytes()).map(|ran| any | ran))?;
                    report.line(source, line_number(number.as_bytes())?, ran, None)?;
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(report)
}
