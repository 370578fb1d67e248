//! Whether a change could have had any effect on a test. When in doubt, it could.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use patchgate_core::paths::relative;
use patchgate_core::{Kind, Language, Status};
use patchgate_git::FileChange;
use patchgate_runs::signature::{Place, Signature};
use patchgate_runs::{TestCase, TestId};
use patchgate_syntax::dependence::{self, Outline, Statement, StatementKind};

use super::lab::Observation;
use super::subject::{Subject, is_setup, touches};

/// Their files run when they are loaded, so a file with no line that ran was not used at all.
const INTERPRETED: &[Language] = &[Language::Python, Language::JavaScript, Language::TypeScript, Language::Ruby];

/// The lines that a test ran, and those that ran outside any test, by path.
#[derive(Default)]
pub struct Ran {
    own: Lines,
    outside: Lines,
    knows_loading: bool,
}

type Lines = BTreeMap<String, BTreeSet<u32>>;

impl Ran {
    /// None if the trial measured nothing for this test.
    pub fn in_trial(observation: &Observation, test: &TestId) -> Option<Self> {
        let is_outside = |id: &TestId| *id == TestId::default();
        observation.lines.iter().find(|record| record.id == *test)?;
        let mut ran = Self::default();
        for record in observation.lines.iter().filter(|record| record.id == *test || is_outside(&record.id)) {
            ran.knows_loading |= is_outside(&record.id);
            let lines = if is_outside(&record.id) { &mut ran.outside } else { &mut ran.own };
            for (path, numbers) in record.files.iter().filter(|(_, numbers)| !numbers.is_empty()) {
                lines.entry(relative(&observation.root, Path::new(path))).or_default().extend(numbers);
            }
        }
        Some(ran)
    }

    pub fn add(&mut self, other: Self) {
        for (known, more) in [(&mut self.own, other.own), (&mut self.outside, other.outside)] {
            more.into_iter().for_each(|(path, lines)| known.entry(path).or_default().extend(lines));
        }
        self.knows_loading |= other.knows_loading;
    }

    /// The lines of a file that ran, in the test or outside any.
    pub fn of(&self, path: &str) -> BTreeSet<u32> {
        lines_in(&self.own, path).chain(lines_in(&self.outside, path)).collect()
    }

    /// Whether the test itself ran any of this file. Another test's module may have loaded it.
    pub fn enters(&self, path: &str) -> bool {
        lines_in(&self.own, path).next().is_some()
    }

    pub fn files(&self) -> impl Iterator<Item = (&String, &BTreeSet<u32>)> {
        self.own.iter().chain(&self.outside)
    }

    /// Whether this file was not even loaded, as far as was measured.
    pub fn leaves_alone(&self, file: &FileChange) -> bool {
        self.knows_loading
            && file.language.is_some_and(|it| INTERPRETED.contains(&it))
            && self.of(&file.path).is_empty()
    }

    fn has_language(&self, language: Language) -> bool {
        let family = |language| if language == Language::TypeScript { Language::JavaScript } else { language };
        self.files().filter_map(|(path, _)| Language::of(path)).any(|own| family(own) == family(language))
    }
}

/// Some runners name a file by its module or package.
fn lines_in(lines: &Lines, path: &str) -> impl Iterator<Item = u32> {
    let is_it = move |spelled: &String| Place { path: spelled.clone(), line: 0 }.may_be_in(path);
    lines.iter().filter(move |(spelled, _)| is_it(spelled)).flat_map(|(_, lines)| lines).copied()
}

pub fn may_reach(subject: &Subject, test: &TestCase, failure: &Signature, ran: Option<&Ran>) -> bool {
    let is_on_stack = |place: &Place| subject.file_at(place).is_some_and(|file| file.changes_line(place.line));
    // Prose counts here, since it may hold the test.
    let is_in_changed_file = test.file.as_ref().is_some_and(|path| subject.to_base.contains_key(path));
    is_in_changed_file
        || failure.places.iter().any(is_on_stack)
        || subject.telling_files().any(|file| ran.is_none_or(|ran| reaches(subject, file, ran)))
}

fn reaches(subject: &Subject, file: &FileChange, ran: &Ran) -> bool {
    let is_measured_code = file.kind == Kind::Source && file.language.is_some_and(|it| ran.has_language(it));
    if !is_measured_code || is_setup(file) || matches!(file.status, Status::Deleted | Status::Renamed) {
        return true;
    }
    if ran.leaves_alone(file) {
        return false;
    }
    let lines = ran.of(&file.path);
    let Some(outline) = subject.outline(&file.path) else { return true };
    let functions = outline.functions();
    // A constant, a type or an import acts on lines that do not show it.
    let is_top_level = |line: u32| !functions.iter().any(|it| (it.first_line..=it.last_line).contains(&line));
    let writes_top_level =
        file.added_lines().any(|(line, _)| outline.statement_at(line).is_some() && is_top_level(line));
    let deletes_top_level = file.hunks.iter().any(|hunk| !hunk.deleted.is_empty() && is_top_level(hunk.new_start));
    let was_called = |first: u32, last: u32| lines.range((first + 1).min(last)..=last).next().is_some();
    let in_function = functions
        .iter()
        .any(|it| touches(file, it.first_line, it.last_line) && was_called(it.first_line, it.last_line));
    writes_top_level || deletes_top_level || in_function || shares_state(file, &outline, ran)
}

/// Whether the test reads a variable of this file that a changed function sets, perhaps during an earlier test.
fn shares_state(file: &FileChange, outline: &Outline, ran: &Ran) -> bool {
    let globals_set_by = |chosen: &dyn Fn(&Statement) -> bool| -> BTreeSet<dependence::Place> {
        let writes = outline.statements().iter().filter(|statement| chosen(statement)).flat_map(|it| &it.writes);
        writes.map(|(place, _)| *place).filter(|place| matches!(place, dependence::Place::Global(_))).collect()
    };
    let variables = globals_set_by(&|statement| {
        statement.function.is_none() && matches!(statement.kind, StatementKind::Assignment | StatementKind::Declaration)
    });
    let set_by_change = globals_set_by(&|statement| {
        let function = statement.function.map(|id| &outline.functions()[id]);
        function.is_some_and(|function| touches(file, function.first_line, function.last_line))
    });
    let run_by_test = lines_in(&ran.own, &file.path).filter_map(|line| outline.statement_at(line));
    run_by_test.flat_map(Statement::uses).any(|place| variables.contains(&place) && set_by_change.contains(&place))
}
