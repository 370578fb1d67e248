"""Waits for unittest, or a runner built on it such as Django's, to start. Importing unittest is not yet that."""

from __future__ import annotations

import atexit
import sys

from . import places
from .imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install(unittest: Any) -> None:
    suite_class, program_class = unittest.BaseTestSuite, unittest.TestProgram
    call_suite, parse_arguments = suite_class.__call__, program_class.parseArgs

    def parse_and_load(program: Any, *arguments: Any) -> Any:
        from . import unittest_run

        unittest_run.expect_tests()
        return parse_arguments(program, *arguments)

    def call_outermost_suite(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        from . import unittest_run

        # Inner suites, and those that tests run, are called as ever.
        suite_class.__call__ = call_suite
        try:
            return unittest_run.run(suite, result, lambda it: call_suite(it, result, *arguments, **options))
        finally:
            suite_class.__call__ = call_outermost_suite

    suite_class.__call__ = call_outermost_suite
    program_class.parseArgs = parse_and_load
    after_import("django.test.runner", hook_django)


def hook_django(module: Any) -> None:
    from . import unittest_run

    unittest_run.hook_django(module.DiscoverRunner)


def expect_django() -> None:
    """`manage.py test` may die in the project's settings or models, before it has imported its runner."""

    def report_crash() -> None:
        if hasattr(sys, "last_value") and "django.core.management" in sys.modules:
            from . import unittest_run

            unittest_run.report_crash()

    if places.ARGUMENTS[1:2] == ["test"]:
        atexit.register(report_crash)
