//! What a Go test's output says of its failure, and where the test is written.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use regex::Regex;

const MAX_SOURCE_BYTES: u64 = 16 * MIB;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A package's test files.
pub struct Sources {
    folder: PathBuf,
    texts: HashMap<PathBuf, String>,
    files_by_test: HashMap<String, PathBuf>,
}

impl Sources {
    pub fn read(folder: &Path) -> Self {
        static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^func ((?:Test|Fuzz|Example)[[:word:]]*)\("));
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let test_files = paths.filter(|path| path.to_string_lossy().ends_with("_test.go")).sorted();
        let (mut texts, mut files_by_test) = (HashMap::new(), HashMap::new());
        for path in test_files {
            let text = files::read_text(&path, MAX_SOURCE_BYTES).unwrap_or_default();
            files_by_test.extend(TEST.captures_iter(&text).map(|found| (found[1].to_owned(), path.clone())));
            texts.insert(path, text);
        }
        Self { folder: folder.to_owned(), texts, files_by_test }
    }

    pub fn file_of(&self, test: &str) -> Option<String> {
        self.files_by_test.get(top_level(test)).map(|path| path.display().to_string())
    }

    /// What a test's log says, without its places and without what `t.Log` wrote. Go prints that as it does an error.
    pub fn complaints(&self, log: &str) -> Vec<String> {
        static ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^    (\S.*?\.go):([0-9]+): ?"));
        let starts = ENTRY.captures_iter(log).collect_vec();
        let ends = starts.iter().skip(1).map(|next| next.get_match().start()).chain([log.len()]);
        let entries = starts.iter().zip(ends).filter(|(start, _)| !self.only_logs(&start[1], &start[2]));
        entries.map(|(start, end)| without_stack(&log[start.get_match().end()..end])).collect()
    }

    fn only_logs(&self, file: &str, line: &str) -> bool {
        let source =
            || self.texts.get(&self.folder.join(file))?.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?);
        source().is_some_and(|source| {
            let calls = |names: &[&str]| names.iter().any(|name| source.contains(name));
            calls(&[".Log(", ".Logf("]) && !calls(&[".Error", ".Fatal", ".Fail"])
        })
    }
}

/// Where an entry of a log starts in a line that a test's own output began.
pub fn late_log_in(line: &[u8]) -> Option<usize> {
    static ENTRY: LazyLock<regex::bytes::Regex> =
        LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)    [^ ]+\.go:[0-9]+: ").expect("the pattern is valid"));
    ENTRY.find(line).map(|entry| entry.start()).filter(|_| !line.starts_with(b"    "))
}

pub fn top_level(test: &str) -> &str {
    test.split('/').next().unwrap_or(test)
}

/// An entry of a log, less its indent and the stack that testify puts before its `Error:`.
fn without_stack(entry: &str) -> String {
    let has_stack = entry.trim_start().starts_with("Error Trace:");
    let lines = entry.lines().skip_while(|line| has_stack && !line.trim_start().starts_with("Error:"));
    lines.map(|line| line.strip_prefix("        ").unwrap_or(line)).join("\n").trim().to_owned()
}

/// The runtime's last words in `output`, with their stacks.
pub fn crash_in(output: &str) -> Option<&str> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:panic: |fatal error: |SIG[A-Z]+: )"));
    START.find(output).map(|start| &output[start.start()..])
}

/// What a crash says before its first stack.
pub fn crash_message(crash: &str) -> String {
    static NOTES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r" \[recovered[^\]]*\](?s:.*)|\n\[signal .*|\n\trunning tests:(?s:.*)"));
    NOTES.replace(crash.split("\n\n").next().unwrap_or(crash), "").trim_end().to_owned()
}
