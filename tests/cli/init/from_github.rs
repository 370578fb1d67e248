//! `init` takes its steps from the project's own workflows.

use serde_json::{Value, json};

use super::{Files, WORKFLOW, commands, on_github, text, yaml};
use crate::support::{Project, Run};

const CI: &str = ".github/workflows/ci.yml";

const PYTHON: &str = r#"
on: [push, pull_request]
env: {TZ: UTC, TOKEN: "${{ secrets.SHOP_TOKEN }}"}
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: pip install pytest ruff}, {run: ruff check}]
  unit:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        python: ["3.9", "3.12", "3.13", "3.15-dev", pypy3.11]
        exclude: [{os: ubuntu-latest, python: "3.13"}]
        include: [{python: "3.12", database: 17}]
    services:
      db: {image: "postgres:${{ matrix.database }}"}
    defaults: {run: {working-directory: api}}
    steps:
      - uses: actions/checkout@v6
        with: {submodules: true, fetch-depth: 0}
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with: {python-version: "${{ matrix.python }}"}
      - {run: choco install make, if: runner.os == 'Windows'}
      - {run: ./seed, if: "hashFiles(matrix.python) != ''"}
      - run: |
          python -m pip install pytest
          ruff check
      - run: mypy
      - run: |
          export DEBUG=1
          pytest -k 'not slow' \
            --junitxml=${{ format('py{0}', matrix.python) }}.xml
          coveralls
      - uses: codecov/codecov-action@v5
      - run: twine upload dist/*
"#;

fn init(files: Files) -> (Project, Run) {
    let project = on_github(files);
    let run = project.run(&["init"]).exits(0);
    (project, run)
}

/// A workflow with one job, whose further keys are given.
fn workflow(job: Value) -> String {
    let mut whole = json!({"on": "pull_request", "jobs": {"ci": job}});
    whole["jobs"]["ci"].as_object_mut().unwrap().entry("runs-on").or_insert("ubuntu-latest".into());
    whole.to_string()
}

fn with_scripts(scripts: &[&str]) -> String {
    workflow(json!({"steps": scripts.iter().map(|script| json!({"run": script})).collect::<Vec<_>>()}))
}

#[test]
fn copies_one_ordinary_leg_without_linters_uploads_and_secrets() {
    let (project, run) = init(&[(CI, PYTHON), ("api/test_a.py", "")]);
    run.prints("from the job unit of .github/workflows/ci.yml, with os ubuntu-latest, python 3.12, database 17")
        .prints("it was not given secrets.SHOP_TOKEN");
    let written = text(&project, WORKFLOW);
    let job = &written[written.find("    runs-on:").unwrap()..written.find("\n\n  # Runs none").unwrap()];
    insta::assert_snapshot!(job, @r#"
    runs-on: ubuntu-latest
    services:
      db:
        image: postgres:17
    env:
      TZ: UTC
    defaults:
      run:
        working-directory: api
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: true
          fetch-depth: 0
      # From the job unit of .github/workflows/ci.yml, with os ubuntu-latest, python 3.12, database 17.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: ./seed
        if: ${{ hashFiles('3.12') != '' }}
      - run: python -m pip install pytest
      - uses: OWNER/patchgate/actions/setup@v0.2.0
      - run: |-
          export DEBUG=1
          patchgate collect -- pytest -k 'not slow' \
            --junitxml=py3.12.xml
        id: tests
        # The gate decides what a failure means. On the default branch it stays red.
        continue-on-error: ${{ github.event_name != 'push' }}
      - uses: OWNER/patchgate/actions/upload@v0.2.0
        if: always()
        with:
          outcome: ${{ steps.tests.outcome }}
    "#);
}

#[test]
fn reads_a_workflow_as_people_save_it() {
    let clean = text(&init(&[(CI, PYTHON)]).0, WORKFLOW);
    let windows = format!("\u{feff}---{}", PYTHON.replace('\n', "\r\n"));
    assert_eq!(text(&init(&[(CI, &windows)]).0, WORKFLOW), clean);

    let (project, run) = init(&[(CI, "jobs: [\n"), ("go.mod", "")]);
    run.prints("No steps were taken from .github/workflows/ci.yml: ");
    assert_eq!(commands(&project), ["patchgate collect -- go test ./..."]);
}

#[test]
fn finds_the_tests_among_the_commands() {
    let package = r#"{"scripts": {"test": "jest", "test:types": "tsc", "test:e2e": "playwright test"}}"#;
    let cases: &[(&[&str], &[&str])] = &[
        (&["npm i -g jest", "npm run test:types", "npm test"], &["npm i -g jest", "patchgate collect -- npm test"]),
        (&["npm run test:e2e", "npm test"], &["patchgate collect -- npm test"]),
        (&["tox --notest", "tox"], &["tox --notest", "patchgate collect -- tox"]),
        (&["./scripts/run-tests.sh"], &["patchgate collect -- ./scripts/run-tests.sh"]),
        (&["uv run poe test # all"], &["patchgate collect -- bash -ec 'uv run poe test # all'"]),
        (&["npm ci && npm test"], &["patchgate collect -- bash -ec 'npm ci && npm test'"]),
        // One `collect` sees that a failure kept the second from running.
        (&["go vet\ngo test ./a\ngo test ./b"], &["patchgate collect -- bash -ec 'go test ./a\ngo test ./b'"]),
        (&["P=a\ngo test $P | tee log"], &["patchgate collect -- bash -ec 'P=a\ngo test $P | tee log'"]),
        (
            &["for p in 'a' ${{ env.B || 'b' }}; do\n  go test $p\ndone"],
            &["patchgate collect -- bash -ec 'for p in '\\''a'\\'' ${{ env.B || 'b' }}; do\n  go test $p\ndone'"],
        ),
        (&["cmake -B out\ncd out\nmake test"], &["cmake -B out\ncd out\npatchgate collect -- ctest"]),
        (
            &["cargo test --no-run", "cargo fmt --check", "cargo test"],
            &["cargo test --no-run", "rustup component add llvm-tools", "patchgate collect -- cargo test"],
        ),
        (&["mvn install -DskipTests", "mvn verify"], &["mvn install -DskipTests", "patchgate collect -- mvn verify"]),
    ];
    for (scripts, written) in cases {
        let (project, _) = init(&[(CI, &with_scripts(scripts)), ("package.json", package), ("pom.xml", "jacoco")]);
        assert_eq!(commands(&project), *written);
    }
}

#[test]
fn the_upload_hears_of_each_test_step() {
    let (project, _) = init(&[(CI, &with_scripts(&["go test ./a", "go test ./b"]))]);
    let upload = yaml(&project, WORKFLOW)["jobs"]["test"]["steps"][4].clone();
    assert_eq!(
        upload["with"]["outcome"],
        "${{ steps.tests.outcome == 'failure' && 'failure' || steps.tests-2.outcome }}"
    );
}

#[test]
fn a_matrix_of_packages_or_shards_stays() {
    let job = json!({
        "strategy": {"matrix": {"go": ["1.25", "stable"], "where": ["a", "b"], "shard": [1, 2]}},
        "steps": [{"run": "go${{ matrix.go }} version"}, {"run": "go test", "working-directory": "${{ matrix.where }}"}],
    });
    let (project, _) = init(&[(CI, &workflow(job))]);
    let job = &yaml(&project, WORKFLOW)["jobs"]["test"];
    let legs = [("a", 1), ("a", 2), ("b", 1), ("b", 2)].map(|(at, shard)| json!({"where": at, "shard": shard}));
    assert_eq!(job["strategy"]["matrix"], json!({"include": legs}));
    assert_eq!(job["steps"][1]["run"], "gostable version");
    assert_eq!(job["steps"][3]["working-directory"], "${{ matrix.where }}");
}

#[test]
fn a_version_that_only_include_adds_is_not_preferred() {
    let job = json!({
        "strategy": {"matrix": {"go": ["1.24", "1.25"], "include": [{"go": "1.26"}]}},
        "steps": [{"run": "go${{ matrix.go }} version"}, {"run": "go test"}],
    });
    let (project, _) = init(&[(CI, &workflow(job))]);
    assert_eq!(yaml(&project, WORKFLOW)["jobs"]["test"]["steps"][1]["run"], "go1.25 version");
}

#[test]
fn takes_a_job_for_each_language_and_names_those_left_out() {
    let jobs = "on: pull_request\njobs:\n  miri: {steps: [run: go test -race]}\n  api: {steps: [run: go test]}\n  \
        web: {steps: [{run: npx jest, working-directory: web}]}\n  ship: {environment: live, steps: [run: pytest]}\n";
    let release = "on: {push: {tags: ['v*']}}\njobs: {test: {steps: [run: rspec]}}";
    let (project, run) = init(&[(CI, jobs), (".github/workflows/a.yml", release)]);
    run.prints("The gate leaves out the tests of the job miri of .github/workflows/ci.yml.");
    assert_eq!(yaml(&project, WORKFLOW)["jobs"]["gate"]["needs"], json!(["test-go", "test-web"]));
}

#[test]
fn prefers_the_plainly_named_job_and_reads_a_program_from_a_variable() {
    let jobs = "on: pull_request\nenv: {GO: go, MODE: a}\njobs:\n  plugin-test: {steps: [run: go test ./plugin]}\n  \
        build: {steps: [run: echo MODE=b >> $GITHUB_ENV, run: '${{ env.GO }} test ${{ env.MODE }}']}\n";
    assert_eq!(commands(&init(&[(CI, jobs)]).0)[1..], ["patchgate collect -- go test ${{ env.MODE }}"]);
}

#[test]
fn follows_a_reusable_workflow_of_the_repository() {
    let caller = "on: pull_request\njobs: {test: {uses: ./.github/workflows/run.yml, with: {tags: fast}}}";
    let called = "on: {workflow_call: {inputs: {tags: {}, count: {default: 2}}}}\n\
        jobs: {go: {steps: [run: 'go test -tags ${{ inputs.tags }} -count ${{ inputs.count }}']}}";
    let (project, _) = init(&[(CI, caller), (".github/workflows/run.yml", called)]);
    assert_eq!(commands(&project), ["patchgate collect -- go test -tags fast -count 2"]);
}

#[test]
fn shows_the_lines_to_add_to_a_job_that_would_not_work_as_a_copy() {
    let test = json!({"run": "go test ./a"});
    for (job, cause) in [
        (json!({"steps": [{"uses": "actions/download-artifact@v8"}, test]}), "it uses another job's files"),
        (json!({"env": {"A": "${{ needs.a.outputs.a }}"}, "steps": [test]}), "it uses another job's outputs"),
        (json!({"strategy": {"matrix": "${{ fromJSON(vars.A) }}"}, "steps": [test]}), "its matrix is made while"),
        (json!({"runs-on": "windows-latest", "steps": [test]}), "it runs only on Windows"),
        (json!({"steps": [{"run": "./login ${{ secrets.KEY }}"}, test]}), "its commands hold a secret"),
    ] {
        let (project, run) = init(&[(CI, &workflow(job)), ("go.mod", "")]);
        run.prints(cause).prints("      - run: patchgate collect -- go test ./a\n        continue-on-error:");
        assert_eq!(commands(&project), ["patchgate collect -- go test ./..."]);
    }
}

#[test]
fn brings_no_pull_request_onto_a_machine_of_the_projects_own() {
    let job = "on: push\njobs: {test: {runs-on: [self-hosted, linux], steps: [run: go test]}}";
    let (project, run) = init(&[(CI, job), ("go.mod", "")]);
    run.prints("pull requests do not reach today");
    assert_eq!(yaml(&project, WORKFLOW)["jobs"]["test"]["runs-on"], "ubuntu-latest");
}

#[test]
fn a_command_of_the_users_goes_before_the_workflow() {
    let project = on_github(&[(CI, PYTHON), ("go.mod", "")]);
    project.run(&["init", "--test", "go test ./a"]).exits(0);
    assert_eq!(commands(&project), ["patchgate collect -- go test ./a"]);
}
