"""Where things are, and how this process was started. All of it is read before the project's code can change it."""

from __future__ import annotations

import os
import sys

VARIABLES = dict(os.environ)
ARGUMENTS = list(getattr(sys, "argv", []))
START_FOLDER = os.getcwd()

ROOT = os.path.realpath(VARIABLES["PATCHGATE_ROOT"])
HOOKS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LIBRARY = os.path.dirname(os.__file__)
IS_TRIAL = "PATCHGATE_TRIAL" in VARIABLES

# Set for the processes below a runner: to WORKERS if they run its tests, and to TESTS if its tests start them.
INSIDE = "PATCHGATE_INSIDE"
WORKERS, TESTS = "python-workers", "test"
UNIT = "PATCHGATE_UNIT"
# The file to which a process that tests start adds the lines that it ran.
SPOOL = "PATCHGATE_PYTHON_LINES"

# The folder of this run's or this trial's files. A server of trials changes it.
work = VARIABLES["PATCHGATE_WORK"]


def below(folder: str, path: str) -> str | None:
    """The rest of `path`, with forward slashes, if it lies in `folder`."""
    if os.sep != "/":
        is_below = path.lower().startswith(folder.lower() + os.sep)
        return path[len(folder) + 1 :].replace(os.sep, "/") if is_below else None
    return path[len(folder) + 1 :] if path.startswith(folder + "/") else None


def installed_name(path: str) -> str | None:
    """The rest of `path`, if it lies in a folder of installed packages."""
    slashed = path.replace("\\", "/") + "/"
    for marker in ("/site-packages/", "/dist-packages/"):
        if marker in slashed:
            return slashed.rpartition(marker)[2][:-1]
    return None


# An environment may lie in the project, as `.venv` does. One that holds the project is no reason to leave it out.
ENVIRONMENTS = [
    prefix
    for prefix in {os.path.realpath(sys.prefix), sys.prefix, sys.base_prefix}
    if prefix != ROOT and below(prefix, ROOT) is None
]


def name_in(top: str, path: str) -> str | None:
    """The name of a file of the project at `top`. None for other files, installed ones included."""
    name = below(top, path)
    if name is None or installed_name("/" + name) is not None:
        return None
    return None if any(below(top, prefix) and below(prefix, path) for prefix in ENVIRONMENTS) else name


def with_hook(variables: dict[str, str]) -> dict[str, str]:
    """`variables`, and those that bring this hook to another Python."""
    ours = {name: value for name, value in os.environ.items() if name.startswith("PATCHGATE_")}
    search = variables.get("PYTHONPATH", "")
    if HOOKS not in search.split(os.pathsep):
        search = os.pathsep.join(filter(None, [HOOKS, search]))
    return {**ours, **variables, "PYTHONPATH": search}
