"""Count a JUnit file's failing tests with junitparser."""

import sys

from junitparser import JUnitXml

cases = [case for suite in JUnitXml.fromfile(sys.argv[1]) for case in suite]
print(len(cases), sum(not case.is_passed and not case.is_skipped for case in cases))
