//! Cobertura XML, as coverage.py, Coverlet, gcovr, Istanbul and others write it.

use std::io;
use std::path::Path;

use super::{line_number, ran};
use crate::reports::input::{self, invalid};
use crate::reports::measured::Measured;
use crate::reports::xml::{Node, each_node};

/// Every path is tried under every root.
const MAX_ROOTS: usize = 1000;

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut source, mut root) = (None, None::<String>);
    each_node(input::text(path)?, |node| {
        match node {
            Node::Open(element) => match element.name() {
                "source" if report.roots.len() == MAX_ROOTS => {
                    return Err(invalid(format_args!("it has more than the limit of {MAX_ROOTS} source folders")));
                }
                "source" => root = Some(String::new()),
                "class" => {
                    let [file] = element.attributes(["filename"])?;
                    source = (!file.is_empty()).then(|| report.source(&file)).transpose()?;
                }
                "line" => {
                    let [number, hits] = element.attributes(["number", "hits"])?;
                    if let Some(source) = source {
                        report.line(source, line_number(number.as_bytes())?, ran(hits.as_bytes())?, None)?;
                    }
                }
                _ => {}
            },
            Node::Text(text) => root.iter_mut().for_each(|root| root.push_str(text)),
            Node::Close => report.roots.extend(root.take().map(|root| root.trim().to_owned())),
        }
        Ok(())
    })?;
    Ok(report)
}
