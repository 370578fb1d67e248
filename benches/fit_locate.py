#!/usr/bin/env python3
"""Fit the weights of `patchgate locate` on folders of cases, and print what each part adds. Needs SciPy.

Cases are as for cgan4fl.py, with "base" too. Each figure scores a project by weights that were fitted without it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from cgan4fl import Result, checkout, print_table
from harness import ROOT, Bench, Unavailable
from numpy.typing import NDArray
from scipy.optimize import minimize

Vector = NDArray[np.float64]
Weights = dict[str, float]

WEIGHTS = ROOT / "crates/locate/src/weights.json"
PARTS = {
    "coverage": ["spectrum", "spectrum_rank", "partial", "agreed", "unseen"],
    "the paths at conditions": ["guards_rarer", "skips_rarer", "never_skipped", "never_entered"],
    "the diff": ["written", "near_change", "breaks_old_test"],
    "the kind of edit": ["routine_edit", "one_token", "changed_branch", "changed_constant", "odd"],
    "stack traces": ["innermost", "guards_throw", "on_stack"],
    "the slice's distance": ["slice", "function_slice"],
    "the tests' names": ["name_in_statement", "name_in_function", "title_in_scope"],
    "the messages": ["name_in_message", "string_in_message"],
    "the statement's shape": ["size", "repeated", "has_twin", "pattern", "loops", "raises", "bystander"],
}
SIGNALS = [name for part in PARTS.values() for name in part]
# Beside per-test coverage these add nothing.
WHOLE_RUN_ONLY = ["on_stack", "function_slice"]
FOLDS = 5
# The strength of the quadratic penalty on the weights.
SHRINKAGE = 1.0
# A case whose fault no signal can find has only so much pull.
FLOOR = 1e-3
THRESHOLDS = (0.5, 0.6, 0.65, 0.7, 0.8, 0.9)
# As in crates/locate/src/confidence.rs.
MAX_CONFIDENT, ENOUGH_ALONE = 3, 0.05


@dataclass(frozen=True)
class Case:
    repo: str
    is_slip: bool
    faults: set[str]
    places: list[str]
    signals: dict[str, Vector]

    def matrix(self, names: Sequence[str]) -> Vector:
        return np.column_stack([self.signals[name] for name in names])

    def chances(self, weights: Weights) -> dict[str, float]:
        odds = np.exp((self.matrix(list(weights)) @ list(weights.values())).round(9))
        return dict(zip(self.places, odds / odds.sum(), strict=True))


Scored = list[tuple[Case, dict[str, float]]]


def json_output(*command: str | Path) -> bytes:
    return subprocess.run([*command, "--format=json"], stdout=subprocess.PIPE, check=True).stdout


def load(bench: Bench, folder: Path) -> dict[str, Case]:
    """A case's candidates with per-test coverage, and with the same coverage for the whole run."""
    case = json.loads((folder / "case.json").read_text())
    repo, per_test = checkout(bench, case), next(folder.glob("coverage.*"))

    def candidates(coverage: Path, left_out: Sequence[str]) -> Case:
        reports = [f"--junit={next(folder.glob('junit.*'))}", f"--coverage={coverage}"]
        found = json.loads(json_output(bench.binary, "locate", *repo, f"--base={case['base']}", *reports, "--signals"))
        signals = {name: np.array([one["signals"][name] for one in found]) for name in SIGNALS}
        signals |= {name: np.zeros(len(found)) for name in left_out}
        places = [f"{one['path']}:{one['line']}" for one in found]
        return Case(case["repo"], "slip" in case, set(case["faults"]), places, signals)

    return {
        "per_test": candidates(per_test, WHOLE_RUN_ONLY),
        "whole_run": candidates(for_whole_run(bench, repo[1], per_test), []),
    }


def for_whole_run(bench: Bench, repo: str | Path, per_test: Path) -> Path:
    """The same coverage as an LCOV report that does not tell the tests apart."""
    try:
        covered = json.loads(json_output(bench.binary, "reports", "--repo", repo, "--coverage", per_test))["covered"]
    except subprocess.CalledProcessError:
        # After a crash the report may list no line at all, and so is already as good as any.
        return per_test
    records = (f"SF:{path}\n" + "".join(f"DA:{line},1\n" for line in lines) for path, lines in covered.items())
    whole_run = bench.scratch / "whole-run.info"
    whole_run.write_text("".join(f"{record}end_of_record\n" for record in records))
    return whole_run


def fit(cases: Sequence[Case], names: Sequence[str]) -> Weights:
    """The weights under which a softmax over each case's candidates gives most to its faults."""
    cases = [case for case in cases if case.places]
    names = [name for name in names if any(case.signals[name].any() for case in cases)]
    signals = np.vstack([case.matrix(names) for case in cases])
    faulty = np.array([place in case.faults for case in cases for place in case.places])
    sizes = [len(case.places) for case in cases]
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = signals @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        found = np.add.reduceat(chances * faulty, starts)
        slope = chances * (np.repeat(found, sizes) - faulty) / np.repeat(found + FLOOR, sizes)
        penalty = SHRINKAGE * weights @ weights / 2
        return -np.log(found + FLOOR).sum() + penalty, signals.T @ slope + SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def score_unseen(cases: Sequence[Case], names: Sequence[str]) -> Scored:
    """Deals the projects into folds, and scores each fold by the weights that the others give."""
    largest_first = Counter(case.repo for case in cases).most_common()
    fold_of = {repo: rank % FOLDS for rank, (repo, _) in enumerate(largest_first)}
    weights = {
        fold: fit([case for case in cases if fold_of[case.repo] != fold], names) for fold in set(fold_of.values())
    }
    return [(case, case.chances(weights[fold_of[case.repo]]) if case.places else {}) for case in cases]


def report_thresholds(mode: str, scored: Scored) -> None:
    """How many real faults each value of `enough_to_annotate` would annotate, and how many of those rightly."""
    outcomes: list[tuple[float, bool]] = []
    for case, chances in scored:
        best = sorted(chances, key=chances.__getitem__, reverse=True)[:MAX_CONFIDENT]
        best = [place for place in best if chances[place] >= ENOUGH_ALONE]
        if not case.is_slip:
            outcomes.append((sum(chances[place] for place in best), not case.faults.isdisjoint(best)))
    rows = []
    for threshold in THRESHOLDS:
        annotated = [is_right for together, is_right in outcomes if together >= threshold]
        rows.append([str(threshold), str(len(annotated)), str(sum(annotated))])
    print_table([f"{mode}: threshold", f"Annotated, of {len(outcomes)} real faults", "Of those, right"], rows)


def tops(scored: Scored, slips: bool) -> str:
    results = [Result.of(chances, case.faults) for case, chances in scored if case.is_slip == slips]
    return " / ".join(f"{100 * fmean([result.chances[top] for result in results] or [0]):.1f}" for top in (0, 1))


def report_parts(mode: str, cases: Sequence[Case]) -> None:
    """The weighed signals alone, with all failures as one cause, fitted again without each part."""
    rows = []
    for label, left_out in {"everything": [], **{f"without {part}": names for part, names in PARTS.items()}}.items():
        scored = score_unseen(cases, [name for name in SIGNALS if name not in left_out])
        rows.append([label, tops(scored, slips=False), tops(scored, slips=True)])
    print_table([f"{mode}: Top-1 / Top-5, %", "Real faults", "Slips"], rows)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folders", type=Path, nargs="+", help="folders of cases from two or more repositories")
    options.add_argument("--clones", type=Path, required=True, help="a folder of clones, each named OWNER+NAME")
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    options.add_argument("--write", action="store_true", help=f"replace {WEIGHTS.relative_to(ROOT)}")
    args = options.parse_args()
    files = sorted(file for folder in args.folders for file in folder.resolve().glob("*/case.json"))
    if len({json.loads(file.read_text()).get("repo") for file in files}) < 2:
        options.error("the folders must hold cases from two or more repositories")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.bin.resolve(), Path(scratch), args.clones.resolve(), repeats=1)
        try:
            loaded = [load(bench, file.parent) for file in files]
        except Unavailable as problem:
            sys.exit(str(problem))
    cases = {mode: [case[mode] for case in loaded] for mode in loaded[0]}
    models = json.loads(WEIGHTS.read_text())
    for mode, some in cases.items():
        models[mode]["weights"] = fit(some, SIGNALS)
    text = json.dumps(models, indent=2) + "\n"
    print(text)
    if args.write:
        WEIGHTS.write_text(text)
    for mode, some in cases.items():
        report_thresholds(mode, score_unseen(some, SIGNALS))
        report_parts(mode, some)


if __name__ == "__main__":
    main()
