//! Cobertura XML, as coverage.py, Coverlet, gcovr, Istanbul and others write it.

use std::io;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{line_number, ran};
use crate::branches::counted;
use crate::input;
use crate::measured::{MAX_NAME_BYTES, Measured};
use crate::xml::{Node, each_node};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut source, mut root) = (None, None::<String>);
    // Methods repeat their class's lines, and Istanbul adds signatures, so theirs count only if it has none.
    let (mut method_lines, mut has_own_lines) = (FxHashSet::default(), false);
    let (mut depth, mut class_depth) = (0, 0);
    each_node(input::text(path)?, |node| {
        match node {
            Node::Open(element) => {
                depth += 1;
                match (element.name(), source) {
                    ("source", _) => root = Some(String::new()),
                    ("class", _) => {
                        let [file] = element.attributes(["filename"])?;
                        source = (!file.is_empty()).then(|| report.source(&file)).transpose()?;
                        (class_depth, has_own_lines) = (depth, false);
                    }
                    ("line", Some(source)) => {
                        let [number, hits, conditions] =
                            element.attributes(["number", "hits", "condition-coverage"])?;
                        let (number, ran) = (line_number(number.as_bytes())?, ran(hits.as_bytes())?);
                        if depth > class_depth + 2 {
                            method_lines.insert((source, number, ran));
                        } else {
                            has_own_lines = true;
                            report.line(source, number, ran, None)?;
                            let (taken, total) = branch_counts(&conditions).unwrap_or_default();
                            report.branches(source, number, counted(taken, total));
                        }
                    }
                    _ => {}
                }
            }
            Node::Text(text) => {
                root.iter_mut().filter(|root| root.len() <= MAX_NAME_BYTES).for_each(|root| root.push_str(text));
            }
            Node::Close => {
                if depth == class_depth {
                    for (source, number, ran) in
                        std::mem::take(&mut method_lines).into_iter().filter(|_| !has_own_lines)
                    {
                        report.line(source, number, ran, None)?;
                    }
                }
                depth -= 1;
                root.take().map_or(Ok(()), |root| report.add_root(root))?;
            }
        }
        Ok(())
    })?;
    Ok(report)
}

/// The two numbers of `50% (1/2)`.
fn branch_counts(conditions: &str) -> Option<(u64, u64)> {
    let (taken, total) = conditions.split_once('(')?.1.strip_suffix(')')?.split_once('/')?;
    Some((taken.trim().parse().ok()?, total.trim().parse().ok()?))
}
