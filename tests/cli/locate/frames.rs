//! What stack traces add, in each language.

use super::shop::*;

/// A file, its text with the throwing statement on line 3, and the trace as its runner prints it.
const TRACES: &[(&str, &str, &str)] = &[
    ("app/a.py", "def f(n):\n    m = 4\n    return m / n\n", "File \"/ci/app/a.py\", line 3, in f\nZeroDivisionError"),
    (
        "src/a.js",
        "function f(n) {\n  const m = 4;\n  return n.size / m;\n}\n",
        "TypeError\n    at f (/ci/src/a.js:3:12)",
    ),
    ("src/a.ts", "function f(n: N) {\n  const m = 4;\n  return n.size / m;\n}\n", "TypeError\n ❯ f src/a.ts:3:12"),
    (
        "src/main/java/com/acme/A.java",
        "class A {\n  int f(int n) {\n    return 4 / n;\n  }\n}\n",
        "java.lang.ArithmeticException\n\tat com.acme.A.f(A.java:3)\n\tat java.base/java.util.List.of(List.java:9)",
    ),
    (
        "cart/a.go",
        "package cart\nfunc F(n int) int {\n\treturn 4 / n\n}\n",
        "panic: divide by zero\ngoroutine 7 [running]:\ncart.F(...)\n\t/ci/cart/a.go:3 +0x1d",
    ),
    ("src/a.rs", "fn f(n: u8) -> u8 {\n    let m = 4;\n    m / n\n}\n", "thread 'a' panicked at src/a.rs:3:5:\nzero"),
    ("src/a.c", "int f(int n) {\n  int m = 4;\n  return m / n;\n}\n", "SIGFPE\n#0 0x4f in f /ci/src/a.c:3:12"),
    ("src/a.cpp", "int f(int n) {\n  int m = 4;\n  return m / n;\n}\n", "D:\\ci\\src\\a.cpp(3): error: SIGFPE"),
    ("src/A.php", "<?php\nfunction f($n) {\n  return 4 / $n;\n}\n", "DivisionByZeroError\n\n/ci/src/A.php:3"),
    ("lib/a.rb", "def f(n)\n  m = 4\n  m / n\nend\n", "ZeroDivisionError\n./lib/a.rb:3:in `f'"),
];

#[test]
fn a_trace_alone_points_at_the_throwing_line_in_every_language() {
    let shop = Shop::with(|project| TRACES.iter().for_each(|(path, text, _)| _ = project.write(path, text)));
    for (path, _, trace) in TRACES {
        let found = shop.locate_with(&[fails("test_1", trace, &[])], Covered::Not, &[]);
        found.puts_first(&format!("{path}:3"), "the innermost line of the stack trace");
    }
}

#[test]
fn a_wrong_condition_is_ranked_above_the_throw_under_it() {
    let shop = Shop::new();
    shop.edit(
        "shop/shipping.py",
        "    fee = 4\n",
        "    if weight > 0:\n        raise ValueError(weight)\n    fee = 4\n",
    );
    let trace = "tests/test_shop.py:10: in test_heavy\nshop/shipping.py:3: in shipping\nE   ValueError: 20";
    let empty = |name| passes(name, &[("shop/shipping.py", &[2, 4, 5, 7])]);
    let tests = [fails("test_heavy", trace, &[("shop/shipping.py", &[2, 3])]), empty("test_0"), empty("test_none")];
    shop.locate(&tests).puts_first("shop/shipping.py:2", "decides whether the error is thrown");
}

#[test]
fn code_that_only_describes_the_failure_is_not_blamed() {
    let money = "class Money:\n    def __repr__(self):\n        return f(self.cents + 1)\n\n    \
        def double(self):\n        return f(self.cents + 2)\n";
    let shop = Shop::with(|project| _ = project.write("shop/money.py", money));
    let found = shop.locate(&suite(&[fails("test_1", "E   wrong", &[("shop/money.py", &[3, 6])])]));
    found.puts_first("shop/money.py:6", "1 of 1 failing");
}

#[test]
fn a_language_without_a_slicer_is_ranked_by_the_lines_that_ran() {
    let text = "function fee(weight)\n  if weight > 10 then\n    return weight * 2\n  end\n  return 4\nend\n";
    let shop = Shop::with(|project| _ = project.write("fee.lua", text));
    let tests = [fails("test_1", "wrong", &[("fee.lua", &[2, 3])]), passes("test_2", &[("fee.lua", &[2, 5])])];
    shop.locate(&tests).puts_first("fee.lua:3", "1 of 1 failing and 0 of 1 passing");
    let paper = shop.locate_with(&tests, Covered::PerTest, &["--preset=paper", "--balance=none"]);
    paper.puts_first("fee.lua:3", "in the failure context").notes("could not be sliced");
}

/// The first suspect of a report at `report`, with one failure, where each of `files` divides on its line 2.
fn first_among_twins(files: &[&str], report: &str, class: &str, trace: &str) -> String {
    let text = |path: &str| match path.rsplit('.').next() {
        Some("java") => "class A { int f(int n) {\n  return 4 / n;\n} }\n",
        Some("go") => "package a; func F(n int) int {\n\treturn 4 / n\n}\n",
        _ => "fn f(n: u8) -> u8 {\n    4 / n\n}\n",
    };
    let shop = Shop::with(|project| files.iter().for_each(|path| _ = project.write(path, text(path))));
    let case = format!("<testcase classname=\"{class}\" name=\"divides\"><failure>{trace}</failure></testcase>");
    shop.0.write(report, format!("<testsuite>{case}</testsuite>"));
    let found = Found(shop.0.run(&["locate", "--format=json", "--junit", report]).exits(0).json());
    found.places().into_iter().next().unwrap_or_default()
}

#[test]
fn a_frame_lands_in_the_package_of_its_test() {
    let files = ["src/lib.rs", "crates/till/src/lib.rs", "crates/till/tests/pick.rs", "crates/cart/src/lib.rs"];
    let first = |class, trace| first_among_twins(&files, "junit.xml", class, trace);
    assert_eq!(first("pick", "at ./src/lib.rs:2:5\nat ./tests/pick.rs:2:5"), "crates/till/src/lib.rs:2");
    assert_eq!(first("shop-cart", "at ./src/lib.rs:2:5"), "crates/cart/src/lib.rs:2");
    assert_eq!(first("shop", "at ./src/lib.rs:2:5"), "src/lib.rs:2");
}

#[test]
fn a_frame_lands_in_the_package_of_its_report() {
    let files = ["disk/src/main/java/shop/A.java", "queue/src/main/java/shop/A.java"];
    let trace = "at shop.A.f(A.java:2)";
    let first = first_among_twins(&files, "queue/target/TEST-a.xml", "shop.ATest", trace);
    assert_eq!(first, "queue/src/main/java/shop/A.java:2");
    assert_eq!(first_among_twins(&files, "junit.xml", "shop.ATest", trace), "", "in doubt, no file is chosen");
}
