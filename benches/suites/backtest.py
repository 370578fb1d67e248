"""`backtest` beside `git log -p`, and `train --preset paper` beside the same loop in scikit-learn."""

import importlib.util
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Unavailable

SMALL, LARGE = "pallets/click", "openvswitch/ovs"
PAPER, FIRST, LAST = "apache/zookeeper", 501, 1000
POLICY = """\
version: 1
rules:
  - {id: risky, when: risk.percentile >= 90, require: approvals.count >= 2}
  - {id: small, require: change.added <= 400}
  - {id: tested, when: "change.files.exists(f, f.kind == 'source')", require: "change.files.exists(f, f.kind == 'test')"}
  - {id: finished, each: line, require: "!line.text.contains('TODO')"}
"""


def run(bench: Bench) -> None:
    policy = bench.scratch / "policy.yml"
    policy.write_text(POLICY)
    forget = partial(shutil.rmtree, bench.cache, ignore_errors=True)
    for name in (SMALL, LARGE):
        repo = bench.clone(name)
        log = bench.measure(["git", "-C", repo, "log", "-p"])
        replay: list[str | Path] = [bench.binary, "backtest", "--repo", repo, "--rev", "HEAD", "--policy", policy]
        bench.compare(f"`backtest`, no cache: {name}", bench.measure(replay, before=forget), "`git log -p`", log)
        bench.compare(f"`backtest` again: {name}", bench.measure(replay), "`git log -p`", log)

    if importlib.util.find_spec("sklearn") is None:
        raise Unavailable("scikit-learn is not installed; run `pip install scikit-learn`")
    repo = bench.clone(PAPER)
    labels = buggy_commits(bench, repo)
    for classifier in ("bayes", "svm"):
        flags = ["--classifier", classifier, "--revisions", f"{FIRST}-{LAST}", "--labels", str(labels)]
        ours = bench.measure([bench.binary, "train", "--repo", repo, "--preset", "paper", *flags], before=forget)
        script = ROOT / "benches/peers/sklearn_selection.py"
        peer = bench.measure([sys.executable, script, repo, str(FIRST), str(LAST), classifier, labels], repeats=1)
        bench.compare(f"`train --preset paper --classifier {classifier}`: {PAPER}", ours, "scikit-learn", peer)


def buggy_commits(bench: Bench, repo: Path) -> Path:
    """Both sides learn from one list, since the peer traces no fixes."""
    where: list[str | Path] = ["--repo", repo, "--rev", "HEAD", "--cache-dir", bench.cache, "--format", "json"]
    # Only the labels are wanted, and a fixed model spares the fits.
    model = bench.scratch / "model.json"
    subprocess.run([bench.binary, "train", *where, "--output", model], capture_output=True, check=True)
    everything: list[str | Path] = ["--since", "1970-01-01", "--model", model]
    printed = subprocess.run([bench.binary, "backtest", *where, *everything], capture_output=True, check=True)
    shas = [change["sha"] for change in json.loads(printed.stdout)["changes"] if change["needed_fix"]]
    labels = bench.scratch / "labels.csv"
    labels.write_text("\n".join(["bug", *shas]) + "\n")
    return labels
