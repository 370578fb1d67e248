use crate::shop::{Shop, clean};

const TEST: [&str; 4] = ["--", "ctest", "--test-dir", "build"];

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_in_a_build_with_coverage_and_then_passes() {
    let shop = Shop::on_a_branch("c");
    shop.shell("cmake -B build -DCMAKE_C_FLAGS=--coverage && cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(8)).prints("2 tests failed");
    shop.has_tests(8, 2, 1).finds_the_fault();

    // The counters of the run above are still in the build folder.
    clean(
        shop.forget_runs()
            .collect(&["--", "sh", "-c", "cd build && ctest -R subtotal --output-junit own.xml"])
            .exits(0),
    );
    assert!(shop.read("build/own.xml").contains("subtotal.sums"));
    let covered = shop.has_tests(2, 0, 0).reports()["covered"]["src/pricing.c"].clone();
    assert!(!covered.as_array().unwrap().contains(&18.into()), "{covered}");

    shop.mend().shell("cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_in_a_release_build_whose_tests_abort() {
    let shop = Shop::on_a_branch("c");
    shop.replace("tests/check.c", "return 1;", "abort();");
    let into_the_sources = "file(WRITE ${CMAKE_SOURCE_DIR}/built-in.txt ${CMAKE_BINARY_DIR})\n";
    shop.write("CMakeLists.txt", shop.read("CMakeLists.txt") + into_the_sources);
    shop.shell("cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(8));
    assert!(shop.read("built-in.txt").ends_with("/repo/build"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_program_that_was_not_built_is_a_failure() {
    let shop = Shop::on_a_branch("c");
    shop.shell("cmake -B build").exits(0);
    shop.collect(&["--budget", "0", "--", "ctest", "--test-dir", "build"]).exits(8);
    shop.has_tests(0, 11, 0);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_by_clangs_counters() {
    let shop = Shop::on_a_branch("c");
    shop.shell("CC=clang-14 cmake -B build -DCMAKE_C_FLAGS=--coverage && cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(8));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_origins_and_leaves_the_build_alone() {
    let shop = Shop::new("c");
    let others = r#"add_test(NAME broken COMMAND sh -c "echo always; exit 1")
add_test(NAME flaky COMMAND sh -c "! mkdir $ENV{HOME}/ran")
"#;
    shop.write("CMakeLists.txt", shop.read("CMakeLists.txt") + others);
    shop.mend().start_change().replace("src/pricing.c", "rate += 5", "rate = 5");
    shop.shell("cmake -B build -DCMAKE_C_FLAGS=--coverage && cmake --build build").exits(0);
    let script = "ctest --test-dir build; find build -type f -printf '%p %s %T@\\n' | sort > ../stamps; exit 8";
    shop.collect(&["--", "sh", "-c", script]).exits(8);
    assert_eq!(shop.origins(), "broken: base\ncheckout.member: change\ndiscount/200-1: change\nflaky: flaky");
    assert!(shop.has_a_revert_that_passes());
    assert_eq!(shop.stamps("build"), shop.read("../stamps"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_run_that_hangs_or_stops_early_is_not_whole_and_a_retry_is_flaky() {
    let shop = Shop::on_a_branch("c");
    let others = "add_test(NAME hangs COMMAND sleep 100)\nadd_test(NAME flaky COMMAND sh -c \"! mkdir ran\")\n";
    shop.write("CMakeLists.txt", shop.read("CMakeLists.txt") + others);
    shop.shell("cmake -B build && cmake --build build").exits(0);
    let collect =
        |own: &[&str], ctests: &[&str]| shop.forget_runs().collect(&[&["--budget", "0"], own, &TEST, ctests].concat());
    collect(&[], &["--stop-on-failure"]).exits(8);
    assert!(shop.gap().contains("ctest left out 7 planned tests"), "{}", shop.gap());
    collect(&["--timeout", "3"], &["-R", "hangs"]).exits(124);
    shop.fails("hangs");
    collect(&[], &["-R", "flaky", "--repeat", "until-pass:2"]).exits(0);
    assert_eq!(shop.reports()["tests"]["flaky"], 1);
}
