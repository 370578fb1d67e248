"""A plugin that makes pytest run a trial: the chosen tests, in their order, with no report, retry or cache."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from . import journal, places, redirect
from .pytest_names import Names
from .run import Run
from .trial import Trial

# Options of pytest and of common plugins, by their `dest`, each with the value that switches it off.
SWITCHED_OFF: dict[str, object] = {
    # Reports.
    "allure_report_dir": None,
    "benchmark_autosave": None,
    "benchmark_json": None,
    "benchmark_save": None,
    "cov_source": [],
    "ctrf": None,
    "htmlpath": None,
    "json_report": False,
    "log_file": os.devnull,
    "pastebin": None,
    "report_log": None,
    "store_durations": False,
    "xmlpath": None,
    # Snapshots.
    "force_regen": False,
    "inline_snapshot": "disable",
    "regen_all": False,
    "snapshot_update": False,
    "update_snapshots": False,
    # Choices of tests that rest on earlier runs, and debuggers.
    "failedfirst": False,
    "lf": False,
    "stepwise": False,
    "testmon": False,
    "trace": False,
    "usepdb": False,
}
RETRYING_PLUGINS = ("rerunfailures", "flaky", "pytest-retry")


class Chooser:
    def __init__(self, run: Run | None, names: Names, seeds_variable: str) -> None:
        self.run = run
        self.names = names
        self.seeds = journal.System.decode(places.VARIABLES.get(seeds_variable, "{}"))
        self.files: set[str] = set()
        # The only functions to collect, if the trial may leave the others out.
        self.functions: set[str] | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        """pytest and its plugins are loaded, and none of the project's code."""
        if self.run and places.VARIABLES["PATCHGATE_TRIAL"] == "serve":
            from . import server

            server.serve(self.run.command)
            self.run.announce()
        self.trial = Trial()
        self.names.checkout = os.path.realpath(self.trial.checkout)
        self.files = {os.path.normpath(f"{places.ROOT}/{file}") for file in self.trial.files if file}
        switch_off(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        options = config.option
        switch_off(options)
        vars(options).update(self.seeds)
        options.maxfail = int(self.trial.stop_at_failure)
        options.continue_on_collection_errors = True
        if self.run:
            options.basetemp = f"{places.work}/tmp"
        config._inicache["cache_dir"] = f"{places.work}/cache"
        if getattr(options, "reuse_db", False):
            redirect.reject_kept_database()
        if self.trial.is_brief:
            quote_no_source()
        if self.trial.tests is not None:
            vars(options).update(numprocesses=0, dist="no", distload=False, tx=[])
            self.narrow(config)
        elif not options.pyargs:
            # The base may lack a file that the command names.
            config.args = [argument for argument in config.args if os.path.exists(argument.partition("::")[0])]
        yield

    def narrow(self, config: Any) -> None:
        is_known = None not in self.trial.files and all(map(os.path.isfile, self.files))
        if is_known and self.files and os.path.exists(f"{places.work}/collect-only-chosen"):
            config.args = sorted(self.files)
            self.functions = {name.partition("[")[0] for _, name, _ in self.trial.tests or []}
        elif not config.option.pyargs:
            # The base may lack a file or a test that the command names.
            paths = dict.fromkeys(argument.partition("::")[0] for argument in config.args)
            config.args = [path for path in paths if os.path.exists(path)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> None:
        # By now they have declared their markers, which tests may bear.
        plugins = session.config.pluginmanager
        for name in RETRYING_PLUGINS:
            if plugins.hasplugin(name):
                plugins.unregister(name=name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str, obj: object) -> list[object] | None:
        is_unwanted = self.functions is not None and name.startswith("test") and name not in self.functions
        return [] if is_unwanted and inspect.isfunction(obj) else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        path = str(getattr(collector, "path", None) or collector.fspath)
        if redirect.current:
            redirect.current.cache_if_ours(path)
        report = (yield).get_result()
        # A module that holds none of the chosen tests has no say in the trial.
        if self.files and path not in self.files and os.path.isfile(path) and not path.endswith("__init__.py"):
            report.outcome = "passed"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        # A plugin that splits tests into shards may split those of the base differently.
        collected = list(items)
        yield
        if self.trial.tests is not None:
            self.names.learn(item.nodeid for item in collected + items)
            by_id = {tuple(self.names.of(item.nodeid)): item for item in collected + items}
            items[:] = [by_id[test] for test in self.trial.tests if test in by_id]


def quote_no_source() -> None:
    """pytest parses the whole file of each frame to quote it, which is half of a short trial's time."""
    entry = getattr(sys.modules.get("_pytest._code.code"), "TracebackEntry", None)
    if entry is not None:
        entry.getsource = lambda *_: None


def switch_off(options: Any) -> None:
    for name, value in SWITCHED_OFF.items():
        if getattr(options, name, None):
            setattr(options, name, value)
