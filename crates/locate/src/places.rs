//! Finds the repository's files that the paths in one failure's text mean.
//!
//! `src/lib.rs` or `org/shop/Worker.java` may exist in many packages. What else is known of the failure
//! tells which one is meant.

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_runs::{Failure, PathResolver, TestCase};

use super::program::Program;
use super::stack::Frame;
use super::words;

/// What is known of where one failure happened.
pub(crate) struct Surroundings<'s, 'a> {
    pub resolver: &'s PathResolver<'a>,
    pub program: &'s Program<'a>,
    pub report: &'s Failure,
    pub case: Option<&'s TestCase>,
}

impl<'a> Surroundings<'_, 'a> {
    /// The frames, with their paths in the repository. A frame whose file is foreign or in doubt is left out.
    pub fn resolve(&self, frames: &[Frame]) -> Vec<Frame> {
        let test_file = self.case.and_then(|case| case.file.as_deref());
        let paths = frames.iter().map(|frame| frame.path.as_str()).chain(test_file).unique().collect_vec();
        let matches = self.resolver.resolve_together(&paths, &self.report.folder);
        let choices = paths.iter().zip(matches).map(|(path, matched)| self.choices(path, matched)).collect_vec();
        let certain = choices.iter().filter(|files| files.len() == 1).map(|files| files[0]).collect_vec();
        let files = paths.iter().zip(choices).map(|(path, files)| self.choose(path, files, &certain)).collect_vec();
        let in_repository = |frame: &Frame| {
            let file = files[paths.iter().position(|path| *path == frame.path)?]?;
            Some(Frame { path: file.to_owned(), line: frame.line })
        };
        frames.iter().filter_map(in_repository).collect()
    }

    fn class_name(&self) -> &str {
        self.case.map_or("", |case| &case.id.classname)
    }

    /// The files that a path may mean. `matched` are those that fit it best as the path of a report.
    fn choices(&self, path: &str, matched: Vec<&'a str>) -> Vec<&'a str> {
        // Go names a test's file without its folder, and the test's class is its package.
        let is_bare_go = path.ends_with(".go") && !path.contains('/');
        let in_package = is_bare_go.then(|| self.resolver.resolve(&format!("{}/{path}", self.class_name())));
        if let Some(file) = in_package.flatten() {
            return vec![file];
        }
        let ending_alike = self.resolver.files_ending_in(path);
        if ending_alike.is_empty() { matched } else { ending_alike }
    }

    /// Narrows the files by each clue in turn. `certain` are the files of the paths that have only one meaning.
    fn choose(&self, path: &str, mut files: Vec<&'a str>, certain: &[&str]) -> Option<&'a str> {
        if files.len() < 2 {
            return files.pop();
        }
        let tests = certain.iter().copied().filter(|file| self.program.kind(file) == Kind::Test).collect_vec();
        let class_words = words::of(self.class_name()).map(|word| word.stem).collect_vec();
        let nearness = |file: &str, others: &[&str]| others.iter().map(|other| shared_folders(file, other)).max();
        let clues: [&dyn Fn(&str) -> usize; 6] = [
            &|file| nearness(file, &tests).unwrap_or(0),
            &|file| shared_folders(file, &format!("{}/", self.report.folder)),
            // The class's name often holds the crate or the package.
            &|file| words::of(root_of(file, path)).filter(|word| class_words.contains(&word.stem)).count(),
            &|file| usize::from(file == path),
            &|file| nearness(file, certain).unwrap_or(0),
            // A package lies less deep than its own fixtures and examples.
            &|file| usize::from(self.is_at_home(root_of(file, path), &tests)),
        ];
        for clue in clues {
            files = files.into_iter().max_set_by_key(|file| clue(file));
        }
        files.into_iter().exactly_one().ok()
    }

    /// Whether the report or one of the tests lies in this folder, or under it.
    fn is_at_home(&self, root: &str, tests: &[&str]) -> bool {
        format!("{}/", self.report.folder).starts_with(root) || tests.iter().any(|test| test.starts_with(root))
    }
}

/// What stands before `path` in the file's path.
fn root_of<'f>(file: &'f str, path: &str) -> &'f str {
    file.strip_suffix(path).unwrap_or(file)
}

/// How many folders, from the top, two files have in common.
fn shared_folders(one: &str, other: &str) -> usize {
    let same_start = one.bytes().zip(other.bytes()).take_while(|(left, right)| left == right);
    same_start.filter(|&(byte, _)| byte == b'/').count()
}
