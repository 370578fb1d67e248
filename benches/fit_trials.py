"""Fits the weights with which reverts and edits change a ranking, and scores them with each project left out.

Usage: benches/fit_trials.py FOLDER... [--write]

Each folder holds a JSON file for each case, with `project`, `faults` (as `path:line`), `trials` (the run's
`trials.json`) and `without` (the suspects of `patchgate locate --top 0`, with the file's statements emptied).
"""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).parent.parent / "crates/locate/src/trial_weights.json"
EFFECTS = {"failed-alike": "failed_alike", "failed-otherwise": "failed_otherwise", "passed-without": "passed_without"}
PASSES = ["edit_passed", "revert_passed", "revert_passed_with_others", "spares_neighbours", "fix"]
NAMES = ["reports", *EFFECTS.values(), *PASSES]
IS_PASS = np.isin(NAMES, ["passed_without", *PASSES])
LONE_REVERT, JOINT_REVERT = NAMES.index("revert_passed"), NAMES.index("revert_passed_with_others")
# Keeps a weight near nothing where few cases speak for it.
RIDGE = 0.3
STEPS = 600

Vector = NDArray[np.float64]


@dataclass
class Case:
    project: str
    corpus: str
    # A row of NAMES for each suspect.
    signals: Vector
    is_faulty: NDArray[np.bool_]
    causes: NDArray[np.int64]


def observations(tried: dict[str, Any]) -> list[str]:
    """As `gain` in crates/locate/src/trials.rs reads them."""
    seen = [EFFECTS[tried["effect"]]] if tried["effect"] in EFFECTS else ["edit_passed"] * bool(tried["edit"])
    if tried["revert"]:
        seen.append("revert_passed_with_others" if tried["revert"]["others"] else "revert_passed")
    return seen + [name for name in ("spares_neighbours", "fix") if tried.get(name)]


def read_case(file: Path, unranked: float) -> Case | None:
    record = json.loads(file.read_text())
    if not record.get("without"):
        return None
    scores = {f"{suspect['path']}:{suspect['line']}": suspect["score"] for suspect in record["without"]}
    tried = {f"{entry['path']}:{entry['line']}": entry for entry in reversed(record["trials"]["statements"])}
    scores |= {place: unranked for place, entry in tried.items() if entry["revert"] and place not in scores}
    signals = np.zeros((len(scores), len(NAMES)))
    for row, (place, score) in enumerate(scores.items()):
        signals[row, 0] = math.log(max(score, 1e-12))
        for name in observations(tried[place]) if place in tried else []:
            signals[row, NAMES.index(name)] = 1
    cause_of = {f"{suspect['path']}:{suspect['line']}": suspect["cause"] for suspect in record["without"]}
    is_faulty = np.array([place in record["faults"] for place in scores])
    causes = np.array([cause_of.get(place, 0) for place in scores])
    return Case(record["project"], file.parent.name, signals, is_faulty, causes)


def softmax(values: Vector) -> Vector:
    powers: Vector = np.exp(values - values.max())
    return powers / float(powers.sum())


def without_trials() -> Vector:
    return np.array([float(name == "reports") for name in NAMES])


def fit(cases: list[Case]) -> Vector:
    """The weights that give the faulty lines the most probability, by gradient ascent."""
    cases = [case for case in cases if case.is_faulty.any() and case.signals[:, 1:].any()]
    weights = without_trials()
    for _ in range(STEPS):
        gradient = -RIDGE * (weights - without_trials())
        for case in cases:
            faulty = case.signals[case.is_faulty]
            gradient += softmax(faulty @ weights) @ faulty - softmax(case.signals @ weights) @ case.signals
        # The logarithm of a score spans far more than the other signals do, so it takes smaller steps.
        weights += gradient / len(cases) * np.where(without_trials() > 0, 0.1, 1.5)
        # Few cases show each kind of pass, and chance must not make one count against a line.
        weights[IS_PASS] = weights[IS_PASS].clip(min=0)
        # Here an edit that passes takes a lone revert's credit. Where no edits run, the revert must still count.
        weights[LONE_REVERT] = max(weights[LONE_REVERT], weights[JOINT_REVERT])
    return weights


def fused(case: Case, weights: Vector) -> Vector:
    """As `rescore` in crates/locate/src/trials.rs: the suspects of each cause that was tried keep their total score."""
    scores: Vector = np.exp(case.signals[:, 0])
    for cause in set(case.causes[case.signals[:, 1:].any(axis=1)]):
        own = case.causes == cause
        scores[own] = softmax(case.signals[own] @ weights) * scores[own].sum()
    return scores


def top_one(case: Case, weights: Vector) -> float:
    """Ties count as if shuffled."""
    scores = fused(case, weights)
    return float(case.is_faulty[np.isclose(scores, scores.max(), rtol=1e-9, atol=0)].mean())


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folders", nargs="+", type=Path)
    options.add_argument("--write", action="store_true", help="store the weights that all cases give")
    arguments = options.parse_args()
    stored = json.loads(WEIGHTS.read_text())
    files = [file for folder in arguments.folders for file in sorted(folder.glob("*.json"))]
    cases = [case for file in files if (case := read_case(file, stored["unranked"]))]

    projects = {case.project for case in cases}
    left_out = {project: fit([case for case in cases if case.project != project]) for project in projects}
    for corpus in sorted({case.corpus for case in cases}):
        own = [case for case in cases if case.corpus == corpus]
        before = [top_one(case, without_trials()) for case in own]
        after = [top_one(case, left_out[case.project]) for case in own]
        error = stdev(late - early for early, late in zip(before, after, strict=True)) / math.sqrt(len(own))
        print(
            f"{corpus}: {len(own)} cases, Top-1 {fmean(before):.1%} without trials and {fmean(after):.1%} with them; "
            f"the gain's standard error is {error:.1%}"
        )

    fitted = {name: round(float(weight), 2) for name, weight in zip(NAMES, fit(cases), strict=True)}
    print(fitted)
    if arguments.write:
        WEIGHTS.write_text(json.dumps(stored | fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
