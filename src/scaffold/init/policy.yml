# What a change must meet before it merges. Pull requests are judged by the default branch's copy of this file.
#
#   patchgate policy check    reports mistakes in it
#   patchgate policy facts    lists what a rule can ask about
#   patchgate backtest        shows what it would have blocked in the past
version: 1
rules:
  # A failure that the default branch has too, or a proven flake, is not new.
  # A missing report is not a pass: the verdict is then undecided.
  - id: tests-pass
    require: tests.new_failures == 0

  # `warn` and `note` never block.
  - id: old-failures
    level: warn
    require: tests.failed == tests.new_failures
    message: Some tests fail, though not because of this change.
    unblock: mend them on the default branch, or put them in quarantine
    if-unknown: skip

  - id: cover-new-code
    level: warn
    require: coverage.patch >= 80
    message: Only {{ int(coverage.patch) }}% of the new lines are tested.

  # These two compare with the default branch, and are quiet until it has a record.
  - id: keep-tests
    level: warn
    require: size(tests.removed + tests.newly_skipped) == 0
    message: Some tests that ran on the base no longer do.
    unblock: restore them, unless what they tested is gone too
    if-unknown: skip

  - id: keep-coverage
    level: warn
    require: coverage.delta > -0.5
    message: Coverage falls from {{ coverage.base }}% to {{ coverage.total }}%.
    if-unknown: skip

  # Risk is learned from this repository's fixes. `advisory` says "would block" and passes; remove it once you agree.
  - id: risky-needs-a-review
    advisory: true
    when: risk.percentile >= 90
    require: approvals.count >= 1
    # With a comment: patchgate waive RULE SHA: REASON
    waivable-by: [maintain]

  # To guard some paths:
  # - id: migrations-need-a-maintainer
  #   when: change.touches("db/migrations/**")
  #   require: approvals.by("maintain")

# To bring the right reviewer:
# actions:
#   - when: risk.level == "high"
#     label: high risk
#     request-review: ["@acme/seniors"]
