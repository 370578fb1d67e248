"""Decides what this process is: a runner, one of its workers, a wrapper around it, or something that a test started."""

from __future__ import annotations

import os
import sys

from . import places, unittest_hook
from .imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What the meter needs, apart from modules such as `threading` that hold the state of the whole process.
LOADABLE_TWICE = ("contextlib", "dis", "enum", "json", "re", "typing")


def start() -> None:
    inside = places.VARIABLES.get(places.INSIDE)
    if places.IS_TRIAL:
        from . import redirect

        redirect.start()
        after_import("subprocess", pass_hook_on)
    if inside == places.WORKERS and places.ARGUMENTS[:1] == ["-c"]:
        after_import("_pytest.config", hook_pytest)
    elif inside is not None:
        if places.SPOOL in places.VARIABLES:
            measure_unseen()
    else:
        after_import("_pytest.config", hook_pytest)
        after_import("unittest", unittest_hook.install)
        unittest_hook.expect_django()
        for wrapper in ("tox", "nox"):
            after_import(wrapper, lambda _: after_import("subprocess", pass_hook_on))
        # A server measures nothing itself.
        if may_load_code_before_tests() and places.VARIABLES.get("PATCHGATE_TRIAL") != "serve":
            from . import meter

            meter.start()


def measure_unseen() -> None:
    """A test may check what its subprocess has imported, or give it a `json.py` of its own."""
    loaded = set(sys.modules)
    from . import meter

    meter.measure_subprocess()
    for name in set(sys.modules) - loaded:
        if name.partition(".")[0] in LOADABLE_TWICE:
            del sys.modules[name]


def may_load_code_before_tests() -> bool:
    """Whether this looks like `manage.py test` or `runtests.py`, whose imports count as covered."""
    if places.ARGUMENTS[1:2] == ["test"]:
        return True
    program = "".join(places.ARGUMENTS[:1])
    if program == "-m":
        words = getattr(sys, "orig_argv", [])
        return "".join(words[-len(places.ARGUMENTS) :][:1]).startswith(("test", "runtest"))
    return "test" in (places.name_in(places.ROOT, os.path.realpath(program)) or "") and os.path.isfile(program)


def hook_pytest(module: Any) -> None:
    # `pytest.main`, the program and xdist's workers all begin here, before any plugin or conftest is loaded.
    prepare = module._prepareconfig

    def prepare_with_plugin(args: Any = None, plugins: Any = None, **options: Any) -> Any:
        from . import pytest_plugin

        return pytest_plugin.prepare(lambda ours: prepare(args, [*(plugins or []), *ours] or plugins, **options))

    module._prepareconfig = prepare_with_plugin


def pass_hook_on(subprocess: Any) -> None:
    """tox and nox give their commands an environment of their own, and in a trial a test may."""
    start_process = subprocess.Popen.__init__
    env_position = 10

    def start_with_hook(self: Any, *arguments: Any, **options: Any) -> None:
        given = options.get("env")
        variables = os.environ if given is None else given
        # A runner is inside once it has started. Its tests may import tox, and their processes are left alone.
        is_ours = places.IS_TRIAL or places.INSIDE not in os.environ
        if is_ours and len(arguments) <= env_position and all(isinstance(name, str) for name in variables):
            options["env"] = places.with_hook(dict(variables))
        start_process(self, *arguments, **options)

    start_with_hook.__wrapped__ = start_process  # type: ignore[attr-defined]
    subprocess.Popen.__init__ = start_with_hook
