//! Files that would take unbounded time or memory.

use super::gzip;
use crate::support::{Project, Run};

/// Reads `content` with 100 MB of memory and a minute of processor time.
fn capped(project: &Project, flag: &str, content: impl AsRef<[u8]>) -> Run {
    let caps = if cfg!(target_os = "linux") { "ulimit -d 100000 && ulimit -t 60 &&" } else { "" };
    let mut shell = project.write("report", content).isolated("sh");
    shell.args(["-c", &format!("{caps} exec \"$0\" reports --no-repo {flag} report"), env!("CARGO_BIN_EXE_patchgate")]);
    // Each thread's stack counts as memory.
    Run::of(shell.env("RAYON_NUM_THREADS", "2"))
}

/// A small gzip file that unpacks to `start` and then `megabytes` of `filler`.
fn bomb(start: &str, filler: &str, megabytes: usize) -> Vec<u8> {
    [gzip(start.as_bytes()), gzip(filler.repeat((1 << 20) / filler.len()).as_bytes()).repeat(megabytes)].concat()
}

#[test]
fn each_limit_is_refused_by_name() {
    let project = Project::new();
    let entities =
        "<!DOCTYPE t [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]><testsuite><testcase name='&b;'/></testsuite>";
    for (flag, content, cause) in [
        ("--junit", entities.to_owned(), "declares XML entities"),
        ("--junit", "<testsuite>".repeat(100_000), "nested deeper than the limit of 200"),
        ("--coverage", "SF:a.c\nDA:4000000000,1\nend_of_record\n".into(), "limit of 50000000 lines"),
        ("--coverage", "mode: set\na.go:1.1,99999999999999999999999.1 1 1\n".into(), "limit of 2000000 lines"),
        ("--coverage", "mode: set\na.go:1.1,40000000.1 1 1\n".into(), "limit of 2000000 lines"),
        ("--coverage", format!("<coverage><source>{}</source></coverage>", "a&amp;".repeat(5000)), "4096 bytes"),
        ("--junit", format!("<testsuite><testcase name='{}'/></testsuite>", "a".repeat(2 << 20)), "limit of 1 MiB"),
        ("--coverage", format!("SF:{}", "a".repeat(50 << 20)), "longer than the limit of 1 MiB"),
        (
            "--coverage",
            r#"{"a": {"statementMap": {}, "#.to_owned() + &r#""data": {"#.repeat(100_000),
            "recursion limit",
        ),
    ] {
        capped(&project, flag, content).exits(2).logs("report: ").logs(cause);
    }
}

#[test]
fn a_gzip_bomb_is_refused() {
    let project = Project::new();
    for (content, cause) in [
        (bomb("SF:", "a", 4096), "limit of 1 MiB"),
        (bomb(r#"{"a": {"statementMap": {}, "s": {"0": ["#, "0,", 4096), "expected a count"),
    ] {
        capped(&project, "--coverage", content).exits(2).logs(cause);
    }
}
