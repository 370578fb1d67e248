version: 1
cases:
  - name: the main branch is not affected
    verdict: pass

  - name: fresh work with one manager's approval
    facts:
      change: {commits: [Round the total]}
      pr: {base_branch: release/2.4}
      approvals: {users: [{login: ann, teams: [acme/release]}, bob]}
    expect:
      release-managers-approve: {status: failed, unblock: 1 more approval of HEAD from @acme/release}
      only-cherry-picks: failed
