# Dependency updates merge on green tests, until a person pushes to the bot's branch.
version: 1
rules:
  - id: tests-pass
    require: tests.failed == 0

  - id: approved
    when: >-
      !(pr.bot_only && pr.author in ["dependabot[bot]", "renovate[bot]"]
        && change.only("package.json", "package-lock.json", "go.mod", "go.sum"))
    require: approvals.count >= 1
