# One approval, the code owners' too, and no objection. A trivial change by the core team needs none.
version: 1
rules:
  - id: approved
    when: '!(pr.author_is("@acme/core") && change.only("docs/**", "locales/**"))'
    require: approvals.count >= 1

  - id: owners-approved
    require: approvals.codeowners

  - id: no-objection
    require: approvals.changes_requested == 0

  - id: forks-need-a-maintainer
    when: pr.from_fork
    require: approvals.by("maintain")
