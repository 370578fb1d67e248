//! CGAN4FL as published: one context, one balanced matrix, one ranker, and no other evidence.

use itertools::Itertools;
use patchgate_core::{Error, Kind, Result};
use patchgate_runs::LineId;
use rustc_hash::FxHashMap;

use super::causes::describe;
use super::cgan::{self, Matrix};
use super::failure::Failure;
use super::program::Program;
use super::ranking::MAX_TESTS_NAMED;
use super::reasons::run_by;
use super::slice::Criterion;
use super::spectrum::{Spectrum, count_passing, passing_rows, restrict};
use super::{Context, Inputs, Options, Ranking, Suspect};

pub(crate) fn rank(failures: &[Failure], program: &Program, inputs: &Inputs, options: &Options) -> Result<Ranking> {
    let traced = failures.iter().filter(|failure| failure.is_traced()).collect_vec();
    let Some(smallest) = traced.iter().min_by_key(|failure| failure.executed().count()) else {
        let help = match inputs.tests.collected {
            true => "leave out --preset",
            false => "run the tests with `patchgate collect -- TEST-COMMAND`, or leave out --preset",
        };
        let problem = "--preset paper needs per-test coverage of a failing test, and the reports have none";
        return Err(Error::new(problem).with_help(help));
    };
    let passing = count_passing(inputs.tests, program.coverage);
    let (spectrum, columns) = (Spectrum::new(&traced, &passing), program.coverage.lines.len());
    let is_test = program.coverage.paths.iter().map(|path| program.kind(path) == Kind::Test).collect_vec();
    let in_product = |line: &LineId| !is_test[program.coverage.lines[*line as usize].file as usize];

    let mut notes = Vec::new();
    let mut context = match options.context {
        Context::None => {
            (0..columns as LineId).filter(|&line| spectrum.of(line).failing + spectrum.of(line).passing > 0).collect()
        }
        Context::Executed => smallest.executed().collect(),
        Context::Slice => slice(smallest, program).unwrap_or_else(|| {
            notes.push("the failure could not be sliced, so the context is every line that its test ran".to_owned());
            smallest.executed().collect()
        }),
    };
    context.retain(in_product);
    let matrix = Matrix {
        columns: context.len(),
        failing: restrict(traced.iter().map(|failure| failure.executed()), &context, columns),
        passing: restrict(
            passing_rows(inputs.tests, program.coverage).iter().map(|row| row.lines()),
            &context,
            columns,
        ),
    };
    let inside: FxHashMap<LineId, f64> = context.iter().copied().zip(cgan::paper(&matrix, &options.method)?).collect();
    // A slice can miss a dependence, so the other lines follow it, by Ochiai.
    let score = |line: LineId| inside.get(&line).copied().unwrap_or(spectrum.of(line).score - 2.0);
    let lines = (0..columns as LineId).filter(|line| inside.contains_key(line) || spectrum.of(*line).failing > 0);
    let lines = lines.filter(in_product).sorted_by(|&a, &b| score(b).total_cmp(&score(a)));

    let executed =
        traced.iter().take(MAX_TESTS_NAMED).map(|one| (&one.name, one.executed().collect_vec())).collect_vec();
    let suspects = lines.filter_map(|line| {
        let (path, number) = (program.path_of(line), program.number_of(line));
        let file = program.file(path);
        let first_line = file.statement_at(number).filter(|_| !file.is_test_code(number))?.first_line;
        let place = if inside.contains_key(&line) { "in the failure context" } else { "outside the failure context" };
        Some(Suspect {
            path: path.to_owned(),
            line: first_line,
            score: score(line),
            confident: false,
            source: file.is_read().then(|| file.line(first_line).to_owned()),
            reasons: vec![place.to_owned(), run_by(spectrum.of(line), spectrum.everywhere())],
            tests: executed
                .iter()
                .filter(|test| test.1.binary_search(&line).is_ok())
                .map(|test| test.0.clone())
                .collect(),
            ..Suspect::default()
        })
    });
    let suspects = suspects.unique_by(|suspect| (suspect.path.clone(), suspect.line)).take(options.most()).collect();
    Ok(Ranking { suspects, causes: vec![describe(&traced)], notes })
}

/// The executed lines that the failure depends on.
fn slice(failure: &Failure, program: &Program) -> Option<Vec<LineId>> {
    let frames = failure.frames.iter().map(|frame| (frame.path.as_str(), frame.line)).collect_vec();
    let executed = failure.executed().collect_vec();
    let slice = program.slicer.as_ref()?.slice(&Criterion { frames: &frames, test: failure.case, executed: &executed });
    slice.seeded.then(|| executed.into_iter().filter(|&line| slice.get(line).is_some()).collect())
}
