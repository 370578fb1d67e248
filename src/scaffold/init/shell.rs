//! Finds the tests among the commands of a CI job, and puts `collect` in front of them.

use itertools::Itertools;
use patchgate_collect::{Ecosystem, Reading, Runner, Survey};
use patchgate_core::{paths, pattern};

const COLLECT: &str = "patchgate collect";

pattern!(SIMPLE_COMMAND, r#"(?:\$\{\{.*?\}\}|'[^']*'|"(?:\\.|[^"\\])*"|\\(?s:.)|[<>]&|[^;&|\n])+"#);
pattern!(LEADING_WORDS, r"^(?:(?:if|then|else|elif|do|time|sudo|!|\(|\{|\w+=\S*)\s+)*\(?");
pattern!(INSTALLS, r"\s(install|i|add|sync|require|uninstall)(\s|$)|^npm ci\b");
pattern!(
    RUNS_NOTHING,
    r"\s(--(no-run|notest|version|help|collect-only|list|listenvs|showconfig|install-only|skip-tests?)|-x test",
    r"|-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|-run[= ]\W*\^\$\W*)(\s|$)"
);
pattern!(JVM_TESTS, r"[\s:](test|\w+Test|verify|package|install|check|build)(\s|$)");
pattern!(
    TASK_RUNNER,
    r"^(\S*/\S+|npm|pnpm|yarn|bun|deno|npx|node|make|just|task|mise|bundle|rake|hatch|pdm|poetry|uvx?|pipenv|poe|pixi",
    r"|inv|invoke|composer|python[\d.]*|coverage|bash|sh|xvfb-run|mix|swift|meson|bazel|dart|flutter|zig|sbt|turbo|nx)\s"
);
pattern!(TEST_WORD, r"(?i)[\s/:_](run|\w*unit)?-?(tests?|specs?)([\s:._-]|$)|\s(run )?(cov|cover|coverage)$");
pattern!(
    TEST_PROGRAM,
    r"(^|/|(npx|run|exec|uvx|-m) )(tox|nox|tap|uvu|borp|jasmine|karma|pest|behat|bats|stestr)(\s|$)|(^|exec )rake$"
);
pattern!(
    CHECKS_STYLE,
    r"(?i)(^|[\s/:])(\w*lint\w*|fmt|format|style|prettier|biome|xo|flake8|ruff|black|isort|pycodestyle|pydocstyle|mypy",
    r"|\w*pyright|pre-commit|clippy|vet|gofmt|staticcheck|rubocop|standardrb|phpstan|psalm|phpcs|php-cs-fixer|types?",
    r"|typing|type-?check|check-?types|typescript|docs?|audit|codespell|knip)([\s:-]|$)"
);
pattern!(
    SENDS,
    r"(?i)(^|[\s/:])(publish|deploy|codecov|coveralls|twine upload|git push|docker (push|login)|gem push)(\s|$)"
);
pattern!(IS_COMPOUND, r"(?m)^\s*(if|for|while|until|case|function|trap)\s|<<|\(\)\s*\{|^\s*[({]|[&|]\s*$");
pattern!(ASSIGNS, r"(?m)^\s*\w+=");

/// What a command is for. Of several commands, the last kind in this list names them all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// A linter or an upload, which the tests do not need.
    Aside,
    Preparation,
    /// Named like tests, but it is seen to start no known runner.
    OtherTests,
    /// Named like tests, and it may start any runner.
    UnreadTests,
    Tests,
}

/// A step's script, read line by line.
pub struct Script {
    lines: Vec<Line>,
    /// Its lines can be taken apart: it has no `if`, loop or here-document.
    is_plain: bool,
}

struct Line {
    text: String,
    purpose: Purpose,
    runner: Option<&'static dyn Runner>,
    /// Where it runs, or where its tests do.
    folder: String,
}

impl Script {
    /// `folder` is where the script starts, and then where it ends.
    pub fn read(survey: &Survey, text: &str, folder: &mut String) -> Self {
        let mut lines = Vec::new();
        let mut pending = String::new();
        for part in text.trim().lines() {
            pending += part;
            // A line goes on after a backslash, and inside quotes.
            match part.ends_with('\\') || shlex::split(&pending).is_none() {
                true => pending.push('\n'),
                false => lines.push(Line::read(survey, std::mem::take(&mut pending), folder)),
            }
        }
        lines.extend((!pending.is_empty()).then(|| Line::read(survey, pending.trim_end().to_owned(), folder)));
        Self { lines, is_plain: !IS_COMPOUND.is_match(text) }
    }

    /// For a job that is changed in place, and so must go on linting and uploading.
    pub fn keeping_all(mut self) -> Self {
        self.lines.iter_mut().for_each(|line| line.purpose = line.purpose.max(Purpose::Preparation));
        self
    }

    pub fn purpose(&self) -> Purpose {
        self.lines.iter().map(|line| line.purpose).max().unwrap_or(Purpose::Aside)
    }

    /// The first runner that it is seen to start.
    pub fn runner(&self) -> Option<&'static dyn Runner> {
        self.lines.iter().find_map(|line| line.runner)
    }

    /// Where its first tests run.
    pub fn folder_of_tests(&self) -> Option<&str> {
        self.lines.iter().find(|line| line.purpose >= Purpose::OtherTests).map(|line| line.folder.as_str())
    }

    /// Without its linters and uploads, where they can be taken out.
    pub fn needed_text(&self) -> String {
        self.needed(&self.lines).join("\n")
    }

    fn needed<'a>(&self, lines: &'a [Line]) -> impl Iterator<Item = &'a str> {
        lines.iter().filter(|line| !self.is_plain || line.purpose != Purpose::Aside).map(|line| line.text.as_str())
    }

    /// The lines before the tests, one `collect` for all lines whose purpose is `least` or more, and the lines after.
    ///
    /// With one for each, a failure of the first would skip the second unseen. `shell` is like `sh -ec`.
    pub fn around_tests(&self, least: Purpose, shell: &str, flags: &str) -> [String; 3] {
        let tests = self.lines.iter().positions(|line| line.purpose >= least).collect_vec();
        let (first, end) = (tests.first().map_or(0, |at| *at), tests.last().map_or(0, |at| at + 1));
        let parts = [&self.lines[..first], &self.lines[first..end], &self.lines[end..]];
        let [before, tests, after] = parts.map(|lines| self.needed(lines).join("\n"));
        // A shell of its own would not see the variables of the lines before.
        if !self.is_plain || (needs_shell(&tests) && ASSIGNS.is_match(&before)) {
            let whole = self.needed_text();
            return [String::new(), format!("{COLLECT}{flags} -- {}", in_shell(shell, &whole)), String::new()];
        }
        [before, under_collect(&tests, shell, flags), after]
    }
}

impl Line {
    fn read(survey: &Survey, text: String, folder: &mut String) -> Self {
        let mut line = Self { text: String::new(), purpose: Purpose::Aside, runner: None, folder: folder.clone() };
        let joined = text.replace("\\\n", " ");
        let commands =
            SIMPLE_COMMAND.find_iter(&joined).map(|command| LEADING_WORDS.replace(command.as_str().trim(), ""));
        for command in commands.take_while(|command| !command.starts_with('#')).filter(|command| !command.is_empty()) {
            if let Some(into) = command.strip_prefix("cd ") {
                *folder = paths::join(folder, into.trim_matches(['"', '\'', ' ']));
            }
            let reading = survey.read(&command, folder);
            let purpose = purpose(&command, reading);
            if purpose > line.purpose {
                let runner = reading.runner().filter(|_| purpose == Purpose::Tests);
                line = Self { purpose, runner, folder: folder.clone(), ..line };
            }
        }
        Self { text, ..line }
    }
}

fn purpose(command: &str, reading: Reading) -> Purpose {
    let is_jvm = |runner: &dyn Runner| matches!(runner.ecosystem(), Ecosystem::Maven | Ecosystem::Gradle);
    let is_named_so =
        TEST_PROGRAM.is_match(command) || (TASK_RUNNER.is_match(&format!("{command} ")) && TEST_WORD.is_match(command));
    let is_task = TASK_RUNNER.is_match(command) || TEST_PROGRAM.is_match(command);
    // `touch docs/index.md` is no linter, and `cargo fmt` is.
    let telling = if is_task { command.to_owned() } else { command.split(' ').take(2).join(" ") };
    let handles_files = ["cd ", "mkdir ", "rm ", "cp ", "mv ", "echo ", "export ", "touch ", "pushd "];
    match reading {
        _ if handles_files.iter().any(|start| command.starts_with(start)) => Purpose::Preparation,
        _ if RUNS_NOTHING.is_match(command) => Purpose::Preparation,
        Reading::Tests(runner) if is_jvm(runner) && SENDS.is_match(command) => Purpose::Aside,
        Reading::Tests(runner) if is_jvm(runner) && !JVM_TESTS.is_match(command) => Purpose::Preparation,
        Reading::Tests(_) => Purpose::Tests,
        _ if INSTALLS.is_match(command) => Purpose::Preparation,
        _ if SENDS.is_match(command) || (CHECKS_STYLE.is_match(&telling) && !command.contains(" build")) => {
            Purpose::Aside
        }
        Reading::Unread if is_named_so => Purpose::UnreadTests,
        Reading::Tools if is_named_so && !command.contains("tox") => Purpose::OtherTests,
        Reading::Unread | Reading::Tools => Purpose::Preparation,
    }
}

/// `collect` in front of a command. It must see the whole of a pipeline or a list.
pub fn under_collect(command: &str, shell: &str, flags: &str) -> String {
    let command = command.trim();
    let command = if needs_shell(command) { in_shell(shell, command) } else { command.to_owned() };
    format!("{COLLECT}{flags} -- {command}")
}

fn needs_shell(command: &str) -> bool {
    let has_assignment = command.split_whitespace().next().is_some_and(|word| word.contains('='));
    pattern!(QUOTED, r#"\$\{\{.*?\}\}|'[^']*'|"(?:\\.|[^"\\])*"|\\(?s:.)"#);
    has_assignment || QUOTED.replace_all(command, "").contains(['&', '|', ';', '\n', '#', '>'])
}

fn in_shell(shell: &str, script: &str) -> String {
    pattern!(EXPRESSION_OR_QUOTE, r"\$\{\{.*?\}\}|'");
    // GitHub replaces an expression before the shell reads it, so its quotes are not the shell's.
    let escape = |found: &regex::Captures| if &found[0] == "'" { r"'\''".to_owned() } else { found[0].to_owned() };
    format!("{shell} '{}'", EXPRESSION_OR_QUOTE.replace_all(script, escape))
}

/// The least purpose that counts as a job's tests. What is only named like tests counts if there is nothing better.
pub fn least_for_tests(purposes: impl IntoIterator<Item = Purpose>) -> Option<Purpose> {
    let best = purposes.into_iter().max().filter(|best| *best >= Purpose::OtherTests)?;
    Some(best.min(Purpose::UnreadTests))
}

/// A CMake build's `test` target calls CTest by its full path, where `collect` cannot stand in for it.
pub fn with_ctest(script: &str) -> String {
    pattern!(MAKE_TEST, r"(?m)\b(make|ninja) test\s*?$");
    pattern!(BUILD_TEST, r"(?m)\bcmake --build (\S+) (--target|-t) test\s*?$");
    BUILD_TEST.replace_all(&MAKE_TEST.replace_all(script, "ctest"), "ctest --test-dir $1").into_owned()
}
