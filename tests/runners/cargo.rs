use crate::shop::{Shop, clean};

const ABORTS: &str = "#[test]\nfn fine() {}\n\n#[test]\nfn gives_up() {\n    std::process::abort();\n}\n";

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn cargo_test_finds_the_fault_and_then_passes() {
    let shop = Shop::new("rust");
    // The project's own flags must reach the compiler, and its doctests must be counted.
    shop.write(".cargo/config.toml", "[build]\nrustflags = ['--cfg', 'own']\n");
    shop.write("tests/flags.rs", "#[test]\n#[allow(unexpected_cfgs)]\nfn kept() {\n    assert!(cfg!(own));\n}\n");
    shop.write("src/lib.rs", format!("//! ```\n//! assert!(true);\n//! ```\n{}", shop.read("src/lib.rs")));
    clean(shop.collect(&["--", "cargo", "test"]).exits(101)).prints("test result: FAILED");
    shop.run(&["reports"]).prints("(assertion ");
    shop.has_tests(10, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "cargo", "test", "--quiet", "--lib", "--tests"]).exits(0));
    shop.has_tests(11, 0, 1).is_green_and_covered();
    assert_eq!(shop.shell("find . -name '*.profraw'").stdout, "");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn nextest_finds_the_fault_behind_a_wrapper_and_then_passes() {
    let shop = Shop::new("rust");
    shop.write("test.sh", "cargo nextest run --no-fail-fast\n");
    clean(shop.collect(&["--runner", "nextest", "--", "sh", "test.sh"]).exits(100));
    shop.has_tests(8, 2, 0).finds_the_fault().mend();
    clean(shop.collect(&["--", "cargo", "nextest", "run"]).exits(0));
    shop.has_tests(10, 0, 0).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_aborts_is_a_failure() {
    let shop = Shop::new("rust");
    shop.mend().write("tests/crash.rs", ABORTS);
    shop.collect(&["--", "cargo", "test"]).exits(101).logs("SIGABRT");
    assert_eq!(shop.fails("gives_up").reports()["tests"]["failed"], 1);
    shop.collect(&["--", "cargo", "nextest", "run"]).exits(100).logs("SIGABRT");
    shop.has_tests(11, 1, 0).fails("gives_up");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_broken_build_is_a_suite_error() {
    let shop = Shop::new("rust");
    shop.write("src/lib.rs", "not Rust\n");
    shop.collect(&["--", "cargo", "test"]).exits(101).logs("the command failed first");
    shop.run(&["reports"]).prints("1 suite error");
}
