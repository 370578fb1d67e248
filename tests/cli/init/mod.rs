//! `init`. `.ci/pipelines` also lints and runs the workflows that it writes.

mod from_github;
mod from_gitlab;

use std::fs;

use serde_json::Value;

use crate::support::{Project, Run};

const WORKFLOW: &str = ".github/workflows/patchgate.yml";

/// Paths and their texts.
type Files<'a> = &'a [(&'a str, &'a str)];

fn project(remote: &str, files: Files) -> Project {
    let project = Project::new();
    if !remote.is_empty() {
        project.git(&["remote", "add", "origin", remote]);
    }
    for (path, text) in files {
        project.write(path, text);
    }
    project.commit("Start");
    project
}

fn on_github(files: Files) -> Project {
    project("git@github.example:acme/shop.git", files)
}

fn text(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root().join(path)).unwrap()
}

fn yaml(project: &Project, path: &str) -> Value {
    serde_saphyr::from_str(&text(project, path)).unwrap()
}

/// The shell commands of the workflow's test job.
fn commands(project: &Project) -> Vec<String> {
    let workflow = yaml(project, WORKFLOW);
    let steps = workflow["jobs"]["test"]["steps"].as_array().unwrap();
    steps.iter().filter_map(|step| step["run"].as_str()).map(str::to_owned).collect()
}

fn new_files(project: &Project) -> String {
    project.git(&["ls-files", "--others", "--modified"])
}

#[test]
fn says_what_it_wrote_and_what_to_do_next() {
    let project = on_github(&[("go.mod", "module shop\n"), ("shop_test.go", "")]);
    insta::assert_snapshot!(project.run(&["init"]).exits(0).stdout, @r"
    host   GitHub Actions
    tests  patchgate collect -- go test ./...
    wrote  .patchgate.yml
    wrote  .github/workflows/patchgate.yml

    Next:
      1. In the workflow, replace OWNER/patchgate with the repository that you got patchgate from.
      2. See that the workflow installs all that the tests need.
      3. Try it here:
           patchgate collect -- go test ./...
           patchgate check --policy .patchgate.yml
      4. Commit the files and merge them. The policy applies once it is on the default branch.
      5. In the branch's rules, require the status patchgate/verdict.
      6. If pull requests come from forks, delete the workflow and run `patchgate init --forks`.
    ");
    assert_eq!(new_files(&project), format!("{WORKFLOW}\n.patchgate.yml"));
    assert!(text(&project, WORKFLOW).contains(&format!("OWNER/patchgate@v{}\n", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn the_starter_policy_follows_the_tests() {
    let project = on_github(&[("go.mod", "module shop\n")]);
    project.run(&["init"]).exits(0);
    project.run(&["policy", "check"]).exits(0);
    project.commit("Add patchgate");
    project.branch("work").write("README.md", "Shop\n").commit("Describe");
    project.run(&["check"]).exits(2);
    for (inside, status) in [("", 0), ("<failure/>", 1)] {
        project.write("junit.xml", format!("<testsuite><testcase name='a'>{inside}</testcase></testsuite>"));
        project.run(&["check"]).exits(status);
    }
}

#[test]
fn without_tests_no_rule_asks_for_them() {
    let project = on_github(&[]);
    project.run(&["init"]).exits(0).prints("tests  none found").prints("This gate runs no tests");
    assert!(matches!(&commands(&project)[..], [only] if only.starts_with("echo 'No tests run here.")));
    project.commit("Add patchgate");
    project.branch("work").write("a.py", "x = 1\n").commit("Add");
    let rules = project.run(&["check", "--format", "json"]).exits(0).json()["rules"].clone();
    assert_eq!((rules.as_array().unwrap().len(), rules[0]["id"].as_str()), (1, Some("risky-needs-a-review")));
}

#[test]
fn installs_what_the_project_uses() {
    let extras = "[project]\nname = 'shop'\n[project.optional-dependencies]\ndocs = []\ntests = ['pytest']\n";
    let jest = r#"{"scripts": {"test": "jest"}}"#;
    let tox = "[tox]\nenvlist = py3{12,13}-django{4,5,-nightly},lint\n[testenv]\ncommands = pytest\n";
    let cases: &[(Files, _, _)] = &[
        (&[("pyproject.toml", extras)], "pip install pytest coverage -e '.[tests]'", "pytest"),
        (
            &[("pyproject.toml", "\u{feff}[dependency-groups]\r\ndev = []\r\n")],
            "pip install pytest coverage --group dev",
            "pytest",
        ),
        (&[("requirements-dev.txt", "pytest")], "pip install pytest coverage -r requirements-dev.txt", "pytest"),
        (&[("conftest.py", ""), ("uv.lock", "")], "uv sync --all-extras --all-packages", "uv run pytest"),
        (&[("manage.py", "django"), ("poetry.lock", "")], "pip install poetry", "poetry run python manage.py test"),
        (&[("conftest.py", ""), ("Pipfile.lock", r#"{"pytest": {}}"#)], "pipenv sync --dev", "pipenv run pytest"),
        (&[("tox.ini", tox)], "pip install tox", "tox -e py-django5"),
        (&[("package.json", r#"{"scripts": {"test": "ava"}}"#), ("bun.lock", "")], "bun install", "bun run test"),
        (
            &[("package.json", "{}"), ("pnpm-workspace.yaml", "packages: [a]"), ("a/package.json", jest)],
            "pnpm install",
            "pnpm --recursive --no-bail test",
        ),
        (
            &[("package.json", r#"{"workspaces": ["a"], "scripts": {"build": "tsc"}}"#), ("a/package.json", jest)],
            "npm run build",
            "npm test --workspaces --if-present",
        ),
        (&[("package.json", jest), ("package-lock.json", "")], "npm ci", "npm test"),
        (&[("package.json", jest), ("pnpm-lock.yaml", "")], "pnpm install", "pnpm test"),
        (&[("Cargo.toml", "")], "rustup component add llvm-tools", "cargo test --workspace"),
        (&[("Gemfile", "gem 'rspec'")], "bundle install", "bundle exec rspec"),
        (&[("CMakeLists.txt", "")], "cmake --build build", "ctest --test-dir build"),
    ];
    for (files, install, test) in cases {
        let project = on_github(files);
        project.run(&["init"]).exits(0);
        let commands = commands(&project);
        assert!(commands.iter().any(|command| command == install), "{commands:?}");
        assert_eq!(commands.last().unwrap(), &format!("patchgate collect -- {test}"));
        assert_eq!(text(&project, WORKFLOW).contains("setup-python"), test.contains("py"));
    }
}

#[test]
fn each_project_that_the_top_does_not_reach_gets_a_job() {
    let project = on_github(&[
        ("api/go.work", "go 1.26\nuse (\n\t./orders\n\t./mail // sends\n)\n"),
        ("api/go.mod", ""),
        ("api/orders/go.mod", ""),
        ("api/orders/order_test.go", ""),
        ("web/package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("web/cart.test.js", ""),
        ("examples/a/Cargo.toml", ""),
        ("examples/a/src/lib.rs", ""),
    ]);
    project.run(&["init"]).exits(0).prints(
        "tests  cd api && patchgate collect -- go test ./orders/... ./mail/...\n\
         tests  cd web && patchgate collect -- npm test\nwrote",
    );
    let jobs = &yaml(&project, WORKFLOW)["jobs"];
    assert_eq!(jobs["gate"]["needs"], serde_json::json!(["test-api", "test-web"]));
    assert_eq!(jobs["test-web"]["defaults"]["run"]["working-directory"], "web");
    assert_eq!(jobs["test-api"]["steps"][1]["with"]["go-version-file"], "api/go.work");
}

#[test]
fn says_when_the_tests_cannot_give_a_verdict() {
    on_github(&[("go.mod", ""), ("shop.go", "")]).run(&["init"]).exits(0).prints("No file here looks like a test");
    let script = |text: &str| on_github(&[("package.json", &format!(r#"{{"scripts": {{"test": "{text}"}}}}"#))]);
    script("jasmine").run(&["init"]).exits(0).prints("without that the verdict is undecided");
    script("echo Error: no test specified && exit 1").run(&["init"]).exits(0).prints("This gate runs no tests");
}

#[test]
fn a_command_of_the_users_arrives_as_typed() {
    for (typed, written) in [
        ("make test", "--runner go -- make test"),
        ("npx jest -t 'a: b #1'", "-- npx jest -t 'a: b #1'"),
        ("TZ=UTC go test", "-- sh -ec 'TZ=UTC go test'"),
        ("make\ngo test -run 'A'", "-- sh -ec 'make\ngo test -run '\\''A'\\'''"),
    ] {
        let project = on_github(&[("go.mod", "")]);
        project.run(&["init", "--test", typed]).exits(0);
        assert_eq!(commands(&project).last().unwrap(), &format!("patchgate collect {written}"));
    }
}

#[test]
fn tells_the_host_from_the_server_and_then_the_files() {
    let (github, gitlab) = ((".github/workflows/ci.yml", ""), (".gitlab-ci.yml", ""));
    let cases: &[(_, Files, _)] = &[
        ("https://gitlab.example/acme/github-tools.git", &[github], "GitLab"),
        ("https://gitlab-ci-token:secret@GitHub.example/acme/shop", &[gitlab], "GitHub"),
        ("ssh://git@code.example:2222/gitlab/shop.git", &[github], "GitHub"),
        ("", &[gitlab], "GitLab"),
    ];
    for (remote, files, host) in cases {
        project(remote, files).run(&["init"]).exits(0).prints(&format!("host   {host}"));
    }
    for files in [&[][..], &[github, gitlab]] {
        let project = project("code.example:github/shop", files);
        project.run(&["init"]).exits(2).logs("add --host github or --host gitlab");
        assert_eq!(new_files(&project), "");
        project.run(&["init", "--host", "GitHub"]).exits(0);
    }
}

#[test]
fn overwrites_nothing() {
    let project = on_github(&[(".patchgate.yaml", "mine"), (WORKFLOW, "mine")]);
    project.run(&["init"]).exits(0).prints("kept   .patchgate.yaml").prints("Nothing was written");
    assert_eq!(new_files(&project), "");
}

#[cfg(unix)]
#[test]
fn writes_through_no_link() {
    let project = on_github(&[(".github/workflows/ci.yml", "")]);
    for path in [".patchgate.yml", WORKFLOW] {
        std::os::unix::fs::symlink(project.outside("target"), project.root().join(path)).unwrap();
    }
    project.run(&["init"]).exits(0).prints("Nothing was written");
    assert!(!project.outside("target").exists());
}

#[test]
fn adds_no_second_gate() {
    let project = on_github(&[(".github/workflows/ci.yml", "steps:\r\n  - uses: acme/patchgate@v1\r\n")]);
    project.run(&["init"]).exits(0).prints("kept   .github/workflows/ci.yml");
    assert_eq!(new_files(&project), ".patchgate.yml");

    let project = on_github(&[(".github/workflows/ci.yml", "# - uses: acme/patchgate@v1\n")]);
    project.run(&["init", "--forks"]).exits(0).prints("wrote  .github/workflows/patchgate-gate.yml");
    project.commit("Add patchgate");
    project.run(&["init"]).exits(0).prints("Nothing was written");
}

#[test]
fn uses_the_default_branch_and_the_named_source_from_any_folder() {
    let project = Project::new();
    project.git(&["switch", "-q", "--orphan", "1.0"]);
    project.write("src/a.go", "").write("go.mod", "");
    let arguments = ["init", "--host", "github", "--from", "acme/tools"];
    let run = Run::of(project.command().current_dir(project.root().join("src")).args(arguments)).exits(0);
    assert_eq!(yaml(&project, WORKFLOW)["on"]["push"]["branches"][0], "1.0");
    assert!(text(&project, WORKFLOW).contains("uses: acme/tools/actions/setup@"));
    assert!(!(text(&project, WORKFLOW) + &run.stdout).contains("OWNER"));
}

#[test]
fn on_gitlab_an_existing_pipeline_is_left_to_the_user() {
    let fresh = project("git@gitlab.example:acme/shop.git", &[("go.mod", "")]);
    fresh.run(&["init"]).exits(0).prints("PATCHGATE_TOKEN");
    let job = &yaml(&fresh, ".gitlab-ci.yml")["test"];
    assert_eq!(
        (&job["image"], &job["script"][0]),
        (&"golang:1".into(), &"patchgate collect -- go test ./... || leave_to_patchgate".into())
    );
    assert!(text(&fresh, ".gitlab/patchgate.yml").contains(&format!("default: \"{}\"", env!("CARGO_PKG_VERSION"))));
    fresh.run(&["init"]).exits(0).prints("Nothing was written");

    let old = project("", &[("go.mod", ""), (".gitlab-ci.yml", "build: {script: make}\n")]);
    old.run(&["init"]).exits(0).prints("Merge the lines below").prints(&text(&fresh, ".gitlab-ci.yml"));
    assert_eq!(new_files(&old), ".gitlab/patchgate.yml\n.patchgate.yml");
}

#[test]
fn refuses_what_cannot_work() {
    let project = on_github(&[(".github", "a file")]);
    project.run(&["init", "--from", "acme/x@v1\n"]).exits(2).logs("OWNER/NAME");
    project.run(&["init", "--test", " "]).exits(2).logs("the command is empty");
    project.run(&["init", "--host", "gitlab", "--forks"]).exits(2).logs("--forks is for GitHub");
    project.git(&["init", "-q", "--bare", "../bare"]);
    project.run(&["init", "--repo", "../bare"]).exits(2).logs("a bare repository");
    assert_eq!(new_files(&project), "");
    project.run(&["init"]).exits(2).logs("cannot write .github/workflows/patchgate.yml");
}

#[test]
fn a_broken_manifest_is_named_and_not_guessed_at() {
    for (name, text) in [("pyproject.toml", "[project"), ("package.json", r#"{"devDependencies": {"jest": "30",}}"#)] {
        let project = on_github(&[(name, text)]);
        project.run(&["init"]).exits(2).logs(&format!("{name}: not "));
        assert_eq!(new_files(&project), "");
    }
}
