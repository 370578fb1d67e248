//! The statements that could be at fault, and how each is tied to the failures.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use patchgate_core::{Kind, Language};
use patchgate_runs::LineId;
use patchgate_syntax::dependence::StatementKind;
use patchgate_syntax::diff::Rewrite;
use patchgate_syntax::lexer::{Token, TokenKind};

use super::failure::sample;
use super::group::Group;
use super::program::Program;
use super::settings::is_idle_line;
use super::source::{Edit, Function, SourceFile, Statement};
use super::words::names;

/// A rewritten data set is a few suspects, not thousands.
const MAX_DATA_LINES: usize = 20;
const MAX_EDITS_PER_FILE: usize = 5000;
/// How far below a block's head its first executed line is looked for.
const MAX_HEAD_GAP: u32 = 200;
/// The methods by which test runners show a value.
const DESCRIBERS: &[&str] = &["__repr__", "toString", "__toString", "inspect", "fmt", "GoString", "PrintTo"];
/// Folders of programs that use the product, and that its tests do not run.
const SIDE_FOLDERS: &[&str] =
    &["example", "examples", "_example", "_examples", "demo", "demos", "bench", "benches", "benchmark", "benchmarks"];

/// What coverage says of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tie {
    /// A failure ran this line of it.
    Ran(LineId),
    /// It is the head of a block, such as a function's signature, and a failure ran this line inside.
    Opens(LineId),
    /// It defines a name, and a failure ran this line, which uses the name.
    Used(LineId),
    /// Coverage cannot tell: it is configuration or data, or it runs before the tests do.
    Unseen,
    NotRun,
}

impl Tie {
    /// The line whose counts stand for the statement.
    pub fn line(self) -> Option<LineId> {
        match self {
            Self::Ran(line) | Self::Opens(line) | Self::Used(line) => Some(line),
            Self::Unseen | Self::NotRun => None,
        }
    }

    /// That line's score, which is 0 without per-test coverage.
    pub fn score(self, group: &Group) -> Option<f64> {
        let line = self.line()?;
        Some(group.spectrum.as_ref().map_or(0.0, |spectrum| spectrum.of(line).score))
    }
}

pub(crate) struct Candidate<'a> {
    pub file: Arc<SourceFile<'a>>,
    pub statement: Statement,
    pub tie: Tie,
    pub edit: Option<Edit>,
    /// Dependences between it and the failure.
    pub distance: Option<u32>,
}

impl Candidate<'_> {
    pub fn line(&self) -> u32 {
        self.statement.first_line
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file)
    }

    pub fn function(&self) -> Option<Function<'_>> {
        self.file.function_at(self.line())
    }

    /// Whether the change really changed it, and coverage does not clear it.
    pub fn is_live_edit(&self) -> bool {
        self.edit > Some(Edit::Cosmetic) && self.tie != Tie::NotRun
    }

    /// Whether it prints a value for a person. Test runners call such code once a test has already failed.
    pub fn describes(&self) -> bool {
        self.function().is_some_and(|function| DESCRIBERS.contains(&function.name))
    }

    /// Whether it is in Go's `init`. Coverage gives that to every test, though it runs before them.
    pub fn is_in_init(&self) -> bool {
        self.file.path.ends_with(".go") && self.function().is_some_and(|function| function.name == "init")
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.code(&self.statement).flat_map(names)
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        self.file.tokens(&self.statement)
    }

    pub fn tokens_of_kind(&self, kind: TokenKind) -> impl Iterator<Item = &str> {
        self.tokens().filter(move |token| token.kind == kind).map(|token| token.as_str())
    }

    /// How those of its lines came about that are not as they were.
    pub fn rewrites(&self) -> impl Iterator<Item = Rewrite> {
        let own = self.file.rewrites.range(self.line()..=self.statement.last_line);
        own.filter(|&(&line, &rewrite)| self.file.is_code(line) && rewrite != Rewrite::Same)
            .map(|(_, &rewrite)| rewrite)
    }
}

/// The statements outside test code that the failures ran or depend on, or that the change touched.
/// Those of one file are adjacent and ascending.
#[tracing::instrument(name = "candidates", skip_all)]
pub(crate) fn candidates<'a>(group: &Group<'_, 'a>, program: &Program<'a>) -> Vec<Candidate<'a>> {
    let finder = Finder { group, program, lost_coverage: group.lost_coverage(program) };
    let mut found = program.files(&group.paths).iter().flat_map(|file| finder.in_file(file)).collect_vec();
    for (path, lines) in &group.executed.iter().chunk_by(|&&line| program.path_of(line)) {
        if !group.paths.iter().any(|read| read == path) {
            let mut sheet = Sheet::new(Arc::new(program.unread(path)));
            lines.for_each(|&line| finder.add_executed(&mut sheet, line));
            found.extend(sheet.found.into_values());
        }
    }
    found
}

/// The candidates of one file, by first line.
struct Sheet<'a> {
    file: Arc<SourceFile<'a>>,
    found: BTreeMap<u32, Candidate<'a>>,
}

impl<'a> Sheet<'a> {
    fn new(file: Arc<SourceFile<'a>>) -> Self {
        Self { file, found: BTreeMap::new() }
    }

    /// The candidate that a line is part of, which is added if it is new.
    fn at(&mut self, line: u32) -> Option<&mut Candidate<'a>> {
        let statement = self.file.statement_at(line).filter(|_| !self.file.is_test_code(line))?;
        Some(self.found.entry(statement.first_line).or_insert_with(|| Candidate {
            file: self.file.clone(),
            statement,
            tie: Tie::Unseen,
            edit: None,
            distance: None,
        }))
    }

    fn has(&self, line: u32) -> bool {
        self.file.statement_at(line).is_some_and(|statement| self.found.contains_key(&statement.first_line))
    }
}

struct Finder<'f, 'a> {
    group: &'f Group<'f, 'a>,
    program: &'f Program<'a>,
    lost_coverage: bool,
}

impl<'a> Finder<'_, 'a> {
    fn in_file(&self, file: &Arc<SourceFile<'a>>) -> Vec<Candidate<'a>> {
        let (group, program) = (self.group, self.program);
        let mut sheet = Sheet::new(file.clone());
        self.add_edits(&mut sheet);
        for (&line, &distance) in group.slice.get(&file.path).into_iter().flatten() {
            if let Some(candidate) = sheet.at(line) {
                candidate.distance = candidate.distance.into_iter().chain(distance).min();
            }
        }
        let frames = group.frames().filter(|frame| frame.path == file.path);
        let on_stack = frames.filter_map(|frame| Some(sheet.at(frame.line)?.line())).collect_vec();
        for line in program.all_columns(&file.path).filter(|&line| group.ran(line, program)) {
            if group.executed.binary_search(&line).is_ok() || sheet.has(program.number_of(line)) {
                self.add_executed(&mut sheet, line);
            }
        }
        for candidate in sheet.found.values_mut().filter(|found| !on_stack.contains(&found.line())) {
            if candidate.tie == Tie::Unseen {
                candidate.tie = self.tie_of_unrecorded(candidate);
            } else if candidate.is_in_init() {
                candidate.tie = Tie::Unseen;
            }
        }
        sheet.found.into_values().collect()
    }

    fn add_edits(&self, sheet: &mut Sheet<'a>) {
        let file = sheet.file.clone();
        let is_source = file.kind == Kind::Source;
        let edits = file.edits.iter().filter(|&(&line, _)| is_source || !is_idle_line(&file, line, self.program));
        let most = if is_source { MAX_EDITS_PER_FILE } else { MAX_DATA_LINES };
        for (&line, &edit) in sample(&edits.collect_vec(), most) {
            if let Some(candidate) = sheet.at(line) {
                candidate.edit = candidate.edit.max(Some(edit));
            }
        }
    }

    /// A statement of several lines is as suspicious as the most suspicious of them.
    fn add_executed(&self, sheet: &mut Sheet<'a>, line: LineId) {
        let Some(candidate) = sheet.at(self.program.number_of(line)) else { return };
        if candidate.tie.score(self.group) < Tie::Ran(line).score(self.group) {
            candidate.tie = Tie::Ran(line);
        }
    }

    /// What it means that coverage has no line of a statement as run.
    fn tie_of_unrecorded(&self, candidate: &Candidate) -> Tie {
        let (program, file) = (self.program, &candidate.file);
        let Statement { first_line, last_line, kind } = candidate.statement;
        let mut below = program.columns(&file.path, first_line, last_line + MAX_HEAD_GAP);
        let next_run = below.find(|&line| self.group.ran(line, program));
        if let Some(inside) = next_run.filter(|&line| file.enclosing(program.number_of(line)).contains(&first_line)) {
            return Tie::Opens(inside);
        }
        // Tools count a case as run only if it matched, though a wrong one is wrong by not matching.
        let switch = file.switch_of(&candidate.statement).filter(|_| candidate.edit.is_some());
        let mut in_switch = switch.into_iter().flat_map(|head| program.columns(&file.path, *head.start(), *head.end()));
        if let Some(line) = in_switch.find(|&line| self.group.ran(line, program)) {
            return Tie::Ran(line);
        }
        let is_measured = !program.all_columns(&file.path).is_empty();
        if candidate.distance.is_none() && is_on_the_side(&file.path) && !self.ran_any_of(&file.path) {
            return Tie::NotRun;
        }
        let mut listed = program.columns(&file.path, first_line, last_line);
        let would_be_recorded =
            if file.has_outline() { is_measured && candidate.function().is_some() } else { !listed.is_empty() };
        let ran_at_import = listed.any(|line| program.coverage.lines[line as usize].ran_outside_tests);
        let is_hidden = self.lost_coverage || (ran_at_import && kind != StatementKind::Definition);
        if would_be_recorded && !is_hidden { Tie::NotRun } else { Tie::Unseen }
    }

    /// Also if there is no coverage to say so.
    fn ran_any_of(&self, path: &str) -> bool {
        let program = self.program;
        program.coverage.lines.is_empty() || program.all_columns(path).any(|line| self.group.ran(line, program))
    }
}

/// Whether a file is an example or a benchmark. `com/example` is a package of the JVM.
fn is_on_the_side(path: &str) -> bool {
    let is_jvm = matches!(Language::of(path), Some(Language::Java | Language::Kotlin | Language::Scala));
    let folders = path.split('/').take_while(|&folder| !(is_jvm && folder == "src"));
    folders.into_iter().any(|folder| SIDE_FOLDERS.contains(&folder))
}
