"""What a trial asks for."""

from __future__ import annotations

from . import journal, places


class Trial:
    """The trial in the current work folder."""

    def __init__(self) -> None:
        asked = journal.System.decode(journal.read(f"{places.work}/trial.json").decode())
        tests = asked["tests"]
        # Class name, name and occurrence, in the order to run them. None for all tests.
        self.tests = None if tests is None else [(it["classname"], it["name"], it.get("occurrence", 0)) for it in tests]
        self.files: set[str | None] = {test.get("file") for test in tests or []}
        self.with_lines: bool = asked["with_lines"]
        self.stop_at_failure: bool = asked["stop_at_failure"]
        self.is_brief: bool = asked["is_brief"]
        self.edited: list[str] = asked["edited"]
        self.checkout: str = asked["checkout"]
