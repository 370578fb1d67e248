//! A project written as one text, in the form that tests/fixtures/slices/README.md describes.

use std::collections::BTreeMap;

use patchgate_locate::slice::{Criterion, Slice, Slicer, Sources};
use patchgate_runs::{Coverage, Line, LineId, TestCase, TestId};

#[derive(Default)]
pub struct Project {
    files: BTreeMap<String, String>,
    /// Each described line's path, number and word, sorted.
    words: Vec<(String, u32, String)>,
    coverage: Coverage,
    executed: Vec<LineId>,
}

impl Sources for Project {
    fn paths(&self) -> Vec<&str> {
        self.files.keys().map(String::as_str).collect()
    }

    fn text(&self, path: &str) -> Option<String> {
        self.files.get(path).cloned()
    }
}

impl Project {
    pub fn new(text: &str) -> Self {
        let mut project = Self::default();
        for file in text.split("--- ").skip(1) {
            let (path, lines) = file.split_once('\n').unwrap();
            let mut source = String::new();
            for (number, line) in (1..).zip(lines.lines()) {
                let (code, word) = line.split_once("@@ ").unwrap_or((line, ""));
                source += code.trim_end();
                source.push('\n');
                project.words.extend((!word.is_empty()).then(|| (path.to_owned(), number, word.to_owned())));
            }
            project.files.insert(path.to_owned(), source);
        }
        project.words.sort();
        let coverage = &mut project.coverage;
        for (path, number, word) in &project.words {
            let (in_test, ran_outside_tests) = match word.as_str() {
                "slice" | "extra" | "ran" | "throws" => (true, false),
                "early" | "loaded" => (false, true),
                "skipped" => (false, false),
                _ => continue,
            };
            if coverage.paths.last() != Some(path) {
                coverage.paths.push(path.clone());
            }
            project.executed.extend(in_test.then_some(coverage.lines.len() as LineId));
            let file = coverage.paths.len() as u32 - 1;
            coverage.lines.push(Line {
                file,
                number: *number,
                ran: word != "skipped",
                ran_outside_tests,
                coverable: true,
            });
        }
        project
    }

    pub fn rewrite(mut self, change: impl Fn(&str) -> String) -> Self {
        self.files.values_mut().for_each(|text| *text = change(text));
        self
    }

    /// `path:line` of the lines that have one of `words`.
    pub fn lines(&self, words: &[&str]) -> Vec<String> {
        let described = self.words.iter().filter(|line| words.contains(&line.2.as_str()));
        described.map(|(path, number, _)| format!("{path}:{number}")).collect()
    }

    pub fn name(&self, line: LineId) -> String {
        let line = self.coverage.lines[line as usize];
        format!("{}:{}", self.coverage.paths[line.file as usize], line.number)
    }

    /// From the line that throws, if any, under the line that fails.
    pub fn slice(&self) -> Slice {
        let with = |word: &'static str| self.words.iter().filter(move |line| line.2 == word);
        let frames: Vec<_> = with("throws").chain(with("fails")).map(|line| (line.0.as_str(), line.1)).collect();
        self.slice_from(&frames, None)
    }

    /// From the report's name for the test alone.
    pub fn slice_without_frames(&self) -> Slice {
        let file = self.words.iter().find(|line| line.2 == "fails").map(|line| line.0.clone());
        let (classname, name) = (String::new(), "test_total".to_owned());
        self.slice_from(&[], Some(&TestCase { id: TestId::new(classname, name), file, ..TestCase::default() }))
    }

    pub fn slice_from(&self, frames: &[(&str, u32)], test: Option<&TestCase>) -> Slice {
        Slicer::new(self, &self.coverage).slice(&Criterion { frames, test, executed: &self.executed })
    }

    #[track_caller]
    pub fn expect(&self, slice: &Slice) {
        let found = |at_import: bool| -> Vec<_> {
            slice.lines.iter().filter(|line| line.1.at_import == at_import).map(|line| self.name(line.0)).collect()
        };
        assert!(slice.seeded);
        assert_eq!(found(false), self.lines(&["slice", "extra", "throws"]));
        assert_eq!(found(true), self.lines(&["early"]));
        let mut unlisted: Vec<_> = slice.unlisted.iter().map(|(path, line, _)| format!("{path}:{line}")).collect();
        unlisted.retain(|line| self.lines(&["constant", "unused"]).contains(line));
        assert_eq!(unlisted, self.lines(&["constant"]));
    }
}
