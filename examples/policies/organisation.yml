# Rules for every repository, which its own policy cannot weaken:
#   patchgate check --policy organisation.yml
version: 1

# A repository knows best which tests a change needs. Its quarantine stays ignored.
delegate: [suites]

rules:
  - id: tests-pass
    require: tests.failed == 0

  - id: gate-changes-need-security
    when: change.touches(".patchgate.{yml,yaml}", "CODEOWNERS", ".gitattributes", "/.github/workflows/", ".gitlab-ci.yml")
    require: approvals.by("@acme/security")

  - id: no-private-keys
    each: line
    require: '!line.text.matches("-----BEGIN [A-Z ]*PRIVATE KEY-----")'
    message: Take this key out of the history, and replace it.
    waivable-by: ["@acme/security"]
