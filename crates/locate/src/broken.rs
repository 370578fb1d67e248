//! Failures whose cause is code that does not compile or load. The tool has named the line, so nothing is ranked.

use std::cmp::Reverse;

use itertools::Itertools;
use patchgate_core::words::clip;

use super::build_error::{Place, build_errors};
use super::failure::{Failure, MAX_SUMMARY_CHARS};
use super::fusion::MAX_TESTS_NAMED;
use super::places::Surroundings;
use super::program::Program;
use super::stack::Frame;
use super::{Cause, Ranking, Suspect};

/// Folders of code that is meant to be wrong, which tests hand to a compiler.
const BROKEN_ON_PURPOSE: &[&str] = &["testdata", "fixtures", "__fixtures__", "ui", "compile-fail", "compile_fail"];

/// A line of the repository that a tool refused.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BrokenLine {
    pub place: Frame,
    pub message: String,
}

/// The first error in a failure's text that lies in the repository.
pub(crate) fn broken_line(failure: &Failure, text: &str, around: &Surroundings) -> Option<BrokenLine> {
    let in_repository = |path: String, line: u32| around.resolve(&[Frame { path, line }]).pop();
    let mut errors = build_errors(text).into_iter().filter(|error| !(error.precedes_tests && failure.is_traced()));
    errors.find_map(|error| {
        let place = match error.place {
            Place::Line { path, line } => in_repository(path, line.max(1))?,
            Place::Import { path, module } => import_of(&module, in_repository(path, 1)?.path, around.program)?,
            Place::InnermostFrame => failure.frames.first().filter(|frame| imports(frame, around.program))?.clone(),
        };
        let is_test_input = failure.case.is_some() && is_broken_on_purpose(&place.path, around.program);
        let message = clip(&error.message, MAX_SUMMARY_CHARS).split_whitespace().join(" ");
        (!is_test_input).then_some(BrokenLine { place, message })
    })
}

/// The line of a file that imports a module. Node names the module by its full path, so the last part is compared.
fn import_of(module: &str, path: String, program: &Program) -> Option<Frame> {
    let file = program.file(&path);
    let last_part = module.rsplit(['/', '\\']).next().unwrap_or(module);
    let line_with = |name: &str| {
        let quoted = |text: &str| ['\'', '"', '`'].iter().any(|quote| text.contains(&format!("{name}{quote}")));
        file.line_numbers().find(|&line| file.is_code(line) && quoted(file.line(line)))
    };
    Some(Frame { line: line_with(module).or_else(|| line_with(last_part))?, path })
}

/// Whether a frame's own statement imports. If a dependency's import failed, the frame may merely call it.
fn imports(frame: &Frame, program: &Program) -> bool {
    let file = program.file(&frame.path);
    let first_line = file.statement_at(frame.line).map_or(frame.line, |statement| statement.first_line);
    ["import ", "from ", "require", "load "].iter().any(|keyword| file.line(first_line).starts_with(keyword))
}

fn is_broken_on_purpose(path: &str, program: &Program) -> bool {
    let in_such_folder = path.split('/').any(|folder| BROKEN_ON_PURPOSE.contains(&folder));
    in_such_folder && program.kind(path) == patchgate_core::Kind::Test
}

/// Takes out the failures that broken lines explain, and gives each such line as a cause of its own.
pub(crate) fn take_broken(failures: &mut Vec<Failure>, most_causes: usize, program: &Program) -> Ranking {
    if failures.iter().all(|failure| failure.broken.is_none()) {
        return Ranking::default();
    }
    // What fails beside a broken build with no trace of its own, such as the command's exit status, follows from it.
    let follows = |failure: &Failure| !failure.is_traced() && (failure.case.is_none() || failure.frames.is_empty());
    let taken = failures.extract_if(.., |failure| failure.broken.is_some() || follows(failure)).collect_vec();
    let place_of = |failure: &Failure| failure.broken.as_ref().map(|broken| broken.place.clone());
    let mut by_place = taken.iter().into_group_map_by(|failure| place_of(failure));
    let followers = by_place.remove(&None).unwrap_or_default();
    let largest_first = by_place.into_values().sorted_by_key(|group| (Reverse(group.len()), place_of(group[0])));
    let mut groups = largest_first.collect_vec();
    let beyond_the_limit = groups.split_off(most_causes.clamp(1, groups.len()));
    groups[0].extend(followers.into_iter().chain(beyond_the_limit.into_iter().flatten()));

    let mut ranking = Ranking::default();
    for group in groups {
        let Some(BrokenLine { place, message }) = &group[0].broken else { continue };
        let tests = group.iter().map(|failure| failure.name.clone()).sorted().collect_vec();
        ranking.suspects.push(Suspect {
            confident: true,
            source: program.file(&place.path).text_of(place.line),
            reasons: vec![format!("the error is reported here: {message}")],
            cause: ranking.causes.len(),
            tests: tests.iter().take(MAX_TESTS_NAMED).cloned().collect(),
            ..Suspect::new(&place.path, place.line, 1.0)
        });
        ranking.causes.push(Cause { summary: message.clone(), tests });
    }
    ranking
}
