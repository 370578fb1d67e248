"""Learning from history, cold and warm, beside `git log -p` and PyDriller; then how the cost grows with history.

Needs clones of the repositories below, and PyDriller in the Python that runs it.
"""

import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Command, Sample, Unavailable

SMALL, LARGE, LARGEST = "pallets/click", "openvswitch/ovs", "git/git"
# In first parents, once history is long.
REFIT_EVERY = 128
NEW_COMMITS = 20
# PyDriller would take many minutes, so it reads one commit in this many and its time is multiplied.
PYDRILLER_STEP = 200
# The first two fit in the window of history, and the others do not.
GENERATED_COMMITS = (3_000, 30_000, 100_000, 1_000_000)
# With this rule, `check` fails unless it has read both the report and the history.
POLICY = "version: 1\nrules:\n  - id: known\n    require: tests.failed == 0 && risk.percentile <= 100\n"
GREEN = '<testsuite name="all" tests="1"><testcase classname="all" name="passes"/></testsuite>'


def run(bench: Bench) -> None:
    if importlib.util.find_spec("pydriller") is None:
        raise Unavailable("PyDriller is not installed; run `pip install pydriller`")
    (bench.scratch / "policy.yml").write_text(POLICY)
    (bench.scratch / "junit.xml").write_text(GREEN)
    for name in (SMALL, LARGE, LARGEST):
        time_clone(bench, name)
    time_growth(bench)


def time_clone(bench: Bench, name: str) -> None:
    repo, repeats = borrow(bench, name), 1 if name == LARGEST else None
    label = f"{name}, {int(git(repo, 'rev-list', '--count', 'main')):,} commits"
    log = bench.measure(["git", "-C", repo, "log", "-p"], repeats=repeats)

    def report(work: str, ours: Sample) -> None:
        bench.compare(f"{work}: {label}", ours, "`git log -p`", log)

    if name != LARGEST:
        train = cold(bench, [bench.binary, "train", "--repo", repo])
        report("`train`, no cache", train)
        if name == LARGE:
            peer = f"PyDriller, from 1 commit in {PYDRILLER_STEP}"
            bench.compare(f"`train`, no cache: {label}", train, peer, pydriller(bench, repo))
    heads = three_heads(repo)
    first, second, third = (check(bench, repo, head) for head in heads)
    report("`check`, no cache", cold(bench, first, repeats))
    report(f"`check`, {NEW_COMMITS} new commits and a new fit", warm(bench, second))
    report(f"`check`, {NEW_COMMITS} new commits", warm(bench, third))
    if name == LARGE:
        score: Command = [bench.binary, "score", "--repo", repo, "--base", f"{heads[-1]}~", "--head", heads[-1]]
        report("`score`, cached", warm(bench, score))
        fix = git(repo, "rev-list", "-1", "--grep=^Fixes:", heads[-1])
        report("`trace`, cached", warm(bench, [bench.binary, "trace", "--repo", repo, "--ignore-trailers", fix]))


def time_growth(bench: Bench) -> None:
    repo, total = generate(bench), GENERATED_COMMITS[-1]
    heads = {size: git(repo, "rev-parse", f"size-{size}") for size in GENERATED_COMMITS}
    samples = {size: cold(bench, check(bench, repo, head)) for size, head in heads.items()}
    for size in (GENERATED_COMMITS[1], total):
        work = f"`check`, no cache: {size:,} generated commits"
        bench.compare(work, samples[size], "itself on a tenth of them", samples[size // 10])


def three_heads(repo: Path) -> list[str]:
    """The latest three that are NEW_COMMITS first parents apart, of which only the second needs a new fit."""
    ids = git(repo, "rev-list", "--first-parent", "--reverse", "main").splitlines()
    second = (len(ids) - NEW_COMMITS - 2) // REFIT_EVERY * REFIT_EVERY + 1
    if second < NEW_COMMITS:
        raise Unavailable(f"{repo.name} has too few commits")
    return [ids[second - NEW_COMMITS], ids[second], ids[second + NEW_COMMITS]]


def check(bench: Bench, repo: Path, head: str) -> Command:
    inputs = ["--policy", "policy.yml", "--junit", "junit.xml"]
    return [bench.binary, "check", "--repo", repo, "--base", f"{head}~", "--head", head, *inputs]


def cold(bench: Bench, command: Command, repeats: int | None = None) -> Sample:
    return bench.measure(command, before=partial(shutil.rmtree, bench.cache, ignore_errors=True), repeats=repeats)


def warm(bench: Bench, command: Command) -> Sample:
    """Each run starts from the cache that the last command left."""
    earlier = bench.scratch / "earlier-cache"
    shutil.rmtree(earlier, ignore_errors=True)
    bench.cache.rename(earlier)
    return bench.measure(command, before=partial(shutil.copytree, earlier, bench.cache, dirs_exist_ok=True))


def pydriller(bench: Bench, repo: Path) -> Sample:
    script = [sys.executable, str(ROOT / "benches/peers/pydriller_szz.py"), str(repo)]
    start_up = bench.measure([*script, str(sys.maxsize)], repeats=1)
    part = bench.measure([*script, str(PYDRILLER_STEP)], repeats=1)
    seconds, cpu_seconds = part.seconds - start_up.seconds, part.cpu_seconds - start_up.cpu_seconds
    return Sample(seconds * PYDRILLER_STEP, cpu_seconds * PYDRILLER_STEP, part.peak_mb)


def git(repo: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", repo, *args], capture_output=True, text=True, check=True).stdout.strip()


def empty(bench: Bench, name: str) -> Path:
    git(bench.scratch, "init", "-q", "--bare", "-b", "main", name)
    return bench.scratch / name


def borrow(bench: Bench, name: str) -> Path:
    """A repository with a clone's objects and its head as `main`. PyDriller writes to the one that it opens."""
    clone, repo = bench.clone(name), empty(bench, name.replace("/", "+"))
    (repo / "objects/info/alternates").write_text(f"{clone / 'objects'}\n")
    git(repo, "update-ref", "refs/heads/main", git(clone, "rev-parse", "HEAD"))
    return repo


def generate(bench: Bench) -> Path:
    repo = empty(bench, "generated")
    # Compressing would take most of the suite's time.
    command: Command = ["git", "-C", repo, "-c", "pack.compression=0", "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as importer:
        assert importer.stdin
        importer.stdin.writelines(generated_commits())
    if importer.returncode:
        raise Unavailable("`git fast-import` failed")
    return repo


def generated_commits() -> Iterator[str]:
    """Each rewrites a line in one of 100 files, and every seventh is a fix. The tag `size-N` marks the Nth."""
    files = [[f"value_{line} = start({file})\n" for line in range(13)] for file in range(100)]
    for number in range(1, GENERATED_COMMITS[-1] + 1):
        file = number * 7919 % len(files)
        files[file][number % 13] = f"value_{number} = step({number})\n"
        message, text = "Fix a step" if number % 7 == 0 else "Add a step", "".join(files[file])
        yield (
            f"commit refs/heads/main\ncommitter Dev <dev@example.com> {1_000_000_000 + 2400 * number} +0000\n"
            f"data {len(message)}\n{message}\nM 644 inline part{file % 10}/file{file}.py\ndata {len(text)}\n{text}\n"
        )
        if number in GENERATED_COMMITS:
            yield f"reset refs/tags/size-{number}\nfrom refs/heads/main\n\n"
