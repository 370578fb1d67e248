//! The statements that could be at fault, and how each is tied to the failures.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use patchgate_core::Kind;
use patchgate_runs::LineId;
use patchgate_syntax::dependence::StatementKind;
use rustc_hash::FxHashMap;

use super::edits::{Edit, edits};
use super::failure::sample;
use super::group::Group;
use super::program::Program;
use super::source::{SourceFile, Statement};
use super::words::names;

/// A rewritten lock file or data set is one suspect, not thousands.
const MAX_DATA_LINES: usize = 20;
const MAX_EDITS_PER_FILE: usize = 5000;
/// How far below a block's head its first executed line is looked for.
const MAX_HEAD_GAP: u32 = 200;
/// A regex that is part of a pattern that is part of a table.
const MAX_DEFINITION_HOPS: usize = 3;
/// The methods by which test runners show a value.
const DESCRIBERS: &[&str] = &["__repr__", "toString", "__toString", "inspect", "fmt", "GoString", "PrintTo"];
/// Files that only a type checker reads.
const TYPES_ONLY: &[&str] = &[".d.ts", ".d.mts", ".d.cts", ".pyi", ".rbs"];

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
}

pub(crate) struct Candidate<'a> {
    pub file: Arc<SourceFile<'a>>,
    pub statement: Statement,
    pub tie: Tie,
    /// For [`Tie::Used`], the number of statements of which that line is the most suspicious.
    pub users: usize,
    pub edit: Option<Edit>,
    /// Dependences between it and the failure.
    pub distance: Option<u32>,
}

impl Candidate<'_> {
    pub fn line(&self) -> u32 {
        self.statement.first_line
    }

    /// Whether the change touched it, and coverage does not clear it.
    pub fn is_live_edit(&self) -> bool {
        self.edit.is_some() && self.tie != Tie::NotRun
    }

    /// Whether it prints a value for a person. Test runners call such code once a test has already failed.
    pub fn describes(&self) -> bool {
        self.file.function_at(self.line()).is_some_and(|(name, _)| DESCRIBERS.contains(&name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.code(&self.statement).flat_map(names)
    }
}

/// The statements outside test code that the failures ran or depend on, or that the change touched.
/// Those of one file are adjacent and ascending.
#[tracing::instrument(name = "candidates", skip_all)]
pub(crate) fn candidates<'a>(group: &Group<'_, 'a>, program: &Program<'a>) -> Vec<Candidate<'a>> {
    let paths = group.paths.iter().map(String::as_str).collect_vec();
    let finder = Finder { group, program, lost_coverage: group.lost_coverage(program) };
    let mut found = program.files(&paths).iter().flat_map(|file| finder.in_file(file)).collect_vec();
    for (path, lines) in &group.executed.iter().chunk_by(|&&line| program.place(line).0) {
        if !paths.contains(&path) {
            let file = Arc::new(program.unread(path));
            let mut sheet = Sheet { file: &file, found: BTreeMap::new() };
            lines.for_each(|&line| finder.add_executed(&mut sheet, line));
            found.extend(sheet.found.into_values());
        }
    }
    (0..MAX_DEFINITION_HOPS).take_while(|_| finder.follow_definitions(&mut found)).count();
    found
}

/// The candidates of one file, by first line.
struct Sheet<'s, 'a> {
    file: &'s Arc<SourceFile<'a>>,
    found: BTreeMap<u32, Candidate<'a>>,
}

impl<'a> Sheet<'_, 'a> {
    fn at(&mut self, line: u32) -> Option<&mut Candidate<'a>> {
        let statement = self.file.statement_at(line).filter(|_| !self.file.is_test_code(line))?;
        Some(self.found.entry(statement.first_line).or_insert_with(|| Candidate {
            file: self.file.clone(),
            statement,
            tie: Tie::Unseen,
            users: 0,
            edit: None,
            distance: None,
        }))
    }
}

struct Finder<'f, 'a> {
    group: &'f Group<'f, 'a>,
    program: &'f Program<'a>,
    lost_coverage: bool,
}

impl<'a> Finder<'_, 'a> {
    fn score(&self, tie: Tie) -> Option<f64> {
        let line = tie.line()?;
        Some(self.group.spectrum.as_ref().map_or(0.0, |spectrum| spectrum.of(line).score))
    }

    fn add_executed(&self, sheet: &mut Sheet<'_, 'a>, line: LineId) {
        let (ran, found) = (Tie::Ran(line), sheet.at(self.program.place(line).1));
        if let Some(candidate) = found.filter(|candidate| self.score(candidate.tie) < self.score(ran)) {
            candidate.tie = ran;
        }
    }

    fn in_file(&self, file: &Arc<SourceFile<'a>>) -> Vec<Candidate<'a>> {
        let (group, program) = (self.group, self.program);
        let mut sheet = Sheet { file, found: BTreeMap::new() };
        let most = if file.kind == Kind::Source { MAX_EDITS_PER_FILE } else { MAX_DATA_LINES };
        for (line, edit) in sample(&edits(file).into_iter().collect_vec(), most) {
            sheet.at(line).into_iter().for_each(|candidate| candidate.edit = candidate.edit.max(Some(edit)));
        }
        for (&line, &distance) in group.slice.get(&file.path).into_iter().flatten() {
            if let Some(candidate) = sheet.at(line) {
                candidate.distance = candidate.distance.into_iter().chain(distance).min();
            }
        }
        let frames = group.witnesses.iter().flat_map(|(failure, _)| &failure.frames);
        let on_stack = frames.filter(|frame| frame.path == file.path);
        let on_stack = on_stack.filter_map(|frame| Some(sheet.at(frame.line)?.line())).collect_vec();
        for line in program.all_columns(&file.path).filter(|&line| group.ran(line, program)) {
            let is_known =
                || file.statement_at(program.place(line).1).is_some_and(|at| sheet.found.contains_key(&at.first_line));
            if group.executed.binary_search(&line).is_ok() || is_known() {
                self.add_executed(&mut sheet, line);
            }
        }
        let unrecorded =
            sheet.found.values_mut().filter(|found| found.tie == Tie::Unseen && !on_stack.contains(&found.line()));
        unrecorded.for_each(|candidate| candidate.tie = self.tie_of_unrecorded(file, candidate.statement));
        sheet.found.into_values().collect()
    }

    fn tie_of_unrecorded(&self, file: &SourceFile, statement: Statement) -> Tie {
        if TYPES_ONLY.iter().any(|ending| file.path.ends_with(ending)) {
            return Tie::NotRun;
        }
        let (program, Statement { first_line, last_line, kind }) = (self.program, statement);
        let below = program
            .columns(&file.path, first_line, last_line + MAX_HEAD_GAP)
            .find(|&line| self.group.ran(line, program));
        if let Some(inside) = below.filter(|&line| file.enclosing(program.place(line).1).contains(&first_line)) {
            return Tie::Opens(inside);
        }
        let listed = program.columns(&file.path, first_line, last_line);
        let at_import = listed.clone().any(|line| program.coverage.lines[line as usize].ran_outside_tests);
        let would_be_recorded = if file.has_outline() {
            file.function_at(first_line).is_some() && !program.all_columns(&file.path).is_empty()
        } else {
            !listed.is_empty()
        };
        let is_hidden = self.lost_coverage || (at_import && kind != StatementKind::Definition);
        if would_be_recorded && !is_hidden { Tie::NotRun } else { Tie::Unseen }
    }

    /// Ties each unseen definition to its most suspicious use. Says whether there was any.
    fn follow_definitions(&self, found: &mut [Candidate]) -> bool {
        let unseen = found.iter().enumerate().filter(|(_, candidate)| candidate.tie == Tie::Unseen);
        let defined = unseen.flat_map(|(at, candidate)| defined_names(candidate).map(move |name| (name, at)));
        let defined = defined.into_group_map();
        if defined.is_empty() {
            return false;
        }
        let mut uses: FxHashMap<&str, (Tie, usize)> = FxHashMap::default();
        let users = found.iter().filter(|candidate| !candidate.describes());
        for (user, line) in users.filter_map(|candidate| Some((candidate, candidate.tie.line()?))) {
            for name in user.names().filter(|name| defined.contains_key(name)).unique() {
                let (best, count) = uses.entry(name).or_insert((Tie::Used(line), 0));
                *count += 1;
                if self.score(*best) < self.score(user.tie) {
                    *best = Tie::Used(line);
                }
            }
        }
        let ties = uses.iter().flat_map(|(name, &used)| defined[name].iter().map(move |&at| (at, used))).collect_vec();
        for &(at, (tie, users)) in &ties {
            if self.score(found[at].tie) < self.score(tie) {
                (found[at].tie, found[at].users) = (tie, users);
            }
        }
        !ties.is_empty()
    }
}

/// The names by which code can use a statement: what it sets, and for data also its file.
fn defined_names<'c>(candidate: &'c Candidate) -> impl Iterator<Item = &'c str> {
    let file = &candidate.file;
    let stem = file.path.rsplit('/').next().and_then(|name| names(name).next());
    let has_value = !matches!(candidate.statement.kind, StatementKind::Import | StatementKind::Declaration);
    let is_setting = has_value && file.function_at(candidate.line()).is_none();
    let set = defined_name(file.line(candidate.line())).filter(|_| is_setting);
    set.into_iter().chain(stem.filter(|_| file.kind == Kind::Other))
}

/// `RATE` in `const RATE: u32 = 5`, `static int RATE[] = {`, `var RATE int = 5`, `#define RATE 5` and `"RATE": 5`.
fn defined_name(line: &str) -> Option<&str> {
    match line.strip_prefix("#define ").or_else(|| line.strip_prefix("var ")) {
        Some(rest) => names(rest).next(),
        None => names(&line[..line.find(['=', ':', '['])?]).last(),
    }
}
