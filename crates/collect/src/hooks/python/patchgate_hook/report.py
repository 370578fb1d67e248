"""Writes the whole run's coverage as LCOV, with the files and statements that coverage.py would report."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from . import journal, places
from .settings import Settings
from .statements import Statements
from .twins import Twins

# coverage.py takes other names for an editor's backups.
MODULE_FILE = re.compile(r"[^.#~!$@%^&*()+=,]+\.pyw?")
# https://coverage.readthedocs.io/en/latest/source.html#file-patterns
WILDCARD = re.compile(r"(?P<folders>^\*+/|\*\*/)|(?P<rest>/\*+$)|(?P<name>\*)|(?P<letter>\?)|(?P<set>\[.*?\])|.")
MEANINGS = {"folders": "(.*/)?", "rest": "/.*", "name": "[^/]*", "letter": "[^/]"}


class Measured:
    """One file of the project."""

    def __init__(self, name: str) -> None:
        self.path = os.path.normpath(f"{places.ROOT}/{name}")
        # With those of its installed twins, which the settings may name in its place.
        self.paths = [self.path]
        self.lines: set[int] = set()
        self.code: CodeType | None = None


def write(
    ran: dict[str, set[int]],
    modules: dict[str, CodeType],
    settings: Settings,
    project_name: Callable[[str], str | None],
    twins: Twins,
) -> None:
    files: dict[str, Measured] = {}
    for file, lines in ran.items():
        if name := project_name(file):
            measured = files.setdefault(name, Measured(name))
            measured.paths.append(file)
            measured.lines |= lines
            measured.code = modules.get(file)
    sources = settings.source_folders + [path for name in settings.source_packages for path in homes(name, twins)]
    for path in (path for source in sources for path in python_files(source, settings.namespaces)):
        if name := project_name(path):
            files.setdefault(name, Measured(name))

    includes = [matcher(patterns, settings.folder) for patterns in settings.includes if patterns]
    is_omitted = matcher(settings.omit, settings.folder)
    exclusions = [re.compile(pattern, re.MULTILINE) for pattern in settings.exclude]
    records = []
    for name, measured in sorted(files.items()):
        in_sources = any(path == source or places.below(source, path) for path in measured.paths for source in sources)
        is_included = (in_sources or not settings.has_sources) and all(matches(measured.paths) for matches in includes)
        if is_included and not is_omitted(measured.paths):
            records.append(record(name, measured, exclusions))
    save("".join(records))


def record(name: str, measured: Measured, exclusions: list[re.Pattern[str]]) -> str:
    try:
        with open(measured.path, "rb") as file:
            text = importlib.util.decode_source(file.read())
        code = None if sys.flags.optimize else measured.code
        statements = Statements(text, code or compile(text, name, "exec", dont_inherit=True, optimize=0), exclusions)
    except (OSError, SyntaxError, ValueError):
        # A test made the file and removed it, or it is not Python.
        return ""
    ran = statements.first_lines(measured.lines)
    counts = "".join(f"DA:{line},{int(line in ran)}\n" for line in sorted(statements.lines))
    return f"SF:{name}\n{counts}end_of_record\n"


def homes(package: str, twins: Twins) -> list[str]:
    """Where a package or module that the settings name lies, as installed and in the project."""
    try:
        spec = getattr(sys.modules.get(package), "__spec__", None) or importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    found = list(spec.submodule_search_locations or filter(None, [spec.origin])) if spec else []
    paths = [os.path.realpath(path) for path in found]
    return paths + [os.path.normpath(f"{places.ROOT}/{name}") for name in map(twins.original_package, paths) if name]


def python_files(source: str, with_namespaces: bool) -> Iterator[str]:
    """What could be imported from a source, which counts even if it never was."""
    if os.path.isfile(source):
        yield source
    for folder, subfolders, names in os.walk(source):
        is_environment = "pyvenv.cfg" in names
        if folder == source or "__init__.py" in names or (with_namespaces and not is_environment):
            yield from (os.path.join(folder, name) for name in names if MODULE_FILE.fullmatch(name))
        else:
            subfolders.clear()


def matcher(patterns: list[str], folder: str) -> Callable[[list[str]], bool]:
    """Tells whether one of a file's paths matches a pattern."""

    def translate(found: re.Match[str]) -> str:
        return found["set"] or MEANINGS.get(found.lastgroup or "") or re.escape(found[0])

    anchored = [os.path.normpath(os.path.join(folder, it)) for it in patterns if not it.startswith(("*", "?"))]
    globs = [pattern.replace("\\", "/") for pattern in patterns + anchored]
    expressions = [WILDCARD.sub(translate, glob if "/" in glob else f"**/{glob}") for glob in globs]
    compiled = [re.compile(expression, re.IGNORECASE if os.name == "nt" else 0) for expression in expressions]
    return lambda paths: any(it.fullmatch(path.replace("\\", "/")) for it in compiled for path in paths)


def write_from(coverage: Any) -> None:
    """The report of the project's own coverage.py, after pytest-cov has combined the data of all processes."""
    theirs = f"{journal.own_file('probes')}.info"
    coverage.lcov_report(outfile=theirs, ignore_errors=True)
    twins = Twins(places.ROOT)
    records = []
    with open(theirs, encoding="utf-8", errors="replace") as file:
        for path, rest in re.findall(r"^SF:(.*)\n((?s:.*?)^end_of_record\n)", file.read(), re.MULTILINE):
            real = os.path.realpath(os.path.join(places.START_FOLDER, path))
            if name := places.name_in(places.ROOT, real) or twins.original(real):
                records.append(f"SF:{name}\n{rest}")
    save("".join(records))


def save(lcov: str) -> None:
    if lcov:
        path = f"{places.VARIABLES['PATCHGATE_FOLDER']}/coverage-{os.getpid()}"
        with open(f"{path}.tmp", "w", encoding="utf-8", errors="replace") as file:
            file.write(lcov)
        os.replace(f"{path}.tmp", f"{path}.info")
