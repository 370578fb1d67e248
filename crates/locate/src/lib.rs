//! Ranks the lines that may have made tests fail.
//!
//! The steps, by module:
//!
//! 1. `failure` reads what each failure ran and where it stopped, with `stack` and `places`.
//! 2. `broken` takes out the failures whose line a compiler or a loader has already named.
//! 3. `causes` splits the rest into groups, and `group` finds the files and the slice that bear on each.
//! 4. `candidates` lists the statements that could be wrong, and `evidence` measures them, with `spectrum`, `shape`,
//!    `overlap`, `message` and `oddities`.
//! 5. `fusion` ranks them with the weights of `model`, and adds the suspects of `test_code` and `dependencies`.
//! 6. `confidence` picks those to annotate, and `reasons` and `notes` say why.
//!
//! `program` gives every step the files, with what the change did to them. `paper` is the published method alone.

mod broken;
mod broken_line;
mod build_error;
mod bumps;
mod candidates;
mod causes;
pub mod cgan;
mod confidence;
mod dependencies;
mod edits;
mod evidence;
mod extra;
mod failure;
mod fusion;
mod group;
mod lock_files;
mod message;
mod model;
mod notes;
mod oddities;
mod options;
mod overlap;
mod paper;
pub mod pieces;
mod places;
mod program;
mod ranking;
mod reasons;
mod settings;
mod shape;
pub mod slice;
mod source;
mod spectrum;
mod stack;
mod test_code;
mod trials;
mod uses;
mod words;

use itertools::Itertools;
pub use model::Weights;
pub use notes::left_out;
pub use options::{Context, Options, Preset};
use patchgate_core::{FileKinds, Result};
use patchgate_git::{Change, Snapshot};
use patchgate_runs::{Coverage, TestRun};
pub use ranking::{Cause, Fix, Ranking, Suspect, TrialKind};
use serde::Serialize;

use self::evidence::Evidence;
use self::fusion::Fusion;
use self::program::Program;

/// What is known about a failing run. Every part but the verdicts may be missing.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub tests: &'a TestRun,
    pub coverage: Option<&'a Coverage>,
    /// The tree that the tests ran on.
    pub sources: Option<&'a Snapshot>,
    /// The change that leads to that tree.
    pub change: Option<&'a Change>,
    pub kinds: &'a FileKinds,
}

/// Ranks the lines that may have made tests fail. With no failure, the ranking is empty.
#[tracing::instrument(skip_all)]
pub fn locate(inputs: &Inputs, options: &Options) -> Result<Ranking> {
    let program = Program::new(inputs);
    let mut failures = failure::failures(inputs.tests, &program)?;
    if failures.is_empty() {
        return Ok(Ranking::default());
    }
    if options.preset == Preset::Paper {
        return paper::rank(&failures, &program, inputs, options);
    }
    // A trial can raise a line from anywhere in the ranking.
    let has_trials = !inputs.tests.tried.is_empty();
    let by_reports = Options { top: if has_trials { 0 } else { options.top }, ..options.clone() };
    let mut ranking = broken::take_broken(&mut failures, options.causes, &program);
    let causes = causes::rank_by_cause(&failures, &Fusion::new(program, inputs, &by_reports));
    ranking.append(causes.ranking);
    if has_trials {
        ranking = trials::fuse(ranking, inputs, options.most());
    }
    Ok(Ranking { notes: notes::notes(inputs, &failures, causes.untouched_failures, &ranking), ..ranking })
}

/// One candidate and the evidence about it, before any weighing.
#[derive(Serialize)]
pub struct Measured {
    path: String,
    line: u32,
    signals: model::Signals,
}

/// The evidence about every candidate, with all failures taken as one cause. The weights are fitted on this.
pub fn measure(inputs: &Inputs, options: &Options) -> Result<Vec<Measured>> {
    let program = Program::new(inputs);
    let failures = failure::failures(inputs.tests, &program)?;
    let any_traced = failures.iter().any(|failure| failure.is_traced());
    let alike = failures.iter().filter(|failure| failure.is_traced() == any_traced).collect_vec();
    if alike.is_empty() {
        return Ok(Vec::new());
    }
    let fusion = Fusion::new(program, inputs, options);
    let evidence = Evidence::new(&fusion.group(&alike), &fusion.program);
    let measured = evidence.candidates.iter().zip(evidence.signals);
    Ok(measured
        .map(|(found, signals)| Measured { path: found.file.path.clone(), line: found.line(), signals })
        .collect())
}
