//! Failures that are ranked together, and the files and the slice that bear on them.

use std::collections::BTreeMap;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_git::Status;
use patchgate_runs::LineId;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cgan::{Balance, Tally};
use super::failure::{Failure, TestBody, sample};
use super::program::Program;
use super::slice::{Criterion, Slice};
use super::spectrum::Spectrum;
use super::words::{self, Stem};
use super::{Context, Options};

/// Only the most suspicious of the executed lines are ranked.
const MAX_LINES: usize = 20_000;
/// Only so many of the files that ran are read and parsed, and so many changed files beside them.
const MAX_RUN_FILES: usize = 100;
const MAX_OTHER_FILES: usize = 50;
/// So many failures speak for a group in what needs their stack or their test's code.
const MAX_WITNESSES: usize = 16;
const MAX_SLICES: usize = 3;

pub(crate) struct Group<'g, 'a> {
    pub witnesses: Vec<(&'g Failure<'a>, Option<TestBody<'a>>)>,
    /// `None` if it is not known what each failure ran.
    pub spectrum: Option<Spectrum<'g>>,
    /// The lines that the failures ran, or else that any test ran. Ascending.
    pub executed: Vec<LineId>,
    /// The files worth reading, the most promising first.
    pub paths: Vec<String>,
    /// For each file, the lines of the slice and their distance from the failure. Empty without a slice.
    pub slice: BTreeMap<String, BTreeMap<u32, Option<u32>>>,
}

impl<'g, 'a> Group<'g, 'a> {
    /// Either all of `failures` are traced, or none is.
    pub fn new(failures: &'g [&'g Failure<'a>], program: &Program<'a>, passing: &'g Tally, options: &Options) -> Self {
        let witnesses = sample(failures, MAX_WITNESSES).into_par_iter().map(|one| (one, one.body(program))).collect();
        let spectrum = failures.iter().all(|failure| failure.is_traced()).then(|| Spectrum::new(failures, passing));
        let mut group = Self { witnesses, spectrum, executed: vec![], paths: vec![], slice: BTreeMap::new() };
        group.choose_lines(program);
        let slices = if options.context == Context::Slice { group.slices(program) } else { Vec::new() };
        slices.iter().for_each(|slice| group.add_slice(slice, program));
        if let Some(spectrum) = group.spectrum.as_mut().filter(|_| options.method.balance == Balance::Gan) {
            let in_context = |line: &LineId| slices.is_empty() || slices.iter().any(|slice| slice.get(*line).is_some());
            spectrum.balance(failures, group.executed.iter().copied().filter(in_context));
        }
        group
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
        let unrecorded = |path: &str, line: u32| {
            let mut columns = program.columns(path, line, line);
            !columns.is_empty() && !columns.any(|column| self.ran(column, program))
        };
        // The innermost frame proves nothing: some tools never record the line that throws.
        let mut callers = self.witnesses.iter().flat_map(|(failure, _)| failure.frames.iter().skip(1));
        self.spectrum.is_none()
            && (!program.coverage.rows.is_empty() || callers.any(|at| unrecorded(&at.path, at.line)))
    }

    fn choose_lines(&mut self, program: &Program) {
        let test_names = self.witnesses.iter().flat_map(|(failure, _)| words::of(&failure.name));
        let test_words: FxHashSet<Stem> = test_names.map(|word| word.stem).collect();
        let likeness = |path: &str| words::of(path).filter(|word| test_words.contains(&word.stem)).count() as f64;
        let is_changed = |path: &str| program.change.is_some_and(|change| change.file(path).is_some());

        let mut ran: Vec<(f64, &str, Vec<LineId>)> = Vec::new();
        for path in &program.coverage.paths {
            let lines = program.all_columns(path).filter(|&line| self.ran(line, program)).collect_vec();
            if !lines.is_empty() && program.kind(path) != Kind::Test {
                let promise = match &self.spectrum {
                    Some(spectrum) => lines.iter().map(|&line| spectrum.of(line).score).fold(0.0, f64::max),
                    None => 1.0 - 1.0 / (1.0 + likeness(path)),
                };
                ran.push((promise + f64::from(is_changed(path)), path, lines));
            }
        }
        ran.sort_by(|a, b| b.0.total_cmp(&a.0));
        let lines = ran.iter().flat_map(|file| file.2.iter().copied());
        self.executed = match &self.spectrum {
            Some(spectrum) => spectrum.best(lines, MAX_LINES),
            None => ran.iter().take(MAX_RUN_FILES).flat_map(|file| file.2.iter().copied()).take(MAX_LINES).collect(),
        };
        self.executed.sort_unstable();

        let has_run: FxHashSet<&str> = ran.iter().map(|file| file.1).collect();
        let changed = program.changed_files().iter().filter(|file| {
            let may_be_wrong = !matches!(file.kind, Kind::Test | Kind::Docs) && file.status != Status::Deleted;
            may_be_wrong && !file.hunks.is_empty() && !has_run.contains(file.path.as_str())
        });
        let changed =
            changed.map(|file| (likeness(&file.path), file.path.as_str())).sorted_by(|a, b| b.0.total_cmp(&a.0));
        let frames = self.witnesses.iter().flat_map(|(failure, _)| &failure.frames).map(|frame| frame.path.as_str());
        let on_stack = frames.unique().filter(|path| program.kind(path) != Kind::Test).take(MAX_OTHER_FILES);
        let paths = on_stack.chain(ran.iter().map(|file| file.1).take(MAX_RUN_FILES));
        self.paths =
            paths.chain(changed.map(|file| file.1).take(MAX_OTHER_FILES)).unique().map(str::to_owned).collect();
    }

    /// Slices from the failures that ran the least, as they have the fewest bystanders.
    #[tracing::instrument(name = "slice", skip_all)]
    fn slices(&self, program: &Program) -> Vec<Slice> {
        let Some(slicer) = &program.slicer else { return Vec::new() };
        let is_read: FxHashSet<&str> = self.paths.iter().map(String::as_str).collect();
        let smallest =
            self.witnesses.iter().map(|witness| witness.0).sorted_by_cached_key(|one| one.executed().count());
        let distinct = smallest.unique_by(|failure| &failure.frames).take(MAX_SLICES).collect_vec();
        let slice = |failure: &&Failure| {
            let frames = failure.frames.iter().map(|frame| (frame.path.as_str(), frame.line)).collect_vec();
            let mut executed = if failure.is_traced() { failure.executed().collect() } else { self.executed.clone() };
            let on_stack: FxHashSet<&str> = frames.iter().map(|frame| frame.0).collect();
            executed.retain(|&line| {
                let path = program.place(line).0;
                is_read.contains(path) || on_stack.contains(path)
            });
            slicer.slice(&Criterion { frames: &frames, test: failure.case, executed: &executed })
        };
        distinct.par_iter().map(slice).filter(|slice| slice.seeded).collect()
    }

    fn add_slice(&mut self, slice: &Slice, program: &Program) {
        let listed = slice.lines.iter().map(|&(line, reach)| (program.place(line), reach));
        let unlisted = slice.unlisted.iter().map(|(path, line, reach)| ((path.as_str(), *line), *reach));
        for ((path, line), reach) in listed.chain(unlisted) {
            let nearest = self.slice.entry(path.to_owned()).or_default().entry(line).or_insert(reach.distance);
            *nearest = reach.distance.min(*nearest);
        }
        // A table or a constant may live in a file of which the failures ran nothing.
        let others = self.slice.keys().filter(|path| !self.paths.contains(path) && program.kind(path) != Kind::Test);
        self.paths.extend(others.take(MAX_OTHER_FILES).cloned().collect_vec());
    }
}
