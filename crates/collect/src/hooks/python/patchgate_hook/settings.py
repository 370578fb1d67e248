"""The project's settings for coverage.py, which say what counts: https://coverage.readthedocs.io/en/latest/config.html"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable
from typing import Any

# Each with whether it is coverage.py's own, in which case its sections need no prefix.
FILES = {".coveragerc": True, ".coveragerc.toml": True, "setup.cfg": False, "tox.ini": False, "pyproject.toml": False}

PRAGMA = r"#\s*(?i:pragma[:\s]?\s*no\s*cover)"
# coverage.py leaves these out too, from this version on.
TYPES_EXCLUDED_FROM = (7, 10)
TYPES = [r"^\s*(((async )?def .*?)?[\])]+(\s*->.*?)?:\s*)?\.\.\.\s*(#|$)", r"^\s*if (typing\.)?TYPE_CHECKING:"]


class Settings:
    def __init__(self, option: Callable[[str], Any], exist: bool = True) -> None:
        """`option` gives the value of a name such as `run:omit`, or None."""

        def items(name: str, separators: str = "[\n,]") -> list[str]:
            value = option(name) or []
            parts = re.split(separators, value) if isinstance(value, str) else value
            return [part.strip() for part in parts if part.strip()]

        self.folder = os.path.realpath(os.getcwd())
        sources = items("run:source")
        folders = [*filter(os.path.isdir, sources), *items("run:source_dirs")]
        self.source_folders = [os.path.realpath(folder) for folder in folders]
        self.source_packages = [name for name in sources if not os.path.isdir(name)] + items("run:source_pkgs")
        self.has_sources = bool(self.source_folders or self.source_packages)
        # With sources, the run's `include` is ignored. The report's options default to the run's.
        self.includes = [[] if self.has_sources else items("run:include"), items("report:include")]
        self.omit = items("run:omit") + items("report:omit")
        self.namespaces = str(option("report:include_namespace_packages")).lower() in ("true", "1", "yes", "on")
        has_own_list = option("report:exclude_lines") is not None
        self.exclude = items("report:exclude_lines", "\n") if has_own_list else default_exclusions()
        self.exclude += items("report:exclude_also", "\n")
        self.plugins = items("run:plugins")
        is_asked = "subprocess" in items("run:patch") or "multiprocessing" in items("run:concurrency")
        self.counts_subprocesses = not exist or is_asked or "COVERAGE_PROCESS_START" in os.environ


def default_exclusions() -> list[str]:
    """Those of the project's coverage.py, or without one those of the newest."""
    spec = importlib.util.find_spec("coverage")
    if spec and spec.origin:
        installed = " ".join(os.listdir(os.path.dirname(os.path.dirname(spec.origin))))
        found = re.search(r"(?<!\S)coverage-(\d+)\.(\d+)", installed)
        if found and (int(found[1]), int(found[2])) < TYPES_EXCLUDED_FROM:
            return [PRAGMA]
    return [PRAGMA, *TYPES]


def of(coverage: Any) -> Settings:
    """The settings of a coverage.py that is running, with those from its command line and its plugins."""

    def option(name: str) -> Any:
        try:
            return coverage.get_option(name)
        except Exception:  # noqa: BLE001 An older version lacks the option.
            return None

    return Settings(option)


def read() -> Settings:
    named = os.environ.get("COVERAGE_RCFILE")
    for path, is_own in ({named: True} if named else FILES).items():
        if os.path.isfile(path):
            try:
                options = options_in(path, is_own)
            except Exception as error:
                raise ValueError(f"cannot read the settings for coverage in {path}: {error}") from error
            if options or is_own:
                settings = Settings(options.get)
                return with_plugins() if settings.plugins and importlib.util.find_spec("coverage") else settings
    return Settings(lambda _name: None, exist=False)


def with_plugins() -> Settings:
    """A plugin such as covdefaults changes the settings, which only coverage.py can have it do."""
    coverage = importlib.import_module("coverage").Coverage(data_file=None)
    # The shortest public call that loads the plugins.
    coverage.get_exclude_list()
    return of(coverage)


def options_in(path: str, is_own: bool) -> dict[str, Any]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if path.endswith(".toml"):
        if not is_own and not re.search(r"tool\.coverage|^\s*coverage\.\w+.*=", text, re.MULTILINE):
            return {}
        document = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli").loads(text)
        sections = document.get("tool", {}).get("coverage", document if is_own else {})
    else:
        if not is_own and "[coverage:" not in text:
            return {}
        import configparser

        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text, path)
        names = [name for name in parser.sections() if is_own or name.startswith("coverage:")]
        sections = {name.replace("coverage:", "", 1): dict(parser[name]) for name in names}
    tables = {name: table for name, table in sections.items() if isinstance(table, dict)}
    return {f"{name}:{key}": expanded(value) for name, table in tables.items() for key, value in table.items()}


def expanded(value: Any) -> Any:
    """With `$NAME`, `${NAME}` and `${NAME-default}` filled in from the environment."""
    if isinstance(value, list):
        return [expanded(item) for item in value]

    def fill(found: re.Match[str]) -> str:
        return found["dollar"] or os.environ.get(found["bare"] or found["braced"], found["default"] or "")

    reference = r"\$(?:(?P<dollar>\$)|(?P<bare>\w+)|\{(?P<braced>\w+)(?:\?|-(?P<default>[^}]*))?\})"
    return re.sub(reference, fill, value) if isinstance(value, str) else value
