"""In a trial in a copy, makes the copy's code the code that runs, and reports whatever still comes from elsewhere.

An editable install leads back to the checkout, and any other install to a twin of it among the installed packages.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import journal, places
from .imports import find_after
from .twins import Twins, is_same, modules_in

# What builds write to say which version they are, such as setuptools-scm's.
VERSION_FILES = ("_version.py", "version.py", "__version__.py", "_version_meson.py")
# Files that no extension module is built from.
NOT_COMPILED = (".py", ".pyi", ".md", ".rst")
# Python's flags that keep this hook out.
ISOLATING_FLAGS = set("EIS")

current: Redirect | None = None


class Redirect:
    def __init__(self, checkout: str) -> None:
        self.checkout = checkout
        self.twins = Twins(checkout)
        # For each folder of a package in the copy, the one that the first run used, which may hold build outputs.
        self.built: dict[str, str] = {}
        self.differing: set[str] = set()
        self.by_file_name: dict[str, list[str]] = {}
        self.leaked: set[str] = set()
        self.is_checking = False
        self.is_cache_off = sys.dont_write_bytecode

    def begin_trial(self) -> None:
        self.differing = set(journal.read(f"{places.work}/differing").decode().splitlines())
        self.by_file_name, self.leaked = {}, set()
        for name in self.differing:
            self.by_file_name.setdefault(name.rpartition("/")[2], []).append(name)
        for file in loaded_files().values():
            self.audit("open", (file,))

    def leak(self, name: str) -> None:
        if name not in self.leaked:
            self.leaked.add(name)
            journal.write("leak", path=name)

    def moved(self, path: str) -> str:
        """A path into the checkout, as the same path into the copy."""
        real = os.path.realpath(path)
        name = "" if real == self.checkout else places.name_in(self.checkout, real)
        return path if name is None or not os.path.isabs(path) else os.path.normpath(f"{places.ROOT}/{name}")

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = find_after(self, name, path, target)
        if spec is None:
            return self.find_build_output(name, path or [])
        if spec.origin and spec.has_location:
            spec = self.in_copy(spec, spec.origin)
            self.cache_if_ours(spec.origin or "")
        return spec

    def cache_if_ours(self, file: str) -> None:
        """Before a file is loaded. The copy's compiled code is kept for the next trial, even if the user keeps none."""
        if self.is_cache_off:
            sys.dont_write_bytecode = places.name_in(places.ROOT, file) is None

    def in_copy(self, spec: ModuleSpec, origin: str) -> ModuleSpec:
        is_package = spec.submodule_search_locations is not None
        if places.installed_name(origin) is not None:
            # Comparing a twin with the checkout reads both, which is no leak.
            was_checking, self.is_checking = self.is_checking, True
            try:
                name = self.twin_of(origin, is_package)
            finally:
                self.is_checking = was_checking
        elif places.below(places.ROOT, origin) is None:
            name = places.name_in(self.checkout, os.path.realpath(origin))
        else:
            name = None
        if name is None:
            return spec
        file = os.path.normpath(f"{places.ROOT}/{name}")
        if not os.path.isfile(file):
            if name in self.differing:
                raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
            return self.borrowed(spec)
        if is_package:
            self.built[os.path.dirname(file)] = os.path.dirname(origin)
        return importlib.util.spec_from_file_location(spec.name, file) or spec

    def twin_of(self, origin: str, is_package: bool) -> str | None:
        if not is_package:
            return self.twins.original(origin)
        folder = os.path.dirname(origin)
        package = self.twins.original_package(folder)
        if package is None:
            return None
        for module in modules_in(folder):
            ours = f"{self.checkout}/{package}/{module}"
            is_version = os.path.basename(module) in VERSION_FILES
            # The first run did not test the checkout's code, so no trial of that code explains it.
            if os.path.isfile(ours) and not is_version and not is_same(f"{folder}/{module}", ours):
                self.leak(f"{package}/{module}")
        return f"{package}/{os.path.basename(origin)}"

    def find_build_output(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        """A module that the copy lacks, since a build made it."""
        module = name.replace(".", "/")
        tails = (f"/{module}.py", f"/{module}/__init__.py")
        own = [file for file in self.differing if f"/{file}".endswith(tails)]
        for file in own:
            # The copy has it and the install does not know it.
            if os.path.isfile(f"{places.ROOT}/{file}"):
                self.leak(file)
        folders = [] if own else [self.first_runs_folder(folder) for folder in path]
        spec = PathFinder.find_spec(name, [folder for folder in folders if folder])
        return self.borrowed(spec) if spec and spec.origin else None

    def first_runs_folder(self, folder: str) -> str | None:
        for package, built in self.built.items():
            if folder == package or places.below(package, folder):
                return built + folder[len(package) :]
        name = places.below(places.ROOT, folder)
        return name and f"{self.checkout}/{name}"

    def borrowed(self, spec: ModuleSpec) -> ModuleSpec:
        """A build output of the checkout, which is a leak if the copy might have built another."""
        origin = spec.origin or ""
        is_extension = origin.endswith(tuple(EXTENSION_SUFFIXES))
        is_current = is_extension and all(name.endswith(NOT_COMPILED) for name in self.differing)
        if self.differing and not is_current and os.path.basename(origin) not in VERSION_FILES:
            self.leak(origin)
        return spec

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "exec", "subprocess.Popen") or self.is_checking:
            return
        self.is_checking = True
        try:
            if event == "subprocess.Popen":
                self.check_command(arguments[1])
            else:
                file = getattr(arguments[0], "co_filename", arguments[0])
                if isinstance(file, (str, bytes, os.PathLike)):
                    self.check_file(os.fsdecode(file))
        except Exception:  # noqa: BLE001 A test may have mocked what the check needs.
            self.leak("a file that could not be checked")
        finally:
            self.is_checking = False

    def check_file(self, file: str) -> None:
        """A file that the copy has in another version must not be read from the checkout, or from a twin."""
        names = self.by_file_name.get(file.replace("\\", "/").rpartition("/")[2])
        if not names:
            return
        real = os.path.realpath(file)
        if places.name_in(places.ROOT, real) is not None:
            return
        for name in names:
            ours = f"{self.checkout}/{name}"
            is_twin = places.installed_name(real) is not None and is_same(real, ours) and os.path.getsize(real) > 0
            if is_twin or places.below(self.checkout, real) == name:
                self.leak(name)

    def check_command(self, words: Any) -> None:
        words = [os.fsdecode(word) for word in words] if isinstance(words, (list, tuple)) else []
        if words and os.path.basename(words[0]).startswith(("python", "pypy")):
            for word in words[1:]:
                if not word.startswith("-") or word[1:2] in "cm-":
                    break
                if word[1:2] not in "WX" and ISOLATING_FLAGS & set(word):
                    self.leak(f"what `python {word}` imports")


def loaded_files() -> dict[str, str]:
    """The file of each loaded module. A lazy module would load if it were asked in the usual way."""
    modules = {name: module for name, module in list(sys.modules.items()) if type(module) is ModuleType}
    files = {name: vars(module).get("__file__") for name, module in modules.items()}
    return {name: file for name, file in files.items() if isinstance(file, str)}


def start() -> None:
    global current
    checkout = os.path.realpath(journal.read(f"{places.work}/checkout").decode() or places.ROOT)
    if checkout == places.ROOT:
        return
    current = Redirect(checkout)
    sys.path[:] = [current.moved(folder) for folder in sys.path]
    sys.meta_path.insert(0, current)
    current.begin_trial()
    sys.addaudithook(current.audit)


def begin_trial() -> None:
    if current:
        current.begin_trial()


def reject_kept_database() -> None:
    """A database that is kept between runs has the checkout's tables, and must not get the copy's."""
    for name in current.differing if current else []:
        if current and ("migrations/" in name or "models" in name):
            current.leak(name)
            os._exit(1)
