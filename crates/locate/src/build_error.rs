//! Reads a compile, import or syntax error out of a compiler's or a runner's own output.

use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::{Captures, Regex, RegexSet};

/// Only so many errors of one format are read from one text.
const MAX_ERRORS: usize = 20;

/// Code that could not be compiled or loaded, as a tool reports it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct BuildError {
    pub message: String,
    pub place: Place,
    /// Only a compiler says this, so a test that ran some code merely quotes it.
    pub precedes_tests: bool,
}

/// How a tool says where an error is. Paths are as the tool spells them.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Line {
        path: String,
        line: u32,
    },
    /// The line of this file that imports this module.
    Import {
        path: String,
        module: String,
    },
    /// The innermost frame of the stack trace.
    InnermostFrame,
}

/// What compilers print. `PATH` stands for a path at the start of a line, or after a tool's prefix.
const COMPILERS: &[&str] = &[
    // GCC, Clang, Swift, kotlinc, and rustc's short form.
    r"^PATH:(?<line>\d+):\d+: (?:fatal )?(?<message>error(?:\[\w+\])?: .+)",
    // GNU ld.
    r"^(?:\S*ld: )?PATH:(?<line>\d+):(?:\(.+\):)? (?<message>undefined reference to .+)",
    // Go and its vet. A test's own log lines have no column.
    r"^(?:vet: )?(?<path>\S+\.go):(?<line>\d+):\d+: (?<message>.+)",
    // rustc.
    r"^(?<message>error(?:\[\w+\])?: .+)\n *--> PATH:(?<line>\d+):\d+",
    // javac, alone or under Gradle.
    r"^ *(?<path>\S.*\.java):(?<line>\d+): (?<message>error: .+)(?:\n.*\n.*\n +symbol: +(?<detail>.+))?",
    // javac under Maven.
    r"^\[ERROR\] PATH:\[(?<line>\d+)(?:,\d+)?\] (?<message>.+)(?:\n(?:\[ERROR\])? +symbol: +(?<detail>.+))?",
    // Kotlin under Gradle and Maven, since 1.8.20 and before.
    r"^ *(?:e:|\[ERROR\]) (?<path>.+\.kts?):(?:(?<line>\d+):\d+| ?\((?<older_line>\d+), \d+\)):? (?<message>.+)",
    // MSBuild's form: C#, F#, MSVC and tsc.
    r"^ *(?:\d+>)?PATH\((?<line>\d+)(?:,\d+)*\) ?: (?:fatal )?(?<message>error [A-Z]+\d+: .+?)(?: \[.+proj.*\])?$",
    // tsc with colours, and ts-jest.
    r"^ *(?:\w+: )?PATH:(?<line>\d+):\d+ - (?<message>error TS\d+: .+)",
];

/// What interpreters, loaders and bundlers print. They may load a file while a test runs.
const LOADERS: &[&str] = &[
    // Python. Unlike a frame, the error's place names no function. pytest puts `E` before each line.
    r#"File "(?<path>[^"]+)", line (?<line>\d+)\n(?:.*\n){0,3}?E? *(?<message>(?:Syntax|Indentation|Tab)Error: .+)"#,
    r"^E? *(?<message>(?:Import|ModuleNotFound)Error: (?:No module named|cannot import name|attempted relative).+)",
    // Node prints the place, the line and a caret above the message.
    r"^[# ]*PATH:(?<line>\d+)\n(?:.*\n){1,4}?[# ]*(?<message>SyntaxError: .+)",
    // Babel.
    r"(?<kind>SyntaxError): PATH: (?<message>.+) \((?<line>\d+):\d+\):?$",
    // esbuild, as a library and as a command.
    r"^ *PATH:(?<line>\d+):\d+: ERROR: (?<message>.+)",
    r"\[ERROR\] (?<message>.+)\n\n +PATH:(?<line>\d+):\d+:$",
    // Vite and Rollup.
    r"(?<message>(?:Parse failure|Failed to parse source).+)\n(?:.*\n)?? *(?:At file:|File:|❯) PATH:(?<line>\d+):\d+",
    // Oxc and SWC.
    r"(?:\[PARSE_ERROR\]|^ *(?:Error: +)?[x×]) (?<message>.+)\n *(?:╭─|,-)\[ ?PATH:(?<line>\d+):\d+",
    // A module that Node, Jest or Vite cannot find.
    r"(?<message>Cannot find (?:module|package) '(?<module>[^']+)') (?:imported )?from '?(?<path>[^'\n]+)",
    r#"(?<message>Failed to resolve import "(?<module>[^"]+)") from "(?<path>[^"]+)""#,
    r"(?<message>Failed to load url (?<module>\S+)) \(resolved id: .+\) in PATH\. Does",
    r"(?<message>Cannot find module '(?<module>[^']+)')\n[# ]*Require stack:\n[# ]*- (?<path>.+)",
    // Ruby.
    r"(?:^ *|Error: +)PATH:(?<line>\d+): (?<message>syntax error.*|unterminated .+|Invalid (?:break|next|yield))",
    r"(?<message>cannot load such file -- \S+)",
    // PHP, and PHPUnit's report of the same.
    r"(?<message>Parse error: .+) in PATH on line (?<line>\d+)",
    r"(?<message>Fatal error: +(?:Cannot|Declaration of|Class \S+ contains) .+) in PATH on line (?<line>\d+)",
    r"(?<message>ParseError: .+?)(?:\n\n| in )(?<path>.+\.php):(?<line>\d+)",
    r"(?<message>Failed opening required '.+?').* in PATH(?::| on line )(?<line>\d+)",
];

/// A path may hold spaces, but a colon only after a drive's letter or a URL's scheme.
const PATH: &str = r"(?<path>(?:file://)?/?(?:[A-Za-z]:)?[^\s:][^:\n]*?\.[A-Za-z]+)";

/// Each of the formats holds one of these. Most failures hold none, and are spared the compiling of the patterns.
const CUES: &[&str] = &[
    "error: ",
    "error[",
    "error TS",
    "): error ",
    "fatal error",
    "ERROR",
    ".go:",
    ".kt",
    "undefined reference",
    "SyntaxError",
    "IndentationError",
    "TabError",
    "ImportError",
    "ModuleNotFoundError",
    "Parse",
    "Failed to",
    "Cannot find",
    "-[",
    "─[",
    "syntax error",
    "unterminated",
    ": Invalid ",
    "cannot load",
    "Fatal error",
    "Failed op",
];

/// The patterns of all formats, to learn which ones a text holds, and each by itself once it is needed.
struct Formats {
    any: RegexSet,
    each: Vec<OnceLock<Regex>>,
}

/// The errors in a tool's output, in its order. The first is the most telling, since others may follow from it.
pub(crate) fn build_errors(text: &str) -> Vec<BuildError> {
    static FORMATS: LazyLock<Formats> = LazyLock::new(|| {
        let any = RegexSet::new(COMPILERS.iter().chain(LOADERS).map(|format| pattern(format)));
        let any = any.expect("the patterns are valid");
        Formats { each: vec![OnceLock::new(); any.len()], any }
    });
    if !CUES.iter().any(|cue| text.contains(cue)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for format in FORMATS.any.matches(text) {
        let compile = || Regex::new(&FORMATS.any.patterns()[format]).expect("the pattern is valid");
        for parts in FORMATS.each[format].get_or_init(compile).captures_iter(text).take(MAX_ERRORS) {
            found.push((parts.get_match().start(), read(&parts, format < COMPILERS.len())));
        }
    }
    found.into_iter().sorted_by_key(|(position, _)| *position).map(|(_, error)| error).collect()
}

/// Unicode's classes would take ten times as long to compile.
fn pattern(format: &str) -> String {
    let ascii = format.replace(r"\d", "[0-9]").replace(r"\w", "[[:word:]]");
    format!("(?m){}", ascii.replace("PATH", PATH))
}

fn read(parts: &Captures, precedes_tests: bool) -> BuildError {
    let part = |name: &str| parts.name(name).map(|found| found.as_str().trim());
    let path = part("path").map(super::stack::plain_path);
    let line = part("line").or(part("older_line")).and_then(|digits| digits.parse().ok());
    let place = match (path, line, part("module")) {
        (Some(path), Some(line), _) => Place::Line { path, line },
        (Some(path), None, Some(module)) => Place::Import { path, module: module.to_owned() },
        _ => Place::InnermostFrame,
    };
    let message = [part("kind"), part("message"), part("detail")].into_iter().flatten().join(": ");
    BuildError { message, place, precedes_tests }
}
