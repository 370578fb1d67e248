"""A record of 100,000 tests and 500,000 lines: its size, and what comparing with it adds to a check."""

import random
import shutil
import subprocess
from pathlib import Path

from harness import Bench

TESTS, FILES, LINES_PER_FILE = 100_000, 2_000, 250
RUNS = 3


def git(repo: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=repo, check=True, capture_output=True, text=True).stdout


def write_reports(repo: Path, seed: int, package: str, removed: int) -> None:
    """Names are four of 5,000 random words, so that they compress no better than real ones. Times and hits are random."""
    naming, chance = random.Random(0), random.Random(seed)
    words = ["".join(naming.choices("abcdefghijklmnopqrstuvwxyz", k=naming.randint(3, 9))) for _ in range(5_000)]
    with (repo / "junit.xml").open("w") as out:
        out.write("<testsuite>")
        for test in range(TESTS - removed):
            name, seconds = "_".join(naming.choices(words, k=4)), chance.expovariate(20)
            out.write(f'<testcase classname="{package}.test_m{test // 50}" name="test_{name}" time="{seconds:.3f}"/>\n')
        out.write("</testsuite>")
    with (repo / "lcov.info").open("w") as out:
        for file in range(FILES):
            hits = "".join(f"DA:{line},{int(chance.random() < 0.8)}\n" for line in range(1, LINES_PER_FILE + 1))
            out.write(f"SF:src/m{file}.py\n{hits}end_of_record\n")


def run(bench: Bench) -> None:
    repo, records, no_records = bench.scratch / "repo", bench.scratch / "records", bench.scratch / "none"
    (repo / "src").mkdir(parents=True)
    for file in range(FILES):
        (repo / f"src/m{file}.py").write_text(f"x = {file}\n" * LINES_PER_FILE)
    (repo / ".gitignore").write_text("junit.xml\nlcov.info\n")
    git(repo, "init", "-q", "-b", "main")
    git(repo, "add", "-A")
    for seed in range(RUNS):
        git(repo, "commit", "-q", "--allow-empty", "-m", "work")
        write_reports(repo, seed, "tests", removed=0)
        recording = bench.measure([bench.binary, "record", "--records", records], cwd=repo, repeats=1)
    size = max(path.stat().st_size for path in records.iterdir())
    bench.report(f"Record {TESTS:,} tests and {FILES * LINES_PER_FILE:,} lines in {size / 1e6:.1f} MB", recording)

    git(repo, "switch", "-q", "-c", "feature")
    (repo / "src/m0.py").write_text("x = -1\n" * LINES_PER_FILE)
    git(repo, "commit", "-q", "-a", "-m", "change")
    for work, package in (("100 tests removed", "tests"), ("100 removed and all others moved", "checks")):
        write_reports(repo, RUNS, package, removed=100)
        compared = bench.measure([bench.binary, "check", "--records", records], cwd=repo)
        alone = bench.measure([bench.binary, "check", "--records", no_records], cwd=repo)
        added = compared.cpu_seconds - alone.cpu_seconds
        bench.compare(f"Check with {work}, {added:.2f} s more CPU time", compared, "without a record", alone)
    shutil.rmtree(repo)
