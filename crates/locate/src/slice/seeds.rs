//! Where a slice starts, and what the test's own code ran when coverage does not say.

use patchgate_core::{FileKinds, Kind, Language};
use patchgate_runs::TestCase;
use patchgate_syntax::dependence::{Function, Name, Place, StatementKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Criterion;
use super::library::module_name;
use super::program::{At, Program, Ran, Routine};

/// Files that are searched for a test that no frame points at.
const MAX_TEST_FILES: usize = 32;

/// Prefixes, in lower case, of what test frameworks call before a test.
const SET_UP: &[&str] = &["setup", "set_up", "asyncsetup", "before", "init"];
/// Functions that take a closure to run before a test.
const HOOKS: &[&str] = &["before", "beforeEach", "beforeAll", "setup"];

#[derive(Debug, Default)]
pub(super) struct Seeds {
    /// The calls in progress, innermost first.
    pub stack: Vec<At>,
    /// Without a stack, the checks of which one failed.
    pub checks: Vec<At>,
    pub test: Option<Routine>,
}

/// Loads the files that a failure involves, and finds its seeds.
pub(super) fn prepare(program: &mut Program, criterion: &Criterion) -> Seeds {
    program.load(criterion.frames.iter().map(|&(path, _)| path).chain(program.executed_paths()));
    let stack: Vec<_> = criterion.frames.iter().filter_map(|&(path, line)| statement_on(program, path, line)).collect();
    let test = criterion.test.and_then(|test| find_test(program, test, &stack));
    let mut checks = Vec::new();
    for &frame in &stack {
        assume_up_to(program, frame);
    }
    if let Some(test) = test.filter(|&test| !stack.iter().any(|&frame| is_within(program, frame, test))) {
        assume_called(program, test);
        if stack.is_empty() {
            checks = checks_of(program, test);
        }
    }
    let test = test.or_else(|| program.routine_around(*stack.last()?));
    if let Some(test) = test {
        load_fixtures(program, test);
        assume_helpers(program, test);
    }
    let files_before = program.files.len();
    program.load_imports();
    // A helper may live in a file that the test imports.
    if let Some(test) = test.filter(|_| program.files.len() > files_before) {
        assume_helpers(program, test);
    }
    Seeds { stack, checks, test }
}

fn statement_on(program: &Program, path: &str, line: u32) -> Option<At> {
    let file = program.file(path)?;
    Some(At { file, statement: program.files[file].outline.statements_on(line).last()? })
}

fn is_within(program: &Program, at: At, routine: Routine) -> bool {
    let head = program.head(routine);
    at.file == head.file && (head.statement..=program.statement(head).end).contains(&at.statement)
}

/// The test's function: on the stack, in the file that the report names, or in one that the test ran.
fn find_test(program: &mut Program, test: &TestCase, stack: &[At]) -> Option<Routine> {
    let best_in = |program: &Program, files: Vec<usize>| {
        let routines = files.into_iter().flat_map(|file| program.routines(file));
        let named = routines.filter(|&routine| may_be_test(program, routine, test));
        named.max_by_key(|&routine| (Likeness::of(program, routine, test, stack), routine))
    };
    if let Some(found) = best_in(program, stack.iter().map(|frame| frame.file).collect()) {
        return Some(found);
    }
    let paths = test_files(program, test);
    program.load(paths.iter().copied());
    let named = best_in(program, paths.iter().filter_map(|path| program.file(path)).collect());
    named.or_else(|| best_in(program, (0..program.files.len()).collect()))
}

fn may_be_test(program: &Program, routine: Routine, test: &TestCase) -> bool {
    let may_have_run = program.files[routine.file].is_unmeasured || program.routine_ran(routine) == Ran::InTest;
    may_have_run && is_named_by(program.function(routine), &test.id.name)
}

/// What speaks for one of several functions with the test's name, the weightiest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    is_on_stack: bool,
    is_of_class: bool,
    name_length: usize,
}

impl Likeness {
    fn of(program: &Program, routine: Routine, test: &TestCase, stack: &[At]) -> Self {
        let function = program.function(routine);
        Self {
            is_on_stack: stack.iter().any(|&frame| is_within(program, frame, routine)),
            is_of_class: words(&test.id.classname).any(|word| Some(Name::of(word)) == function.owner),
            name_length: function.name.len(),
        }
    }
}

fn is_named_by(function: &Function, test: &str) -> bool {
    if function.is_closure {
        return !function.name.is_empty() && test.ends_with(&function.name);
    }
    // Parameters and subtests follow the name; modules and classes come before it.
    let name = test.split(['[', '(', '/', ' ', '{']).next().unwrap_or(test);
    words(name).next_back() == Some(&function.name)
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(['.', ':', '/', '\\', '$', ' ', '#']).filter(|word| !word.is_empty())
}

/// The test files whose names the report mentions, the likeliest first.
fn test_files<'a>(program: &Program<'a>, test: &TestCase) -> Vec<&'a str> {
    let executed = program.executed_paths();
    let mut languages: Vec<_> = executed.iter().filter_map(|path| Language::of(path)).collect();
    languages.extend(test.file.as_deref().and_then(Language::of));
    languages.sort_unstable();
    languages.dedup();
    let mentioned: Vec<_> = words(test.file.as_deref().unwrap_or("")).chain(words(&test.id.classname)).collect();
    // A Go package at the top of the repository is not named after its folder.
    let packages = executed.iter().filter(|path| path.ends_with(".go")).map(|path| module_name(path));
    let names: Vec<_> = mentioned.iter().copied().chain(packages).map(Name::of).collect();
    let library = program.library;
    let modules = languages.iter().flat_map(|&language| names.iter().map(move |&name| (language, name)));
    let mut paths: Vec<_> =
        modules.flat_map(|(language, name)| library.modules_named(language, name)).map(String::as_str).collect();
    paths.sort_unstable();
    paths.dedup();
    paths.retain(|path| is_test_file(path));
    paths.sort_by_cached_key(|path| std::cmp::Reverse(words(path).filter(|word| mentioned.contains(word)).count()));
    paths.truncate(MAX_TEST_FILES);
    paths
}

fn is_test_file(path: &str) -> bool {
    FileKinds::default().of(path) == Kind::Test
}

fn checks_of(program: &Program, test: Routine) -> Vec<At> {
    let head = program.head(test);
    let inside = (head.statement + 1..=program.statement(head).end).map(|statement| At { statement, ..head });
    let ran: Vec<_> = inside.filter(|&at| program.ran(at) == Ran::InTest).collect();
    let is_check = |&at: &At| program.statement(at).asserts || program.statement(at).kind == StatementKind::Throw;
    let checks: Vec<_> = ran.iter().copied().filter(is_check).collect();
    [checks, ran].into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| vec![head])
}

/// A frame's line ran, whatever coverage says. In a file without coverage, so did its function up to there.
fn assume_up_to(program: &mut Program, frame: At) {
    let head = program.routine_around(frame).map(|routine| program.head(routine).statement);
    let file = &mut program.files[frame.file];
    file.mark(frame.statement, Ran::InTest);
    let outline = file.outline.clone();
    let statements = outline.statements();
    let Some(head) = head.filter(|_| file.is_unmeasured) else { return };
    let loops =
        outline.ancestors(frame.statement).filter(|&id| id > head && statements[id].kind == StatementKind::Loop);
    let end = statements[loops.last().unwrap_or(frame.statement)].end;
    (head + 1..=end).for_each(|id| file.mark(id, Ran::InTest));
    // A failure in a closure was reached through the statements before it.
    for around in outline.ancestors(frame.statement).filter(|&id| id <= head) {
        let Some(parent) = statements[around].parent.filter(|_| statements[around].function.is_some()) else { break };
        let before = outline.children(parent).take_while(|&id| id < around);
        before.chain([around]).for_each(|id| file.mark(id, Ran::InTest));
    }
}

/// In a file without coverage, any statement of a function that was called may have run.
fn assume_called(program: &mut Program, routine: Routine) {
    let head = program.head(routine);
    let end = program.statement(head).end;
    let file = &mut program.files[routine.file];
    if file.is_unmeasured {
        (head.statement..=end).for_each(|id| file.mark(id, Ran::InTest));
    }
}

/// pytest finds fixtures in the `conftest.py` of each folder above a test.
fn load_fixtures(program: &mut Program, test: Routine) {
    let path = &program.files[test.file].path;
    if Language::of(path) == Some(Language::Python) {
        let folders = path.match_indices('/').map(|(at, _)| &path[..=at]).chain([""]);
        let paths: Vec<_> = folders.map(|folder| format!("{folder}conftest.py")).collect();
        program.load(paths.iter().map(String::as_str));
    }
}

/// Marks the test's set-up, and the helpers and fixtures that it names, in test files without coverage.
fn assume_helpers(program: &mut Program, test: Routine) {
    let is_unseen = |file: &usize| {
        program.files[*file].is_unmeasured && (*file == test.file || is_test_file(&program.files[*file].path))
    };
    let unseen: Vec<_> = (0..program.files.len()).filter(is_unseen).collect();
    let mut by_name = FxHashMap::<Name, Vec<Routine>>::default();
    let mut called = Vec::new();
    for routine in unseen.iter().flat_map(|&file| program.routines(file)) {
        let function = program.function(routine);
        if is_set_up(program, routine, test) {
            called.push(routine);
        } else if !function.is_closure && program.routine_ran(routine) == Ran::No {
            let owner = function.owner.filter(|_| function.is_constructor() || function.name.starts_with("__"));
            by_name.entry(owner.unwrap_or(Name::of(&function.name))).or_default().push(routine);
        }
    }
    let ran = program.statements().filter(|&at| unseen.contains(&at.file) && program.ran(at) == Ran::InTest);
    let mut names: Vec<_> = ran.chain([program.head(test)]).flat_map(|at| names_in(program, at)).collect();
    let mut heads = FxHashSet::default();
    loop {
        called.extend(names.drain(..).filter_map(|name| by_name.remove(&name)).flatten());
        let Some(routine) = called.pop() else { return };
        let head = program.head(routine);
        if !heads.insert(head) {
            continue;
        }
        assume_called(program, routine);
        let inside = head.statement..=program.statement(head).end;
        names.extend(inside.flat_map(|statement| names_in(program, At { statement, ..head })));
    }
}

/// What a statement uses, and if it is the head of a function, the parameters, which may name fixtures.
fn names_in(program: &Program, at: At) -> Vec<Name> {
    let statement = program.statement(at);
    let parameters = statement.writes.iter().map(|&(place, _)| place).filter(|_| !statement.functions.is_empty());
    statement.uses().chain(parameters).map(Place::name).collect()
}

fn is_set_up(program: &Program, routine: Routine, test: Routine) -> bool {
    let (function, head) = (program.function(routine), program.statement(program.head(routine)));
    let is_hook = || {
        let hooks = HOOKS.iter().map(|hook| Name::of(hook));
        hooks
            .flat_map(|hook| [Place::Global(hook), Place::Member(hook)])
            .any(|hook| head.calls.binary_search(&hook).is_ok())
    };
    if function.is_closure {
        let applies = |parent| routine.file == test.file && is_within(program, program.head(test), parent);
        return is_hook() && program.routine_around(program.head(routine)).is_none_or(applies);
    }
    let is_inherited = |owner| {
        let class = program.statement(program.head(test)).parent.map(|statement| At { file: test.file, statement });
        class.is_some_and(|class| program.statement(class).uses().any(|base| base.name() == owner))
    };
    let name = function.name.to_lowercase();
    SET_UP.iter().any(|prefix| name.starts_with(prefix))
        && function.owner.is_none_or(|owner| program.function(test).owner == Some(owner) || is_inherited(owner))
}
