use crate::shop::{Shop, clean};

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("python");
    clean(shop.collect(&["--", "pytest"]).exits(1)).prints("2 failed, 8 passed, 1 skipped");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "pytest"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn works_with_xdist_behind_uv() {
    let shop = Shop::new("python");
    clean(shop.collect(&["--", "uv", "run", "--no-project", "--offline", "pytest", "-n", "2"]).exits(1));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn leaves_the_projects_own_reports_as_they_are() {
    let shop = Shop::new("python");
    for extra in ["--cov-branch", "-n 2", "--cov-context=test"] {
        let script = format!("pytest --junitxml=own.xml --cov=src --cov-report=lcov:target/own.info {extra}");
        shop.shell(&script).exits(1);
        let own = shop.read("target/own.info");
        shop.write("test.sh", script.replace("own.xml", "target/own.xml"));
        shop.shell("rm -r target own.xml");
        shop.write(".gitignore", "target\n.coverage\n__pycache__\n");
        clean(shop.collect(&["--runner", "pytest", "--", "sh", "test.sh"]).exits(1));
        assert_eq!(shop.read("target/own.info"), own);
        assert!(shop.read("target/own.xml").contains("test_member"));
        shop.has_tests(8, 2, 1).finds_the_fault();
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_crash_is_a_failure_even_with_status_zero() {
    let shop = Shop::new("python");
    shop.mend().write("tests/test_z.py", "import os\n\ndef test_leaves():\n    os._exit(0)\n");
    shop.collect(&["--", "pytest"]).exits(0);
    shop.has_tests(10, 1, 1).fails("test_leaves");
    shop.collect(&["--", "pytest", "-n", "2"]).exits(1);
    shop.has_tests(10, 1, 1).fails("test_leaves");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_retries_and_nested_runs_from_failures() {
    let shop = Shop::new("python");
    let tests = "import subprocess\n\ntries = []\n\ndef test_flaky():\n    tries.append(1)\n    assert len(tries) > 1\n\n\
        def test_nested(tmp_path):\n    (tmp_path / 'test_inner.py').write_text('def test_inner(): assert False')\n    \
        assert subprocess.run(['pytest'], cwd=tmp_path).returncode == 1\n";
    shop.mend().write("tests/test_z.py", tests);
    clean(shop.collect(&["--", "pytest", "--reruns", "1"]).exits(0));
    assert_eq!(shop.has_tests(11, 0, 1).reports()["tests"]["flaky"], 1);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn merges_shards_and_keeps_a_green_shards_lines() {
    let shop = Shop::new("python");
    shop.collect(&["--shard", "1/2", "--", "pytest", "-k", "not subtotal"]).exits(1);
    shop.run(&["collect", "--shard", "2/2", "--", "pytest", "-k", "subtotal"]).exits(0).logs("the lines of 2 tests");
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn without_coverage_py_says_so_and_records_the_verdicts() {
    let shop = Shop::new("python");
    shop.write("target/coverage.py", "raise ImportError\n");
    let script = "PYTHONPATH=target:$PYTHONPATH pytest -p no:pytest_cov";
    shop.collect(&["--", "sh", "-c", script]).exits(1).logs("pip install coverage");
    shop.has_tests(8, 2, 1);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn records_that_it_stopped_early() {
    let shop = Shop::new("python");
    for (flag, stopped) in [("-x", true), ("-q", false)] {
        shop.collect(&["--", "pytest", flag]).exits(1);
        shop.shell("cat patchgate-reports/*/patchgate-run.json").prints(&format!("\"stops_early\": {stopped}"));
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn settings_that_coverage_py_refuses_cost_only_the_coverage() {
    let shop = Shop::new("python");
    shop.mend().write(".coveragerc", "[run]\nconcurrency = gevent\n");
    shop.collect(&["--", "pytest"]).exits(0).logs("no coverage").logs("gevent");
    assert_eq!(shop.reports()["tests"]["failed"], 0);
}
