# Gates on other tools' JSON:
#   patchgate check --fact audit=npm-audit.json --fact scan=results.sarif --fact bundle=size.json
version: 1
rules:
  - id: no-critical-advisories
    require: facts.audit.metadata.vulnerabilities.critical == 0

  - id: scanner-is-clean
    require: >-
      facts.scan.runs.all(run, run.results.all(r, !has(r.level) || r.level != "error"))
    unblock: fix the scanner's errors

  - id: bundle-budget
    level: warn
    require: facts.bundle.head <= facts.bundle.base * 1.05
    message: The bundle grew by {{ facts.bundle.head - facts.bundle.base }} bytes.
