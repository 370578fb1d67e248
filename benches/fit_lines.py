#!/usr/bin/env python3
"""Fit the line model behind "read first". Needs scikit-learn.

It reads the files that `crates/risk/examples/risk_rows.rs` writes. The model only has to order the lines of one change,
so it learns from pairs: a line that was fixed later, and one of the same change that was not. Tokens are selected by
gain ratio, and a linear SVM weighs them beside the other signals. Each figure that it prints scores a repository by
weights that were fitted without it.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from harness import ROOT
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

Vector = NDArray[np.float64]
Places = NDArray[np.int64]
Change = list[dict[str, Any]]

WEIGHTS = ROOT / "crates/risk/src/lines.json"
# The newest of each repository, so that none outweighs the rest.
MOST_CHANGES = 50
MOST_PAIRS = 60
# A rarer token belongs to one project, and says nothing of the next.
LEAST_REPOSITORIES = 8
LEAST_SIGHTINGS = 100
KEPT_SHARE = 0.1
SVM_C = 1e-4
# Near 0, a squared hinge's margin is about half the log-odds.
LOG_ODDS_PER_MARGIN = 2
TOP_SHARE = 0.2
FOLDS = 3


@dataclass
class Lines:
    """The lines of many changes, one row each."""

    signal_names: list[str]
    token_names: list[str]
    signals: Vector
    tokens: Any
    was_fixed: NDArray[np.bool_]
    # For each repository, the rows of each change.
    changes: list[list[Places]]


def read(files: list[Path]) -> Lines:
    signals, token_lists, changes = [], [], []
    was_fixed: list[bool] = []
    signal_names: list[str] = []
    repositories_with: Counter[str] = Counter()
    for file in files:
        found: list[Change] = json.loads(file.read_text())["changes"][:MOST_CHANGES]
        repositories_with.update({token for change in found for line in change for token in line["tokens"]})
        places = []
        for change in found:
            places.append(len(was_fixed) + np.arange(len(change)))
            signal_names = list(change[0]["signals"])
            signals += [list(line["signals"].values()) for line in change]
            token_lists += [line["tokens"] for line in change]
            was_fixed += [line["was_fixed"] for line in change]
        changes += [places] if places else []
    vectorizer = DictVectorizer()
    common = ({token: 1 for token in line if repositories_with[token] >= LEAST_REPOSITORIES} for line in token_lists)
    tokens = vectorizer.fit_transform(common)
    return Lines(signal_names, vectorizer.feature_names_, np.array(signals), tokens, np.array(was_fixed), changes)


def pairs(lines: Lines, changes: list[Places]) -> tuple[Places, Places]:
    """Fixed lines, and for each a sound one. A fix that rewrites many lines is still one bug, so it gets few more."""
    random = np.random.default_rng(0)
    fixed, sound = [], []
    for rows in changes:
        is_fixed = lines.was_fixed[rows]
        count = min(MOST_PAIRS, int(12 * np.sqrt(is_fixed.sum())))
        fixed.append(random.choice(rows[is_fixed], count))
        sound.append(random.choice(rows[~is_fixed], count))
    return np.concatenate(fixed), np.concatenate(sound)


def gain_ratios(in_fixed: Vector, in_sound: Vector, each: int) -> Vector:
    """For tokens seen so often among `each` fixed lines and as many sound ones."""

    def entropy(one: Vector, other: Vector) -> Vector:
        share = one / np.maximum(one + other, 1)
        return np.array(entr(share) + entr(1 - share))

    seen, unseen = in_fixed + in_sound, 2 * each - in_fixed - in_sound
    left = (seen * entropy(in_fixed, in_sound) + unseen * entropy(each - in_fixed, each - in_sound)) / (2 * each)
    return np.where(seen >= LEAST_SIGHTINGS, (np.log(2) - left) / np.maximum(entropy(seen, unseen), 1e-9), 0)


def fit(lines: Lines, repositories: list[list[Places]], kept_share: float) -> tuple[Vector, Vector]:
    """The weights of the signals, and of the tokens. A token that was not selected has 0."""
    fixed, sound = pairs(lines, [change for changes in repositories for change in changes])
    in_fixed, in_sound = (np.ravel(lines.tokens[rows].sum(axis=0)) for rows in (fixed, sound))
    kept = np.argsort(-gain_ratios(in_fixed, in_sound, len(fixed)))[: int(kept_share * len(lines.token_names))]
    table = sparse.hstack([sparse.csr_matrix(lines.signals), lines.tokens[:, kept]], format="csr")
    # An SVM needs two classes, so every other pair is turned round.
    signs = np.resize([1.0, -1.0], len(fixed))
    svm = LinearSVC(C=SVM_C, fit_intercept=False, dual=False)
    weights = LOG_ODDS_PER_MARGIN * svm.fit(sparse.diags(signs) @ (table[fixed] - table[sound]), signs).coef_[0]
    of_tokens = np.zeros(len(lines.token_names))
    of_tokens[kept] = weights[len(lines.signal_names) :]
    return weights[: len(lines.signal_names)], of_tokens


def caught(scores: Vector, was_fixed: NDArray[np.bool_]) -> float:
    """The fixed lines in the top fifth of one change. Lines that tie share what room there is."""
    _, tier, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    room = np.clip((TOP_SHARE * len(scores) - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)
    return float(room[tier][was_fixed].sum())


def shares(changes: list[tuple[Vector, NDArray[np.bool_]]]) -> tuple[float, float]:
    """Of one repository: the share of all its fixed lines that are caught, and the mean share in a change."""
    hits = np.array([caught(scores, was_fixed) for scores, was_fixed in changes])
    fixed = np.array([was_fixed.sum() for _, was_fixed in changes])
    return float(hits.sum() / fixed.sum()), float((hits / fixed).mean())


def report(name: str, figures: list[tuple[float, float]]) -> None:
    of_all, in_a_change = (fmean(column) for column in zip(*figures, strict=True))
    print(f"{name:24} the top fifth has {of_all:.1%} of all fixed lines, and {in_a_change:.1%} in the average change")


def cross_validate(lines: Lines, kept_share: float) -> list[tuple[float, float]]:
    figures = []
    for fold in range(FOLDS):
        others = [changes for at, changes in enumerate(lines.changes) if at % FOLDS != fold]
        of_signals, of_tokens = fit(lines, others, kept_share)
        scores = lines.signals @ of_signals + lines.tokens @ of_tokens
        figures += [
            shares([(scores[rows], lines.was_fixed[rows]) for rows in own]) for own in lines.changes[fold::FOLDS]
        ]
    return figures


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("rows", nargs="+", type=Path, help="one file for each repository")
    options.add_argument("--write", action="store_true", help=f"replace {WEIGHTS.relative_to(ROOT)}")
    args = options.parse_args()
    lines = read(args.rows)
    print(
        f"{len(lines.was_fixed)} lines of {sum(map(len, lines.changes))} changes in {len(lines.changes)} repositories"
    )
    length = lines.signals[:, lines.signal_names.index("length")]
    report("by length", [shares([(length[rows], lines.was_fixed[rows]) for rows in own]) for own in lines.changes])
    report("without tokens", cross_validate(lines, 0))
    report("the model", cross_validate(lines, KEPT_SHARE))
    if args.write:
        of_signals, of_tokens = (weights.round(3).tolist() for weights in fit(lines, lines.changes, KEPT_SHARE))
        model = {
            "signals": dict(zip(lines.signal_names, of_signals, strict=True)),
            "tokens": {token: weight for token, weight in zip(lines.token_names, of_tokens, strict=True) if weight},
        }
        WEIGHTS.write_text(json.dumps(model, indent=2) + "\n")


if __name__ == "__main__":
    main()
