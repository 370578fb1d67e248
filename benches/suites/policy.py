"""100 rules over a change: `patchgate check` beside `opa eval` on the same rules in Rego.

OPA gets the change ready-made as JSON. patchgate also has to diff the repository and score the risk.
"""

import json
import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Command, Unavailable

AREAS = 10
WORDS = ("total", "price", "count", "order", "limit", "value", "index", "result", "buffer", "config")
GIT = ("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Rule:
    """One rule in both languages. The Rego body binds `at` to each place that breaks it."""

    id: str
    keys: dict[str, str]
    rego: str


def rules_for(area: int) -> list[Rule]:
    folder = f"area{area}"
    glob, wanted = f"{folder}/**", f"{folder}/CHANGELOG.md"
    in_area = f'some f in input.files; glob.match("{glob}", ["/"], f.path)'
    at_line = 'at := sprintf("%s:%d", [f.path, l.number])'
    when_in_area = f'file.touches("{glob}")'
    return [
        Rule(
            f"guarded-{area}",
            {"require": f'!change.touches("{folder}/secrets/**")'},
            f'some f in input.files; glob.match("{folder}/secrets/**", ["/"], f.path); at := ""',
        ),
        Rule(
            f"changelog-{area}",
            {"when": f'change.touches("{glob}")', "require": f'"{wanted}" in change.paths'},
            f'not "{wanted}" in paths; {in_area}; at := ""',
        ),
        Rule(
            f"total-{area}",
            {"require": f"change.added <= {10_000 * (area + 1)}"},
            f'added > {10_000 * (area + 1)}; at := ""',
        ),
        Rule(
            f"area-size-{area}",
            {"require": f'change.files.filter(f, f.touches("{glob}")).map(f, f.added).sum() <= 3000'},
            f'sum([f.added | {in_area}]) > 3000; at := ""',
        ),
        Rule(
            f"has-tests-{area}",
            {"require": f'change.files.exists(f, f.path.startsWith("{folder}/") && f.path.endsWith("_test.go"))'},
            f'count([f | some f in input.files; startswith(f.path, "{folder}/"); endswith(f.path, "_test.go")]) == 0; '
            'at := ""',
        ),
        Rule(
            f"file-size-{area}",
            {"each": "file", "when": when_in_area, "require": "file.added < 19"},
            f"{in_area}; f.added >= 19; at := f.path",
        ),
        Rule(
            f"naming-{area}",
            {"each": "file", "require": f'!file.path.matches("/draft{area}[0-9]*[.]")'},
            f'some f in input.files; regex.match("/draft{area}[0-9]*[.]", f.path); at := f.path',
        ),
        Rule(
            f"new-files-{area}",
            {"each": "file", "when": 'file.status == "added"', "require": f'!file.path.endsWith(".tmp{area}")'},
            f'some f in input.files; f.status == "added"; endswith(f.path, ".tmp{area}"); at := f.path',
        ),
        Rule(
            f"no-debug-{area}",
            {"each": "line", "when": when_in_area, "require": '!line.text.matches("(print|breakpoint)[(]")'},
            f'{in_area}; some l in f.lines; regex.match("(print|breakpoint)[(]", l.text); {at_line}',
        ),
        Rule(
            f"no-marker-{area}",
            {"each": "line", "when": when_in_area, "require": '!line.text.contains("FIXME")'},
            f'{in_area}; some l in f.lines; contains(l.text, "FIXME"); {at_line}',
        ),
    ]


def write_policies(folder: Path) -> tuple[Path, Path]:
    rules = [rule for area in range(AREAS) for rule in rules_for(area)]
    policy, rego = folder / "policy.yml", folder / "policy.rego"
    policy.write_text(json.dumps({"version": 1, "rules": [{"id": rule.id, **rule.keys} for rule in rules]}, indent=1))
    header = (
        "package gate\npaths := {f.path | some f in input.files}\nadded := sum([f.added | some f in input.files])\n"
    )
    rego.write_text(header + "".join(f'deny contains ["{rule.id}", at] if {{ {rule.rego} }}\n' for rule in rules))
    return policy, rego


def write_change(repo: Path, files: int) -> Path:
    """Commits a change that edits and adds `files` files, and returns the same change as OPA's input."""
    chance = random.Random(files)

    def line() -> str:
        rare = chance.choices(["", "  # FIXME", "; print(total)"], [998, 1, 1])[0]
        return f"{chance.choice(WORDS)}_{chance.randrange(10**6)} = {chance.choice(WORDS)} + 1{rare}"

    def commit(contents: dict[str, list[str]]) -> None:
        for path, lines in contents.items():
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).write_text("".join(f"{text}\n" for text in lines))
        subprocess.run([*GIT, "add", "-A"], cwd=repo, check=True)
        subprocess.run([*GIT, "commit", "-qm", "Change things"], cwd=repo, check=True)

    subprocess.run([*GIT, "init", "-qb", "main", repo], check=True)
    endings = chance.choices([".py", ".go", ".js", "_test.go"], k=files)
    paths = [f"area{at % AREAS}/part{at // 200}/module{at}{ending}" for at, ending in enumerate(endings)]
    old = {path: [line() for _ in range(40)] for path in paths if chance.random() < 0.8}
    new = {path: [line() for _ in range(chance.randrange(1, 20))] for path in paths}
    commit(old)
    commit({path: old.get(path, []) + new[path] for path in paths})
    # As in a clone, where objects come packed.
    subprocess.run([*GIT, "repack", "-adq"], cwd=repo, check=True)
    facts = [
        {
            "path": path,
            "status": "modified" if path in old else "added",
            "added": len(lines),
            "lines": [{"number": at, "text": text} for at, text in enumerate(lines, len(old.get(path, [])) + 1)],
        }
        for path, lines in new.items()
    ]
    described = repo.with_suffix(".json")
    described.write_text(json.dumps({"files": facts}))
    return described


def check_agreement(bench: Bench, ours: Command, theirs: Command) -> None:
    """Both must find the same faults, or the timing compares different work."""
    printed = subprocess.run(ours, capture_output=True, check=False, env={"XDG_CACHE_HOME": str(bench.cache)}).stdout
    found = {
        (rule["id"], ":".join(str(place[key]) for key in ("path", "line") if place.get(key)))
        for rule in json.loads(printed)["rules"]
        if rule["status"] == "failed"
        for place in rule["offenders"] or [{}]
    }
    denied = {tuple(pair) for pair in json.loads(subprocess.run(theirs, capture_output=True, check=True).stdout)}
    if not found or found != denied:
        raise SystemExit(f"patchgate and OPA disagree on {sorted(found ^ denied)[:10]}")


def run(bench: Bench) -> None:
    opa = shutil.which("opa")
    if opa is None:
        raise Unavailable("opa is not on PATH; conda-forge has it")
    policy, rego = write_policies(bench.scratch)
    for files in (30, 3_000, 30_000):
        repo = bench.scratch / f"policy-{files}"
        described = write_change(repo, files)
        ours: Command = [
            *(bench.binary, "check", "--repo", repo, "--base", "HEAD~", "--head", "HEAD"),
            *("--policy", policy, "--format", "json"),
        ]
        theirs: Command = [opa, "eval", "--data", rego, "--input", described, "--format", "raw", "data.gate.deny"]
        check_agreement(bench, ours, theirs)
        repeats = 1 if files > 3_000 else None
        ours_took, theirs_took = bench.measure(ours, status=1), bench.measure(theirs, repeats=repeats)
        bench.compare(f"check: 100 rules, {files:,} files", ours_took, "opa eval", theirs_took)
