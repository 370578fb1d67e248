//! What reaches the runner, and what becomes of what its hooks say.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{journal, program, project, result, run_folders, tests};
use crate::reports::fuzz;
use crate::support::{Project, Run};

fn pytest(project: &Project, script: &str) -> Run {
    project.run(&["collect", "--runner", "pytest", "--", "sh", "-c", script])
}

/// `collect`, as if a call of `go test` had started the command.
fn under_go_test(project: &Project, command: &[&str]) -> Run {
    let settings = json!({"GOFLAGS": "", "GOROOT": "", "GOVERSION": "", "GOOS": "", "GOARCH": "", "GOHOSTOS": "", "GOHOSTARCH": ""});
    let call = json!({"modules": [], "settings": settings, "build_flags": [], "exec": [], "adds_coverage": false, "is_retry": false});
    let mut collect = project.command();
    Run::of(collect.args(["collect", "--budget", "0", "--"]).args(command).env("PATCHGATE_GO", call.to_string()))
}

#[test]
fn recognises_the_runner_behind_launchers_and_package_scripts() {
    let project = project();
    let scripts = json!({"test": "npm run lint && npm run unit", "lint": "eslint .", "unit": "CI=1 vitest run", "loop": "npm run loop"});
    project.write("package.json", format!("\u{feff}{}", json!({"scripts": scripts})));
    project.write("test.js", "import test from 'node:test'\n").write("test.py", "import unittest\nunittest.main()\n");
    for (command, runner) in [
        ("uv run --frozen pytest -x", "pytest"),
        ("python3 -m pytest", "pytest"),
        ("npx jest@30", "jest"),
        ("node node_modules/jest/bin/jest.js", "jest"),
        ("npm test", "vitest"),
        ("yarn unit", "vitest"),
        ("bundle exec rspec spec/go", "rspec"),
        ("gotestsum -- ./...", "go"),
        ("npm run loop", "unknown"),
        ("c8 node --conditions development test.js", "node-test"),
        ("coverage run test.py", "unittest"),
        ("composer exec phpunit", "phpunit"),
        ("go vet", "unknown"),
        ("python -m pip install pytest", "unknown"),
        ("npm i mocha", "unknown"),
        ("make test", "unknown"),
    ] {
        let found = patchgate_collect::Survey::of(&project.root()).read(command, "").runner();
        assert_eq!(found.map_or("unknown", |runner| runner.name()), runner, "{command}");
    }
}

#[test]
fn adds_to_the_users_variables() {
    let project = project();
    for (runner, variable, own) in
        [("pytest", "PYTHONPATH", "lib"), ("jest", "NODE_OPTIONS", "--no-warnings"), ("rspec", "RUBYOPT", "-W0")]
    {
        let mut command = project.command();
        command.args(["collect", "--runner", runner, "--", "printenv", variable]).env(variable, own);
        let run = Run::of(&mut command).exits(0).prints("patchgate").logs("no test runner reported");
        assert!(run.stdout.split([':', ' ', '\n']).any(|item| item == own), "{}", run.stdout);
    }
}

#[test]
fn two_builds_of_one_version_do_not_share_their_hooks() {
    let project = project();
    let (ours, other) = (env!("CARGO_BIN_EXE_patchgate"), project.outside("other-build"));
    // A shell makes the copy. While this process holds a file open for writing, its forks cannot run that file.
    let copy = ["-c", r#"cp "$0" "$1" && echo >> "$1""#, ours, other.to_str().unwrap()];
    Run::of(project.isolated("sh").args(copy)).exits(0);
    let hooks_of = |binary: &str| {
        let shows_hooks = ["collect", "--runner", "jest", "--", "printenv", "NODE_OPTIONS"];
        let options = Run::of(project.isolated(binary).args(shows_hooks)).exits(0).stdout;
        options.split('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(hooks_of(ours), hooks_of(ours));
    assert_ne!(hooks_of(ours), hooks_of(other.to_str().unwrap()));
}

#[test]
fn a_missing_tool_is_named_and_the_tests_still_run() {
    let project = project();
    program(&project, "bin/rustc", "printf 'host: x86_64-unknown-linux-gnu\\nLLVM version: 999.0.0\\n'");
    program(&project, "bin/cargo", "echo \"ran $* with [$RUSTC_WORKSPACE_WRAPPER]\"");
    let mut command = project.command();
    command.args(["collect", "--", "bin/cargo", "test"]).env("RUSTC", "bin/rustc");
    Run::of(&mut command).exits(0).prints("ran test --no-fail-fast with []").logs("rustup component add llvm-tools");
}

#[test]
fn a_wrappers_builds_are_not_instrumented() {
    let project = project();
    program(&project, "bin/cargo", "echo \"cargo $* [$RUSTC_WORKSPACE_WRAPPER]\"");
    program(&project, "bin/go", "echo \"go $* [$GOFLAGS]\"");
    let path = format!("{}:{}", project.root().join("bin").display(), std::env::var("PATH").unwrap());
    for tool in ["cargo", "go"] {
        let mut command = project.command();
        command.args(["collect", "--runner", tool, "--", "sh", "-c", &format!("{tool} build test")]).env("PATH", &path);
        assert_eq!(Run::of(&mut command).exits(0).stdout, format!("{tool} build test []\n"));
    }
}

#[test]
fn a_test_that_starts_and_never_ends_has_failed() {
    let project = project();
    let start = |name| json!({"event": "start", "classname": "t", "name": name});
    let cut_off = "printf '{\"event\": \"res' >>\"$PATCHGATE_WORK/journal/$$\"";
    pytest(&project, &(journal(&[start("a"), result("a", "passed"), start("b")]) + cut_off)).exits(0);
    assert_eq!(tests(&project)["failing"][0]["name"], "b");
    assert_eq!(tests(&project)["passed"], 1);
}

#[test]
fn a_pass_cancels_a_failure_only_as_its_retry() {
    let project = project();
    let events = [
        result("twin", "failed"),
        result("twin", "passed"),
        result("again", "failed"),
        serde_json::json!({"event": "result", "classname": "t", "name": "again", "status": "passed", "is_retry": true}),
    ];
    pytest(&project, &journal(&events)).exits(0);
    assert_eq!((&tests(&project)["failing"][0]["name"], &tests(&project)["flaky"]), (&"twin".into(), &1.into()));
}

#[test]
fn drops_the_lines_of_a_test_whose_second_verdict_differs() {
    let project = project();
    let lines = |name| json!({"classname": "t", "name": name, "files": {"src/a.py": [2, 1, 2]}});
    let script = journal(&[result("steady", "failed"), result("fickle", "failed")])
        + &journal(&[result("steady", "failed"), result("fickle", "passed")]).replace("/journal/", "/again/")
        + &journal(&[lines("steady"), lines("fickle")]).replace("/journal/", "/lines/");
    pytest(&project, &script).logs("1 test whose verdict changed");
    let lcov = fs::read_to_string(run_folders(&project)[0].join("per-test.info")).unwrap();
    assert_eq!(lcov, "TN:t::steady\nSF:src/a.py\nDA:1,1\nDA:2,1\nend_of_record\n");
}

#[test]
fn a_go_test_is_shown_as_without_verbose_output() {
    let project = project();
    // Go marks the harness's own lines with a control character.
    let verbose = "^=== RUN   TestA\n    a_test.go:3: hidden\nprinted^--- PASS: TestA (0.00s)\n^=== RUN   TestB\n\
        ^=== RUN   TestB/x\n    a_test.go:9: shown\n^--- FAIL: TestB/x (0.00s)\n^--- FAIL: TestB (0.00s)\n^FAIL\n"
        .replace('^', "\x16");
    program(&project, "a.test", &format!("printf '%s' '{verbose}'; exit 1"));
    let as_go_starts_it = [env!("CARGO_BIN_EXE_patchgate"), "collect", "--hook", "go:test-binary", "./a.test"];
    let run = under_go_test(&project, &as_go_starts_it);
    let quiet = "printed--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\n        a_test.go:9: shown\nFAIL\n";
    assert_eq!(run.exits(1).stdout, quiet);
    assert_eq!((&tests(&project)["passed"], &tests(&project)["failed"]), (&1.into(), &1.into()));
}

#[test]
fn mutated_output_of_a_failed_test_program_never_passes() {
    let go = &*"^=== RUN   TestA\n^=== PAUSE TestA\n^=== RUN   TestB/x\n    a_test.go:9: log\n^=== CONT  TestA\n\
        ^--- PASS: TestA (0.01s)\n^--- FAIL: TestB/x (0.00s)\npanic: 1\ncoverage: 5%\n^FAIL\n"
        .replace('^', "\x16");
    let rust = "running 2 tests\ntest a - should panic ... ok\ntest b ... FAILED\nfailures:\n---- b stdout ----\n\
        thread 'b' panicked\nfailures:\n    b\ntest result: FAILED. 1 passed\n";
    let project = project();
    program(&project, "a.test", "cat output; exit 1");
    for (hook, transcript) in [("go:test-binary", go), ("cargo:rustdoc", rust)] {
        for batch in 0..fuzz::cases(200).div_ceil(100) {
            let output = (0..100).flat_map(|number| fuzz::mutate(transcript.as_bytes(), 100 * batch + number));
            project.write("output", output.collect::<Vec<_>>());
            // The script hides the status, so that only what was parsed can fail the run.
            let script = format!("'{}' collect --hook {hook} ./a.test --test; true", env!("CARGO_BIN_EXE_patchgate"));
            let run = under_go_test(&project, &["sh", "-c", &script]).exits(0);
            let tests = tests(&project);
            let red = tests["failed"] != 0 || tests["suite_errors"] != json!([]);
            assert!(red && !run.stderr.contains("panicked at"), "{hook}, batch {batch}: {tests} {}", run.stderr);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_name_and_output_make_one_failed_test(name in "x(.|[\\x00-\\x1f<&\"]){0,40}", text in "(\\PC|[\\x00-\\x1f]|]]>){0,200}") {
        let project = project();
        let event = json!({"event": "result", "classname": "t", "name": name, "status": "failed", "text": text});
        pytest(&project, &journal(&[event])).exits(0);
        prop_assert_eq!(&tests(&project)["failed"], 1);
    }
}
