"""Forks a process for each trial from one that has loaded the runner."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import sys
import threading
import warnings
from typing import NoReturn

from . import journal, places, redirect
from .trial import Trial

# Tells a server that has replaced itself that its first trial is read already.
PENDING = "PATCHGATE_PYTHON_PENDING"
# These act when imported, or remember the process that imported them.
NEVER_PRELOADED = ("antigravity", "idlelib", "multiprocessing", "readline", "rlcompleter", "test", "this", "tkinter")
# These patch the standard library, and must come before it.
PATCHERS = ("eventlet", "gevent")

is_child = False


def serve(command: list[str]) -> None:
    """Returns once for each trial, in a new process."""
    global is_child
    if os.environ.pop(PENDING, None) is None:
        next_trial()
    # A fork has only the thread that made it. So this process runs the trial, and `collect` starts another.
    while threading.active_count() == 1:
        # The collector then passes over all that is loaded so far.
        gc.freeze()
        child = os.fork()
        if child == 0:
            is_child = True
            atexit._clear()
            break
        os.waitpid(child, 0)
        modules = journal.read(f"{places.work}/modules").decode().split()
        os.close(os.open(f"{places.work}/done", os.O_CREAT | os.O_WRONLY))
        preload(modules)
        next_trial()
        if is_outdated(Trial()):
            variables = {**places.VARIABLES, **work_variables(), PENDING: "1"}
            os.chdir(places.START_FOLDER)
            os.execve(command[0], command, variables)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    importlib.invalidate_caches()
    redirect.begin_trial()


def next_trial() -> None:
    line = b""
    while not line.endswith(b"\n"):
        more = os.read(0, 4096)
        if not more:
            os._exit(0)
        line += more
    places.work = os.fsdecode(line[:-1])
    os.environ.update(work_variables())


def work_variables() -> dict[str, str]:
    return {"PATCHGATE_WORK": places.work, "PATCHGATE_FOLDER": places.work}


def is_outdated(trial: Trial) -> bool:
    """Whether an edit touches what this process has read: settings, or a plugin of the project's own."""
    loaded = {places.below(places.ROOT, file) for file in redirect.loaded_files().values()}
    return any(name in loaded or not name.endswith(".py") for name in trial.edited)


def preload(modules: list[str]) -> None:
    with warnings.catch_warnings():
        # A test must still get the warning that an import gives.
        warnings.simplefilter("error")
        for name in modules:
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def leave(status: int) -> NoReturn:
    """Ends a trial's process, and tells the server what of the standard library the next one may need."""
    try:
        atexit._run_exitfuncs()
        if not any(name in sys.modules for name in PATCHERS):
            names = [name for name, file in redirect.loaded_files().items() if is_safe_to_preload(name, file)]
            with open(f"{places.work}/modules", "w", encoding="utf-8") as out:
                out.write("\n".join(names))
    finally:
        os._exit(status)


def is_safe_to_preload(name: str, file: str) -> bool:
    is_standard = places.below(places.LIBRARY, file) is not None and places.installed_name(file) is None
    return is_standard and name.partition(".")[0] not in NEVER_PRELOADED and "__main__" not in name
