#!/usr/bin/env python3
"""Fit all the built-in weights of the risk score, or judge them on the repositories that were set aside.

risk_repositories.csv names the data. Each clone is named OWNER+NAME, and has its HEAD at the commit listed there.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
from fit_lines import report, shares
from harness import ROOT

PRIOR = ROOT / "crates/risk/src/prior.json"
BUILT = ROOT / "target/release"


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout


def clones(folder: Path, *uses: str) -> list[Path]:
    with (ROOT / "benches/risk_repositories.csv").open(newline="") as file:
        wanted = [row for row in csv.DictReader(file) if row["use"] in uses]
    paths = [folder.resolve() / row["repository"].replace("/", "+") for row in wanted]
    for row, path in zip(wanted, paths, strict=True):
        if not path.is_dir() or output("git", "-C", path, "rev-parse", "HEAD").strip() != row["commit"]:
            raise SystemExit(f"{path} must be a clone of {row['repository']} with its HEAD at {row['commit']}")
    return paths


def build(*targets: str) -> None:
    """The weights are compiled in, so each step needs a build with those of the steps before."""
    output("cargo", "build", "--release", *targets)


def write_rows(repositories: list[Path], folder: Path) -> list[Path]:
    build("--example", "risk_rows")
    files = [folder / f"{repository.name}.json" for repository in repositories]
    for repository, file in zip(repositories, files, strict=True):
        file.write_text(output(BUILT / "examples/risk_rows", repository))
    return files


def fit(folder: Path, scratch: Path) -> None:
    of_prior = clones(folder, "prior")
    rows = write_rows(of_prior + clones(folder, "trailers"), scratch)
    print(output(sys.executable, "benches/fit_szz.py", "--write", *rows))
    print(output(sys.executable, "benches/fit_lines.py", "--write", *rows[: len(of_prior)]))
    # The labels follow from the new SZZ weights, so the cache is of no more use.
    os.environ["PATCHGATE_CACHE_DIR"] = str(scratch / "second cache")
    build("--example", "fit_prior")
    PRIOR.write_text(output(BUILT / "examples/fit_prior", *of_prior))


def judge_changes(repositories: list[Path]) -> None:
    build("--bin", "patchgate")
    print(
        "| Repository | Changes | Needed a fix | ROC AUC | By added lines | PR AUC | By added lines | Calibration error |"
    )
    table = []
    for repository in repositories:
        replay = output(BUILT / "patchgate", "backtest", "--repo", repository, "--rev", "HEAD", "--format", "json")
        quality = json.loads(replay)["quality"]
        areas = [quality[ranking][area] for area in ("roc_auc", "pr_auc") for ranking in ("model", "lines_added")]
        table.append([*areas, quality["calibration_error"]])
        cells = " | ".join(f"{figure:.3f}" for figure in table[-1])
        print(f"| {repository.name.replace('+', '/')} | {quality['changes']} | {quality['buggy']} | {cells} |")
    print("| Mean | | | " + " | ".join(f"{figure:.3f}" for figure in np.mean(table, axis=0)) + " |")
    wins = sum(by_model > by_size for _, _, by_model, by_size, _ in table)
    print(f"By PR AUC, the score beats added lines on {wins} of {len(table)}.")


def judge_lines(files: list[Path]) -> None:
    by_model, by_length, shown, fixed_shown, any_shown = [], [], [], [], []
    for changes in filter(None, (json.loads(file.read_text())["changes"] for file in files)):
        fixed, is_shown, scores = (
            [np.array([line[name] for line in change]) for change in changes]
            for name in ("was_fixed", "is_shown", "score")
        )
        lengths = [np.array([line["signals"]["length"] for line in change]) for change in changes]
        by_model.append(shares(list(zip(scores, fixed, strict=True))))
        by_length.append(shares(list(zip(lengths, fixed, strict=True))))
        found = [np.mean(flags[labels]) for flags, labels in zip(is_shown, fixed, strict=True)]
        shown.append(fmean(map(np.mean, is_shown)))
        fixed_shown.append(fmean(found))
        any_shown.append(fmean(share > 0 for share in found))
    report("by length", by_length)
    report("the line model", by_model)
    print(
        f"The passages are {fmean(shown):.1%} of the average change, with {fmean(fixed_shown):.1%} of its fixed lines."
    )
    print(f"They have at least one in {fmean(any_shown):.1%} of changes.")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("task", choices=["fit", "judge"])
    options.add_argument("--clones", type=Path, required=True, help="the folder of the clones")
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PATCHGATE_CACHE_DIR"] = str(Path(scratch) / "cache")
        if args.task == "fit":
            fit(args.clones, Path(scratch))
        else:
            aside = clones(args.clones, "aside")
            judge_changes(aside)
            judge_lines(write_rows(aside, Path(scratch)))


if __name__ == "__main__":
    main()
