//! Failures that the change caused, and that a careless trial would put down to the base or to chance.

use insta::assert_snapshot;

use super::{ADD, branch_of, collect, judged, origins};
use crate::support::{Project, Run};

/// Python that is true only when it first runs, in whichever process.
fn first_time(project: &Project) -> String {
    let mark = project.outside("mark");
    format!("(not __import__('os').path.exists({mark:?}) and open({mark:?}, 'w'))")
}

const IN_REACH: &str = "flaky: passed when run again, but this change may reach it";

#[track_caller]
fn assert_blocked(project: &Project, evidence: &str) {
    let said = origins(&judged(project, &[]));
    assert!(said.starts_with("blocked") && said.contains(evidence), "{said}");
}

#[test]
#[ignore = "needs pytest"]
fn what_the_heads_code_cached_does_not_decide_the_bases_trial() {
    for folder in ["'built'", "tempfile.gettempdir()"] {
        let test = format!(
            "import pathlib, tempfile\nfrom app.calc import add\n\ndef test_add():\n    cache = pathlib.Path({folder}, 'sum')\n    \
             if not cache.exists():\n        cache.parent.mkdir(exist_ok=True)\n        cache.write_text(str(add(1, 2)))\n    \
             assert cache.read_text() == '3'\n"
        );
        let project = branch_of(&[("tests/test_calc.py", &test)]);
        project.write("app/calc.py", ADD.replace('+', "-")).commit("Change");
        std::fs::create_dir(project.outside("tmp")).unwrap();
        Run::of(collect(&project, &[]).env("TMPDIR", project.outside("tmp"))).exits(1);
        let said = origins(&project.run(&["check", "--format", "json"]).json());
        assert_eq!(said, "blocked\ntests.test_calc::test_add, change: passes on main", "{folder}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_folder_that_the_change_adds_is_not_on_the_base() {
    let test = "import os\n\ndef test_documented():\n    \
                assert not [name for name in os.listdir('plugins') if not os.path.exists(f'plugins/{name}/README.md')]\n";
    let project = branch_of(&[("plugins/old/README.md", "Old\n"), ("tests/test_plugins.py", test)]);
    project.write("plugins/new/code.py", "NAME = 'new'\n");
    assert_blocked(&project, "change: passes on main");
}

#[test]
#[ignore = "needs pytest"]
fn a_failure_for_lack_of_a_build_output_is_not_the_same_failure() {
    let test = "import os\n\ndef test_tool():\n    works = os.system('sh built/tool') == 0\n    assert works\n";
    let project = branch_of(&[("tests/test_tool.py", test)]);
    project.write("app/calc.py", format!("# Sums.\n{ADD}")).write("built/tool", "exit 1\n");
    assert_blocked(&project, "unknown: could not be tried on main: it may need built, which is not in git");
}

#[test]
#[ignore = "needs pytest"]
fn what_an_earlier_step_of_the_job_generated_is_the_heads() {
    let test = "def test_rate():\n    assert int(open('rate.csv').read()) == 5\n";
    let project = branch_of(&[("generate.py", "print(5)\n"), ("tests/test_table.py", test)]);
    project.write("generate.py", "print(6)\n").commit("Change");
    project.write("rate.csv", "6\n");
    Run::of(collect(&project, &["--base", "main"]).env("CI", "true")).exits(1);
    let said = origins(&project.run(&["check", "--format", "json"]).json());
    assert!(said.starts_with("blocked") && said.ends_with("with files that were built from this change"), "{said}");
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_were_compiled_from_the_change_do_not_stand_for_the_bases() {
    let test = |sum: u32| format!("def test_sum():\n    assert 1 + 2 == {sum}\n");
    let project = branch_of(&[("tests/sum.py.in", &test(3)), ("pytest.ini", "[pytest]\ntestpaths = built\n")]);
    project.write("tests/sum.py.in", test(4)).write("built/test_sum.py", test(4));
    assert_blocked(&project, "it runs from files that were built from this change");
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_in_reach_through_a_fixture_that_an_earlier_test_set_up() {
    let tests = "import pytest\nfrom app.stock import load\n\n@pytest.fixture(scope='session')\ndef stock():\n    \
                 return load()\n\ndef test_one(stock):\n    pass\n\ndef test_two(stock):\n    assert stock\n";
    let project = branch_of(&[("app/stock.py", "def load():\n    return [1]\n"), ("tests/test_stock.py", tests)]);
    project.write("app/stock.py", format!("def load():\n    return [] if {} else [1]\n", first_time(&project)));
    assert_blocked(&project, IN_REACH);
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_in_reach_through_a_variable_that_a_changed_function_sets() {
    let source = |body: &str| format!("HELD = []\n\ndef work():\n    {body}\n\ndef is_free():\n    return not HELD\n");
    let tests =
        "from app import lock\n\ndef test_one():\n    lock.work()\n\ndef test_two():\n    assert lock.is_free()\n";
    let project = branch_of(&[("app/lock.py", &source("pass")), ("tests/test_lock.py", tests)]);
    project.write("app/lock.py", source(&format!("HELD.extend([1] if {} else [])", first_time(&project))));
    assert_blocked(&project, IN_REACH);
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_in_reach_if_only_its_first_run_calls_the_change() {
    let source = |result: &str| {
        format!(
            "import os\n\ndef build():\n    os.mkdir('built')\n    return {result}\n\n\
             def ready():\n    return os.path.exists('built') or build()\n"
        )
    };
    let test = "from app.cache import ready\n\ndef test_ready():\n    assert ready()\n";
    let project = branch_of(&[("app/cache.py", &source("True")), ("tests/test_cache.py", test)]);
    project.write("app/cache.py", source("None"));
    assert_blocked(&project, IN_REACH);
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_in_reach_in_a_process_that_is_not_measured() {
    let test = "import os, sys\n\ndef test_tool():\n    assert os.system(sys.executable + ' -I app/tool.py') == 0\n";
    let project = branch_of(&[("app/tool.py", "pass\n"), ("tests/test_tool.py", test)]);
    project.write("app/tool.py", format!("assert not {}\n", first_time(&project)));
    assert_blocked(&project, IN_REACH);
}

#[test]
#[ignore = "needs pytest"]
fn a_flake_is_in_reach_of_code_among_the_docs() {
    let test = "from docs.example import run\n\ndef test_example():\n    assert run()\n";
    let project = branch_of(&[("docs/example.py", "def run():\n    return True\n"), ("tests/test_docs.py", test)]);
    project.write("docs/example.py", format!("def run():\n    return not {}\n", first_time(&project)));
    assert_blocked(&project, IN_REACH);
}

#[test]
#[ignore = "needs pytest"]
fn a_red_test_is_excused_beside_a_failure_in_a_file_that_it_never_loads() {
    let old = "from app.old import old\n\ndef test_old():\n    assert old() == 2\n";
    let project = branch_of(&[("app/old.py", "def old():\n    return 1\n"), ("tests/test_old.py", old)]);
    project.write("app/calc.py", ADD.replace('+', "-"));
    assert_snapshot!(origins(&judged(&project, &[])), @r"
    blocked
    tests.test_calc::test_add, change: passes on main
    tests.test_old::test_old, base: fails the same way on main
    ");
}
