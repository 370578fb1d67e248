# Mergify's merge conditions, a freeze, labels and requests for reviews.
version: 1

conditions:
  migrates: change.touches("db/**")
  frozen: now.weekday >= 6 || (now.weekday == 5 && now.time >= "15:00")

rules:
  - id: reviewed
    require: approvals.count >= 2 && approvals.changes_requested == 0 && pr.unresolved_threads == 0

  - id: up-to-date
    require: change.behind <= 20

  - id: weekend-freeze
    when: conditions.frozen
    require: '"hotfix" in pr.labels'

  - id: migrations-need-dba
    when: conditions.migrates
    require: approvals.by("@acme/dba")
    request-review: true

actions:
  - when: conditions.migrates
    label: migration

  - when: risk.level == "high" && !pr.draft
    label: high risk
    request-review: "@acme/seniors"
