# A pull request that is ready, titled for the release notes, described and tied to a ticket.
version: 1
rules:
  - id: ready
    require: '!pr.draft && !("do-not-merge" in pr.labels)'

  - id: conventional-title
    require: pr.title.matches(r"^(feat|fix|docs|refactor|perf|test|build|ci|chore)(\(.+\))?!?:\s\S")
    message: 'Title it like "fix(cart): round the total".'

  - id: described
    level: warn
    require: size(pr.body.trim()) >= 20

  - id: no-open-boxes
    require: '!pr.body.contains("- [ ]")'
    message: The checklist has open items.

  - id: features-name-a-ticket
    when: pr.title.startsWith("feat")
    require: (pr.title + " " + pr.body).matches(r"\b[A-Z]{2,}-\d+\b")
    unblock: name the ticket, such as SHOP-123
