//! Files that would take unbounded time or memory.

use super::{gzip, reports};
use crate::support::Project;

#[test]
fn each_limit_is_refused_by_name() {
    let project = Project::new();
    let entities =
        "<!DOCTYPE t [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]><testsuite><testcase name='&b;'/></testsuite>";
    for (flag, content, cause) in [
        ("--junit", entities.to_owned(), "declares XML entities"),
        ("--junit", "<testsuite>".repeat(100_000), "nested deeper than the limit of 200"),
        ("--coverage", "SF:a.c\nDA:4000000000,1\nend_of_record\n".into(), "limit of 50000000 lines"),
        ("--coverage", "mode: set\na.go:1.1,99999999999999999999999.1 1 1\n".into(), "limit of 50000000 lines"),
        ("--coverage", format!("SF:{}", "a".repeat(2 << 20)), "longer than the limit of 1 MiB"),
        (
            "--coverage",
            format!(r#"{{"a": {{"statementMap": {{}}, "s": {{"0": {}"#, "[".repeat(100_000)),
            "recursion limit",
        ),
    ] {
        reports(project.write("report", content), &["--no-repo", flag, "report"]).exits(2).logs("report: ").logs(cause);
    }
}

#[test]
fn a_gzip_bomb_is_refused() {
    let project = Project::new();
    project.write("bomb.gz", [gzip(b"SQLite format 3\0"), gzip(&vec![0; 1 << 20]).repeat(4096)].concat());
    reports(&project, &["--no-repo", "--coverage", "bomb.gz"]).exits(2).logs("500 times its size");
}
