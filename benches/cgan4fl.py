#!/usr/bin/env python3
"""Run the CGAN4FL paper's experiment on a folder of cases, and print its tables. Needs SciPy.

A case is a folder with junit.*, coverage.* (per test) and case.json: {"faults": ["path:line", ...]}. If case.json also
has "repo" (OWNER/NAME), "head" and "overlay" ({"from": commit, "paths": [tests to take from it]}), the context is a
slice of those sources. Otherwise it is the lines of the failing test that ran the fewest. In place of "overlay" a case
may have "slip" ({"path", "line", "start", "end", "text"}), which replaces some bytes of one line of the head.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, inf
from pathlib import Path
from statistics import fmean, median
from typing import Any

from harness import ROOT, Bench, Unavailable
from scipy.stats import wilcoxon

RANKERS = {
    "ochiai": "Ochiai",
    "dstar": "DStar",
    "barinel": "Barinel",
    "gp02": "GP02",
    "mlp": "MLP-FL",
    "cnn": "CNN-FL",
    "rnn": "RNN-FL",
}
# Each variant's --balance, and whether it keeps only the context's columns.
VARIANTS = {
    "plain": ("none", False),
    "resampled": ("resample", False),
    "undersampled": ("undersample", False),
    "GAN": ("gan", False),
    "context": ("none", True),
    "GAN + context": ("gan", True),
}
TOPS = (1, 5, 10)
Scores = dict[str, float]


class Untraced(Exception):
    """No failing test of a case ran a measured line, so the method has nothing to work on."""


@dataclass(frozen=True)
class Result:
    """Where one run put a case's faults. Ties count as if shuffled."""

    first_rank: float
    average_rank: float
    chances: tuple[float, ...]

    @staticmethod
    def of(scores: Scores, faults: set[str]) -> "Result":
        found = [scores[fault] for fault in faults if fault in scores]
        if not found:
            return Result(len(scores) + 1, len(scores) + 1, (0.0,) * len(TOPS))
        places = {
            score: (sum(s > score for s in scores.values()), list(scores.values()).count(score)) for score in found
        }
        (above, tied), hits = places[max(found)], found.count(max(found))
        draws = (min(max(top - above, 0), tied) for top in TOPS)
        return Result(
            first_rank=above + (tied + 1) / (hits + 1),
            average_rank=fmean(places[score][0] + (places[score][1] + 1) / 2 for score in found),
            chances=tuple(1 - comb(tied - hits, drawn) / comb(tied, drawn) for drawn in draws),
        )


def checkout(bench: Bench, case: dict[str, Any]) -> list[str | Path]:
    """Flags that name the case's sources, committed in a scratch repository that borrows the clone's objects."""
    repo = Path(tempfile.mkdtemp(dir=bench.scratch))

    def git(*arguments: str, stdin: str = "") -> str:
        command = ["git", "-C", str(repo), "-c", "user.name=bench", "-c", "user.email=bench@example.com", *arguments]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    git("init", "--quiet", "--bare")
    (repo / "objects/info/alternates").write_text(f"{bench.clone(case['repo']) / 'objects'}\n")
    git("read-tree", case["head"])
    if slip := case.get("slip"):
        show = ["git", "-C", str(repo), "show", f"{case['head']}:{slip['path']}"]
        lines = subprocess.check_output(show).split(b"\n")
        line = lines[slip["line"] - 1]
        lines[slip["line"] - 1] = line[: slip["start"]] + slip["text"].encode() + line[slip["end"] :]
        (repo / "slipped").write_bytes(b"\n".join(lines))
        entries = f"100644 blob {git('hash-object', '-w', '--no-filters', 'slipped')}\t{slip['path']}"
    else:
        entries = git("ls-tree", "-r", case["overlay"]["from"], "--", *case["overlay"]["paths"])
    git("update-index", "--index-info", stdin=entries)
    head = git("commit-tree", git("write-tree"), "-p", case["head"], "-m", "Change")
    git("update-ref", "HEAD", head)
    return ["--repo", repo, "--head", head]


def run_case(bench: Bench, folder: Path, rankers: Sequence[str], extra: Sequence[str]) -> dict[tuple[str, str], Result]:
    case = json.loads((folder / "case.json").read_text())
    sources, context = (checkout(bench, case), "slice") if "repo" in case else (["--no-repo"], "executed")
    reports = ["--junit", next(folder.glob("junit.*")), "--coverage", next(folder.glob("coverage.*"))]
    command = [bench.binary, "locate", *sources, *reports, "--preset=paper", "--top=0", "--format=json", *extra]

    def locate(ranker: str, balance: str, in_context: bool) -> Scores:
        choices = [f"--ranker={ranker}", f"--balance={balance}", f"--context={context if in_context else 'none'}"]
        done = subprocess.run([*map(str, command), *choices], capture_output=True, text=True, check=False)
        if "needs per-test coverage of a failing test" in done.stderr:
            raise Untraced
        if done.returncode:
            sys.exit(f"{folder.name} with {' '.join(choices)}: {done.stderr}")
        return {f"{found['path']}:{found['line']}": found["score"] for found in json.loads(done.stdout)["suspects"]}

    # Every run is judged on the same lines: those that it leaves out tie at the bottom.
    unlisted = dict.fromkeys(locate("ochiai", *VARIANTS["plain"]), -inf)
    return {
        (ranker, variant): Result.of(unlisted | locate(ranker, *choices), set(case["faults"]))
        for ranker in rankers
        for variant, choices in VARIANTS.items()
    }


def comparison(ours: Sequence[Result], theirs: Sequence[Result]) -> str:
    """Cases won and lost by first rank, and the two-sided Wilcoxon signed-rank test."""
    gains = [other.first_rank - one.first_rank for one, other in zip(ours, theirs, strict=True)]
    if not (gains := [round(gain, 6) for gain in gains if round(gain, 6)]):
        return "same"
    return f"{sum(gain > 0 for gain in gains)}:{sum(gain < 0 for gain in gains)}, p = {wilcoxon(gains).pvalue:.2g}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def report(cases: Sequence[dict[tuple[str, str], Result]], rankers: Sequence[str]) -> None:
    ranks, tests = [], []
    pairs = [("GAN", "plain"), *(("GAN + context", other) for other in ("plain", "resampled", "GAN", "context"))]
    for ranker in rankers:
        results = {variant: [case[ranker, variant] for case in cases] for variant in VARIANTS}
        plain = fmean(result.first_rank for result in results["plain"])
        for variant, ours in results.items():
            first = [result.first_rank for result in ours]
            tops = [100 * fmean(chances) for chances in zip(*(result.chances for result in ours), strict=True)]
            figures = [*tops, fmean(first), median(first), fmean(result.average_rank for result in ours)]
            ranks.append(
                [RANKERS[ranker], variant, *(f"{x:.1f}" for x in figures), f"{100 * fmean(first) / plain:.0f}"]
            )
        tests.append([RANKERS[ranker], *(comparison(results[ours], results[theirs]) for ours, theirs in pairs)])
    print_table(["Ranker", "Data", *(f"Top-{top}" for top in TOPS), "MFR", "Median", "MAR", "RImp"], ranks)
    print_table(["Ranker", *(f"{ours} against {theirs}" for ours, theirs in pairs)], tests)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folder", type=Path, help="a folder of cases")
    options.add_argument("--cases", nargs="+", metavar="NAME", help="only these cases (default: all)")
    options.add_argument("--rankers", nargs="+", choices=RANKERS, default=list(RANKERS))
    options.add_argument("--ranker-epochs", type=int, help="the neural rankers' epochs (default: as published)")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    options.add_argument("--clones", type=Path, help="a folder of clones, each named OWNER+NAME")
    args = options.parse_args()
    names = args.cases or sorted(file.parent.name for file in args.folder.glob("*/case.json"))
    if missing := [name for name in names if not (args.folder / name / "case.json").is_file()]:
        options.error(f"{args.folder} has no case named {', '.join(missing)}")
    if not names:
        options.error(f"no folder in {args.folder} has a case.json")
    extra = [f"--seed={args.seed}", *([f"--ranker-epochs={args.ranker_epochs}"] if args.ranker_epochs else [])]
    cases = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.bin.resolve(), Path(scratch), args.clones and args.clones.resolve(), repeats=1)
        for name in names:
            try:
                cases.append(run_case(bench, args.folder / name, args.rankers, extra))
            except Untraced:
                print(f"Left out: {name}, where no failing test has coverage.\n")
            except Unavailable as problem:
                sys.exit(f"{name}: {problem}")
            print(f"{name}: {os.times().children_user + os.times().children_system:.0f} CPU s so far", file=sys.stderr)
    if not cases:
        sys.exit("every case was left out")
    report(cases, args.rankers)


if __name__ == "__main__":
    main()
