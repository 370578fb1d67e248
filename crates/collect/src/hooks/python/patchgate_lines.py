"""Splits what coverage.py measures by test.

Its own contexts write to SQLite after every test and slow down every later report. Taking the lines from its
collector costs a hundredth of that, and they go back before it saves, so the project's reports stay whole.
"""

from __future__ import annotations

import contextlib
import glob
import io
import json
import marshal
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import coverage

ROOT = os.environ.get("PATCHGATE_ROOT", "")
WORK = os.environ.get("PATCHGATE_WORK", "")
FOLDER = os.environ.get("PATCHGATE_FOLDER", "")
OURS = {os.path.realpath(f"{os.path.dirname(__file__)}/patchgate_{name}.py") for name in ("lines", "pytest")}


def new_coverage(name: str) -> coverage.Coverage:
    """One with the project's settings. Its data is a file: one in memory is never closed, and Python warns of that."""
    import coverage

    made = coverage.Coverage(data_file=f"{WORK}/{name}-{os.getpid()}", branch=False)
    made.set_option("run:parallel", False)
    made.set_option("run:relative_files", False)
    return made


class Tracer:
    def __init__(self, borrow: bool) -> None:
        import coverage

        self.current: Any = coverage.Coverage.current
        self.own: Any = None
        self.collector: Any = None
        self.width = 0
        self.run = os.environ.setdefault("PATCHGATE_PYTEST_RUN", str(os.getpid()))
        self.log = open(f"{WORK}/python-{self.run}-{os.getpid()}", "wb")  # noqa: SIM115
        self.test: dict[str, set[Any]] = {}
        self.held: dict[str, set[Any]] = {}
        self.everything: dict[str, set[Any]] = {}
        if not borrow and not self.current():
            self.own = new_coverage("own")
            # The project's list finds a package that is installed elsewhere, but may be stale if nothing uses it.
            self.own.set_option("run:source", [*(self.own.get_option("run:source") or []), ROOT])
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.own.start()

    def attach(self) -> None:
        collector = self.collector = getattr(self.current(), "_collector", None)
        if collector is None:
            return
        flush = collector.flush_data

        def give_back_and_flush() -> object:
            self.take()
            for path, marks in self.held.items():
                collector.data.setdefault(path, set()).update(marks)
                self.everything.setdefault(path, set()).update(marks)
            self.held.clear()
            for path in OURS:
                collector.data.pop(path, None)
            return flush()

        collector.flush_data = give_back_and_flush

    def take(self) -> None:
        for path, live in list(self.collector.data.items()):
            if live and path not in OURS:
                marks = live.copy()
                live.clear()
                self.held.setdefault(path, set()).update(marks)
                if self.test.setdefault(path, marks) is not marks:
                    self.test[path].update(marks)

    def begin_test(self) -> None:
        if self.collector is None:
            self.attach()
            self.end_test("")
        # With sys.monitoring, the default from Python 3.14, a line is reported only until it is disabled.
        if "SysMonitor" in str(getattr(self.collector, "tracer_name", str)()):
            getattr(sys, "monitoring").restart_events()  # noqa: B009

    def end_test(self, nodeid: str) -> None:
        if self.collector is not None:
            self.take()
            self.log.write(marshal.dumps((nodeid, self.test)))
            self.test = {}

    def stop(self) -> None:
        if self.collector is None:
            self.attach()
        self.end_test("")
        for path, marks in self.held.items():
            self.everything.setdefault(path, set()).update(marks)
        self.log.close()
        with open(f"{self.log.name}.all", "wb") as file:
            marshal.dump(("", self.everything), file)
        if self.own:
            self.own.stop()

    def records(self, whole: bool) -> Iterator[tuple[str, dict[str, set[int]]]]:
        """What this process and its workers ran: in all, or by test."""
        for name in glob.glob(f"{glob.escape(WORK)}/python-{self.run}-*"):
            if name.endswith(".all") != whole:
                continue
            # A worker that crashed leaves half a record.
            with open(name, "rb") as file, contextlib.suppress(EOFError, ValueError):
                while True:
                    nodeid, files = marshal.load(file)
                    yield nodeid, {path: self.lines(marks) for path, marks in files.items()}

    def lines(self, marks: set[Any]) -> set[int]:
        """With branch coverage a mark is an arc, whose negative end is no line."""
        if not getattr(self.collector, "branch", False):
            return marks
        if isinstance(next(iter(marks)), tuple):
            return {line for arc in marks for line in arc if line > 0}
        # The C tracer packs both ends into one number, then their signs. Releases differ in the width of an end,
        # which shows in the first arc that enters a function.
        self.width = max(self.width, 28 if max(marks) >> 56 else 20)
        mask = (1 << self.width) - 1
        return {
            arc >> self.width * end & mask for arc in marks for end in (0, 1) if not arc >> 2 * self.width + end & 1
        }


def write_coverage(tracer: Tracer, identify: Callable[[str], dict[str, str]] | None) -> None:
    """Writes the whole run's report and, given a way to name tests, the lines of each."""
    del os.environ["PATCHGATE_PYTEST_RUN"]
    with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
        warnings.simplefilter("ignore")
        merged = new_coverage("merged")
        data = merged.get_data()
        for _, files in tracer.records(whole=True):
            data.add_lines(files)
        if not data.measured_files():
            return
        if tracer.own:
            data.touch_files([os.path.abspath(path) for path in tracer.own.get_data().measured_files()])
        merged.xml_report(outfile=f"{FOLDER}/coverage-{os.getpid()}.xml", ignore_errors=True)
    if identify:
        with open(f"{WORK}/lines/{os.getpid()}", "a") as out:
            for nodeid, files in tracer.records(whole=False):
                lines = {path: sorted(numbers) for path, numbers in files.items()}
                out.write(json.dumps({**identify(nodeid), "files": lines}) + "\n")
