"""Which lines of a file count as statements, by coverage.py's rules but without tokenizing the file in full."""

from __future__ import annotations

import dis
import re
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

STRING = "|".join(
    [rf"{q * 3}[^{q}\\]*(?:(?:\\.|{q}(?!{q}{q}))[^{q}\\]*)*{q * 3}" for q in "'\""]
    + [rf"{q}[^{q}\\\n]*(?:\\.[^{q}\\\n]*)*{q}" for q in "'\""]
)
# Where a line break does not end a statement: in a string, and after a backslash. A comment may hold quotes.
OPAQUE = re.compile(rf"#[^\n]*|\\\n|{STRING}", re.DOTALL)
# What `outline` leaves of a string, of a line break that ends no statement, and so of a docstring.
QUOTE, JOIN = '"', "\0\n"
DOCSTRING = re.compile(r'[\s(]*(?:[rRuU]?"[\s\0]*)+[\s)]*;?')
DEFINITION = re.compile(r"(?:async\s+)?def\b|class\b")
CATCH_ALL = re.compile(r"case\s+(?:[^:]*\|\s*)?(?!(?:None|True|False)\b)[A-Za-z_]\w*(?:\s+as\s+\w+)?\s*:")


class Logical(NamedTuple):
    """A simple statement or a compound one's header, on however many lines."""

    first: int
    last: int
    indent: int
    outline: str


class Statements:
    def __init__(self, text: str, code: CodeType, exclusions: list[re.Pattern[str]]) -> None:
        logical = list(logical_lines(text))
        self.first_of = {n: line.first for line in logical for n in range(line.first + 1, line.last + 1)}
        compiled = self.first_lines(set(compiled_lines(code)))
        marked = self.first_lines({line for pattern in exclusions for line in matching_lines(pattern, text)})
        starts = {line.first for line in logical}
        self.lines = (compiled & starts) - excluded(logical, marked, compiled) - docstrings(logical)

    def first_lines(self, lines: set[int]) -> set[int]:
        return {self.first_of.get(line, line) for line in lines}


def compiled_lines(code: CodeType) -> Iterator[int]:
    pending = [code]
    while pending:
        code = pending.pop()
        # From Python 3.14, annotations are compiled to functions that need never run.
        pending += [inner for inner in code.co_consts if type(inner) is CodeType and inner.co_name != "__annotate__"]
        if hasattr(code, "co_lines"):
            yield from {line for _, _, line in code.co_lines() if line}
        else:
            yield from {line for _, line in dis.findlinestarts(code) if line}


def outline(found: re.Match[str]) -> str:
    text = found[0]
    if text[0] == "#":
        return ""
    return JOIN if text[0] == "\\" else QUOTE + JOIN * text.count("\n")


def logical_lines(text: str) -> Iterator[Logical]:
    first = depth = 0
    parts: list[str] = []
    for number, line in enumerate(OPAQUE.sub(outline, text).split("\n"), 1):
        if not parts:
            if not line or line.isspace():
                continue
            first = number
        parts.append(line)
        count = line.count
        depth += count("(") + count("[") + count("{") - count(")") - count("]") - count("}")
        if depth <= 0 and not line.endswith("\0"):
            whole = " ".join(parts)
            stripped = whole.lstrip()
            yield Logical(first, number, len(whole[: -len(stripped)].expandtabs()) if stripped else 0, stripped)
            parts, depth = [], 0


def matching_lines(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    line, offset = 1, 0
    for found in pattern.finditer(text):
        line += text.count("\n", offset, found.start())
        offset = found.start()
        yield from range(line, line + found[0].count("\n") + 1)


def docstrings(logical: list[Logical]) -> set[int]:
    """Those of the module and of its classes. A function's is not compiled to anything that runs."""
    followers = [
        after
        for line, after in zip(logical, logical[1:])
        if line.outline.startswith("class") and after.indent > line.indent
    ]
    return {line.first for line in logical[:1] + followers if DOCSTRING.fullmatch(line.outline)}


def excluded(logical: list[Logical], marked: set[int], compiled: set[int]) -> set[int]:
    """The marked lines with their blocks. A definition and its decorators go together."""
    found: set[int] = set()
    for at, line in enumerate(logical):
        if line.first in marked and line.first not in found:
            start = header = at
            while logical[header].outline.startswith("@") and header + 1 < len(logical):
                header += 1
            if DEFINITION.match(logical[header].outline):
                while start > 0 and logical[start - 1].outline.startswith("@"):
                    start -= 1
            found.update(it.first for it in logical[start : block_end(logical, header)])
    # A last `case` that only holds excluded code goes with it.
    for at, line in enumerate(logical if found else []):
        if line.outline.startswith("case") and CATCH_ALL.match(line.outline):
            body = {it.first for it in logical[at + 1 : block_end(logical, at)]} & compiled
            if body and body <= found:
                found.add(line.first)
    return found


def block_end(logical: list[Logical], header: int) -> int:
    end = header + 1
    while end < len(logical) and logical[end].indent > logical[header].indent:
        end += 1
    return end
