"""`locate` at scale, beside `reports`, which only reads the same files."""

import random
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from harness import Bench, Sample

FUNCTION_LINES, FILE_FUNCTIONS, SHARDS = 10, 25, 16
# Each test runs some of a core that all share, and some functions of its own.
CORE_CALLS, OWN_CALLS = 15, 25


@dataclass(frozen=True)
class Size:
    tests: int
    lines: int
    failing: int = 3
    faults: int = 1
    changed_files: int = 10
    long_line_bytes: int = 0


def run(bench: Bench) -> None:
    usual = Size(tests=5_000, lines=50_000)
    large = Size(tests=50_000, lines=500_000)
    measure(bench, "500 tests over 5,000 lines", Size(tests=500, lines=5_000))
    once = measure(bench, "5,000 tests over 50,000 lines", usual)
    tenfold = measure(bench, "50,000 tests over 500,000 lines", large)
    bench.compare("locate, ten times the tests and the lines", tenfold, "a tenth", once)
    measure(bench, "the same, 2,000 failing from 20 faults", replace(large, failing=2_000, faults=20))
    measure(bench, "a change of 10,000 files", replace(usual, changed_files=10_000))
    measure(bench, "a change with a 50 MB line", replace(usual, long_line_bytes=50_000_000))


def measure(bench: Bench, work: str, size: Size) -> Sample:
    folder = bench.scratch / f"{hash(size):x}"
    functions = size.lines // FUNCTION_LINES
    faulty = random.Random(0).sample(range(2 * CORE_CALLS, functions), size.faults)
    write_project(folder / "repo", size, faulty)
    write_reports(folder, size, faulty)
    inputs = [f"--repo={folder}/repo", f"--junit={folder}/*.xml", f"--coverage={folder}/*.info"]
    command = [str(bench.binary), "locate", *inputs, "--base=HEAD~", "--head=HEAD"]
    ours = bench.measure(command)
    answer = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    if not any(f"1. {path}:{line + FUNCTION_LINES - 2}" in answer for path, line in map(place, faulty)):
        raise SystemExit(f"{work}: no fault is first in:\n{answer}")
    bench.compare(f"locate, {work}", ours, "reports", bench.measure([bench.binary, "reports", *inputs]))
    return ours


def place(function: int) -> tuple[str, int]:
    """A function's file, and the line of its `def`."""
    return f"app/part_{function // FILE_FUNCTIONS}.py", function % FILE_FUNCTIONS * FUNCTION_LINES + 1


def source(function: int, edited: bool) -> str:
    body = [f"total = step_{function // 2}(value)", *(f"total += value * {factor}" for factor in range(6))]
    body += [f"total //= {1 + edited}", "return total"]
    return f"def step_{function}(value):\n" + "".join(f"    {statement}\n" for statement in body)


def write_project(repo: Path, size: Size, faulty: list[int]) -> None:
    """Two commits. The second edits the faulty functions, and one function in each of some other files."""
    files = max(size.lines // FUNCTION_LINES // FILE_FUNCTIONS, size.changed_files)
    edited = {*faulty, *range(0, size.changed_files * FILE_FUNCTIONS, FILE_FUNCTIONS)}

    def text(file: int, edits: set[int]) -> str:
        first = file * FILE_FUNCTIONS
        return "".join(source(function, function in edits) for function in range(first, first + FILE_FUNCTIONS))

    def commit(texts: Mapping[str, str]) -> str:
        header = "commit refs/heads/main\ncommitter bench <bench@example.com> 1600000000 +0000\ndata 0\n"
        return header + "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in texts.items())

    before = {place(file * FILE_FUNCTIONS)[0]: text(file, set()) for file in range(files)}
    after = {place(function)[0]: text(function // FILE_FUNCTIONS, edited) for function in edited}
    if size.long_line_bytes:
        after["app/table.py"] = f"TABLE = [{'1,' * (size.long_line_bytes // 2)}]"
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", repo], check=True)
    stream = commit(before) + commit(after)
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=stream, text=True, check=True)


@cache
def record(function: int) -> str:
    path, first = place(function)
    hits = "".join(f"DA:{line},1\n" for line in range(first + 1, first + FUNCTION_LINES))
    return f"SF:{path}\n{hits}end_of_record\n"


def write_reports(folder: Path, size: Size, faulty: list[int]) -> None:
    """JUnit and per-test LCOV for each shard."""
    draw, functions = random.Random(1), range(size.lines // FUNCTION_LINES)

    def calls(test: int) -> Iterable[int]:
        called = {*draw.sample(range(2 * CORE_CALLS), CORE_CALLS), *draw.sample(functions, OWN_CALLS)} - {*faulty}
        return sorted(called | {faulty[test % size.faults]} if test < size.failing else called)

    for shard in range(SHARDS):
        with (folder / f"{shard}.xml").open("w") as junit, (folder / f"{shard}.info").open("w") as lcov:
            junit.write('<testsuite name="bench">\n')
            for test in range(shard, size.tests, SHARDS):
                path, line = place(faulty[test % size.faults])
                trace = f"{path}:{line + FUNCTION_LINES - 1}: in step\nE   ValueError: {test}"
                failure = f"<failure>{trace}</failure>" if test < size.failing else ""
                junit.write(f'<testcase classname="tests.test_app" name="test_{test}">{failure}</testcase>\n')
                lcov.write(f"TN:tests.test_app::test_{test}\n{''.join(map(record, calls(test)))}")
            junit.write("</testsuite>\n")
