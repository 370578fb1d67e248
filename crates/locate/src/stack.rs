//! Reads stack frames out of a failure's text.

use std::sync::LazyLock;

use patchgate_core::Language;
use regex::Regex;

/// A place in a stack trace.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub path: String,
    pub line: u32,
}

impl Frame {
    pub fn file_name(&self) -> &str {
        patchgate_core::paths::name(&self.path)
    }

    /// Whether it is plainly in a runtime or an installed package. The project itself may be installed in Python's.
    pub fn is_foreign(&self) -> bool {
        FOREIGN.is_match(&self.path) || (self.path.contains("/lib/python") && !self.path.contains("-packages/"))
    }
}

/// Python's quoted form, or `path:12`, `path(12)`, `path:line 12` and `path on line 12`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"File "[^"]+", line [0-9]+|[^ \t"'`<>=,]+\.[A-Za-z]+(?::(?:line )?[0-9]+|\([0-9]+\)| on line [0-9]+)"#)
});
/// Runtimes and installed packages. Their files may be named like the repository's.
static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^node:|node_modules/|/rustc/|\.cargo/registry/|/pkg/mod/|/go/src/(runtime|testing|reflect)/|/gems/|^/usr/include/",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The frames of each exception in `text`, innermost first. The exception that caused the others comes first.
pub(crate) fn traces(text: &str) -> Vec<Vec<Frame>> {
    let mut traces = vec![Vec::new()];
    let mut cause_comes_last = false;
    let mut goroutines = 0;
    for line in text.lines().map(str::trim) {
        let caused = ["Caused by", "[cause]", "# --- Caused by"].iter().any(|mark| line.starts_with(mark));
        cause_comes_last |= caused;
        goroutines += usize::from(line.starts_with("goroutine ") && line.ends_with("]:"));
        if goroutines > 1 {
            // The other goroutines were bystanders.
            break;
        }
        if caused || line.starts_with("During handling of") || line.starts_with("The above exception was") {
            traces.push(Vec::new());
        }
        if let Some(trace) = traces.last_mut() {
            trace.extend(PLACE.find_iter(line).filter_map(|place| frame(place.as_str())));
        }
    }
    traces.retain(|trace| !trace.is_empty());
    if cause_comes_last {
        traces.reverse();
    }
    if !text.contains("most recent call first") {
        let is_python = |frame: &Frame| Language::of(&frame.path) == Some(Language::Python);
        traces
            .iter_mut()
            .filter(|trace| {
                trace.iter().filter(|frame| !frame.is_foreign()).all(is_python) && trace.iter().any(is_python)
            })
            .for_each(|trace| trace.reverse());
    }
    traces
}

fn frame(place: &str) -> Option<Frame> {
    let place = place.trim_end_matches(')');
    let before = place.trim_end_matches(|character: char| character.is_ascii_digit());
    let line = place[before.len()..].parse().ok().filter(|&line| line > 0)?;
    let path = match before.strip_prefix("File \"") {
        Some(quoted) => quoted.strip_suffix("\", line ")?.to_owned(),
        None => unwrapped([" on line ", ":line ", ":", "("].iter().find_map(|mark| before.strip_suffix(mark))?),
    };
    let path = plain_path(&path);
    Language::of(&path).map(|_| Frame { path, line })
}

/// A path with `/` between its parts, and without `file://` or `./`.
pub(crate) fn plain_path(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("file://").trim_start_matches("./").to_owned()
}

/// Drops what precedes an open bracket. Closed ones are part of the path, as in `app/[id]/page.tsx`.
fn unwrapped(token: &str) -> String {
    let mut open = Vec::new();
    for (at, character) in token.char_indices() {
        match character {
            '(' | '[' => open.push(at),
            ')' | ']' => drop(open.pop()),
            _ => {}
        }
    }
    let Some(&at) = open.last() else { return token.to_owned() };
    let (method, file) = (&token[..at], &token[at + 1..]);
    // The JVM names a file by its package: `module/com.acme.Cart.total(Cart.java:12)`.
    let qualified = method.rsplit('/').next().unwrap_or(method);
    match qualified.rsplitn(3, '.').nth(2) {
        Some(package) if !file.contains(['/', '\\']) => format!("{}/{file}", package.replace('.', "/")),
        _ => file.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> String {
        let place = |frame: &Frame| (!frame.is_foreign()).then(|| format!("{}:{}", frame.path, frame.line));
        let show = |trace: &Vec<Frame>| trace.iter().filter_map(place).join(" ");
        traces(text).iter().map(show).join(" | ")
    }

    #[test]
    fn every_language_reads_innermost_first() {
        for (text, frames) in [
            ("tests/test_a.py:5: in test_a\n    f()\nsrc/a.py:9: in f\nE   KeyError", "src/a.py:9 tests/test_a.py:5"),
            ("tests/test_a.py:5: \n_ _ _\n\nsrc/a.py:9: KeyError", "src/a.py:9 tests/test_a.py:5"),
            (
                "File \"C:\\my app\\t.py\", line 5, in t\nFile \"/w/a.py\", line 9, in f\n\
                 File \"/usr/lib/python3.11/urllib/parse.py\", line 1, in g",
                "/w/a.py:9 C:/my app/t.py:5",
            ),
            ("(most recent call first):\nFile \"a.py\", line 9 in f\nFile \"t.py\", line 5 in t", "a.py:9 t.py:5"),
            (
                "at f (/w/app/(shop)/[id]/a.js:9:3)\nat file:///w/a.test.mjs:5:1\nat g (/w/node_modules/j/i.js:1:1)",
                "/w/app/(shop)/[id]/a.js:9 /w/a.test.mjs:5",
            ),
            (" ❯ Cart.total src/cart.ts:9:3\n ❯ test/cart.test.ts:5:1", "src/cart.ts:9 test/cart.test.ts:5"),
            (
                "\tat app//com.acme.Cart$Line.total(Cart.java:9)\n\tat CartTest.sums(CartTest.java:5)",
                "com/acme/Cart.java:9 CartTest.java:5",
            ),
            (
                "goroutine 7 [running]:\nshop.F(...)\n\t/w/a.go:9 +0x1d\n\t/w/a_test.go:5\n\
                 \t/usr/local/go/src/testing/testing.go:1690 +0xf4\ngoroutine 1 [chan receive]:\n\t/w/b.go:2",
                "/w/a.go:9 /w/a_test.go:5",
            ),
            (
                "panicked at src/a.rs:9:18:\n at /rustc/abc/library/core/src/panicking.rs:75:14\n at ./tests/a.rs:5:5",
                "src/a.rs:9 tests/a.rs:5",
            ),
            ("check: /w/a.c:9: f: Assertion `n > 0' failed.", "/w/a.c:9"),
            ("#0 0x4f in f(int) /w/a.cc:9:3\n#1 0x5e in main /w/t.cc:5", "/w/a.cc:9 /w/t.cc:5"),
            ("D:\\w\\t.cpp(5): error: Expected equality", "D:/w/t.cpp:5"),
            (
                "Error in /w/A.php on line 9\n#0 /w/B.php(7): f()\n/w/ATest.php:5",
                "/w/A.php:9 /w/B.php:7 /w/ATest.php:5",
            ),
            ("./lib/a.rb:9:in `f'\nATest#test_a [test/a_test.rb:5]:", "lib/a.rb:9 test/a_test.rb:5"),
            ("cannot reach db.example.com:5432 at 12:30", ""),
        ] {
            assert_eq!(read(text), frames, "{text}");
        }
    }

    #[test]
    fn the_root_cause_comes_first() {
        assert_eq!(read("at a.B.f(B.java:2)\nCaused by: E\nat a.C.g(C.java:3)"), "a/C.java:3 | a/B.java:2");
        let chained = "c.py:3: in g\nDuring handling of the above exception, another occurred:\nb.py:2: in f";
        assert_eq!(read(chained), "c.py:3 | b.py:2");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_gives_only_real_places(text in r#"(File "|", line |a\.py|B\.java|[ :()\[\]./\\é\n]|[0-9]{1,12}){0,30}"#) {
            for frame in traces(&text).concat() {
                prop_assert!(frame.line > 0 && Language::of(&frame.path).is_some());
            }
        }
    }
}
