#!/usr/bin/env python3
"""Fit the weights with which `patchgate trace` chooses among the commits that a fix's lines point to. Needs SciPy.

It reads the files that `crates/risk/examples/risk_rows.rs` writes, and learns from fixes that name their bug.
Each figure that it prints scores a repository by weights that were fitted without it.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from harness import ROOT
from numpy.typing import NDArray
from scipy.optimize import minimize

Vector = NDArray[np.float64]

WEIGHTS = ROOT / "crates/risk/src/history/clues.json"
# A revert removes just what its commit wrote, so more of them teach nothing.
MOST_REVERTS = 5
# No repository weighs more than this many fixes.
MOST_WEIGHT = 150
# A repository with fewer trailers is learned from, but gets no figure.
LEAST_TRAILERS = 30
PENALTY = 1.0
LEAST_CONFIDENCE = 0.25
LEAST_SHARE_OF_BEST = 0.6


@dataclass
class Fixes:
    """The candidates of many fixes, one row each."""

    clues: Vector
    is_stated: Vector
    fix_of_row: NDArray[np.int64]
    # For each fix.
    stated: Vector
    is_revert: NDArray[np.bool_]
    repository: NDArray[np.str_]

    def sums(self, rows: Vector) -> Vector:
        return np.bincount(self.fix_of_row, rows, len(self.stated)).astype(np.float64)


def read(files: list[Path]) -> tuple[list[str], Fixes]:
    fixes = []
    for file in files:
        found = [fix | {"repository": file.stem} for fix in json.loads(file.read_text())["stated_fixes"]]
        fixes += [fix for fix in found if not fix["is_revert"]]
        fixes += [fix for fix in found if fix["is_revert"]][-MOST_REVERTS:]
    rows = [(at, candidate) for at, fix in enumerate(fixes) for candidate in fix["candidates"]]
    return list(rows[0][1]["clues"]), Fixes(
        clues=np.array([list(candidate["clues"].values()) for _, candidate in rows]),
        is_stated=np.array([candidate["is_stated"] for _, candidate in rows], dtype=float),
        fix_of_row=np.array([at for at, _ in rows]),
        stated=np.array([fix["stated"] for fix in fixes], dtype=float),
        is_revert=np.array([fix["is_revert"] for fix in fixes]),
        repository=np.array([fix["repository"] for fix in fixes]),
    )


def fit(fixes: Fixes, without: str = "") -> Vector:
    """A multinomial logit. Where no candidate is the stated commit, the right choice is "none of them"."""
    _, place, sizes = np.unique(fixes.repository, return_inverse=True, return_counts=True)
    weight = np.minimum(1, MOST_WEIGHT / sizes[place]) * (fixes.repository != without)
    truth = fixes.is_stated / np.maximum(1, fixes.sums(fixes.is_stated))[fixes.fix_of_row]
    row_weight = weight[fixes.fix_of_row]

    def loss(weights: Vector) -> tuple[float, Vector]:
        log_odds = fixes.clues @ weights
        odds = np.exp(log_odds)
        total = 1 + fixes.sums(odds)
        value = weight @ np.log(total) - (row_weight * truth) @ log_odds + PENALTY / 2 * weights @ weights
        errors = row_weight * (odds / total[fixes.fix_of_row] - truth)
        return float(value), errors @ fixes.clues + PENALTY * weights

    return np.array(minimize(loss, np.zeros(fixes.clues.shape[1]), jac=True, method="L-BFGS-B").x)


def f1(fixes: Fixes, weights: Vector, repository: str) -> float:
    """Over pairs of a fix and a bug, for the repository's trailers."""
    odds = np.exp(fixes.clues @ weights)
    best = np.zeros(len(fixes.stated))
    np.maximum.at(best, fixes.fix_of_row, odds)
    least = np.maximum(LEAST_CONFIDENCE * (1 + fixes.sums(odds)), LEAST_SHARE_OF_BEST * best)
    is_judged = (fixes.repository == repository) & ~fixes.is_revert
    is_named = (odds >= least[fixes.fix_of_row]) & is_judged[fixes.fix_of_row]
    return float(2 * fixes.is_stated[is_named].sum() / (is_named.sum() + fixes.stated[is_judged].sum()))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("rows", nargs="+", type=Path, help="one file for each repository")
    options.add_argument("--write", action="store_true", help=f"replace {WEIGHTS.relative_to(ROOT)}")
    args = options.parse_args()
    names, fixes = read(args.rows)
    print(f"{(~fixes.is_revert).sum()} trailers and {fixes.is_revert.sum()} reverts")
    figures = []
    for repository, trailers in zip(*np.unique(fixes.repository[~fixes.is_revert], return_counts=True), strict=True):
        if trailers >= LEAST_TRAILERS:
            figures.append(f1(fixes, fit(fixes, without=repository), repository))
            print(f"{repository:40} {trailers:5} trailers   F1 {figures[-1]:.3f}")
    print(f"mean F1 {fmean(figures):.3f}")
    if args.write:
        clues = {name: round(float(weight), 3) for name, weight in zip(names, fit(fixes), strict=True)}
        model = {"clues": clues, "least_confidence": LEAST_CONFIDENCE, "least_share_of_best": LEAST_SHARE_OF_BEST}
        WEIGHTS.write_text(json.dumps(model, indent=2) + "\n")


if __name__ == "__main__":
    main()
