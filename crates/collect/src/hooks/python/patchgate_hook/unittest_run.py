"""Records one run of a unittest suite, by listening to the runner's own result object."""

from __future__ import annotations

import atexit
import collections
import os
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from . import journal, meter, places
from .run import Failure, Run, TestId, main_module
from .trial import Trial

is_expecting = False


def runner_name() -> str:
    return "django" if "django.core.management" in sys.modules else "unittest"


def expect_tests() -> None:
    """The runner is about to import the tests."""
    global is_expecting
    if is_expecting or Run.current or places.VARIABLES.get(places.INSIDE):
        return
    is_expecting = True
    atexit.register(report_crash)
    if measuring := meter.start():
        # A script may run several suites, and there is one report for all.
        atexit.register(measuring.finish)
        with meter.attempt():
            measuring.begin_run()


def report_crash() -> None:
    """An exception ended the process before any suite ran."""
    error = getattr(sys, "last_value", None)
    if error is not None and Run.count == 0:
        started = Run(runner_name())
        started.crash(started.runner, error)
        started.end(1)


def hook_django(runner_class: Any) -> None:
    run_tests = runner_class.run_tests

    def run_tests_for_us(runner: Any, *arguments: Any, **options: Any) -> Any:
        if not Run.current:
            expect_tests()
            if places.IS_TRIAL:
                prepare_django_trial(runner)
            elif meter.current and runner.parallel > 1:
                with meter.attempt():
                    meter.current.begin_run(has_workers=True)
        return run_tests(runner, *arguments, **options)

    runner_class.run_tests = run_tests_for_us


def prepare_django_trial(runner: Any) -> None:
    from . import redirect

    runner.parallel, runner.interactive, runner.pdb = 0, False, False
    if runner.keepdb:
        redirect.reject_kept_database()


def run(suite: Any, result: Any, call: Callable[[Any], Any]) -> Any:
    if Run.current or places.VARIABLES.get(places.INSIDE) or not isinstance(result, unittest.TestResult):
        return call(suite)
    expect_tests()
    tests = identified(suite)
    if places.IS_TRIAL:
        trial = Trial()
        result.failfast = trial.stop_at_failure
        if trial.tests is not None:
            tests = chosen(tests, trial.tests)
            suite = unittest.TestSuite(tests.values())
    listener = Listener(
        Run(runner_name(), script=main_script(), top=discovery_folder()), tests, hasattr(suite, "subsuites")
    )
    # unittest frees each test once it has run.
    del tests
    listener.attach(result)
    try:
        returned = call(suite)
    except BaseException as error:
        listener.run.crash(listener.run.runner, error)
        raise
    else:
        listener.run.end(int(listener.run.has_failures))
        return returned
    finally:
        listener.detach(result)


def main_script() -> str | None:
    """The project's script that started the tests, if one did."""
    main = main_module()
    file = None if main.__spec__ else getattr(main, "__file__", None)
    return file and places.name_in(places.ROOT, os.path.realpath(file)) and os.path.relpath(file, places.START_FOLDER)


def discovery_folder() -> str | None:
    """The folder that `discover -s` put first on the path, from which the tests are named."""
    return places.name_in(places.START_FOLDER, sys.path[0])


def flattened(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            yield from flattened(test)
        else:
            yield test


def names_of(test: Any) -> TestId:
    head, bracket, parameters = str(test.id() if hasattr(test, "id") else test).partition("(")
    classname, _, name = head.rpartition(".")
    return TestId(classname, name + bracket + parameters)


def identified(suite: Any) -> dict[TestId, Any]:
    """The tests in their order. Those that share a name, as one class with several inputs does, are numbered."""
    seen: collections.Counter[TestId] = collections.Counter()
    tests = {}
    for test in flattened(suite):
        names = names_of(test)
        tests[names._replace(occurrence=seen[names])] = test
        seen[names] += 1
    return tests


def chosen(tests: dict[TestId, Any], wanted: list[tuple[str, str, int]]) -> dict[TestId, Any]:
    """With the modules that should hold some of them and do not load."""
    # All modules are imported, so all count as used. A trial tells that it sees a file by making it unreadable.
    unreadable = {
        name: test for name, test in tests.items() if "\nSyntaxError: " in str(getattr(test, "_exception", ""))
    }
    if unreadable:
        return unreadable
    ids = [TestId(*test) for test in wanted]
    modules = {part for test in ids for part in test.classname.split(".")}
    broken = [test for test in tests if is_load_error(tests[test]) and test.name in modules]
    return {test: tests[test] for test in broken + ids if test in tests}


def is_load_error(test: Any) -> bool:
    """unittest stands a failing test in for a module that it cannot import."""
    return type(test).__name__ == "_FailedTest"


def file_of(test: Any) -> str | None:
    if doctest := getattr(test, "_dt_test", None):
        return doctest.filename  # type: ignore[no-any-return]
    return getattr(sys.modules.get(type(test).__module__), "__file__", None)


class Listener:
    EVENTS = (
        "startTest",
        "stopTest",
        "addError",
        "addFailure",
        "addSubTest",
        "addSkip",
        "addExpectedFailure",
        "addUnexpectedSuccess",
    )

    def __init__(self, started: Run, tests: dict[TestId, Any], is_parallel: bool) -> None:
        self.run = started
        self.is_parallel = is_parallel
        self.waiting: dict[TestId, collections.deque[TestId]] = {}
        self.files: dict[TestId, str | None] = {}
        planned = [test for test in tests if not is_load_error(tests[test])]
        for test in planned:
            self.waiting.setdefault(test._replace(occurrence=0), collections.deque()).append(test)
            file = file_of(tests[test])
            self.files[test] = file and os.path.abspath(file)
        self.current: TestId | None = None
        self.failures: list[Failure] = []
        self.is_skipped = False
        self.started_at = 0.0
        self.is_in_event = False
        started.plan(planned)

    def attach(self, result: Any) -> None:
        self.format = result._exc_info_to_string
        for event in self.EVENTS:
            setattr(result, event, self.listening(getattr(result, event), getattr(self, event)))

    def detach(self, result: Any) -> None:
        for event in self.EVENTS:
            vars(result).pop(event, None)

    def listening(self, theirs: Callable[..., Any], ours: Callable[..., None]) -> Callable[..., Any]:
        def both(*arguments: Any, **options: Any) -> Any:
            # A result may pass one event on to another of its own methods.
            if self.is_in_event:
                return theirs(*arguments, **options)
            self.is_in_event = True
            try:
                ours(*arguments, *options.values())
                return theirs(*arguments, **options)
            finally:
                self.is_in_event = False

        return both

    def startTest(self, test: Any) -> None:
        if is_load_error(test):
            return
        names = names_of(test)
        queue = self.waiting.get(names)
        self.current = queue.popleft() if queue else names
        self.failures, self.is_skipped = [], False
        self.run.start(self.current)
        if meter.current:
            meter.current.begin_test()
        self.started_at = journal.System.clock()

    def stopTest(self, _test: Any) -> None:
        if self.current is None:
            return
        test, self.current = self.current, None
        # Django replays what its workers did, a class at a time, and does not say which worker it was.
        seconds = None if self.is_parallel else journal.System.clock() - self.started_at
        status = "failed" if self.failures else "skipped" if self.is_skipped else "passed"
        self.run.result(test, status, self.failures, file=self.files.get(test), seconds=seconds)
        if meter.current and not self.is_parallel:
            meter.current.end_test(test._asdict())

    def addError(self, test: Any, error: Any) -> None:
        kind, value, _ = error
        message = "".join(traceback.format_exception_only(kind, value)).strip()
        failure = Failure(kind.__name__, message, self.format(error, test))
        if is_load_error(test):
            self.run.error(test._testMethodName, str(value))
        elif self.current:
            self.failures.append(failure)
        elif not self.settle_group(test, "failed", [failure]):
            self.run.error(str(test), failure.text)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self.addError(test, error)
            if self.current:
                last = self.failures.pop()
                # Its own description differs once Django has sent it from a worker.
                parameters = ", ".join(f"{name}={value!r}" for name, value in subtest.params.items())
                name = subtest._message if isinstance(subtest._message, str) else ""
                label = ", ".join(filter(None, (name, parameters)))
                self.failures.append(last._replace(message=f"({label}) {last.message}" if label else last.message))
                # Subtests often follow a folder's listing or a set, whose order differs when they run again.
                self.failures.sort(key=lambda failure: failure.message)

    def addSkip(self, test: Any, _reason: str) -> None:
        if self.current is None and isinstance(test, unittest.TestCase):
            # Python 3.12.1 does not start a test that it skips.
            self.startTest(test)
        if self.current is None:
            self.settle_group(test, "skipped", [])
        elif not hasattr(test, "test_case"):
            # A subtest that is skipped leaves its test's verdict alone.
            self.is_skipped = True

    def addExpectedFailure(self, _test: Any, _error: Any) -> None:
        self.is_skipped = True

    def addUnexpectedSuccess(self, _test: Any) -> None:
        message = "the test passed, and is marked as an expected failure"
        self.failures.append(Failure("", message, message))

    def settle_group(self, holder: Any, status: str, failures: list[Failure]) -> bool:
        """Gives the outcome of `setUpClass (name)` or `setUpModule (name)` to the tests that it kept from running."""
        step, _, rest = str(holder).partition(" (")
        group = rest[:-1]
        settled = False
        for names, queue in self.waiting.items() if step.startswith("setUp") else []:
            is_member = names.classname == group if step == "setUpClass" else names.classname.startswith(f"{group}.")
            while is_member and queue:
                test = queue.popleft()
                self.run.start(test)
                self.run.result(test, status, failures, file=self.files.get(test))
                settled = True
        return settled
