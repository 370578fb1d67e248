# A linear history of finished, signed-off commits.
version: 1
rules:
  - id: no-fixups
    require: '!change.commits.exists(c, c.subject.matches(r"(?i)^(fixup!|squash!|amend!|wip\b)"))'
    unblock: run `git rebase --autosquash`

  - id: linear-history
    require: change.commits.all(c, !c.is_merge)
    unblock: rebase instead of merging

  - id: signed-off
    require: >-
      change.commits.all(c, c.is_merge ||
        c.message.contains("Signed-off-by: " + c.author_name + " <" + c.author_email + ">"))
    unblock: run `git rebase --signoff`
