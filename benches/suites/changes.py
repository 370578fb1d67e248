"""`check` on changes of awkward shapes beside `git diff`, as a command and as a library, and the small commands."""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Command, Unavailable

Files = Mapping[str, str]
POLICY = """\
version: 1
rules:
  - id: small
    require: change.added <= 400
  - id: no-marker
    each: line
    require: '!line.text.contains("FIXME")'
"""


def module(number: int, edition: int) -> str:
    return "".join(
        f"def step_{number}_{at}(order):\n    return order.total + {at * edition if at % 5 == 0 else at}\n"
        for at in range(20)
    )


def edited_files(count: int) -> tuple[Files, Files]:
    old, new = (
        {f"src/part{at // 100}/module{at}.py": module(at, edition) for at in range(count)} for edition in (1, 2)
    )
    return old, {**new, "src/notes.py": "# FIXME\n"}


def moved_files(count: int) -> tuple[Files, Files]:
    old, new = edited_files(count)
    return old, {path.replace("src/", "lib/"): text for path, text in new.items()}


def one_line(megabytes: int) -> tuple[Files, Files]:
    line = "".join(f"v{at:07}=f(v{at // 2:07});" for at in range(megabytes * 10**6 // 21))
    return {"src/app.js": line}, {"src/app.js": f"{line}//FIXME"}


def many_lines(count: int) -> tuple[Files, Files]:
    old, new = ("".join(f"value_{at} = {at * step % 97}\n" for at in range(count)) for step in (1, 3))
    return {"src/table.py": old}, {"src/table.py": f"{new}# FIXME\n"}


SHAPES: list[tuple[str, Callable[[int], tuple[Files, Files]], int]] = [
    ("{:,} edited files", edited_files, 1_000),
    ("{:,} files moved and edited", moved_files, 1_000),
    ("one line of {} MB", one_line, 5),
    ("a file of {:,} rewritten lines", many_lines, 50_000),
]


def commits(states: tuple[Files, Files]) -> Iterator[str]:
    for number, files in enumerate(states):
        yield f"commit refs/heads/main\ncommitter Dev <dev@example.com> {1_700_000_000 + number} +0000\n"
        yield "data 6\nChange\ndeleteall\n"
        for path, text in {".patchgate.yml": POLICY, **files}.items():
            yield f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


def build(repo: Path, states: tuple[Files, Files]) -> Path:
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", repo], check=True)
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input="".join(commits(states)), text=True, check=True)
    return repo


def run(bench: Bench) -> None:
    forget = partial(shutil.rmtree, bench.cache, ignore_errors=True)
    for label, shape, usual in SHAPES:
        for size in (usual, 10 * usual):
            repo = build(bench.scratch / f"{shape.__name__}-{size}", shape(size))
            check: Command = [bench.binary, "check", "--repo", repo, "--base", "main~", "--head", "main"]
            diff = bench.measure(["git", "-C", repo, "diff", "main~", "main"])
            bench.compare(
                f"`check`: {label.format(size)}", bench.measure(check, status=1, before=forget), "`git diff`", diff
            )

    shop = bench.scratch / "shop"
    clear = partial(shutil.rmtree, shop, ignore_errors=True)
    bench.report("`demo`", bench.measure([bench.binary, "demo", shop], before=clear))
    bench.report("`policy check`: the demo's policy", bench.measure([bench.binary, "policy", "check"], cwd=shop))
    cases = sorted((ROOT / "examples/policies").glob("*.test.yml"))
    bench.report(
        f"`policy test`: {len(cases)} example policies", bench.measure([bench.binary, "policy", "test", *cases])
    )
    restore = partial(subprocess.run, ["git", "-C", shop, "clean", "-qfd"], check=True)
    bench.report("`init`", bench.measure([bench.binary, "init", "--host", "github"], cwd=shop, before=restore))
    restore()

    library = bench.binary.parent / "examples/whole_check"
    if not library.exists():
        raise Unavailable("run `cargo build --release --example whole_check`")
    for label, repo in (("the demo", shop), ("10,000 edited files", bench.scratch / "edited_files-10000")):
        check = [bench.binary, "check", "--repo", repo, "--base", "HEAD~", "--head", "HEAD"]
        ours, command = bench.measure([library, repo], before=forget), bench.measure(check, status=1, before=forget)
        bench.compare(f"`check::run` from Rust: {label}", ours, "the command", command)
