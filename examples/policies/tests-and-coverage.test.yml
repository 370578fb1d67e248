version: 1
cases:
  - name: green and tested
    facts:
      change: {files: [src/cart.py]}
      tests: {passed: 40}
      coverage: {patch: 80}
    verdict: pass

  - name: a failure, a retry and thin coverage
    facts:
      change: {files: [src/cart.py]}
      tests: {passed: 38, failed: 1, flaky: 1, failing: [test_total]}
      coverage: {patch: 62.5}
    expect:
      tests-pass: {status: failed, message: test_total, unblock: fix the failing test}
      cover-new-code: {status: failed, message: Only 62.5%, unblock: test at least 80% of the added lines}
      flaky-tests: failed

  - name: a missing report is not a pass
    facts:
      change: {files: [src/cart.py]}
      tests: unknown
    verdict: undecided

  - name: the docs need no tests
    facts:
      change: {files: [README.md, docs/setup.rst]}
    expect: {tests-pass: skipped, cover-new-code: skipped}
    verdict: pass

  - name: moving code into the docs still needs them
    facts:
      change: {files: [{path: docs/cart.py, old_path: src/cart.py}]}
    verdict: undecided
