#!/usr/bin/env python3
"""Replay a pytest project's last commits: compare each with its parent's record, and with coverage.py's own totals."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import ROOT

TOLERANCE = 1e-9


def output_of(command: list[str | Path], folder: Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


def run_tests(repo: Path, source: str) -> float:
    """Leaves plain reports, and returns the share of lines that ran by coverage.py's own count."""
    env = {**os.environ, "PYTHONPATH": f"{repo}:{repo / 'src'}", "PYTHONDONTWRITEBYTECODE": "1"}
    coverage = [sys.executable, "-m", "coverage"]
    pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-o", "addopts=", "--junitxml=junit.xml"]
    measured_run = [*coverage, "run", f"--source={source}", *pytest]
    # Tests that fail still leave reports.
    subprocess.run(measured_run, cwd=repo, env=env, capture_output=True, check=False)
    # A project's settings may report only an installed copy, and may ask for a least total.
    reported = ["--include=*", "--fail-under=0"]
    output_of([*coverage, "xml", *reported, "-o", "coverage.xml"], repo)
    totals = json.loads(output_of([*coverage, "json", *reported, "-q", "-o", "-"], repo))["totals"]
    return float(100 * totals["covered_lines"] / totals["num_statements"])


def tests_that_ran(repo: Path) -> set[str]:
    cases = ElementTree.parse(repo / "junit.xml").iter("testcase")
    return {f"{case.get('classname')}::{case.get('name')}" for case in cases if case.find("skipped") is None}


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("clone", type=Path)
    options.add_argument("source", help="the folder that coverage.py measures")
    options.add_argument("--rev", default="HEAD", help="the last commit to replay")
    options.add_argument("--commits", type=int, default=50)
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    args = options.parse_args()
    listing = ["git", "rev-list", "--first-parent", "--reverse", f"-{args.commits + 1}", args.rev]
    commits = output_of([*listing], args.clone).split()
    equal, moved_deltas, removed, paired = 0, 0, 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        repo, records = Path(scratch) / "repo", Path(scratch) / "records"
        output_of(["git", "clone", "-q", "--no-checkout", args.clone.resolve(), repo], Path(scratch))
        output_of(["git", "remote", "remove", "origin"], repo)
        flags: list[str | Path] = ["--junit", "junit.xml", "--coverage", "coverage.xml", "--records", records]
        previous_total = None
        previous_tests: set[str] = set()
        for commit in commits:
            output_of(["git", "checkout", "-q", "-f", "-B", "main", commit], repo)
            output_of(["git", "clean", "-qfdx"], repo)
            total = run_tests(repo, args.source)
            tests = tests_that_ran(repo)
            if previous_total is not None:
                check = [args.bin.resolve(), "check", "--base", "HEAD~", "--head", "HEAD", "--format", "json", *flags]
                outcome = json.loads(output_of([*check, "--cache-dir", Path(scratch) / "cache"], repo))
                ours, own = outcome["coverage"]["delta"], total - previous_total
                equal += ours is not None and abs(ours - own) < TOLERANCE
                moved_deltas += own != 0
                gone = outcome["comparison"].get("removed", [])
                moved = sorted(previous_tests - tests - {*gone, *outcome["comparison"].get("newly_skipped", [])})
                removed += len(gone)
                paired += len(moved)
                print(f"{commit[:7]} delta {ours}, by coverage.py {own}; removed: {gone}; moved: {moved}", flush=True)
            output_of([args.bin.resolve(), "record", *flags], repo)
            previous_total, previous_tests = total, tests
    print(f"{equal} of {len(commits) - 1} deltas are equal, {moved_deltas} of them not 0")
    print(f"{removed} tests are reported as removed, and {paired} more were moved or renamed")
    return int(equal != len(commits) - 1)


if __name__ == "__main__":
    sys.exit(main())
