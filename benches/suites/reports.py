"""Reading JUnit beside junitparser, and per-test LCOV beside `lcov --summary`."""

import importlib.util
import random
import shutil
import sys
from pathlib import Path

from harness import ROOT, Bench, Sample, Unavailable

FILES = 2_500
LINES_PER_FILE = 200
FILES_PER_TEST = 25
# lcov needs minutes and gigabytes for the large file, so it is stopped once it has taken this many times as long.
PATIENCE = 15
OUTPUT = "INFO request id=7f3a path=/orders?page=2&amp;size=50 -&gt; 200 in 12 ms, cache warm, pool 3 of 16\n"


def write_junit(path: Path, tests: range, output_lines: int) -> None:
    with path.open("w") as out:
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n<testsuites><testsuite name="bench">\n')
        for test in tests:
            failure = '<failure message="wanted 3">trace</failure>' if test % 5_000 == 7 else ""
            output = f"<system-out>{OUTPUT * output_lines}</system-out>" if output_lines else ""
            out.write(
                f'<testcase classname="suite{test // 50}" name="test{test}" time="0.01">{failure}{output}</testcase>\n'
            )
        out.write("</testsuite></testsuites>\n")


def write_lcov(path: Path, tests: range) -> None:
    """Each test runs about 2,000 of 500,000 lines, in 20 kB."""
    chance = random.Random(tests.start)
    bodies = [
        "".join(
            f"DA:{line},{chance.randint(1, 20)}\n" for line in sorted(chance.sample(range(1, LINES_PER_FILE + 1), 84))
        )
        for _ in range(500)
    ]
    with path.open("w") as out:
        for test in tests:
            out.write(f"TN:suite{test // 50}_test{test}\n")
            for file in chance.sample(range(FILES), FILES_PER_TEST):
                out.write(f"SF:/ci/src/part{file // 50}/file{file}.c\n{chance.choice(bodies)}end_of_record\n")


def run(bench: Bench) -> None:
    if importlib.util.find_spec("junitparser") is None:
        raise Unavailable("run `pip install junitparser lxml`")
    if shutil.which("lcov") is None:
        raise Unavailable("install lcov")
    junit, lcov = bench.scratch / "junit.xml", bench.scratch / "lcov.info"
    read: list[str | Path] = [bench.binary, "reports", "--no-repo", "--junit", junit]
    ours: dict[int, Sample] = {}
    for cases in (10_000, 100_000):
        write_junit(junit, range(cases), output_lines=20)
        ours[cases] = bench.measure(read)
        peer = bench.measure([sys.executable, ROOT / "benches/peers/junitparser_count.py", junit])
        bench.compare(f"Read {cases:,} JUnit cases, {megabytes(junit)}", ours[cases], "junitparser", peer)
    bench.compare("Read ten times the JUnit", ours[100_000], "a tenth", ours[10_000])
    for tests in (500, 5_000, 50_000):
        write_junit(junit, range(tests), output_lines=0)
        write_lcov(lcov, range(tests))
        ours[tests] = bench.measure([*read, "--coverage", lcov])
        if tests != 5_000:
            work = f"Read LCOV of {tests:,} tests, {megabytes(lcov)}"
            bench.compare(work, ours[tests], *summarise(bench, lcov, max(30, PATIENCE * ours[tests].seconds)))
    bench.compare("Read ten times the LCOV", ours[50_000], "a tenth", ours[5_000])


def summarise(bench: Bench, report: Path, seconds: float) -> tuple[str, Sample]:
    """If lcov is stopped, the speed-up is a lower bound."""
    script = f'timeout {seconds:.3f} lcov --summary "$0" || [ $? = 124 ]'
    sample = bench.measure(["sh", "-c", script, report], repeats=1)
    return "lcov --summary" + (", stopped unfinished" if sample.seconds >= seconds else ""), sample


def megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"
