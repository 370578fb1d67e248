//! Cobertura XML, as coverage.py, Coverlet, gcovr, Istanbul and others write it.

use std::io;
use std::path::Path;

use super::{line_number, ran};
use crate::reports::input;
use crate::reports::measured::Measured;
use crate::reports::xml::{Node, each_node};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut source, mut root) = (None, None::<String>);
    each_node(input::text(path)?, |node| {
        match node {
            Node::Open(element) => match element.name() {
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
            Node::Close => root.take().map_or(Ok(()), |root| report.add_root(root))?,
        }
        Ok(())
    })?;
    Ok(report)
}
