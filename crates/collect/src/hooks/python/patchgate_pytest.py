"""A pytest plugin that records each test's verdict and the lines that it ran."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from patchgate_lines import Tracer, write_coverage

WORK = os.environ.get("PATCHGATE_WORK", "")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Runs after pytest-cov has started and before the project's code is imported."""
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    # Tests of pytest plugins start pytest themselves, and those runs often fail on purpose.
    parent = os.environ.get("PATCHGATE_INSIDE")
    if not WORK or parent not in (None, "controller" if worker else None):
        return
    os.environ["PATCHGATE_INSIDE"] = worker or "controller"
    early_config.add_cleanup(leave)
    journal = None if parent else Journal()
    options = early_config.known_args_namespace
    # With --no-cov there is nothing to borrow, and so no coverage.
    borrow = bool(getattr(options, "cov_source", None) or getattr(options, "no_cov", False))
    try:
        early_config.pluginmanager.register(Coverage(Tracer(borrow), journal))
    except Exception as error:  # noqa: BLE001 The verdict must not depend on coverage.
        if journal:
            journal.lost_coverage(error)
    if journal:
        early_config.pluginmanager.register(journal)


def leave() -> None:
    os.environ.pop("PATCHGATE_INSIDE", None)


def identify(nodeid: str) -> dict[str, str]:
    """The names that pytest's own JUnit report would use."""
    head, bracket, parameters = nodeid.partition("[")
    path, *names = head.split("::")
    *scope, name = [os.path.splitext(path)[0].replace("/", "."), *names]
    return {"classname": ".".join(scope), "name": name + bracket + parameters}


class Journal:
    """Lives in the controller, which hears of every worker's tests and crashes."""

    def __init__(self) -> None:
        self.file = os.open(f"{WORK}/journal/{os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.os_write = os.write
        self.phases: dict[str, list[Any]] = {}
        self.top = ""
        self.results = 0

    def write(self, event: str, **fields: object) -> None:
        line = json.dumps({"event": event, **fields}, ensure_ascii=False) + "\n"
        self.os_write(self.file, line.encode(errors="replace"))

    def lost_coverage(self, error: Exception) -> None:
        if not hasattr(sys.modules.get("coverage"), "Coverage"):
            self.write("note", text="no coverage: run `pip install coverage` where pytest is installed")
        else:
            self.write("note", text=f"no coverage: coverage.py failed: {error!r}")

    def pytest_configure(self, config: pytest.Config) -> None:
        self.top = str(config.rootpath)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.write("error", name=report.nodeid or "collection", text=report.longreprtext)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.write("start", **identify(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        phases = self.phases.setdefault(report.nodeid, [])
        phases.append(report)
        # A worker's crash is reported as a phase of its own, with no teardown.
        if report.when in ("setup", "call") or (report.when == "teardown" and len(phases) == 1 and report.passed):
            return
        failed = [phase for phase in phases if phase.failed]
        retried = [phase for phase in phases if phase.outcome == "rerun"]
        skipped = any(phase.skipped for phase in phases)
        if retried and not (failed or skipped) and phases[-2:][0].outcome == "rerun":
            return
        del self.phases[report.nodeid]
        status = "failed" if failed else "skipped" if skipped else "flaky" if retried else "passed"
        result = {
            **identify(report.nodeid),
            "file": os.path.join(self.top, report.location[0]),
            "status": status,
            "seconds": sum(phase.duration for phase in phases),
        }
        for phase in (failed or retried)[:1]:
            crash = getattr(phase.longrepr, "reprcrash", None)
            result.update(message=crash.message if crash else "", text=phase.longreprtext)
        self.results += 1
        self.write("result", **result)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.results < session.testscollected:
            self.write("cut", reason="pytest stopped early")


class Coverage:
    """Lives in every process."""

    def __init__(self, tracer: Tracer, journal: Journal | None) -> None:
        self.tracer = tracer
        self.journal = journal

    def attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:  # noqa: BLE001 The verdict must not depend on coverage.
            if self.journal:
                self.journal.lost_coverage(error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self.attempt(self.tracer.begin_test)
        yield
        self.attempt(lambda: self.tracer.end_test(item.nodeid))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Iterator[None]:
        yield
        self.attempt(self.tracer.stop)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.journal:
            by_test = exitstatus or "PATCHGATE_KEEP" in os.environ
            self.attempt(lambda: write_coverage(self.tracer, identify if by_test else None))
