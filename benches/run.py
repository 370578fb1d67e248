#!/usr/bin/env python3
"""Time patchgate beside its peers. Each file in suites/ is one suite."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from harness import HEADER, ROOT, Bench, Unavailable


def main() -> int:
    suites = sorted(path.stem for path in (ROOT / "benches/suites").glob("[a-z]*.py"))
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)} (default: all)")
    options.add_argument("--bin", type=Path, default=ROOT / "target/release/patchgate")
    options.add_argument("--clones", type=Path, help="a folder of clones, each named OWNER+NAME")
    options.add_argument("--repeats", type=int, default=3)
    args = options.parse_args()
    if unknown := set(args.suites) - set(suites):
        options.error(f"no suite named {', '.join(sorted(unknown))}")
    print(HEADER)
    incomplete = False
    for name in args.suites or suites:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(args.bin.resolve(), Path(scratch), args.clones and args.clones.resolve(), args.repeats)
            try:
                importlib.import_module(f"suites.{name}").run(bench)
            except Unavailable as problem:
                print(f"{name}: not finished: {problem}", file=sys.stderr)
                incomplete = True
    return int(incomplete)


if __name__ == "__main__":
    sys.exit(main())
