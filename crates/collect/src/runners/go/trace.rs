//! Each test's lines from one run of a package, by an overlay on Go's own `testing`.
//!
//! Go writes its counters only when a binary ends, and none after a panic. The overlay drains them whenever another
//! test takes over. Where it does not build, the rig runs each test alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::TestId;

use crate::lines::Counts;
use crate::runners::support::hook;
use crate::session::Session;

/// Where a traced binary writes.
pub const TRACE: &str = "PATCHGATE_GO_TRACE";

/// A statement to put first in a function of the package `testing`. It goes on the same line, so no stack changes.
struct Patch {
    file: &'static str,
    function: &'static str,
    statement: &'static str,
}

const PATCHES: [Patch; 3] = [
    Patch {
        file: "testing.go",
        function: "func tRunner(t *T, fn func(t *T)) {",
        statement: "fn = patchgateMarked(fn)",
    },
    Patch {
        file: "testing.go",
        function: "func (t *T) Parallel() {",
        statement: "patchgateMark(t.name); defer patchgateMark(patchgateParent(t))",
    },
    Patch {
        file: "run_example.go",
        function: "func runExample(eg InternalExample) (ok bool) {",
        statement: "patchgateMark(\"\"); defer patchgateEnd(eg.Name)",
    },
];

/// Writes the overlay into `folder`, and returns the file to give to `-overlay`.
pub fn write_overlay(goroot: &Path, folder: &Path) -> Result<PathBuf> {
    let (testing, counters) = (goroot.join("src/testing"), goroot.join("src/internal/coverage/cfile"));
    let mut texts = BTreeMap::from([
        (testing.join("patchgate.go"), hook!("go", "marks.go").1.to_owned()),
        (counters.join("patchgate.go"), hook!("go", "counters.go").1.to_owned()),
    ]);
    for Patch { file, function, statement } in PATCHES {
        let path = testing.join(file);
        let text = texts.remove(&path).map_or_else(|| fs::read_to_string(&path).context(path.display()), Ok)?;
        if !text.contains(function) {
            return Err(Error::new(format!("{} has changed", path.display())));
        }
        texts.insert(path, text.replacen(function, &format!("{function} {statement}"), 1));
    }
    let mut replacements = BTreeMap::new();
    for (number, (path, text)) in texts.into_iter().enumerate() {
        let replacement = folder.join(format!("overlay-{number}.go"));
        files::write_atomically(&replacement, text.as_bytes())?;
        replacements.insert(path, replacement);
    }
    let overlay = folder.join("overlay.json");
    files::write_atomically(&overlay, serde_json::json!({ "Replace": replacements }).to_string().as_bytes())?;
    Ok(overlay)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Block {
    /// Its index in [`Trace::files`].
    file: usize,
    first: u32,
    last: u32,
}

/// The blocks that ran while each test had the turn. Those outside any test have the empty name.
#[derive(Default)]
pub struct Trace {
    files: Vec<PathBuf>,
    blocks: BTreeMap<String, BTreeSet<Block>>,
    ended: BTreeSet<String>,
}

impl Trace {
    /// `locate` turns a file's name in Go's coverage into its path.
    pub fn read(path: &Path, locate: impl Fn(&str) -> PathBuf) -> Self {
        let (mut trace, mut numbers, mut test) = (Self::default(), HashMap::new(), String::new());
        // A binary that dies before its first test writes none.
        let lines =
            fs::File::open(path).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
        for line in lines {
            if let Some(name) = line.strip_prefix("test\t") {
                name.clone_into(&mut test);
            } else if let Some(name) = line.strip_prefix("end\t") {
                trace.ended.insert(name.to_owned());
            } else if let Some((first, last, file)) = line.splitn(3, '\t').collect_tuple()
                && let (Ok(first), Ok(last)) = (first.parse(), last.parse())
            {
                let file = *numbers.entry(file.to_owned()).or_insert_with(|| {
                    trace.files.push(locate(file));
                    trace.files.len() - 1
                });
                trace.blocks.entry(test.clone()).or_default().insert(Block { file, first, last });
            }
        }
        trace
    }

    /// If not, another test's panic ended the process first, and its lines would clear code that it runs.
    pub fn saw_end_of(&self, id: &TestId) -> bool {
        self.ended.contains(&id.name)
    }

    /// Records a test's lines: its own, those of its subtests, and those that its parents ran around it.
    pub fn record(&self, id: &TestId, session: &Session) -> Result<()> {
        let name = id.name.as_str();
        let own_and_parents = name.match_indices('/').map(|(end, _)| &name[..end]).chain([name]);
        let prefix = format!("{name}/");
        let subtests = self.blocks.range(prefix.clone()..).take_while(|(other, _)| other.starts_with(&prefix));
        let sets = own_and_parents.filter_map(|name| self.blocks.get(name)).chain(subtests.map(|(_, blocks)| blocks));
        let mut counts = Counts::default();
        for (file, blocks) in &sets.flatten().chunk_by(|block| block.file) {
            let lines = blocks.flat_map(|block| block.first..=block.last);
            counts.file(&self.files[file].to_string_lossy()).extend(lines.map(|line| (line, 1)));
        }
        counts.record(id, session)
    }
}
