"""The GAN and the whole of `locate`, beside tuned PyTorch.

PATCHGATE_BENCH_TORCH names a Python interpreter that has torch and numpy.
"""

import json
import os
import random
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import ROOT, Bench, Sample, Unavailable

# One thread, and an allocator that keeps freed memory.
TUNING = {"OMP_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
FUNCTION_LINES, FILE_FUNCTIONS = 10, 25


@dataclass(frozen=True)
class Test:
    lines: dict[str, list[int]]
    failure: str | None = None


def run(bench: Bench) -> None:
    python = os.environ.get("PATCHGATE_BENCH_TORCH")
    if not python:
        raise Unavailable("set PATCHGATE_BENCH_TORCH to a Python interpreter that has torch and numpy")
    for columns in (200, 1000, 5000):
        for failing in (1, 8):
            training(bench, python, columns, failing)
    whole_command(bench, python, files=8, tests=300, calls=25, failing=2)
    whole_command(bench, python, files=200, tests=5000, calls=100, failing=8)


def training(bench: Bench, python: str, columns: int, failing: int) -> None:
    """Our whole process, against only the peer's training loop."""
    draw = random.Random(columns)
    # The first failing test runs the fewest lines, so the context is exactly its lines.
    rows = [range(1, columns + 1)]
    rows_after = (draw.sample(range(1, 2 * columns), columns + 1) for _ in range(failing + 9))
    tests = [
        Test({"app/main.py": sorted(row)}, "AssertionError" if index < failing else None)
        for index, row in enumerate([*rows, *rows_after])
    ]
    reports = write_reports(bench.scratch, tests)
    method = ["--preset=paper", "--context=executed", "--balance=gan", "--ranker=ochiai", "--epochs=1000"]
    ours = bench.measure([bench.binary, "locate", "--no-repo", *reports, *method], env={"RAYON_NUM_THREADS": "1"})
    peer = replace(run_peer(bench, python), **json.loads((bench.scratch / "times.json").read_text()))
    bench.compare(f"GAN, 1,000 epochs, K = {columns:,}, {failing} failing", ours, "PyTorch's training loop", peer)


def whole_command(bench: Bench, python: str, files: int, tests: int, calls: int, failing: int) -> None:
    """The default `locate`, with sources, a diff and frames, against a script that reads only the reports."""
    draw = random.Random(tests)
    functions = files * FILE_FUNCTIONS
    faulty = functions // 2
    # Tests share a core of functions, as in real suites.
    ran = [
        {*draw.sample(range(calls), calls // 2), *draw.sample(range(functions), calls // 2)} - {faulty}
        for _ in range(tests)
    ]
    path, line = place(faulty)
    failure = f"{path}:{line + 8}: in step_{faulty}\nE   ZeroDivisionError: division by zero"
    suite = [Test(lines_of(called | {faulty}), failure) for called in ran[:failing]]
    reports = write_reports(bench.scratch, [*suite, *(Test(lines_of(called)) for called in ran[failing:])])
    repo = write_project(bench.scratch / f"project-{files}", functions, faulty)
    ours = bench.measure([bench.binary, "locate", "--repo", repo, "--base=HEAD~", "--head=HEAD", *reports])
    work = f"locate, {tests:,} tests over {functions * FUNCTION_LINES:,} lines"
    bench.compare(work, ours, "Python with PyTorch", run_peer(bench, python))


def run_peer(bench: Bench, python: str) -> Sample:
    command = [python, str(ROOT / "benches/peers/torch_gan.py"), "junit.xml", "lcov.info", "times.json"]
    return bench.measure(command, env=TUNING, repeats=1)


def place(function: int) -> tuple[str, int]:
    """A function's file, and the line of its `def`."""
    return f"app/part_{function // FILE_FUNCTIONS}.py", function % FILE_FUNCTIONS * FUNCTION_LINES + 1


def lines_of(functions: Iterable[int]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for path, first in map(place, sorted(functions)):
        lines.setdefault(path, []).extend(range(first + 1, first + FUNCTION_LINES))
    return lines


def write_project(repo: Path, functions: int, faulty: int) -> Path:
    """Two commits. The second breaks the faulty function and edits a few others."""
    git = ["git", "-C", str(repo), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    (repo / "app").mkdir(parents=True)
    subprocess.run([*git, "init", "--quiet"], check=True)
    for edited in (set(), {faulty, *range(0, functions, 97)}):
        sources: dict[str, str] = {}
        for function in range(functions):
            body = [f"total = step_{function // 2}(value)", *(f"total += value * {factor}" for factor in range(6))]
            body += [f"total /= {int(function not in edited)}", "return total"]
            path = place(function)[0]
            text = f"def step_{function}(value):\n" + "".join(f"    {statement}\n" for statement in body)
            sources[path] = sources.get(path, "") + text
        for path, text in sources.items():
            (repo / path).write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message=Write the steps"], check=True)
    return repo


def write_reports(folder: Path, tests: Sequence[Test]) -> list[str]:
    """Writes JUnit and per-test LCOV, and returns the flags that name them."""
    with (folder / "junit.xml").open("w") as junit, (folder / "lcov.info").open("w") as lcov:
        junit.write('<testsuite name="bench">\n')
        for index, test in enumerate(tests):
            failure = f"<failure>{test.failure}</failure>" if test.failure else ""
            junit.write(f'<testcase classname="tests.test_app" name="test_{index}">{failure}</testcase>\n')
            lcov.write(f"TN:tests.test_app::test_{index}\n")
            for path, lines in test.lines.items():
                lcov.write(f"SF:{path}\n" + "".join(f"DA:{line},1\n" for line in lines) + "end_of_record\n")
        junit.write("</testsuite>\n")
    return [f"--junit={folder / 'junit.xml'}", f"--coverage={folder / 'lcov.info'}"]
