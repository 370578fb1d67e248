#!/usr/bin/env python3
"""Fit the weights of `patchgate locate` on a folder of cases, and print what each part adds. Needs SciPy.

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
from scipy.optimize import minimize

Vector = NDArray[np.float64]
Weights = dict[str, float]

WEIGHTS = ROOT / "crates/locate/src/weights.json"
PARTS = {
    "coverage": ["spectrum", "spectrum_rank", "partial", "agreed", "not_run", "widely_used"],
    "the diff": ["changed", "rewritten", "near_change", "breaks_old_test"],
    "stack traces": ["innermost", "guards_throw", "on_stack", "function_on_stack", "innermost_names"],
    "the slice's distance": ["slice"],
    "shared words": ["name_nearby", "name_in_function", "title_in_scope", "check_words"],
    "the statement's shape": ["size", "branch", "raises", "inert", "describes"],
}
SIGNALS = [name for part in PARTS.values() for name in part]
# Beside per-test coverage these add nothing.
WHOLE_RUN_ONLY = ["on_stack", "name_in_function"]
# Weights are drawn towards 0, or towards these, for what is usual in a pull request and rare among mined faults.
PRIORS = {
    "breaks_old_test": 2.0,
    "not_run": -1.5,
    "partial": -1.5,
    "agreed": 3.0,
    "widely_used": -0.5,
    "guards_throw": 1.0,
    "innermost": 0.5,
}
SHRINKAGE = 1.0
# A case whose fault no signal can find has only so much pull.
FLOOR = 1e-3


@dataclass(frozen=True)
class Case:
    mode: str
    repo: str
    faults: set[str]
    places: list[str]
    signals: dict[str, Vector]
    command: list[str | Path]

    def matrix(self, names: Sequence[str]) -> Vector:
        return np.column_stack([self.signals[name] for name in names])

    def result(self, weights: Weights) -> Result:
        scores = (self.matrix(list(weights)) @ list(weights.values())).round(9)
        return Result.of(dict(zip(self.places, scores, strict=True)), self.faults)


def ask(*command: str | Path) -> bytes:
    return subprocess.run([*command, "--format=json"], stdout=subprocess.PIPE, check=True).stdout


def load(bench: Bench, folder: Path) -> dict[str, Case]:
    """A case's candidates with per-test coverage, and with the same coverage for the whole run."""
    case = json.loads((folder / "case.json").read_text())
    repo, per_test = checkout(bench, case), next(folder.glob("coverage.*"))

    def candidates(mode: str, coverage: Path) -> Case:
        reports = [f"--junit={next(folder.glob('junit.*'))}", f"--coverage={coverage}"]
        command: list[str | Path] = [bench.binary, "locate", *repo, f"--base={case['base']}", *reports]
        found = json.loads(ask(*command, "--signals"))
        signals = {name: np.array([one["signals"][name] for one in found]) for name in SIGNALS}
        return Case(mode, case["repo"], set(case["faults"]), list(map(place, found)), signals, command)

    covered = json.loads(ask(bench.binary, "reports", *repo[:2], "--coverage", per_test))["covered"]
    records = (f"SF:{path}\n" + "".join(f"DA:{line},1\n" for line in lines) for path, lines in covered.items())
    whole_run = bench.scratch / f"{folder.name}.info"
    whole_run.write_text("".join(f"{record}end_of_record\n" for record in records))
    return {"per_test": candidates("per_test", per_test), "whole_run": candidates("whole_run", whole_run)}


def place(suspect: dict[str, Any]) -> str:
    return f"{suspect['path']}:{suspect['line']}"


def fit(cases: Sequence[Case], names: Sequence[str]) -> Weights:
    """The weights under which a softmax over each case's candidates gives most to its faults."""
    cases = [case for case in cases if case.places]
    names = [name for name in names if cases[0].mode == "whole_run" or name not in WHOLE_RUN_ONLY]
    names = [name for name in names if any(case.signals[name].any() for case in cases)]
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

    best = minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def fit_without_each(cases: Sequence[Case], names: Sequence[str]) -> dict[str, Weights]:
    """For each repository, the weights that the others give."""
    return {repo: fit([case for case in cases if case.repo != repo], names) for repo in {case.repo for case in cases}}


def tops(results: Sequence[Result]) -> str:
    return " / ".join(f"{100 * fmean(result.chances[top] for result in results):.1f}" for top in (0, 1))


def report_parts(cases: dict[str, list[Case]]) -> None:
    """The weighed signals alone, with all failures as one cause, fitted again without each part."""

    def cell(cases: Sequence[Case], left_out: Sequence[str]) -> str:
        weights = fit_without_each(cases, [name for name in SIGNALS if name not in left_out])
        return tops([case.result(weights[case.repo]) for case in cases])

    variants = {"everything": [], **{f"without {part}": names for part, names in PARTS.items()}}
    rows = [[label, *(cell(some, names) for some in cases.values())] for label, names in variants.items()]
    print_table(["Top-1 / Top-5, %", *cases], rows)


def report_command(cases: dict[str, list[Case]], scratch: Path) -> None:
    """The command itself, causes and annotations included."""
    weights = {mode: fit_without_each(some, SIGNALS) for mode, some in cases.items()}

    def row(mode: str, *flags: str) -> list[str]:
        results, annotations = [], []
        for case in cases[mode]:
            (scratch / "weights.json").write_text(json.dumps({one: weights[one][case.repo] for one in weights}))
            answer = ask(*case.command, "--top=0", f"--weights={scratch}/weights.json", *flags)
            suspects = json.loads(answer)["suspects"]
            results.append(Result.of({place(suspect): suspect["score"] for suspect in suspects}, case.faults))
            if confident := [place(suspect) for suspect in suspects if suspect["confident"]]:
                annotations.append(not case.faults.isdisjoint(confident[:3]))
        shares = len(annotations) / len(results), fmean(annotations or [0])
        return [" ".join([mode, *flags]), tops(results), *(f"{100 * share:.0f}" for share in shares)]

    rows = [*map(row, cases), row("per_test", "--balance=none"), row("per_test", "--causes=1")]
    print_table(["Run", "Top-1 / Top-5, %", "Annotated, %", "Of those, right, %"], rows)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folder", type=Path, help="a folder of cases from two or more repositories")
    options.add_argument("--clones", type=Path, required=True, help="a folder of clones, each named OWNER+NAME")
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    options.add_argument("--write", action="store_true", help=f"replace {WEIGHTS.relative_to(ROOT)}")
    args = options.parse_args()
    files = sorted(args.folder.resolve().glob("*/case.json"))
    if len({json.loads(file.read_text()).get("repo") for file in files}) < 2:
        options.error(f"{args.folder} must hold cases from two or more repositories")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.bin.resolve(), Path(scratch), args.clones.resolve(), repeats=1)
        try:
            loaded = [load(bench, file.parent) for file in files]
        except Unavailable as problem:
            sys.exit(str(problem))
        cases = {mode: [case[mode] for case in loaded] for mode in loaded[0]}
        text = json.dumps({mode: fit(some, SIGNALS) for mode, some in cases.items()}, indent=2) + "\n"
        print(text)
        if args.write:
            WEIGHTS.write_text(text)
        report_command(cases, bench.scratch)
        report_parts(cases)


if __name__ == "__main__":
    main()
