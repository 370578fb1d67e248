use crate::shop::{Shop, clean};

const TEST: [&str; 4] = ["--", "ctest", "--test-dir", "build"];

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_in_a_build_with_coverage_and_then_passes() {
    let shop = Shop::new("c");
    shop.shell("cmake -B build -DCMAKE_C_FLAGS=--coverage && cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(8)).prints("2 tests failed");
    shop.has_tests(8, 2, 1).finds_the_fault();

    // The counters of the run above are still in the build folder.
    clean(shop.collect(&["--", "sh", "-c", "cd build && ctest -R subtotal --output-junit own.xml"]).exits(0));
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
    let shop = Shop::new("c");
    shop.replace("tests/check.c", "return 1;", "abort();");
    let into_the_sources = "file(WRITE ${CMAKE_SOURCE_DIR}/built-in.txt ${CMAKE_BINARY_DIR})\n";
    shop.write("CMakeLists.txt", shop.read("CMakeLists.txt") + into_the_sources);
    shop.shell("cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build").exits(0);
    clean(shop.collect(&TEST).exits(8)).logs("building the project again");
    assert!(shop.read("built-in.txt").ends_with("/repo/build"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_program_that_was_not_built_is_a_failure() {
    let shop = Shop::new("c");
    shop.shell("cmake -B build").exits(0);
    shop.collect(&["--budget", "0", "--", "ctest", "--test-dir", "build"]).exits(8);
    shop.has_tests(0, 11, 0);
}
