//! The files that bear on one failure, and when each of their statements ran.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use patchgate_core::Language;
use patchgate_runs::{Coverage, LineId};
use patchgate_syntax::dependence::{Function, FunctionId, Name, Outline, Place, Statement, StatementId, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::{Library, module_name};

/// How far a name is followed through imports that only pass it on.
const IMPORT_ROUNDS: usize = 3;
/// Files that the test did not run and that are read for their definitions.
const MAX_IMPORTED_FILES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ran {
    No,
    /// Outside any test, as at import.
    Before,
    InTest,
}

/// A statement of a [`Program`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct At {
    pub file: usize,
    pub statement: StatementId,
}

/// A function of a [`Program`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Routine {
    pub file: usize,
    pub function: FunctionId,
}

/// A column of the coverage matrix that ran, and one of the statements on its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Column {
    statement: StatementId,
    pub line: LineId,
    pub ran: Ran,
}

pub(super) struct File {
    pub path: String,
    pub outline: Arc<Outline>,
    /// The coverage report lists none of its lines.
    pub is_unmeasured: bool,
    statements: Vec<Ran>,
    functions: Vec<Ran>,
    /// Sorted.
    columns: Vec<Column>,
}

impl File {
    pub fn columns_of(&self, statement: StatementId) -> &[Column] {
        let from = self.columns.partition_point(|column| column.statement < statement);
        &self.columns[from..self.columns.partition_point(|column| column.statement <= statement)]
    }

    /// Records that a statement ran, and so the ones around it and its function.
    pub fn mark(&mut self, id: StatementId, ran: Ran) {
        let statements = self.outline.statements();
        let function = statements[id].function;
        let around = self.outline.ancestors(id).take_while(|&parent| statements[parent].function == function);
        for id in std::iter::once(id).chain(around) {
            if self.statements[id] >= ran {
                break;
            }
            self.statements[id] = ran;
        }
        if let Some(function) = function {
            self.functions[function] = self.functions[function].max(ran);
        }
    }

    /// Most tools do not list constants and the like. They ran at import, unless under a condition or `never_ran`.
    fn assume_top_level(&mut self, never_ran: &FxHashSet<StatementId>) {
        let outline = Arc::clone(&self.outline);
        for (id, statement) in outline.statements().iter().enumerate() {
            let is_certain = statement.parent.is_none_or(|parent| {
                let kind = outline.statements()[parent].kind;
                self.statements[parent] > Ran::No && !matches!(kind, StatementKind::Condition | StatementKind::Handler)
            });
            if statement.function.is_none() && is_certain && !never_ran.contains(&id) {
                self.mark(id, Ran::Before);
            }
        }
    }
}

pub(super) struct Program<'a> {
    pub library: &'a Library<'a>,
    pub files: Vec<File>,
    coverage: &'a Coverage,
    executed: &'a [LineId],
    /// `None` for a file that has no outline.
    by_path: FxHashMap<String, Option<usize>>,
}

impl<'a> Program<'a> {
    pub fn new(library: &'a Library<'a>, coverage: &'a Coverage, executed: &'a [LineId]) -> Self {
        Self { library, files: Vec::new(), coverage, executed, by_path: FxHashMap::default() }
    }

    pub fn executed_paths(&self) -> Vec<&'a str> {
        let files = self.executed.iter().map(|&line| self.coverage.lines[line as usize].file).dedup();
        files.map(|file| self.coverage.paths[file as usize].as_str()).collect()
    }

    /// Adds the files that are not there yet.
    pub fn load<'p>(&mut self, paths: impl IntoIterator<Item = &'p str>) {
        let new: Vec<_> = paths.into_iter().filter(|path| !self.by_path.contains_key(*path)).unique().collect();
        for (path, outline) in new.iter().zip(self.library.outlines(&new)) {
            let file = outline.map(|outline| self.measure(path, outline));
            self.by_path.insert((*path).to_owned(), file.is_some().then_some(self.files.len()));
            self.files.extend(file);
        }
    }

    /// Adds the files that define what the test used, although it ran nothing in them.
    pub fn load_imports(&mut self) {
        let mut room = MAX_IMPORTED_FILES;
        let mut used = FxHashSet::default();
        let mut searched = 0;
        for _ in 0..IMPORT_ROUNDS {
            let new_files = &self.files[searched..];
            searched = self.files.len();
            let used_by_each: Vec<_> = new_files.iter().map(|file| names_used(file, &used)).collect();
            used.extend(used_by_each.iter().flatten().map(|place| place.name()));
            let modules = new_files.iter().zip(&used_by_each).flat_map(|(file, own)| {
                let names = modules_used(file, own, &used).into_iter();
                names.flat_map(|name| self.library.nearest_modules(&file.path, name))
            });
            let paths: Vec<_> = modules.filter(|path| !self.by_path.contains_key(*path)).unique().take(room).collect();
            room -= paths.len();
            self.load(paths);
        }
    }

    pub fn file(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied().flatten()
    }

    /// Whether a column is in a file that has an outline.
    pub fn has_column(&self, line: LineId) -> bool {
        self.file(&self.coverage.paths[self.coverage.lines[line as usize].file as usize]).is_some()
    }

    pub fn statement(&self, at: At) -> &Statement {
        &self.files[at.file].outline.statements()[at.statement]
    }

    pub fn function(&self, routine: Routine) -> &Function {
        &self.files[routine.file].outline.functions()[routine.function]
    }

    pub fn head(&self, routine: Routine) -> At {
        At { file: routine.file, statement: self.function(routine).head }
    }

    pub fn ran(&self, at: At) -> Ran {
        self.files[at.file].statements[at.statement]
    }

    pub fn routine_ran(&self, routine: Routine) -> Ran {
        if self.function(routine).body.is_empty() {
            return self.ran(self.head(routine));
        }
        self.files[routine.file].functions[routine.function]
    }

    pub fn routine_around(&self, at: At) -> Option<Routine> {
        self.statement(at).function.map(|function| Routine { file: at.file, function })
    }

    pub fn routines(&self, file: usize) -> impl Iterator<Item = Routine> + use<> {
        (0..self.files[file].functions.len()).map(move |function| Routine { file, function })
    }

    pub fn statements(&self) -> impl Iterator<Item = At> + '_ {
        let all = |(file, of): (usize, &File)| (0..of.statements.len()).map(move |statement| At { file, statement });
        self.files.iter().enumerate().flat_map(all)
    }

    fn columns(&self, path: &str) -> Range<usize> {
        let Ok(file) = self.coverage.paths.binary_search_by(|known| known.as_str().cmp(path)) else { return 0..0 };
        let start = |file: usize| self.coverage.lines.partition_point(|line| (line.file as usize) < file);
        start(file)..start(file + 1)
    }

    /// A file, with what coverage says of each statement.
    fn measure(&self, path: &str, outline: Arc<Outline>) -> File {
        let columns = self.columns(path);
        let mut file = File {
            path: path.to_owned(),
            is_unmeasured: columns.is_empty(),
            statements: vec![Ran::No; outline.statements().len()],
            functions: vec![Ran::No; outline.functions().len()],
            columns: Vec::new(),
            outline: Arc::clone(&outline),
        };
        let mut never_ran = FxHashSet::default();
        for column in columns {
            for id in outline.statements_on(self.coverage.lines[column].number) {
                let is_top = outline.statements()[id].function.is_none();
                let ran = self.when_it_ran(column as LineId, is_top);
                if ran > Ran::No {
                    file.mark(id, ran);
                    file.columns.push(Column { statement: id, line: column as LineId, ran });
                } else if is_top {
                    never_ran.insert(id);
                }
            }
        }
        file.columns.sort_unstable();
        file.assume_top_level(&never_ran);
        file
    }

    fn when_it_ran(&self, column: LineId, is_top_level: bool) -> Ran {
        let line = self.coverage.lines[column as usize];
        // A module that is imported late runs in whichever test comes first.
        let ran_at_import = line.ran_outside_tests || (line.ran && is_top_level);
        if self.executed.binary_search(&column).is_ok() {
            Ran::InTest
        } else if ran_at_import {
            Ran::Before
        } else {
            Ran::No
        }
    }
}

/// What the test used in a file, and what the definitions of those names and of the `wanted` ones use in turn.
fn names_used(file: &File, wanted: &FxHashSet<Name>) -> FxHashSet<Place> {
    let statements = || file.outline.statements().iter().zip(&file.statements);
    let mut used: FxHashSet<_> =
        statements().filter(|(_, ran)| **ran == Ran::InTest).flat_map(|(statement, _)| statement.uses()).collect();
    for (statement, _) in statements().rev().filter(|(_, ran)| **ran == Ran::Before) {
        let is_used = |name| {
            wanted.contains(&name)
                || [Place::Global(name), Place::Member(name)].iter().any(|place| used.contains(place))
        };
        if statement.writes.iter().any(|(place, _)| is_used(place.name())) {
            used.extend(statement.uses());
        }
    }
    used
}

/// The names of the modules that may define what a file uses.
fn modules_used(file: &File, own: &FxHashSet<Place>, used: &FxHashSet<Name>) -> Vec<Name> {
    let language = Language::of(&file.path).map(Language::family);
    let is_needed = |import: &&Statement| match import.writes.as_slice() {
        // These imports only shorten names that the code itself spells out.
        [] => !matches!(language, Some(Language::CSharp | Language::Java | Language::Php)) && !own.is_empty(),
        writes => writes.iter().any(|(place, _)| used.contains(&place.name())),
    };
    let imports = file.outline.statements().iter().filter(|statement| !statement.modules.is_empty());
    let mut names: Vec<_> = imports.filter(is_needed).flat_map(|import| import.modules.iter().copied()).collect();
    names.extend(own.iter().filter_map(|place| match (place, language?) {
        (Place::Global(name), Language::Java | Language::Php | Language::Rust)
        | (Place::Member(name), Language::CSharp | Language::Java) => Some(*name),
        _ => None,
    }));
    if language == Some(Language::Go) && !own.is_empty() {
        names.push(Name::of(module_name(&file.path)));
    }
    names.sort_unstable();
    names.dedup();
    names
}
