//! Finds the line of the repository that a compile, import or syntax error means.

use patchgate_core::Kind;

use super::build_error::{Place, build_errors};
use super::places::Surroundings;
use super::program::Program;
use super::stack::Frame;

/// Folders of code that is meant to be wrong, which tests hand to a compiler.
const BROKEN_ON_PURPOSE: &[&str] = &["testdata", "fixtures", "__fixtures__", "ui", "compile-fail", "compile_fail"];

/// A line of the repository that a tool refused.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BrokenLine {
    pub place: Frame,
    pub message: String,
}

/// The first error in a failure's text that lies in the repository. `ran_code` says that coverage saw its test run.
pub(crate) fn broken_line(text: &str, frames: &[Frame], ran_code: bool, around: &Surroundings) -> Option<BrokenLine> {
    let in_repository = |path: String, line: u32| around.resolve(&[Frame { path, line }]).pop();
    let mut errors = build_errors(text).into_iter().filter(|error| !(error.precedes_tests && ran_code));
    errors.find_map(|error| {
        let place = match error.place {
            Place::Line { path, line } => in_repository(path, line.max(1))?,
            Place::Import { path, module } => import_of(&module, in_repository(path, 1)?.path, around.program)?,
            Place::InnermostFrame => frames.first().filter(|frame| imports(frame, around.program))?.clone(),
        };
        let is_test_input = around.case.is_some() && is_broken_on_purpose(&place.path, around.program);
        (!is_test_input).then_some(BrokenLine { place, message: error.message })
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
    in_such_folder && program.kind(path) == Kind::Test
}
