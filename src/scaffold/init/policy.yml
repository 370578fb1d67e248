# What a change must meet before it merges. Pull requests are judged by the default branch's copy of this file.
#
#   patchgate policy check    reports mistakes in it
#   patchgate policy facts    lists what a rule can ask about
#   patchgate backtest        shows what it would have blocked in the past
version: 1
rules:
  # A missing report is not a pass: the verdict is then undecided.
  - id: tests-pass
    require: tests.failed == 0

  # `warn` and `note` never block.
  - id: cover-new-code
    level: warn
    require: coverage.patch >= 80
    message: Only {{ int(coverage.patch) }}% of the new lines are tested.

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
