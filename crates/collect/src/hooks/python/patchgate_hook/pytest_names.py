"""The ids of pytest's tests: the names that its own JUnit report would use."""

from __future__ import annotations

from collections.abc import Iterable

from . import places
from .run import TestId


class Names:
    def __init__(self, checkout: str = places.ROOT) -> None:
        self.checkout = checkout
        self.has_groups = False
        self.known: dict[str, TestId] = {}
        self.taken: set[TestId] = set()

    def learn(self, nodeids: Iterable[str]) -> None:
        """Tests that share their names are numbered in an order that no shuffle changes."""
        for nodeid in sorted(nodeids):
            self.of(nodeid)

    def of(self, nodeid: str) -> TestId:
        test = self.known.get(nodeid)
        if test is None:
            test = self.unnumbered(nodeid)
            while test in self.taken:
                test = test._replace(occurrence=test.occurrence + 1)
            self.known[nodeid] = test
            self.taken.add(test)
        return test

    def unnumbered(self, nodeid: str) -> TestId:
        head, bracket, parameters = self.plain(nodeid).partition("[")
        path, *names = head.split("::")
        module = path[: -len(".py")] if path.endswith(".py") else path
        *scope, name = [module.replace("/", "."), *names]
        # A parameter may be a path, which is another in a copy.
        return TestId(".".join(scope), name + bracket + parameters.replace(places.ROOT, self.checkout))

    def plain(self, nodeid: str) -> str:
        """Without the `@group` that xdist adds."""
        at = nodeid.rfind("@")
        return nodeid[:at] if self.has_groups and at > nodeid.rfind("]") else nodeid
