use crate::shop::{Shop, clean};
use crate::support::Run;

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::on_a_branch("go");
    let run = clean(shop.collect(&["--", "go", "test", "./..."]).exits(1)).prints("got 10, want 30");
    assert!(!run.stdout.contains("=== RUN"), "{}", run.stdout);
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    // The second time, go would answer from its cache.
    for _ in 0..2 {
        clean(shop.collect(&["--", "go", "test", "./..."]).exits(0));
        shop.has_tests(10, 0, 1).is_green_and_covered();
    }
    let own = shop.shell("go test -coverpkg=./... -coverprofile=../own.out ./... && go tool cover -func ../own.out");
    let total = shop.reports()["coverage"]["total"]["percent"].as_f64().unwrap();
    assert!(own.stdout.ends_with(&format!("\t{total:.1}%\n")), "{total}: {}", own.stdout);
    shop.write(
        "order/z_test.go",
        "package order\n\nimport \"testing\"\n\nfunc TestPanics(t *testing.T) {\n\tgo panic(1)\n\tselect {}\n}\n",
    );
    shop.collect(&["--", "go", "test", "./..."]).exits(1).prints("panic: 1");
    shop.has_tests(10, 1, 1).fails("TestPanics");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_a_wrappers_own_flags_and_profile() {
    let shop = Shop::on_a_branch("go");
    shop.write("test.sh", "mkdir target\ngo test -json -coverpkg=./... -coverprofile=target/own.out ./...\n");
    let run = clean(shop.collect(&["--runner", "go", "--", "sh", "test.sh"]).exits(1));
    run.prints(r#""Action":"fail","Package":"example.com/acme/shop/v2/order","Test":"TestCheckoutMember""#);
    assert!(shop.read("target/own.out").contains("pricing.go"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

const TEST: [&str; 4] = ["--", "go", "test", "./..."];

/// Adds a test file to the package `order`.
fn add_tests(shop: &Shop, imports: &str, code: &str) {
    let imports: String = imports.split(' ').map(|name| format!("import {name:?}\n")).collect();
    shop.write("order/z_test.go", format!("package order\n\n{imports}\n{code}\n"));
}

fn without_trials(shop: &Shop, command: &[&str]) -> Run {
    shop.forget_runs().collect(&[&["--budget", "0", "--"], command].concat())
}

const FAILS_ONCE: &str = r#"func TestFlaky(t *testing.T) {
	mark := os.Getenv("HOME") + "/ran"
	if _, err := os.Stat(mark); err != nil {
		os.WriteFile(mark, nil, 0o600)
		t.Fatal("too soon")
	}
}"#;

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_the_changes_failures_from_the_bases_and_from_flakes() {
    let shop = Shop::new("go");
    let broken = "func TestBroken(t *testing.T) {\n\tt.Run(\"row\", func(t *testing.T) { t.Fatal(\"always\") })\n}";
    add_tests(&shop, "os testing", &format!("{broken}\n{FAILS_ONCE}"));
    shop.mend().start_change().replace("pricing/pricing.go", "rate += 5", "rate = 5");
    shop.collect(&TEST).exits(1);
    insta::assert_snapshot!(shop.origins(), @r"
    TestBroken/row: base
    TestCheckoutMember: change
    TestDiscount/large_member_(10+5): change
    TestFlaky: flaky
    ");
    assert!(shop.has_a_revert_that_passes());
    shop.run(&["check"]).prints("go test example.com/acme/shop/v2/order -run '^TestCheckoutMember$'");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_module_that_the_copy_takes_from_the_checkout_excuses_nothing() {
    let shop = Shop::new("go");
    let library = |value: u32| format!("package lib\n\nfunc Value() int {{\n\treturn {value}\n}}\n");
    shop.write("lib/go.mod", "module example.com/lib\n\ngo 1.21\n").write("lib/lib.go", library(1));
    let uses =
        format!("\nrequire example.com/lib v0.0.0\n\nreplace example.com/lib => {}/lib\n", shop.root().display());
    shop.write("go.mod", shop.read("go.mod") + &uses);
    add_tests(
        &shop,
        "testing example.com/lib",
        "func TestLib(t *testing.T) {\n\tif lib.Value() != 1 {\n\t\tt.Fatal(\"no\")\n\t}\n}",
    );
    shop.mend().start_change().write("lib/lib.go", library(2));
    shop.collect(&TEST).exits(1);
    assert_eq!(shop.origins(), "TestLib: unknown");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn subtests_keep_their_lines_and_so_does_a_test_that_panics() {
    let shop = Shop::on_a_branch("go");
    let code = r#"func TestRows(t *testing.T) {
	ran := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) { ran++; pricing.Discount(1, false) })
	}
	if ran != 2 {
		t.Error("not all ran")
	}
}

func TestPanics(t *testing.T) {
	_ = 1 / pricing.Discount(1, false)
}

func TestLater(t *testing.T) {}"#;
    add_tests(shop.mend(), "testing example.com/acme/shop/v2/pricing", code);
    shop.collect(&TEST).exits(1);
    let lines = shop.run_file("per-test.info");
    for test in ["TestRows/a", "TestRows/b", "TestPanics"] {
        assert!(lines.contains(&format!("::{test}\nSF:pricing/pricing.go")), "{test}: {lines}");
    }
    assert_eq!(shop.gap(), "go left out 1 planned test: example.com/acme/shop/v2/order::TestLater");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_parallel_test_that_panics_gets_its_own_lines_though_another_would_panic_first() {
    let shop = Shop::on_a_branch("go");
    shop.write("order/z.go", "package order\n\nfunc Crash(kind int) {\n\tpanic(kind)\n}\n");
    let tests = r#"func TestAll(t *testing.T) {
        for _, name := range []string{"a", "b", "c"} {
            t.Run(name, func(t *testing.T) {
                t.Parallel()
                if name != "b" && flag.Lookup("test.parallel").Value.String() != "1" { time.Sleep(2 * time.Second) }
                Crash(1)
            })
        }
    }"#;
    add_tests(&shop, "flag testing time", tests);
    shop.collect(&["--", "go", "test", "-parallel=3", "-run=TestAll", "./order"]).exits(1);
    let lines = shop.run_file("per-test.info");
    assert!(lines.contains("::TestAll/b\nSF:order/z.go"), "{lines}");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_package_that_panics_has_the_coverage_of_its_changed_lines() {
    let shop = Shop::on_a_branch("go");
    let code = "package fee\n\nfunc Of(n int) int {\n\tif n > 9 {\n\t\treturn 0\n\t}\n\treturn 9 / n\n}\n";
    let test = "package fee\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) { Of(0) }\n";
    shop.mend().write("fee/fee.go", code).write("fee/fee_test.go", test);
    shop.collect(&["--", "go", "test", "./fee"]).exits(1);
    let reports = shop.reports();
    let is_covered = |line: u64| reports["covered"]["fee/fee.go"].as_array().unwrap().contains(&line.into());
    assert_eq!([4, 5, 7].map(is_covered), [true, false, true], "{reports}");
    shop.write(".patchgate.yml", "version: 1\nrules: [{id: all, require: coverage.patch == 100}]\n");
    shop.run(&["check", "--policy", ".patchgate.yml"]).exits(1).prints("coverage.patch = ");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_parent_fails_beside_its_subtest_only_if_it_complains_itself() {
    let shop = Shop::on_a_branch("go");
    let parent = |name: &str, call: &str| {
        format!(
            "func {name}(t *testing.T) {{\n\tt.{call}(\"own\")\n\tt.Run(\"row\", func(t *testing.T) {{ t.Error(\"no\") }})\n}}\n"
        )
    };
    add_tests(shop.mend(), "testing", &(parent("TestLogs", "Log") + &parent("TestErrs", "Error")));
    let bare = shop.shell("go test ./order").stdout;
    let shown = without_trials(&shop, &["go", "test", "./order"]).exits(1).stdout;
    assert_eq!(shown.rsplit_once('\t').unwrap().0, bare.rsplit_once('\t').unwrap().0);
    let junit = shop.run_file("junit.xml");
    let listed =
        ["TestErrs", "TestErrs/row", "TestLogs", "TestLogs/row"].map(|name| junit.contains(&format!("\"{name}\"")));
    assert_eq!(listed, [true, true, false, true]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_run_that_exits_hangs_or_stops_early_is_not_whole() {
    let shop = Shop::on_a_branch("go");
    without_trials(&shop, &["go", "test", "-failfast", "./..."]).exits(1);
    assert!(shop.gap().contains("-failfast"));
    add_tests(
        shop.mend(),
        "syscall testing",
        "func TestExits(t *testing.T) { syscall.Exit(0) }\nfunc TestLater(t *testing.T) {}",
    );
    without_trials(&shop, &["go", "test", "./..."]).exits(0);
    assert!(shop.fails("TestExits").gap().contains("TestLater"));
    let hangs = "func TestRows(t *testing.T) {\n\tt.Run(\"quick\", func(*testing.T) {})\n\tt.Run(\"hangs\", func(*testing.T) { time.Sleep(time.Hour) })\n}";
    add_tests(&shop, "testing time", hangs);
    without_trials(&shop, &["go", "test", "-timeout=2s", "./..."]).exits(1);
    shop.has_tests(11, 1, 1).fails("TestRows/hangs");
    add_tests(&shop, "os", "func init() { os.Exit(0) }");
    without_trials(&shop, &["go", "test", "./..."]).exits(0);
    assert!(shop.gap().ends_with("order exited before its first test"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn code_that_does_not_build_is_an_error_in_the_compilers_words() {
    let shop = Shop::on_a_branch("go");
    for (broken, said) in [("rate = missing", "undefined: missing"), ("rate = = 5", "expected operand")] {
        let source = shop.read("pricing/pricing.go");
        shop.replace("pricing/pricing.go", "rate = 5", broken);
        for format in ["-v", "-json"] {
            without_trials(&shop, &["go", "test", format, "./..."]).exits(1);
            let junit = shop.run_file("junit.xml");
            assert!(junit.contains(said) && junit.contains("pricing/pricing.go:"), "{junit}");
            assert_eq!(shop.reports()["tests"]["suite_errors"].to_string().matches("v2/pricing").count(), 1, "{junit}");
        }
        shop.write("pricing/pricing.go", source);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn calls_the_commands_own_exec_in_turn() {
    let shop = Shop::on_a_branch("go");
    add_tests(
        &shop,
        "os testing",
        "func TestWrapped(t *testing.T) {\n\tif os.Getenv(\"OWN\") != \"1\" {\n\t\tt.Fail()\n\t}\n}",
    );
    without_trials(&shop, &["go", "test", "-exec", "env OWN=1", "./..."]).exits(1);
    shop.has_tests(9, 2, 1);
    without_trials(&shop, &["go", "test", "-exec=true", "./..."]).exits(0);
    assert!(shop.gap().contains("`-exec true` showed no tests"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_passes_on_gotestsums_retry_is_flaky() {
    let shop = Shop::on_a_branch("go");
    add_tests(shop.mend(), "os testing", FAILS_ONCE);
    without_trials(&shop, &["gotestsum", "--rerun-fails", "--packages=./..."]).exits(0);
    assert_eq!(shop.has_tests(10, 0, 1).reports()["tests"]["flaky"], 1);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn sees_the_tests_of_a_gotestsum_that_go_starts() {
    let shop = Shop::on_a_branch("go");
    let calls_go = "package main\n\nimport \"os/exec\"\n\nfunc main() { exec.Command(\"go\", \"test\", \"-json\", \"./...\").Run() }\n";
    shop.write("gotestsum/main.go", calls_go);
    shop.replace("go.mod", "\ngo 1.", "\ntool example.com/acme/shop/v2/gotestsum\n\ngo 1.24\n// 1.");
    for command in [["go", "run", "./gotestsum"], ["go", "tool", "gotestsum"]] {
        without_trials(&shop, &command).exits(0);
        shop.has_tests(8, 2, 1);
    }
}
