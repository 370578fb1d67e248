use crate::shop::{Shop, clean};

const ABORTS: &str = "#[test]\nfn fine() {}\n\n#[test]\nfn gives_up() {\n    std::process::abort();\n}\n";

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn cargo_test_finds_the_fault_and_then_passes() {
    let shop = Shop::on_a_branch("rust");
    // The project's own flags must reach the compiler, and its doctests must be counted.
    shop.write(".cargo/config.toml", "[build]\nrustflags = ['--cfg', 'own']\n");
    shop.write("tests/flags.rs", "#[test]\n#[allow(unexpected_cfgs)]\nfn kept() {\n    assert!(cfg!(own));\n}\n");
    shop.write("src/lib.rs", format!("//! ```\n//! assert!(true);\n//! ```\n{}", shop.read("src/lib.rs")));
    clean(shop.collect(&["--", "cargo", "test"]).exits(101)).prints("test result: FAILED");
    shop.run(&["reports"]).prints("(assertion ");
    shop.has_tests(10, 2, 1).finds_the_fault().mend();
    clean(shop.forget_runs().collect(&["--", "cargo", "test", "--quiet", "--lib", "--tests"]).exits(0));
    shop.has_tests(11, 0, 1).is_green_and_covered();
    assert_eq!(shop.shell("find . -name '*.profraw'").stdout, "");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn nextest_finds_the_fault_behind_a_wrapper_and_then_passes() {
    let shop = Shop::on_a_branch("rust");
    shop.write("test.sh", "cargo nextest run --no-fail-fast\n");
    clean(shop.collect(&["--runner", "nextest", "--", "sh", "test.sh"]).exits(100));
    shop.has_tests(8, 2, 0).finds_the_fault().mend();
    clean(shop.collect(&["--", "cargo", "nextest", "run"]).exits(0));
    shop.has_tests(10, 0, 0).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_aborts_is_a_failure() {
    let shop = Shop::on_a_branch("rust");
    shop.mend().write("tests/crash.rs", ABORTS);
    shop.collect(&["--", "cargo", "test", "--", "--test-threads=1"]).exits(101).logs("SIGABRT");
    assert_eq!(shop.fails("gives_up").reports()["tests"]["failed"], 1);
    shop.forget_runs().collect(&["--", "cargo", "nextest", "run"]).exits(100).logs("SIGABRT");
    shop.has_tests(11, 1, 0).fails("gives_up");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_broken_build_is_an_error_in_the_compilers_words() {
    let shop = Shop::on_a_branch("rust");
    shop.replace("src/pricing.rs", "rate = 5", "rate = missing");
    for command in ["cargo test", "cargo nextest run"] {
        shop.forget_runs().collect(&["--", "sh", "-c", command]).exits(101);
        let junit = shop.run_file("junit.xml");
        assert!(junit.contains("cannot find value `missing`") && junit.contains("src/pricing.rs:"), "{junit}");
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_run_that_exits_hangs_or_stops_early_is_not_whole() {
    let shop = Shop::on_a_branch("rust");
    shop.collect(&["--budget", "0", "--", "cargo", "nextest", "run", "--fail-fast", "-j1"]).exits(100);
    assert!(shop.gap().contains("nextest stopped at a failure"));

    shop.mend().write("tests/exit.rs", "#[test]\nfn a_exits() { std::process::exit(0) }\n#[test]\nfn b_later() {}\n");
    for format in ["--format=pretty", "--quiet"] {
        let command = ["--budget", "0", "--", "cargo", "test", "--test", "exit", "--", "--test-threads=1", format];
        shop.forget_runs().collect(&command).exits(0);
        assert!(shop.gap().contains("exit::b_later"), "{}", shop.gap());
    }

    shop.write("tests/exit.rs", "#[test]\nfn a_quick() {}\n#[test]\nfn b_hangs() { loop { std::thread::park() } }\n");
    let command = ["cargo", "test", "--test", "exit"];
    shop.collect(&[&["--"], &command[..], &["a_quick"]].concat()).exits(0);
    shop.forget_runs().collect(&[&["--timeout", "6", "--"], &command[..]].concat()).exits(124);
    shop.has_tests(1, 1, 0).fails("b_hangs");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn calls_the_projects_own_runner_in_turn() {
    let shop = Shop::on_a_branch("rust");
    shop.write(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = ['env', 'OWN=a b']\n");
    shop.write("tests/own.rs", "#[test]\nfn wrapped() { assert_eq!(std::env::var(\"OWN\").unwrap(), \"a b\") }\n");
    shop.collect(&["--budget", "0", "--", "cargo", "test"]).exits(101);
    shop.has_tests(9, 2, 1).write(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = 'true'\n");
    shop.collect(&["--", "cargo", "test"]).exits(0);
    assert!(shop.gap().contains("the runner `true` showed no tests"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tests_of_one_name_stay_apart_and_no_counter_file_is_left() {
    let shop = Shop::on_a_branch("rust");
    let doctests = "/// ```\n/// assert!(true);\n/// ```\n/// ```\n/// assert!(false);\n/// ```\npub fn twice() {}\n";
    shop.mend().write("src/lib.rs", format!("{}{doctests}#[test]\nfn same() {{}}\n", shop.read("src/lib.rs")));
    shop.write("src/main.rs", "fn main() {}\n#[test]\nfn same() {}\n");
    let starts = "#[test]\nfn same() { std::process::Command::new(env!(\"CARGO_BIN_EXE_shop-demo\")).env_clear().status().unwrap(); }\n";
    shop.write("tests/shop_demo.rs", starts);
    for format in ["--verbose", "--quiet"] {
        shop.forget_runs().collect(&["--budget", "0", "--", "cargo", "test", format]).exits(101);
        shop.has_tests(14, 1, 1).run(&["reports"]).prints("src/lib.rs - twice #2");
    }
    assert_eq!(shop.shell("find . -name '*.profraw'").stdout, "");
}

/// A dependency from git, whose build script notes each time that it runs.
fn add_dependency(shop: &Shop) {
    let notes = format!(
        "use std::io::Write;\nfn main() {{\n    let mut log = std::fs::File::options().create(true).append(true).open({:?}).unwrap();\n    writeln!(log, \"built\").unwrap();\n}}\n",
        shop.outside("builds")
    );
    shop.write("../dep/Cargo.toml", "[package]\nname = \"dep\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    shop.write("../dep/src/lib.rs", "").write("../dep/build.rs", notes);
    for step in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Start"]] {
        shop.git(&[&["-C", "../dep"], step].concat());
    }
    let dependency = format!("\n[dependencies.dep]\ngit = \"file://{}\"\n", shop.outside("dep").display());
    shop.write("Cargo.toml", shop.read("Cargo.toml") + &dependency);
}

fn tells_origins_and_leaves_the_build_alone(command: &str, status: i32) {
    let shop = Shop::new("rust");
    add_dependency(&shop);
    let flaky = "let mark = std::env::var(\"HOME\").unwrap() + \"/ran\";\n    assert!(std::fs::File::create_new(mark).is_err());";
    shop.write(
        "tests/others.rs",
        format!("#[test]\nfn broken() {{\n    panic!(\"always\");\n}}\n#[test]\nfn flaky() {{\n    {flaky}\n}}\n"),
    );
    shop.mend().start_change().replace("src/pricing.rs", "rate += 5", "rate = 5");
    let stamps = "find target -type f -printf '%p %s %T@\\n' | sort > ../stamps";
    shop.collect(&["--", "sh", "-c", &format!("{command}; status=$?; {stamps}; exit $status")]).exits(status);
    assert_eq!(shop.origins(), "broken: base\ncheckout_member: change\nflaky: flaky\nlarge_member: change");
    assert!(shop.has_a_revert_that_passes());
    assert_eq!(shop.read("../builds"), "built\n");
    assert_eq!(shop.stamps("target"), shop.read("../stamps"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn cargo_test_tells_origins_without_building_a_dependency_again() {
    tells_origins_and_leaves_the_build_alone("cargo test", 101);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn nextest_tells_origins_without_building_a_dependency_again() {
    tells_origins_and_leaves_the_build_alone("cargo nextest run", 100);
}
