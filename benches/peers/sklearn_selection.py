"""The paper's change classification, scripted with git and scikit-learn: `REPO FIRST LAST bayes|svm LABELS`.

It does less than patchgate: no SZZ (LABELS lists the buggy commits), no complexity metrics or file counts, and
only the published protocol.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB
from sklearn.svm import LinearSVC

TERM = re.compile(r"\w+|[-+*/%=!<>&|^~?:]+")
CODE = (".c", ".h", ".cpp", ".cc", ".java", ".py", ".js", ".sh", ".pl")
MOST_FILES = 100


def git(repo: str, *args: str, stdin: str = "") -> str:
    command = ["git", "-C", repo, *args]
    return subprocess.run(command, input=stdin.encode(), capture_output=True, check=True).stdout.decode("latin-1")


def changes(repo: str, commits: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The commit and the terms of each change to a file of code."""
    layout = "--format=%x01%H %ae %ad%n%B"
    options = ["--stdin", "--no-walk", "-p", "-U0", "--full-index", "--date=format:%H %a", layout]
    found = []
    for entry in ("\n" + git(repo, "log", *options, stdin="\n".join(commits))).split("\n\x01")[1:]:
        head, *files = entry.split("\ndiff --git ")
        first, _, message = head.partition("\n")
        sha, *metadata = first.split()
        shared = metadata + [f"log:{term}" for term in set(re.findall(r"\w+", message.lower()))]
        for file in files if len(files) <= MOST_FILES else []:
            blob = re.search(r"^index \w+\.\.(?!0{40})(\w+)", file, re.MULTILINE)
            if blob and file.partition("\n")[0].endswith(CODE):
                lines = file.partition("\n@@")[2].split("\n")
                sides = {sign: " ".join(line[1:] for line in lines if line[:1] == sign) for sign in "+-"}
                delta = [f"{sign}:{term}" for sign, text in sides.items() for term in set(TERM.findall(text))]
                found.append((sha, blob[1], shared + delta))
    blobs, at = git(repo, "cat-file", "--batch", stdin="".join(f"{blob}\n" for _, blob, _ in found)), 0
    for sha, _, terms in found:
        start = blobs.index("\n", at) + 1
        at = start + int(blobs[at:start].split()[2]) + 1
        yield sha, terms + [f"source:{term}" for term in set(TERM.findall(blobs, start, at))]


def bits(*counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The entropy of these counts, times their sum."""
    total = sum(counts)
    return np.asarray(xlogy(total, total) - sum(xlogy(count, count) for count in counts))


def main() -> None:
    repo, first, last, classifier, labels = sys.argv[1:]
    commits = git(repo, "rev-list", "--no-merges", "--topo-order", "--reverse", "HEAD").split()
    shas, documents = zip(*changes(repo, commits[int(first) - 1 : int(last)]), strict=True)
    is_buggy = np.isin(shas, Path(labels).read_text().split())
    table = CountVectorizer(analyzer=list, binary=True, dtype=np.float64).fit_transform(documents)

    buggy, clean = is_buggy.sum(), (~is_buggy).sum()
    in_buggy, in_clean = table.T @ is_buggy, table.T @ ~is_buggy
    gain = bits(buggy, clean) - bits(in_buggy, in_clean) - bits(buggy - in_buggy, clean - in_clean)
    split = bits(in_buggy + in_clean, buggy + clean - in_buggy - in_clean)
    ranked = table[:, np.argsort(-gain / np.maximum(split, 1e-9))].tocsc()

    model = BernoulliNB() if classifier == "bayes" else LinearSVC(loss="hinge", tol=0.1)
    method = "predict_log_proba" if classifier == "bayes" else "decision_function"
    size = table.shape[1] // 2
    while size >= max(1, table.shape[1] / 1000):
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        scores = cross_val_predict(model, ranked[:, :size].tocsr(), is_buggy, cv=folds, method=method)
        margins = scores[:, 1] - scores[:, 0] if classifier == "bayes" else scores
        figures = precision_recall_fscore_support(is_buggy, margins > 0, average="binary", zero_division=0)
        print(size, *figures[:3], roc_auc_score(is_buggy, margins))
        size = size * 9 // 10


if __name__ == "__main__":
    main()
