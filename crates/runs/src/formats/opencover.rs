//! OpenCover XML, as OpenCover, Coverlet and AltCover write it.

use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{line_number, ran};
use crate::input;
use crate::measured::Measured;
use crate::xml::{Node, each_node};

/// The line that the compiler gives code that has no place in the source.
const HIDDEN_LINE: u64 = 0xfe_efee;

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut files, mut file_of_method) = (FxHashMap::default(), None);
    each_node(input::text(path)?, |node| {
        let Node::Open(element) = node else { return Ok(()) };
        match element.name() {
            "Module" => files.clear(),
            "File" => {
                let [id, path] = element.attributes(["uid", "fullPath"])?;
                files.insert(id.into_owned(), report.source(&path)?);
            }
            "Method" => file_of_method = None,
            "FileRef" => file_of_method = files.get(&*element.attributes(["uid"])?[0]).copied(),
            "SequencePoint" => {
                let [file, line, visits] = element.attributes(["fileid", "sl", "vc"])?;
                let line = line_number(line.as_bytes())?;
                if let Some(source) = files.get(&*file).copied().or(file_of_method).filter(|_| line != HIDDEN_LINE) {
                    report.line(source, line, ran(visits.as_bytes())?, None)?;
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(report)
}
