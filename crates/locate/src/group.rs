//! Failures that are ranked together, and the files and the slice that bear on them.

use std::collections::BTreeMap;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::{FileChange, Status};
use patchgate_runs::LineId;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cgan::{Balance, Tally};
use super::failure::{Failure, TestBody, sample};
use super::program::Program;
use super::settings::is_idle_file;
use super::slice::{Criterion, Slice};
use super::spectrum::Spectrum;
use super::stack::Frame;
use super::words::{self, Stem};
use super::{Context, Options};

/// Only the most suspicious of the executed lines are ranked.
const MAX_LINES: usize = 20_000;
/// Only so many of the files that ran are read and parsed, and so many changed files beside them.
const MAX_RUN_FILES: usize = 100;
const MAX_OTHER_FILES: usize = 50;
const MAX_WITNESSES: usize = 16;
const MAX_SLICES: usize = 3;

/// One of the few failures that speak for a group in whatever needs their stack or their test's code.
pub(crate) struct Witness<'g, 'a> {
    pub failure: &'g Failure<'a>,
    pub body: Option<TestBody<'a>>,
}

pub(crate) struct Group<'g, 'a> {
    pub witnesses: Vec<Witness<'g, 'a>>,
    /// `None` if it is not known what each failure ran.
    pub spectrum: Option<Spectrum<'g>>,
    /// The lines that the failures ran, or else that any test ran. Ascending.
    pub executed: Vec<LineId>,
    /// The files worth reading, the most promising first.
    pub paths: Vec<String>,
    /// For each file, the lines of the slice and their distance from the failure. Empty without a slice.
    pub slice: BTreeMap<String, BTreeMap<u32, Option<u32>>>,
}

/// A file outside the tests, of which the failures ran some lines.
struct RunFile<'a> {
    path: &'a str,
    lines: Vec<LineId>,
    /// Higher if it is likelier to hold the fault.
    promise: f64,
}

impl<'g, 'a> Group<'g, 'a> {
    /// Either all of `failures` are traced, or none is.
    pub fn new(failures: &'g [&'g Failure<'a>], program: &Program<'a>, passing: &'g Tally, options: &Options) -> Self {
        let witness = |failure: &'g Failure<'a>| Witness { failure, body: failure.body(program) };
        let witnesses = sample(failures, MAX_WITNESSES).into_par_iter().map(witness).collect();
        let spectrum = failures.iter().all(|failure| failure.is_traced()).then(|| Spectrum::new(failures, passing));
        let mut group = Self { witnesses, spectrum, executed: vec![], paths: vec![], slice: BTreeMap::new() };
        let run_files = group.run_files(program);
        group.executed = group.most_suspicious_lines(&run_files);
        group.paths = group.paths_to_read(&run_files, program);

        let slices = if options.context == Context::Slice { group.slices(program) } else { Vec::new() };
        slices.iter().for_each(|slice| group.add_slice(slice, program));
        if let Some(spectrum) = group.spectrum.as_mut().filter(|_| options.method.balance == Balance::Gan) {
            let in_context = |line: &LineId| slices.is_empty() || slices.iter().any(|slice| slice.get(*line).is_some());
            spectrum.balance(failures, group.executed.iter().copied().filter(in_context));
        }
        group
    }

    /// The witnesses' frames.
    pub fn frames(&self) -> impl Iterator<Item = &'g Frame> {
        self.witnesses.iter().flat_map(|witness| &witness.failure.frames)
    }

    /// Whether a failure ran a line, as far as is known.
    pub fn ran(&self, line: LineId, program: &Program) -> bool {
        match &self.spectrum {
            Some(spectrum) => spectrum.of(line).failing > 0,
            None => program.coverage.lines[line as usize].ran,
        }
    }

    /// Whether the failures' own coverage is missing from the reports, as after a crash.
    pub fn lost_coverage(&self, program: &Program) -> bool {
        let is_unrecorded = |frame: &Frame| {
            let mut columns = program.columns(&frame.path, frame.line, frame.line);
            !columns.is_empty() && !columns.any(|column| self.ran(column, program))
        };
        // The innermost frame proves nothing: some tools never record the line that throws.
        let mut callers = self.witnesses.iter().flat_map(|witness| witness.failure.frames.iter().skip(1));
        let others_are_traced = !program.coverage.rows.is_empty();
        self.spectrum.is_none() && (others_are_traced || callers.any(is_unrecorded))
    }

    /// A function that counts the words which a path shares with the tests' names.
    fn likeness_to_tests(&self) -> impl Fn(&str) -> usize {
        let names = self.witnesses.iter().flat_map(|witness| words::of(&witness.failure.name));
        let test_words: FxHashSet<Stem> = names.map(|word| word.stem).collect();
        move |path| words::of(path).filter(|word| test_words.contains(&word.stem)).count()
    }

    /// Changed files come first. Among the rest, coverage decides, or else the file's name.
    fn run_files(&self, program: &Program<'a>) -> Vec<RunFile<'a>> {
        let likeness = self.likeness_to_tests();
        let run_file = |path: &'a String| {
            let lines = program.all_columns(path).filter(|&line| self.ran(line, program)).collect_vec();
            if lines.is_empty() || program.kind(path) == Kind::Test {
                return None;
            }
            let from_0_to_1 = match &self.spectrum {
                Some(spectrum) => lines.iter().map(|&line| spectrum.of(line).score).fold(0.0, f64::max),
                None => 1.0 - 1.0 / (1.0 + likeness(path) as f64),
            };
            Some(RunFile { path, lines, promise: from_0_to_1 + f64::from(program.change_of(path).is_some()) })
        };
        let files = program.coverage.paths.iter().filter_map(run_file);
        files.sorted_by(|one, other| other.promise.total_cmp(&one.promise)).collect()
    }

    fn most_suspicious_lines(&self, run_files: &[RunFile]) -> Vec<LineId> {
        let lines_of = |files: usize| run_files.iter().take(files).flat_map(|file| file.lines.iter().copied());
        let mut lines = match &self.spectrum {
            Some(spectrum) => spectrum.best(lines_of(usize::MAX), MAX_LINES),
            None => lines_of(MAX_RUN_FILES).take(MAX_LINES).collect(),
        };
        lines.sort_unstable();
        lines
    }

    /// The files on the stack, then those that ran, then the other changed ones.
    fn paths_to_read(&self, run_files: &[RunFile], program: &Program) -> Vec<String> {
        let on_stack = self.frames().map(|frame| frame.path.as_str()).unique();
        let on_stack = on_stack.filter(|path| program.kind(path) != Kind::Test).take(MAX_OTHER_FILES);
        let ran = run_files.iter().map(|file| file.path);

        let (has_run, likeness) = (ran.clone().collect::<FxHashSet<_>>(), self.likeness_to_tests());
        let may_be_wrong = |file: &&FileChange| {
            let has_lines = file.status != Status::Deleted && !file.hunks.is_empty();
            has_lines && !matches!(file.kind, Kind::Test | Kind::Docs) && !is_idle_file(&file.path)
        };
        let changed = program.changed_files().iter().filter(may_be_wrong).map(|file| file.path.as_str());
        let not_run = changed.filter(|path| !has_run.contains(path));
        let not_run = not_run.sorted_by_cached_key(|path| std::cmp::Reverse(likeness(path))).take(MAX_OTHER_FILES);
        on_stack.chain(ran.take(MAX_RUN_FILES)).chain(not_run).unique().map(str::to_owned).collect()
    }

    /// Slices from the failures that ran the least, as they have the fewest bystanders.
    #[tracing::instrument(name = "slice", skip_all)]
    fn slices(&self, program: &Program) -> Vec<Slice> {
        let Some(slicer) = &program.slicer else { return Vec::new() };
        let is_read: FxHashSet<&str> = self.paths.iter().map(String::as_str).collect();
        let failures = self.witnesses.iter().map(|witness| witness.failure);
        let smallest_first = failures.sorted_by_cached_key(|failure| failure.executed().count());
        let distinct = smallest_first.unique_by(|failure| &failure.frames).take(MAX_SLICES).collect_vec();
        let slice = |failure: &&Failure| {
            let frames = failure.frames.iter().map(|frame| (frame.path.as_str(), frame.line)).collect_vec();
            let on_stack: FxHashSet<&str> = failure.frames.iter().map(|frame| frame.path.as_str()).collect();
            let mut executed = if failure.is_traced() { failure.executed().collect() } else { self.executed.clone() };
            executed
                .retain(|&line| is_read.contains(program.path_of(line)) || on_stack.contains(program.path_of(line)));
            slicer.slice(&Criterion { frames: &frames, test: failure.case, executed: &executed })
        };
        distinct.par_iter().map(slice).filter(|slice| slice.seeded).collect()
    }

    fn add_slice(&mut self, slice: &Slice, program: &Program) {
        let listed = slice.lines.iter().map(|&(line, reach)| (program.path_of(line), program.number_of(line), reach));
        let unlisted = slice.unlisted.iter().map(|(path, line, reach)| (path.as_str(), *line, *reach));
        for (path, line, reach) in listed.chain(unlisted) {
            let nearest = self.slice.entry(path.to_owned()).or_default().entry(line).or_insert(reach.distance);
            *nearest = reach.distance.min(*nearest);
        }
        // A table or a constant may live in a file of which the failures ran nothing.
        let others = self.slice.keys().filter(|path| !self.paths.contains(path) && program.kind(path) != Kind::Test);
        self.paths.extend(others.take(MAX_OTHER_FILES).cloned().collect_vec());
    }
}
