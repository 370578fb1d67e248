# What Dangerfiles usually ask for.
version: 1

rules:
  - id: describe-it
    require: size(pr.body) >= 10
    message: Please describe the change.

  - id: changelog
    level: warn
    when: change.touches("src/**") && !pr.title.contains("[trivial]")
    require: change.touches("/CHANGELOG.md")

  - id: big
    level: note
    require: change.added + change.deleted <= 600

  - id: licence-header
    each: file
    when: file.status == "added" && file.kind == "source"
    require: file.text.contains("SPDX-License-Identifier")

  - id: keep-tests
    level: warn
    require: size(tests.removed) == 0
    message: "Removed: {{ tests.removed }}"
    if-unknown: skip
