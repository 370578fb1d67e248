# Spend reviewers where bugs are likely.
version: 1

risk:
  fixes: ['^fix(\(.+\))?:', '\bBUG-\d+']
  not-fixes: ['\btypo']

rules:
  - id: risky-needs-two-reviews
    when: risk.percentile >= 90
    require: approvals.count >= 2
    message: Riskier than {{ int(risk.percentile) }}% of changes; has {{ approvals.count }} of 2 approvals.
    waivable-by: [maintain]

  - id: risky-needs-a-test
    advisory: true
    when: risk.level == "high"
    require: change.files.exists(f, f.kind == "test")
    unblock: add or change a test

  - id: look-here-first
    level: note
    each: file
    when: risk.level != "low"
    require: file.risk < 0.5
    message: "{{ int(file.risk * 100) }}% of the risk is in this file."
