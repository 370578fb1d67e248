"""Records which lines run. Each line is reported once, and then costs nothing or next to nothing."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

# Python sets 0, 1, 2 and 5 aside for debuggers, coverage tools, profilers and optimizers, which tests may use:
# https://docs.python.org/3/library/sys.monitoring.html#tool-identifiers
SPARE_TOOL_IDS = (4, 3)


class Recorder:
    """Its callbacks run inside tests, so they call nothing that a test could have mocked."""

    def __init__(self, is_wanted: Callable[[str], bool]) -> None:
        self.is_wanted = is_wanted
        self.wanted: dict[str, bool] = {}
        self.lines: dict[str, set[int]] = {}
        # Each file's compiled code, which saves compiling it again for the report.
        self.modules: dict[str, CodeType] = {}
        # Hears of each new line at once, in a process that may end without notice.
        self.on_line: Callable[[str, int], None] | None = None

    def wants(self, code: CodeType) -> bool:
        file = code.co_filename
        wanted = self.wanted.get(file)
        if wanted is None:
            wanted = self.wanted[file] = self.is_wanted(file)
            if wanted and code.co_name == "<module>":
                self.modules[file] = code
        return wanted

    def add(self, file: str, line: int) -> None:
        self.lines.setdefault(file, set()).add(line)
        if self.on_line:
            self.on_line(file, line)

    def take(self) -> dict[str, set[int]]:
        """The lines since the last call."""
        taken, self.lines = self.lines, {}
        return taken

    def start(self) -> None:
        raise NotImplementedError

    def rearm(self) -> None:
        """Has lines reported again that ran before."""
        raise NotImplementedError

    def resume(self) -> None:
        """Takes up again if a test has switched it off."""

    def stop(self) -> None:
        raise NotImplementedError


class Monitor(Recorder):
    """From Python 3.12."""

    def start(self) -> None:
        monitoring: Any = getattr(sys, "monitoring")  # noqa: B009
        self.monitoring = monitoring
        self.tool = next(tool for tool in SPARE_TOOL_IDS if monitoring.get_tool(tool) is None)
        set_events, disable, line_event = monitoring.set_local_events, monitoring.DISABLE, monitoring.events.LINE

        def on_start(code: CodeType, _offset: int) -> object:
            if self.wants(code):
                set_events(self.tool, code, line_event)
            return disable

        def on_line(code: CodeType, line: int) -> object:
            self.add(code.co_filename, line)
            return disable

        monitoring.use_tool_id(self.tool, "patchgate")
        monitoring.register_callback(self.tool, monitoring.events.PY_START, on_start)
        monitoring.register_callback(self.tool, line_event, on_line)
        monitoring.set_events(self.tool, monitoring.events.PY_START)

    def rearm(self) -> None:
        self.monitoring.restart_events()

    def stop(self) -> None:
        self.monitoring.set_events(self.tool, 0)
        self.monitoring.register_callback(self.tool, self.monitoring.events.LINE, None)
        self.monitoring.free_tool_id(self.tool)


class Tracer(Recorder):
    """Before Python 3.12. A function whose lines have all run is no longer traced."""

    def start(self) -> None:
        from dis import findlinestarts

        wanted = self.wanted
        # By `id`, since hashing code is slow. Each entry holds its code, so that the id is not used again.
        tracers: dict[int, Any] = {}
        self.tracers = tracers
        self.traced: list[CodeType] = []
        self.get_trace, self.set_trace = sys.gettrace, sys.settrace

        def tracer_for(code: CodeType) -> Any:
            self.traced.append(code)
            file, key, seen = code.co_filename, id(code), set()
            left = {line for _, line in findlinestarts(code)}
            # Python 3.11 lists the `def` line, which is never reported.
            if len(left) > 1 and not code.co_name.startswith("<"):
                left.discard(code.co_firstlineno)

            def on_line(frame: FrameType, event: str, _value: object) -> Any:
                line = frame.f_lineno
                if line not in seen and event == "line":
                    seen.add(line)
                    left.discard(line)
                    self.add(file, line)
                    if not left:
                        tracers[key] = None
                        frame.f_trace_lines = False
                return on_line

            tracers[key] = on_line
            return on_line

        def on_call(frame: FrameType, _event: str, _value: object) -> Any:
            code = frame.f_code
            if not wanted.get(code.co_filename, True):
                return None
            try:
                return tracers[id(code)]
            except KeyError:
                return tracer_for(code) if self.wants(code) else None

        self.on_call = on_call
        threading.settrace(on_call)
        self.resume()

    def rearm(self) -> None:
        self.tracers.clear()
        self.traced.clear()

    def resume(self) -> None:
        # Python also drops a tracer that meets the recursion limit.
        if self.get_trace() is None:
            self.set_trace(self.on_call)

    def stop(self) -> None:
        if self.get_trace() is self.on_call:
            self.set_trace(None)
            threading.settrace(None)  # type: ignore[arg-type,unused-ignore]


class CompiledTracer(Recorder):
    """Before Python 3.12, coverage.py's tracer in C, if the project has it. It gives only the whole run's lines."""

    def start(self) -> None:
        importlib.import_module("coverage.tracer")
        theirs: Any = importlib.import_module("coverage").Coverage
        is_wanted = self.is_wanted

        class Coverage(theirs):  # type: ignore[misc]
            is_patchgates = True

            def _should_trace(self, filename: str, frame: FrameType) -> Any:
                decision = super()._should_trace(filename, frame)
                decision.trace = decision.trace and is_wanted(filename)
                return decision

        self.coverage = Coverage(data_file=None, config_file=False, include=["*"])
        self.coverage.start()

    def take(self) -> dict[str, set[int]]:
        data = self.coverage.get_data()
        return {file: set(data.lines(file) or []) for file in data.measured_files()}

    def stop(self) -> None:
        self.coverage.stop()


HAS_MONITORING = hasattr(sys, "monitoring")


def start(is_wanted: Callable[[str], bool], is_whole_run: bool = False) -> Recorder:
    # The tracer in C loses its place when greenlets switch.
    if is_whole_run and not HAS_MONITORING and not importlib.util.find_spec("greenlet"):
        with contextlib.suppress(ImportError):
            compiled = CompiledTracer(is_wanted)
            compiled.start()
            return compiled
    recorder = Monitor(is_wanted) if HAS_MONITORING else Tracer(is_wanted)
    recorder.start()
    return recorder
