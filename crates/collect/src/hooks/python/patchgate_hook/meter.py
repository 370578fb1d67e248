"""Gathers the lines that this process and those below it run: for the whole run, and if asked for each test.

Where the project runs coverage.py itself, its lines are taken in place of measuring twice.
"""

from __future__ import annotations

import atexit
import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import journal, places, recorder
from .imports import after_import
from .twins import Twins

if TYPE_CHECKING:
    from .settings import Settings

    Lines = dict[str, set[int]]

current: Meter | None = None


class Meter:
    def __init__(self, by_test: bool) -> None:
        self.by_test = by_test
        self.twins = Twins(places.ROOT)
        self.everything: Lines = {}
        self.settings: Settings | None = None
        # Where this process sends its lines, if another writes the report.
        self.parents_spool = places.VARIABLES.get(places.SPOOL)
        self.spool = journal.own_file("probes")
        self.spool_offset = 0
        self.counts_forks = self.parents_spool is not None
        self.pid = os.getpid()
        self.borrowed = running_coverage()
        can_record = self.borrowed is None or (by_test and recorder.HAS_MONITORING)
        is_whole_run = not by_test and self.is_runner()
        self.recorder = recorder.start(self.may_be_ours, is_whole_run) if can_record else None
        after_import("coverage.control", self.borrow_on_save)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.after_fork)

    def may_be_ours(self, file: str) -> bool:
        """Judged by its name alone. A template compiles to code that bears the template's name, and is left out."""
        name = file.replace("\\", "/").rpartition("/")[2]
        if file.startswith(("<", places.HOOKS)) or ("." in name and not name.endswith((".py", ".pyw"))):
            return False
        if places.installed_name(file) is not None:
            return bool(self.twins.namesakes(file))
        return not file.startswith(places.LIBRARY)

    def project_name(self, file: str) -> str | None:
        real = os.path.realpath(os.path.join(places.START_FOLDER, file))
        return places.name_in(places.ROOT, real) or self.twins.original(real)

    def borrow_on_save(self, module: Any) -> None:
        save = module.Coverage.save

        def save_and_share(coverage: Any) -> None:
            save(coverage)
            with contextlib.suppress(Exception):
                self.borrow(coverage)

        module.Coverage.save = save_and_share

    def borrow(self, coverage: Any) -> None:
        with silence():
            data = coverage.get_data()
            files = [file for file in data.measured_files() if self.may_be_ours(file)]
            self.send(self.parents_spool or self.spool, {file: set(data.lines(file) or []) for file in files})

    def send(self, spool: str, lines: Lines) -> None:
        journal.append(spool, {file: list(numbers) for file, numbers in lines.items()})

    def after_fork(self) -> None:
        # multiprocessing ends its processes without running their exit handlers.
        if self.recorder and self.counts_forks:
            spool = self.spool if self.is_runner() else self.parents_spool or self.spool
            if isinstance(self.recorder, recorder.CompiledTracer):
                sys.settrace(None)
                self.recorder = recorder.start(self.may_be_ours)
            self.recorder.on_line = lambda file, line: journal.append(spool, {file: [line]})

    def is_runner(self) -> bool:
        return self.settings is not None or places.VARIABLES.get(places.INSIDE) in (None, places.WORKERS)

    def begin_run(self, has_workers: bool = False) -> None:
        """The runner has started, and the processes that its tests start from here on may count."""
        self.borrowed = self.borrowed or running_coverage()
        if not places.IS_TRIAL and self.settings is None:
            from . import settings

            self.settings = settings.of(self.borrowed) if self.borrowed else settings.read()
        self.counts_forks = has_workers or self.settings is None or self.settings.counts_subprocesses
        if self.counts_forks:
            os.environ[places.SPOOL] = self.spool
        else:
            os.environ.pop(places.SPOOL, None)

    def take(self) -> Lines:
        """The lines since the last call, with those of the processes below."""
        taken = self.recorder.take() if self.recorder else {}
        sent = journal.read(self.spool, self.spool_offset)
        whole = sent[: sent.rfind(b"\n") + 1]
        self.spool_offset += len(whole)
        for record in whole.split(b"\n"):
            # A process that was killed leaves half a line.
            with contextlib.suppress(ValueError):
                merge(taken, journal.System.decode(record.decode()))
        merge(self.everything, taken)
        return taken

    def begin_test(self) -> None:
        if self.recorder:
            self.recorder.resume()
            if self.by_test:
                self.end_test({})
                self.recorder.rearm()

    def end_test(self, test: Mapping[str, object]) -> None:
        """Keeps the lines since the last call as those of `test`, or if that is empty as lines outside any test."""
        taken = self.take() if self.by_test and self.recorder else {}
        if taken:
            # Tests may have mocked what it takes to resolve paths, so that waits until they are over.
            files = {file: list(numbers) for file, numbers in taken.items()}
            journal.append(f"{self.spool}.tests", {**test, "files": files})

    def write_tests(self) -> None:
        names = {file: self.project_name(file) for file in self.everything}
        with contextlib.suppress(FileNotFoundError):
            with open(f"{self.spool}.tests", encoding="utf-8", newline="\n") as records:
                for line in records:
                    record = journal.System.decode(line)
                    files: Lines = {}
                    for file, numbers in record["files"].items():
                        if name := names[file]:
                            merge(files, {f"{places.ROOT}/{name}": [number for number in numbers if number > 0]})
                    record["files"] = {file: sorted(numbers) for file, numbers in files.items()}
                    journal.append(journal.own_file("lines"), record)
            os.remove(f"{self.spool}.tests")

    def stop(self) -> None:
        if self.recorder:
            self.recorder.stop()

    def finish(self) -> None:
        """Hands over what was measured: each test's lines, and the whole run's to the parent or as a report."""
        if os.getpid() != self.pid:
            return
        with attempt():
            self.end_test({})
            if coverage := running_coverage():
                self.borrow(coverage)
            self.take()
            self.write_tests()
            if places.IS_TRIAL and self.is_runner():
                return
            if self.parents_spool:
                self.send(self.parents_spool, self.everything)
            elif self.settings:
                from . import report

                modules = self.recorder.modules if self.recorder else {}
                report.write(self.everything, modules, self.settings, self.project_name, self.twins)


def merge(into: Lines, more: Mapping[str, Any]) -> None:
    for file, numbers in more.items():
        into.setdefault(file, set()).update(numbers)


def running_coverage() -> Any:
    coverage = getattr(sys.modules.get("coverage"), "Coverage", None)
    running = getattr(coverage, "current", lambda: None)()
    return None if hasattr(running, "is_patchgates") else running


@contextlib.contextmanager
def silence() -> Iterator[None]:
    with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
        warnings.simplefilter("ignore")
        yield


@contextlib.contextmanager
def attempt() -> Iterator[None]:
    """No verdict depends on coverage."""
    try:
        with silence():
            yield
    except Exception as error:  # noqa: BLE001
        journal.write("note", text=f"no coverage of Python: {str(error) or repr(error)}")


def start() -> Meter | None:
    """Starts measuring, unless this process does already or its trial wants no lines."""
    global current
    if current is None:
        by_test = "PATCHGATE_KEEP" in places.VARIABLES
        if places.IS_TRIAL:
            from .trial import Trial

            by_test = Trial().with_lines
            if not by_test:
                return None
        with attempt():
            current = Meter(by_test)
    return current


def discard() -> None:
    global current
    if current:
        current.stop()
    current = None


def measure_subprocess() -> None:
    with attempt():
        atexit.register(Meter(by_test=False).finish)
