# A release branch takes only fixes that are on the main branch already.
version: 1
rules:
  - id: release-managers-approve
    when: &release pr.base_branch.startsWith("release/")
    require: approvals.count_by("@acme/release") >= 2
    waivable-by: [admin]

  - id: only-cherry-picks
    when: *release
    require: change.commits.all(c, c.message.contains("(cherry picked from commit"))
    unblock: merge it to main first, then `git cherry-pick -x`
