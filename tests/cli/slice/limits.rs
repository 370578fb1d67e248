//! Generated and minified code: deep, wide and huge.

use itertools::Itertools;
use patchgate_syntax::dependence::MAX_SOURCE_BYTES;

use super::project::Project;

/// In a file, `middle` stands between a line that the failure needs, one that it does not, and the failure.
#[track_caller]
fn expect_around(path: &str, head: &str, sigil: &str, middle: &str) {
    let project = Project::new(&format!(
        "--- {path}\n{head}\n    {sigil}a = 1; @@ slice\n    {sigil}b = 2; @@ ran\n    {middle}\n    fail({sigil}a); @@ throws\n{}",
        match path {
            "A.java" => "}}",
            "a.rb" => "end",
            "a.py" => "",
            _ => "}",
        }
    ));
    project.expect(&project.slice());
}

#[test]
fn deep_nesting_hides_nothing_around_it() {
    let nested = format!("{}1{}", "(".repeat(10_000), ")".repeat(10_000));
    for (path, head, sigil) in [
        ("a.c", "void f(int a, int b) {", ""),
        ("a.cc", "void f(int a, int b) {", ""),
        ("a.go", "func f(a, b int) {", ""),
        ("A.java", "class A { void f(int a, int b) {", ""),
        ("a.js", "function f(a, b) {", ""),
        ("a.php", "<?php function f() {", "$"),
        ("a.py", "def f():", ""),
        ("a.rb", "def f", ""),
        ("a.rs", "fn f(mut a: u8, mut b: u8) {", ""),
        ("a.ts", "function f(a: number, b: number) {", ""),
    ] {
        expect_around(path, head, sigil, &format!("{sigil}b = {nested}; @@ ran"));
    }
}

#[test]
fn one_line_may_define_thousands_of_functions() {
    let functions = (0..5000).map(|n| format!("f{n}=function(){{return f{}()}}", n + 1)).join(",");
    let project = Project::new(&format!(
        "--- a.js\nvar {functions}; @@ slice\nvar f5000 = () => 1; @@ slice\nvar other = 2; @@ ran\nfail(f0()); @@ throws\n"
    ));
    project.expect(&project.slice());
}

#[test]
fn executed_lines_stand_in_for_a_huge_file() {
    let padding = " ".repeat(MAX_SOURCE_BYTES);
    let project = Project::new(&format!(
        "--- a.js\nvar other = 2; @@ slice\n{padding}var a = 1; @@ slice\n--- b.js\nfail(a); @@ throws\n"
    ));
    let distances: Vec<_> = project.slice().lines.iter().map(|line| line.1.distance).collect();
    assert_eq!(distances, [None, None, Some(0)]);
}
