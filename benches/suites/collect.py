"""A green run under `collect`, beside the bare command and the same suite with the runner's usual coverage.

Needs the runners on PATH: `eval "$(.ci/runners --path pytest jest vitest mocha ava tape go cargo)"`.
RUNNER=pytest measures only the commands that start so.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import HEADER, Bench, Command, Unavailable

MODULES = 100
FUNCTIONS = 20
CALLED_MODULES = 10

Files = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Suite:
    """Every test calls into several modules. `rounds` sets how long a call takes.

    `warm_up` holds arguments that select next to no tests, to fill the build's cache. They go at `{}` in `usual`.
    """

    files: Callable[[int, int], Files]
    tests: int
    rounds: int
    command: str
    usual: str
    warm_up: str = ""


def calls(test: int) -> list[tuple[int, int]]:
    return [((test * 7 + step * 13) % MODULES, (test + step) % FUNCTIONS) for step in range(CALLED_MODULES)]


def modules(header: str, function: str) -> Iterator[tuple[int, str]]:
    for module in range(MODULES):
        yield module, header + "".join(function.replace("NUMBER", str(number)) for number in range(FUNCTIONS))


def cases(numbers: range, case: str, call: str, rounds: int) -> str:
    def body(test: int) -> str:
        return "".join(call.format(module=module, function=function, rounds=rounds) for module, function in calls(test))

    return "".join(case.replace("NUMBER", str(test)).replace("BODY", body(test)) for test in numbers)


def python(tests: int, rounds: int) -> Files:
    function = (
        "def fNUMBER(n):\n    t = 1\n    for i in range(n):\n        if i % 3:\n            t += i\n    return t\n"
    )
    yield "pytest.ini", "[pytest]\npythonpath = src\n"
    for module, text in modules("", function):
        yield f"src/m{module}.py", text
    imports = "".join(f"import m{module}\n" for module in range(MODULES))
    call = "    assert m{module}.f{function}({rounds})\n"
    for part in range(10):
        yield f"tests/test_{part}.py", imports + cases(range(part, tests, 10), "def test_NUMBER():\nBODY", call, rounds)


def javascript(tests: int, rounds: int) -> Files:
    function = "exports.fNUMBER = (n) => {\n let t = 1;\n for (let i = 0; i < n; i++)\n  if (i % 3)\n   t += i;\n return t;\n};\n"
    yield "package.json", "{}"
    for module, text in modules("", function):
        yield f"src/m{module}.js", text
    imports = "".join(f"const m{module} = require('../src/m{module}');\n" for module in range(MODULES))
    case, call = "test('NUMBER', () => {\nBODY});\n", "expect(m{module}.f{function}({rounds})).toBeTruthy();\n"
    for part in range(10):
        yield f"test/{part}.test.js", imports + cases(range(part, tests, 10), case, call, rounds)


def ecmascript(prelude: str) -> Callable[[int, int], Files]:
    """The JavaScript project as modules, for a runner whose `test` and `expect` the prelude supplies."""

    def files(tests: int, rounds: int) -> Files:
        for path, text in javascript(tests, rounds):
            text = re.sub(r"const (m\d+) = require\('(.*)'\)", r"import * as \1 from '\2.js'", text)
            text = text.replace("exports.", "export const ")
            yield path, prelude + text if path.startswith("test/") else text.replace("{}", '{"type": "module"}')

    return files


EXPECT = "import assert from 'assert';\nconst expect = (value) => ({ toBeTruthy: () => assert.ok(value) });\n"
vitest = ecmascript("import { expect, test } from 'vitest';\n")
mocha = ecmascript(EXPECT + "const test = it;\n")
WITH_PASS = "const test = (name, body) => define(name, async (t) => { body(); t.pass(); });\n"
ava = ecmascript(EXPECT + "import define from 'ava';\n" + WITH_PASS)
tape = ecmascript(EXPECT + "import define from 'tape';\n" + WITH_PASS)
node_test = ecmascript(EXPECT + "import { test } from 'node:test';\n")


def go(tests: int, rounds: int) -> Files:
    function = "func fNUMBER(n int) int {\nt := 1\nfor i := 0; i < n; i++ {\nif i%3 > 0 {\nt += i\n}\n}\nreturn t\n}\n"
    yield "go.mod", "module example.com/m\ngo 1.22\n"
    for module, text in modules("package m\n", function):
        yield f"m{module}.go", text.replace("func f", f"func m{module}f")
    case, call = "func TestNUMBER(t *testing.T) {\nBODY}\n", "if m{module}f{function}({rounds}) == 0 {{ t.Fail() }}\n"
    yield "m_test.go", 'package m\nimport "testing"\n' + cases(range(tests), case, call, rounds)


def rust(tests: int, rounds: int) -> Files:
    function = "pub fn fNUMBER(n: u64) -> u64 {\nlet mut t = 1;\nfor i in 0..n {\nif i % 3 > 0 {\nt += i;\n}\n}\nt\n}\n"
    yield "Cargo.toml", '[package]\nname = "m"\nedition = "2021"\n[lib]\ndoctest = false\n[workspace]\n'
    for module, text in modules("", function):
        yield f"src/m{module}.rs", text
    declarations = "".join(f"pub mod m{module};\n" for module in range(MODULES))
    case, call = "#[test]\nfn tNUMBER() {\nBODY}\n", "assert!(m{module}::f{function}({rounds}) > 0);\n"
    yield "src/lib.rs", declarations + cases(range(tests), case, call, rounds)


def with_llvm(command: str) -> str:
    return (
        f"rm -rf raw; RUSTFLAGS=-Cinstrument-coverage LLVM_PROFILE_FILE=raw/%p-%m.profraw {command} --target-dir own {{}}"
        " && llvm-profdata merge -sparse raw/* -o raw/all && llvm-cov export -format=lcov -instr-profile raw/all"
        " $(find own/debug/deps -type f -perm -u+x) >lcov.info"
    )


PYTEST = "pytest --cov=. --cov-report=xml --junitxml=junit.xml"
SUITES = [
    Suite(python, 200, 10_000, "pytest", PYTEST),
    Suite(python, 3000, 500, "pytest", PYTEST),
    Suite(javascript, 2000, 2000, "jest -i", "jest -i --coverage --coverageReporters=lcovonly {}", "-t none"),
    Suite(vitest, 2000, 2000, "vitest run", "vitest run --coverage --coverage.reporter=lcovonly"),
    Suite(mocha, 2000, 2000, "mocha", "c8 --reporter=lcovonly mocha"),
    Suite(ava, 2000, 2000, "ava", "c8 --reporter=lcovonly ava"),
    Suite(tape, 2000, 2000, "tape test/*.js", "c8 --reporter=lcovonly tape test/*.js"),
    Suite(node_test, 2000, 2000, "node --test", "c8 --reporter=lcovonly node --test"),
    Suite(
        go,
        1000,
        200_000,
        "go test -count=1",
        "go test -count=1 -coverpkg=./... -coverprofile=cover.out {}",
        "-run none",
    ),
    Suite(rust, 500, 40_000, "cargo nextest run", with_llvm("cargo nextest run"), "t499"),
]


def run(bench: Bench) -> None:
    chosen = [suite for suite in SUITES if suite.command.startswith(os.environ.get("RUNNER", ""))]
    tools = {suite.command.split()[0] for suite in chosen} | {suite.usual.split()[0] for suite in chosen}
    tools |= {"cargo-nextest", "llvm-cov"} if "cargo" in tools else set()
    if missing := sorted(tool for tool in tools if not shutil.which(tool)):
        raise Unavailable(f"{', '.join(missing)} not on PATH; see .ci/runners --path")
    print("\n| Command | Tests | Bare | Usual coverage | `collect` | To bare | To usual coverage |")
    print("| --- " * 7 + "|")
    for number, suite in enumerate(chosen):
        compare(bench, suite, bench.scratch / f"collect-{number}")
    print(f"\n{HEADER}")


def compare(bench: Bench, suite: Suite, project: Path) -> None:
    for path, text in suite.files(suite.tests, suite.rounds):
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    subprocess.run(["git", "init", "--quiet", project], check=True)
    if suite.files in (ava, tape):
        # Their tests import them, so they must be installed in the project.
        (project / "node_modules").symlink_to(Path(shutil.which(suite.command.split()[0]) or "").parent.parent)
    # Without bytecode files, no side's run warms another's.
    environment = {"PYTHONDONTWRITEBYTECODE": "1", "RUST_BACKTRACE": "0", "TMPDIR": os.fspath(bench.scratch)}

    def in_turn(arguments: str) -> list[float]:
        """CPU seconds of each side. They take turns, so that a busy spell of the machine meets all three."""
        bare = [*suite.command.split(), *arguments.split()]
        sides: list[Command] = [
            bare,
            ["sh", "-c", suite.usual.format(arguments)],
            [bench.binary, "collect", "--", *bare],
        ]
        return [bench.measure(side, cwd=project, env=environment, repeats=1).cpu_seconds for side in sides]

    if suite.warm_up:
        in_turn(suite.warm_up)
    rounds = [in_turn("") for _ in range(bench.repeats)]
    bare, usual, ours = (min(times) for times in zip(*rounds, strict=True))
    if not any(project.glob("patchgate-reports/*/coverage-*")):
        raise Unavailable(f"`collect -- {suite.command}` left no coverage")
    cells = (f"{bare:.2f} s", f"{usual:.2f} s", f"{ours:.2f} s", f"{ours / bare:.2f}x", f"{ours / usual:.2f}x")
    print(f"| `{suite.command}` | {suite.tests:,} | {' | '.join(cells)} |", flush=True)
