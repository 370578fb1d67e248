# Green tests, and tests for new code. A change to the docs alone needs no test run.
version: 1

suites:
  unit:
    when: '!change.only("docs/**", "*.md")'
    junit: build/test-results/**/*.xml
    coverage: build/coverage/**/*.info
    shards: 4

quarantine:
  - test: tests.test_upload::test_resume[*]
    until: 2027-06-30
    reason: Times out on shared runners.

rules:
  - id: tests-pass
    require: tests.failed == 0
    message: "Failing: {{ tests.failing }}"

  - id: cover-new-code
    require: coverage.patch >= 80
    message: Only {{ coverage.patch }}% of the new lines are tested.
    waivable-by: [maintain]

  - id: flaky-tests
    level: note
    require: tests.flaky == 0
    message: "{{ tests.flaky }} passed only on a retry."
