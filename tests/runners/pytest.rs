use crate::shop::{Shop, clean};
use crate::whose::Whose;

const PRICING: &str = "src/shop/pricing.py";
/// It is red on main too, and runs the changed function.
const OLD_FAILURE: &str = "from shop.pricing import discount\n\ndef test_old():\n    assert discount(50, False) == 1\n";
const ORIGINS: &str = "base tests.test_old::test_old\n\
    change tests.test_order.TestCheckout::test_member\n\
    change tests.test_pricing::test_discount[large member v1.2|a::b]";

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("python");
    shop.break_on_a_branch(PRICING);
    clean(shop.collect(&["--", "pytest"]).exits(1)).prints("2 failed, 8 passed, 1 skipped");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "pytest"]).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn works_with_xdist_behind_uv() {
    let shop = Shop::new("python");
    shop.break_on_a_branch(PRICING);
    clean(shop.collect(&["--", "uv", "run", "--no-project", "--offline", "pytest", "-n", "2"]).exits(1));
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn leaves_the_projects_own_reports_as_they_are() {
    let shop = Shop::new("python");
    shop.break_on_a_branch(PRICING);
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
    shop.shell("rm -r patchgate-reports");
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
    shop.break_on_a_branch(PRICING);
    shop.collect(&["--shard", "1/2", "--", "pytest", "-k", "not subtotal"]).exits(1);
    shop.run(&["collect", "--shard", "2/2", "--", "pytest", "-k", "subtotal"]).exits(0).logs("the lines of 2 tests");
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn fail_fast_leaves_the_run_not_whole() {
    let shop = Shop::new("python");
    for (flag, stops) in [("-q", false), ("-x", true)] {
        shop.collect(&["--budget", "0", "--", "pytest", flag]).exits(1);
        assert_eq!(shop.left_out_tests(), stops);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_each_cause_that_is_no_failed_test() {
    let shop = Shop::new("python");
    shop.write(".gitignore", ".coverage\n__pycache__\n");
    shop.collect(&["--budget", "0", "--", "pytest", "--cov=src", "--cov-fail-under=100", "-k", "member"]).exits(1);
    assert_eq!(shop.reports()["tests"]["suite_errors"], serde_json::json!(["coverage"]));
    shop.write("tests/conftest.py", "import shop.order\n");
    shop.replace(PRICING, "if member:", "if member");
    shop.collect(&["--", "pytest"]).exits(4);
    shop.shell("cat patchgate-reports/*/junit.xml").prints("pricing.py&quot;, line 13").prints("SyntaxError");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn reports_subtests_doctests_and_teardowns_as_one_test_each() {
    let shop = Shop::new("python");
    let tests = r#"
import pytest

def double(n):
    """
    >>> double(2)
    5
    """
    return 2 * n

def test_rows(subtests):
    for row in (1, 2, 3):
        with subtests.test(row=row):
            assert row == 1, f"row {row} is wrong"

@pytest.fixture
def leaky():
    yield
    raise OSError("still open")

def test_teardown(leaky):
    pass
"#;
    shop.mend()
        .write("tests/test_z.py", tests)
        .write("tests/test_y.py", "import pytest\npytest.importorskip('absent')\n");
    shop.collect(&["--", "pytest", "--doctest-modules", "tests"]).exits(1);
    shop.has_tests(10, 3, 2).fails("test_z.double").fails("test_rows").fails("test_teardown");
    let told = shop.run(&["check", "--format", "json"]);
    told.prints("row 2 is wrong").prints("row 3 is wrong").prints("Expected:").prints("OSError: still open");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn is_unseen_by_tests_that_mock_or_are_strict() {
    let shop = Shop::new("python");
    let tests = r#"
import gc, os, sys
from unittest import mock
import pytest

NAMES = "json.dumps builtins.open os.write os.open os.getpid os.path.realpath".split()

@pytest.fixture(scope="module")
def mocks():
    patches = [mock.patch(name) for name in NAMES]
    yield [patch.start() for patch in patches]
    mock.patch.stopall()

def test_first(mocks):
    gc.collect()

def test_second(mocks):
    assert [mock.call_count for mock in mocks] == [0] * len(NAMES)
    assert sys.theirs_ran and not any("patchgate" in entry for entry in sys.path[1:] if "hooks" in entry)
"#;
    shop.mend().write("tests/test_z.py", tests).write("own/sitecustomize.py", "import sys\nsys.theirs_ran = True\n");
    let script = "PYTHONPATH=own python -X dev -m pytest -W error";
    shop.shell(script).exits(0);
    clean(shop.collect(&["--", "sh", "-c", script]).exits(0));
    shop.has_tests(12, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn coverage_is_coverage_pys_under_the_projects_settings() {
    let shop = Shop::new("python");
    let unusual = r#""""A docstring."""
import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import never

@functools.cache
def skipped():  # pragma: no cover
    return 1

class Shape:
    "Another, with a # and a (."
    def area(self): ...
    def side(self,
             n):
        if n < 0:
            raise NotImplementedError
        return [
            n,
        ] + \
            [1]
"#;
    shop.mend().write("src/shop/__init__.py", "").write("src/shop/unusual.py", unusual);
    shop.write("src/shop/never.py", "a = 1\n")
        .write("src/shop/omitted.py", "b = 1\n")
        .write("src/shop/cli.py", "c = 1\n");
    let test = "import subprocess, sys, shop.unusual\n\ndef test_it():\n    shop.unusual.Shape().side(1)\n    \
    exec(compile('\\n' * 50 + 'x = 1', 'src/shop/page.html', 'exec'))\n    \
    subprocess.run([sys.executable, '-m', 'shop.cli'], cwd='src', check=True)\n";
    shop.write("tests/test_z.py", test)
        .write("src/shop/page.html", "<p>{{ x }}</p>\n")
        .write(".gitignore", ".coverage*\n__pycache__\n");
    for run in ["source = src\nomit = */omitted.py", "source_pkgs = shop\npatch = subprocess", "include = tests/*"] {
        shop.write(
            "setup.cfg",
            format!("[coverage:run]\n{run}\n[coverage:report]\nexclude_also =\n    raise NotImpl\n"),
        );
        let lines = "| grep -E '^(SF|DA):'";
        let script = format!(
            "coverage run -m pytest >&2; coverage combine >&2; coverage lcov -qi -o .coverage-lcov; cat .coverage-lcov {lines}; coverage erase"
        );
        let theirs = shop.shell(&script).stdout;
        assert!(theirs.contains("DA:"), "{theirs}");
        for command in ["pytest", "coverage run -m pytest"] {
            shop.shell("rm -rf patchgate-reports");
            clean(shop.collect(&["--", "sh", "-c", command]).exits(0));
            assert_eq!(
                shop.shell(&format!("cat patchgate-reports/*/coverage-* {lines}; coverage erase")).stdout,
                theirs,
                "{run}"
            );
        }
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn settings_that_cannot_be_read_cost_only_the_coverage() {
    let shop = Shop::new("python");
    shop.mend().write(".coveragerc", "no section\n");
    shop.collect(&["--", "pytest"]).exits(0).logs("no coverage").logs(".coveragerc");
    shop.has_tests(10, 0, 1);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_whose_failure_it_is_with_workers_and_retries() {
    let shop = Shop::new("python");
    shop.write("tests/test_old.py", OLD_FAILURE);
    shop.break_on_a_branch(PRICING);
    shop.collect(&["--", "pytest", "-n2", "--dist=loadgroup", "--reruns=1", "--junitxml=target/own.xml"]).exits(1);
    assert_eq!(shop.whose_failures(), ORIGINS);
    shop.run(&["check"]).prints("pytest tests/test_order.py::TestCheckout::test_member");
    assert!(shop.read("target/own.xml").contains("test_shipping_light"), "a trial wrote the project's report");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn trials_run_the_copy_however_the_project_is_installed() {
    let finder = "import sys, importlib.util as util\nclass Finder:\n    def find_spec(name, path, target=None):\n        \
    if name == 'shop':\n            return util.spec_from_file_location(name, 'HERE/src/shop/__init__.py')\n\
    sys.meta_path.append(Finder)\n";
    let installs = [
        "echo $PWD/src >$site/shop.pth",
        "sed s,HERE,$PWD, finder.txt >$site/finder.py; echo 'import finder' >$site/shop.pth",
        "cp -R src/shop $site",
    ];
    for install in installs {
        let shop = Shop::new("python");
        shop.write("pyproject.toml", "").write("src/shop/__init__.py", "").write("finder.txt", finder);
        let through_process = "import subprocess, sys\n\ndef test_process():\n    \
        code = 'from shop.pricing import *; print(discount(200, True))'\n    \
        assert subprocess.check_output([sys.executable, '-c', code], env={}) == b'30\\n'\n";
        shop.write("tests/test_old.py", OLD_FAILURE).write("tests/test_process.py", through_process);
        shop.break_on_a_branch(PRICING);
        let packages = "-c 'import site; print(site.getsitepackages()[0])'";
        let venv = format!("python -m venv --without-pip target/env; site=$(target/env/bin/python {packages})");
        shop.shell(&format!("{venv}; python {packages} >$site/tools.pth; {install}")).exits(0);
        shop.collect(&["--", "target/env/bin/python", "-m", "pytest"]).exits(1);
        assert_eq!(shop.whose_failures(), format!("{ORIGINS}\nchange tests.test_process::test_process"), "{install}");
        assert!(shop.covered(PRICING).contains("14"), "{install}");
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_module_that_breaks_another_on_import_is_no_flake() {
    let shop = Shop::new("python");
    shop.mend().commit("Base");
    shop.branch("feature").write("tests/test_z.py", "import shop.order\nshop.order.subtotal = lambda items: 0\n");
    shop.collect(&["--", "pytest"]).exits(1);
    insta::assert_snapshot!(shop.whose_failures(), @r"
change tests.test_order.TestCheckout::test_guest
change tests.test_order.TestCheckout::test_member
");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn works_behind_tox_and_nox_and_an_excuse_holds_behind_tox() {
    let shop = Shop::new("python");
    let tox = "[tox]\nno_package = true\nenv_list = a, b\n[testenv]\nset_env = PYTHONPATH = src\nallowlist_externals = pytest\n\
    commands = pytest {posargs}\n[testenv:lint]\ncommands = python -c 'exit(1)'\n";
    let nox = "import nox\n\n@nox.session(python=False)\ndef tests(session):\n    session.run('pytest', env={'PYTHONPATH': 'src'})\n";
    shop.write("tox.ini", tox).write("noxfile.py", nox).write("tests/test_old.py", OLD_FAILURE);
    shop.write(".gitignore", ".tox\n.nox\n__pycache__\n");
    shop.mend().commit("Base");
    shop.branch("feature");
    shop.replace(PRICING, "rate = 0", "rate = 0 * total");
    for (command, status) in [("tox", "passed"), ("tox -e a,lint", "unknown"), ("nox", "unknown")] {
        shop.shell("rm -rf patchgate-reports");
        clean(shop.collect(&["--", "sh", "-c", command]));
        assert!(shop.has_tests(10, 1, 1).covered(PRICING).contains("14"));
        assert_eq!(shop.status_of("tests.new_failures == 0"), status, "{command}");
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_tests_subprocess_finds_none_of_the_hooks_imports() {
    let shop = Shop::new("python");
    let test = "import subprocess, sys\n\ndef test_lean():\n    \
                code = 'import sys; assert \"json\" not in sys.modules; import json, re, typing'\n    \
                subprocess.run([sys.executable, '-W', 'error', '-c', code], check=True)\n";
    shop.mend().write("tests/test_z.py", test);
    clean(shop.collect(&["--", "pytest"]).exits(0));
    shop.has_tests(11, 0, 1);
}
