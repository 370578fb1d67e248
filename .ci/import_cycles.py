"""Fails if the top-level modules of any crate import each other in a circle. Cargo refuses that between crates."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PATH = re.compile(r"(?<![\w$])(crate|super(?:::super)*)::(\{[^;]*\}|\w+)")
EXPORT = re.compile(r"^(?:pub(?:\(crate\))? )?use (?:self::|crate::)?(\w+)::([^;]+);", re.MULTILINE)


def code_of(file: Path) -> str:
    """The file without its comments and its inline tests."""
    return re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0])


def first_names(group: str) -> list[str]:
    """`a` and `c` for `{a::{x, y}, c}`."""
    inner = group.removeprefix("{").removesuffix("}")
    while "{" in inner:
        inner = re.sub(r"\{[^{}]*\}", "", inner)
    return re.findall(r"(?:^|,)\s*(\w+)", inner)


def imported_from_root(file: Path, depth: int) -> Iterator[str]:
    """The names that a module, `depth` levels below its crate's root, takes from that root."""
    for start, names in PATH.findall(code_of(file)):
        if start == "crate" or start.count("super") == depth:
            yield from first_names(names)


def imports(source: Path) -> dict[str, set[str]]:
    """Each top-level module, and the others that it uses, by their own names or through the root's exports."""
    files = [file for file in source.rglob("*.rs") if file not in (source / "lib.rs", source / "main.rs")]
    graph: dict[str, set[str]] = {file.relative_to(source).with_suffix("").parts[0]: set() for file in files}
    exports = EXPORT.findall(code_of(source / "lib.rs"))
    home = {name: module for module, names in exports if module in graph for name in re.findall(r"\w+", names)}
    home |= {module: module for module in graph}
    for file in files:
        parts = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        graph[parts[0]] |= {home[name] for name in imported_from_root(file, len(parts)) if name in home} - {parts[0]}
    return graph


def main() -> int:
    cycles = 0
    for source in [ROOT / "src", *sorted(ROOT.glob("crates/*/src"))]:
        try:
            TopologicalSorter(imports(source)).prepare()
        except CycleError as error:
            print(f"{source.relative_to(ROOT)}: {' imports '.join(reversed(error.args[1]))}")
            cycles += 1
    print(f"crates with an import cycle: {cycles}")
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
