//! Whether a change could have had any effect on a test. When in doubt, it could.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use patchgate_core::{Kind, Language, Status};
use patchgate_git::FileChange;
use patchgate_runs::signature::{Place, Signature};
use patchgate_runs::{TestCase, TestId};

use super::lab::Observation;
use super::subject::{Subject, is_setup, touches};
use patchgate_core::paths::relative;

/// Their files run when they are loaded, so a file with no line that ran was not used at all.
const INTERPRETED: &[Language] = &[Language::Python, Language::JavaScript, Language::TypeScript, Language::Ruby];

/// The lines that a test ran, and those that ran outside any test, by path.
pub struct Ran {
    lines: BTreeMap<String, BTreeSet<u32>>,
    knows_loading: bool,
}

impl Ran {
    /// None if the trial measured nothing for this test.
    pub fn in_trial(observation: &Observation, test: &TestId, root: &Path) -> Option<Self> {
        let is_outside = |id: &TestId| *id == TestId::default();
        observation.lines.iter().find(|record| record.id == *test)?;
        let mut lines: BTreeMap<String, BTreeSet<u32>> = BTreeMap::new();
        for record in observation.lines.iter().filter(|record| record.id == *test || is_outside(&record.id)) {
            for (path, numbers) in record.files.iter().filter(|(_, numbers)| !numbers.is_empty()) {
                lines.entry(relative(root, Path::new(path))).or_default().extend(numbers);
            }
        }
        Some(Self { lines, knows_loading: observation.lines.iter().any(|record| is_outside(&record.id)) })
    }

    /// Some runners name a file by its module or package.
    pub fn of(&self, path: &str) -> BTreeSet<u32> {
        let is_it = |spelled: &String| Place { path: spelled.clone(), line: 0 }.may_be_in(path);
        self.lines.iter().filter(|(spelled, _)| is_it(spelled)).flat_map(|(_, lines)| lines).copied().collect()
    }

    fn has_language(&self, language: Language) -> bool {
        let family = |language| if language == Language::TypeScript { Language::JavaScript } else { language };
        self.lines.keys().filter_map(|path| Language::of(path)).any(|own| family(own) == family(language))
    }
}

pub fn may_reach(subject: &Subject, test: &TestCase, failure: &Signature, ran: Option<&Ran>) -> bool {
    let is_on_stack = |place: &Place| subject.file_at(place).is_some_and(|file| file.changes_line(place.line));
    let is_own_file = |file: &FileChange| test.file.as_deref() == Some(&file.path);
    failure.places.iter().any(is_on_stack)
        || subject.telling_files().any(|file| is_own_file(file) || ran.is_none_or(|ran| reaches(subject, file, ran)))
}

fn reaches(subject: &Subject, file: &FileChange, ran: &Ran) -> bool {
    let is_measured_code = file.kind == Kind::Source && file.language.is_some_and(|it| ran.has_language(it));
    if !is_measured_code || is_setup(file) || matches!(file.status, Status::Deleted | Status::Renamed) {
        return true;
    }
    let lines = ran.of(&file.path);
    if lines.is_empty() && ran.knows_loading && file.language.is_some_and(|it| INTERPRETED.contains(&it)) {
        return false;
    }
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
    writes_top_level || deletes_top_level || in_function
}
