version: 1
rules:
  - id: tests-pass
    require: tests.failed == 0

  - id: risky-needs-a-review
    require: risk.percentile < 90 || approvals.count >= 1

  - id: gate-needs-a-maintainer
    description: These files run with a token that can write, here or in users' repositories.
    when: change.touches("/.github/", "/.patchgate.yml", "/action.yml", "/actions/", "/templates/")
    require: approvals.by("maintain") || pr.author_is("maintain")

  - id: cover-new-code
    level: warn
    require: coverage.patch >= 80
    message: Only {{ int(coverage.patch) }}% of the new lines are tested.
