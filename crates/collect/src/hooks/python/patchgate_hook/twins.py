"""Finds the project's own code among the installed packages, where `pip install .` and tox put it."""

from __future__ import annotations

import os

from . import journal, places


class Twins:
    def __init__(self, top: str) -> None:
        self.top = top
        # For each name that could be imported, the project's folders that hold it.
        self.homes: dict[str, list[str]] = {}
        listed = journal.read(places.VARIABLES.get("PATCHGATE_PYTHON_FILES", "")).decode().splitlines()
        packages = {name.rpartition("/")[0] for name in listed if name.endswith("/__init__.py")}
        for name in listed:
            home = ""
            for part in name.split("/"):
                homes = self.homes.setdefault(part, [])
                if home not in homes:
                    homes.append(home)
                if home + part in packages:
                    break
                home += part + "/"

    def namesakes(self, path: str) -> list[str]:
        """The names that an installed file would have in the project. This touches no file."""
        name = places.installed_name(path)
        return [home + name for home in self.homes.get(name.partition("/")[0], [])] if name else []

    def original(self, path: str) -> str | None:
        """The project's file that was installed as `path`, unchanged."""
        return next((name for name in self.namesakes(path) if is_same(path, f"{self.top}/{name}")), None)

    def original_package(self, folder: str) -> str | None:
        """The project's folder that holds most of the modules of an installed package."""
        namesakes = [name for name in self.namesakes(folder) if os.path.isdir(f"{self.top}/{name}")]
        modules = modules_in(folder) if namesakes else []
        for name in namesakes:
            shared = [module for module in modules if os.path.isfile(f"{self.top}/{name}/{module}")]
            if 2 * len(shared) >= len(modules) and any(os.path.getsize(f"{folder}/{it}") for it in shared):
                return name
        return None


def modules_in(folder: str) -> list[str]:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [path[len(folder) + 1 :] for path in paths if path.endswith(".py")]


def is_same(first: str, second: str) -> bool:
    return os.path.isfile(first) and os.path.isfile(second) and journal.read(first) == journal.read(second)
