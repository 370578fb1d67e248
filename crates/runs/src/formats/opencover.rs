//! OpenCover XML, as OpenCover, Coverlet and AltCover write it.

use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{line_number, ran};
use crate::input;
use crate::measured::{MAX_BRANCHES_PER_FILE, Measured, SourceId};
use crate::xml::{Node, each_node};

/// The line that the compiler gives code that has no place in the source.
const HIDDEN_LINE: u64 = 0xfe_efee;

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut files, mut file_of_method) = (FxHashMap::default(), None);
    let mut branches = FxHashMap::<SourceId, Vec<(u64, bool)>>::default();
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
            point @ ("SequencePoint" | "BranchPoint") => {
                let [file, line, visits] = element.attributes(["fileid", "sl", "vc"])?;
                // Early releases give a branch no line.
                let Some(source) = files.get(&*file).copied().or(file_of_method).filter(|_| !line.is_empty()) else {
                    return Ok(());
                };
                let (line, ran) = (line_number(line.as_bytes())?, ran(visits.as_bytes())?);
                if point == "BranchPoint" {
                    let of_file = branches.entry(source).or_default();
                    of_file.extend((of_file.len() < MAX_BRANCHES_PER_FILE).then_some((line, ran)));
                } else if line != HIDDEN_LINE {
                    report.line(source, line, ran, None)?;
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    branches.into_iter().for_each(|(source, branches)| report.branch_list(source, branches));
    Ok(report)
}
