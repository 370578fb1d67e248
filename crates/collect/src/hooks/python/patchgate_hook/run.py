"""One start of a runner, from its announcement to its exit status."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any, ClassVar, NamedTuple

from . import imports, journal, places


class TestId(NamedTuple):
    classname: str
    name: str
    occurrence: int = 0


class Failure(NamedTuple):
    kind: str
    message: str
    text: str


class Run:
    # A runner that starts while another runs was started by a test.
    current: ClassVar[Run | None] = None
    count: ClassVar[int] = 0

    def __init__(self, runner: str, **details: object) -> None:
        if Run.count:
            journal.unit = f"{journal.new_unit()}-{Run.count}"
        Run.current = self
        Run.count += 1
        self.runner = runner
        self.details = details
        self.command = command()
        self.has_failures = False
        os.environ.update({places.INSIDE: places.TESTS, places.UNIT: journal.unit})
        imports.stop_watching(keep=["subprocess"] if places.IS_TRIAL else [])
        self.announce()

    def announce(self, **more_variables: str) -> None:
        variables = {**places.VARIABLES, **more_variables}
        start = {"command": self.command, "folder": places.START_FOLDER, "variables": variables}
        journal.write("begin", runner=self.runner, details=self.details, **start)

    def plan(self, tests: list[TestId]) -> None:
        journal.write("plan", tests=[test._asdict() for test in tests])

    def start(self, test: TestId) -> None:
        journal.write("start", **test._asdict())

    def result(self, test: TestId, status: str, failures: list[Failure], **fields: object) -> None:
        """All failures of subtests and teardown are told, so that an old one cannot stand for a new one."""
        self.has_failures |= status == "failed"
        if failures:
            fields["kind"] = failures[0].kind
            fields["message"] = "\n".join(failure.message for failure in failures)
            fields["text"] = "\n\n".join(failure.text for failure in failures)
        journal.write("result", **test._asdict(), status=status, **fields)

    def error(self, name: str, text: str) -> None:
        self.has_failures = True
        journal.write("error", name=name, text=text)

    def crash(self, name: str, error: BaseException) -> None:
        """An exception that ended the runner."""
        lines = traceback.format_exception(type(error), error, error.__traceback__)
        hidden = (f'  File "{places.HOOKS}', '  File "<frozen ')
        self.error(name, "".join(line for line in lines if not line.startswith(hidden)))

    def end(self, status: int) -> None:
        journal.write("end", status=status)
        Run.current = None
        for name in (places.INSIDE, places.UNIT):
            os.environ.pop(name, None)


def command() -> list[str]:
    """How to start this process again, without a `coverage run` in front, which would write its data file."""
    words = list(getattr(sys, "orig_argv", []))
    if words and "coverage.cmdline" not in sys.modules:
        words[0] = sys.executable
    else:
        import subprocess

        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        spec = main_module().__spec__
        program = ["-m", spec.name.rpartition(".__main__")[0] or spec.name] if spec else sys.argv[:1]
        arguments = sys.argv if "coverage.cmdline" in sys.modules else places.ARGUMENTS
        words = [sys.executable, *flags, *program, *arguments[1:]]
    # An installed script goes first, since a trial in a copy would look for an argument in the copy.
    is_installed = len(words) > 1 and os.path.dirname(words[1]) == os.path.dirname(sys.executable)
    return words[1:] if is_installed and os.access(words[1], os.X_OK) else words


def main_module() -> Any:
    return sys.modules["__main__"]
