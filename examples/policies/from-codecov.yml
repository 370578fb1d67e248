# Codecov's project and patch statuses, a component, a flag and its annotations.
version: 1

suites:
  backend: {when: change.touches("src/**"), junit: build/backend/*.xml, coverage: build/backend/*.info}

rules:
  - id: project
    require: coverage.delta >= -1
    message: Coverage falls from {{ coverage.base }}% to {{ coverage.total }}%.

  - id: patch
    require: coverage.patch_of("**", "!src/scripts/**") >= 80

  - id: billing
    require: coverage.patch_of("src/billing/**") == 100

  - id: backend
    level: warn
    require: suites.backend.coverage.delta >= 0

  - id: indirect-changes
    level: note
    require: size(coverage.lost) == 0
    message: "Untouched files lost coverage: {{ coverage.lost }}"

  - id: untested-line
    level: note
    each: line
    require: line.covered
    message: No test ran this line.
