#!/usr/bin/env python3
"""Fit the weights of `patchgate locate` on folders of cases, and print what each part adds. Needs SciPy.

Cases are as for cgan4fl.py, with "base" too. Every figure leaves one repository out of the fit and scores that one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from cgan4fl import Result, checkout, print_table
from harness import ROOT, Bench, Unavailable
from numpy.typing import NDArray
from scipy.optimize import minimize  # type: ignore[import-untyped]

Vector = NDArray[np.float64]
Weights = dict[str, float]

WEIGHTS = ROOT / "src/locate/weights.json"
PARTS: dict[str, list[str]] = {}
# Weights are drawn towards 0, or towards these where the cases say little.
PRIORS: Weights = {}
SHRINKAGE = 1.0
# A case whose fault no signal can find has only so much pull.
FLOOR = 1e-3


@dataclass(frozen=True)
class Case:
    folder: str
    repo: str
    faults: set[str]
    places: list[str]
    signals: dict[str, Vector]

    def matrix(self, names: Sequence[str]) -> Vector:
        return np.column_stack([self.signals[name] for name in names])

    def result(self, weights: Weights) -> Result:
        scores = (self.matrix(list(weights)) @ list(weights.values())).round(9)
        return Result.of(dict(zip(self.places, scores, strict=True)), self.faults)


def load(bench: Bench, folder: Path) -> dict[str, Case]:
    """A case's candidates with per-test coverage, and with the same coverage for the whole run."""
    case = json.loads((folder / "case.json").read_text())
    repo, per_test = checkout(bench, case), next(folder.glob("coverage.*"))

    def ask(*arguments: str | Path) -> Any:
        return json.loads(subprocess.run([bench.binary, *arguments], stdout=subprocess.PIPE, check=True).stdout)

    def candidates(coverage: Path) -> Case:
        reports = ["--junit", str(next(folder.glob("junit.*"))), "--coverage", str(coverage)]
        found = ask("locate", "--signals", *repo, "--base", case["base"], *reports)
        places = [f"{one['path']}:{one['line']}" for one in found]
        signals = {name: np.array([one["signals"][name] for one in found]) for part in PARTS.values() for name in part}
        return Case(folder.parent.name, case["repo"], set(case["faults"]), places, signals)

    covered = ask("reports", *repo[:2], "--coverage", per_test, "--format=json")["covered"]
    records = (f"SF:{path}\n" + "".join(f"DA:{line},1\n" for line in lines) for path, lines in covered.items())
    whole_run = bench.scratch / "whole-run.info"
    whole_run.write_text("".join(f"{record}end_of_record\n" for record in records))
    return {"per_test": candidates(per_test), "whole_run": candidates(whole_run)}


def fit(cases: Sequence[Case], names: Sequence[str]) -> Weights:
    """The weights under which a softmax over each case's candidates gives most to its faults."""
    cases = [case for case in cases if case.places]
    signals = np.vstack([case.matrix(names) for case in cases])
    faulty = np.array([place in case.faults for case in cases for place in case.places])
    sizes = [len(case.places) for case in cases]
    starts, prior = np.cumsum([0, *sizes[:-1]]), np.array([PRIORS.get(name, 0.0) for name in names])

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = signals @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        found = np.add.reduceat(chances * faulty, starts)
        slope = chances * (np.repeat(found, sizes) - faulty) / np.repeat(found + FLOOR, sizes)
        pull = SHRINKAGE * (weights - prior)
        return -np.log(found + FLOOR).sum() + pull @ (weights - prior) / 2, signals.T @ slope + pull

    best = minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-7).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def held_out(cases: Sequence[Case], names: Sequence[str]) -> list[str]:
    """Top-1 and Top-5 for each folder of cases."""
    repos = {case.repo for case in cases}
    weights = {repo: fit([case for case in cases if case.repo != repo], names) for repo in repos}
    cells = []
    for folder in dict.fromkeys(case.folder for case in cases):
        chances = [case.result(weights[case.repo]).chances for case in cases if case.folder == folder]
        cells.append(" / ".join(f"{100 * fmean(one[top] for one in chances):.1f}" for top in (0, 1)))
    return cells


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folders", nargs="+", type=Path, help="folders of cases from two or more repositories")
    options.add_argument("--clones", type=Path, required=True, help="a folder of clones, each named OWNER+NAME")
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    options.add_argument("--write", action="store_true", help=f"replace {WEIGHTS.relative_to(ROOT)}")
    args = options.parse_args()
    files = [file for folder in args.folders for file in sorted(folder.resolve().glob("*/case.json"))]
    if len({json.loads(file.read_text()).get("repo") for file in files}) < 2:
        options.error("the folders must hold cases from two or more repositories")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.bin.resolve(), Path(scratch), args.clones.resolve(), repeats=1)
        try:
            loaded = [load(bench, file.parent) for file in files]
        except Unavailable as problem:
            sys.exit(str(problem))
    cases = {mode: [case[mode] for case in loaded] for mode in loaded[0]}

    def row(label: str, left_out: Sequence[str]) -> list[str]:
        names = [name for part in PARTS.values() for name in part if name not in left_out]
        return [label, *(cell for some in cases.values() for cell in held_out(some, names))]

    header = ["Top-1 / Top-5, %", *(f"{folder.resolve().name}, {mode}" for mode in cases for folder in args.folders)]
    print_table(header, [row("everything", []), *(row(f"without {part}", names) for part, names in PARTS.items())])
    everything = [name for part in PARTS.values() for name in part]
    text = json.dumps({mode: fit(some, everything) for mode, some in cases.items()}, indent=2) + "\n"
    print(text, end="")
    if args.write:
        WEIGHTS.write_text(text)


if __name__ == "__main__":
    main()
