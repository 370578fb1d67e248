"""actionlint, zizmor, shellcheck and the hosts' schemas, on all that users copy."""

import re
from pathlib import Path

from ruamel.yaml import YAML
from world import BINARY, ROOT, World, write

ACTIONS = [ROOT / "action.yml", *ROOT.glob("actions/*/action.yml")]
GITLAB_EXAMPLE = ROOT / "examples/workflows/gitlab-ci.yml"
WORKFLOWS = sorted({*ROOT.glob("examples/workflows/**/*.yml"), *ROOT.glob(".github/workflows/*")} - {GITLAB_EXAMPLE})
OWN_WORKFLOW = """
on: pull_request
jobs:
  api:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [macos-latest, ubuntu-latest], go: ["1.20", "1.9"], module: [orders, mail]}}
    services: {db: {image: "postgres@sha256:0000000000000000000000000000000000000000000000000000000000000000"}}
    steps:
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with: {go-version: "${{ matrix.go }}", cache: "${{ hashFiles('go.sum', matrix.go) != '' }}"}
      - {run: go test ./..., working-directory: "${{ matrix.module }}"}
      - run: go test ./shared | tee log
  web:
    runs-on: ubuntu-latest
    steps: [run: npx jest]
"""
PROJECTS = [
    {},
    {".github/workflows/ci.yml": OWN_WORKFLOW},
    {"api/go.mod": "", "api/a_test.go": "", "web/Gemfile": "rspec", "web/.ruby-version": "3.4", "web/spec/a.rb": ""},
    {"pyproject.toml": "[project]\nname = 'shop'\n[project.optional-dependencies]\ntest = []\n"},
    {"conftest.py": "", "poetry.lock": "", ".python-version": "3.13"},
    {"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": ""},
    {"package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": ""},
    {"go.mod": ""},
    {"Cargo.toml": "", ".config/nextest.toml": ""},
    {"pom.xml": ""},
    {"build.gradle": "jacoco", "gradlew": ""},
    {"CMakeLists.txt": ""},
    {"phpunit.xml": "", "composer.json": ""},
    {".rspec": "", ".ruby-version": "3.4"},
]
ZIZMOR = """
rules:
  # patchgate's own commit cannot be known to its examples. Every other action must be pinned by one.
  unpinned-uses: {config: {policies: {OWNER/patchgate/*: ref-pin, '*': hash-pin}}}
  # actionlint refuses the form that this asks for.
  self-repository: {disable: true}
  # `init` installs what a project's own lock file lacks.
  adhoc-packages: {ignore: [patchgate.yml]}
"""


def written_by_init(world: World, host: str, pattern: str) -> list[Path]:
    found: list[Path] = []
    for files in PROJECTS:
        folder = world.new_folder("init")
        write(folder, files)
        world.git("init", cwd=folder)
        world.run(BINARY, "init", "--host", host, cwd=folder).exits(0)
        world.run(BINARY, "policy", "check", cwd=folder).exits(0)
        (path,) = folder.glob(pattern)
        found.append(path)
    return found


def test_github_files_lint(world: World) -> None:
    workflows = WORKFLOWS + written_by_init(world, "github", ".github/workflows/patchgate.yml")
    write(world.folder, {"zizmor.yml": ZIZMOR})
    world.run("actionlint", *workflows).exits(0)
    settings = ("--offline", "--strict-collection", "--config", world.folder / "zizmor.yml")
    world.run("zizmor", *settings, *workflows, *ACTIONS).exits(0)
    world.run("check-jsonschema", "--builtin-schema", "vendor.github-workflows", *workflows).exits(0)
    world.run("check-jsonschema", "--builtin-schema", "vendor.github-actions", *ACTIONS).exits(0)
    world.run(BINARY, "policy", "check", ROOT / ".patchgate.yml", ROOT / ".github/jobs.yml").exits(0)


def test_the_examples_use_the_actions_as_they_are(world: World) -> None:
    """actionlint checks inputs and outputs only of an action in the same repository."""
    source = world.small_source()
    world.git("init", cwd=source)
    for path in WORKFLOWS:
        text = re.sub(rf"OWNER/patchgate/?(\S*)@v{world.version()}\b", r"./\1", path.read_text())
        assert "OWNER/patchgate" not in text, f"{path} names another version"
        write(source, {f".github/workflows/{path.name}": text})
    world.run("actionlint", "-shellcheck=", cwd=source).exits(0)


def test_gitlab_files_lint(world: World) -> None:
    # The schema's checker reads neither a second document nor inputs.
    header, jobs = (ROOT / "templates/patchgate.yml").read_text().split("\n---\n")
    yaml = YAML(typ="safe")
    inputs = yaml.load(header)["spec"]["inputs"]
    jobs = re.sub(r"\$\[\[ inputs\.(\S+) \]\]", lambda found: inputs[found[1]]["default"], jobs)
    write(world.folder, {"header.yml": header, "jobs.yml": jobs})
    pipelines = [world.folder / "header.yml", world.folder / "jobs.yml", GITLAB_EXAMPLE]
    pipelines += written_by_init(world, "gitlab", ".gitlab-ci.yml")
    world.run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", *pipelines).exits(0)

    parsed = yaml.load(jobs)
    script = "\n".join(parsed[".patchgate-install"]["before_script"] + parsed["patchgate"]["script"])
    write(world.folder, {"job.sh": script})
    world.run("shellcheck", "--shell=sh", world.folder / "job.sh").exits(0)
