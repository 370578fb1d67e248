version: 1
cases:
  - name: approved
    facts:
      change: {files: [src/cart.py]}
      approvals: {users: [ann]}
    verdict: pass

  - name: the author's own approval does not count
    facts:
      change: {files: [src/cart.py]}
      pr: {author: ann}
      approvals: {users: [ann]}
    expect:
      approved: {status: failed, unblock: get 1 approval}

  - name: the core team may fix a translation alone
    facts:
      change: {files: [locales/de.json]}
      pr: {author: {login: ann, teams: [acme/core]}}
    expect: {approved: skipped}

  - name: an owner is missing and someone objects
    facts:
      change: {files: [billing/tax.py]}
      approvals: {users: [ann], changes_requested_by: [bob], awaiting_owners: [billing/tax.py]}
    expect:
      owners-approved: {status: failed, unblock: code owners of billing/tax.py}
      no-objection: {status: failed, unblock: requested by bob}

  - name: write access is not enough for a fork
    facts:
      pr: {from_fork: true}
      approvals: {users: [{login: ann, role: write}]}
    expect: {forks-need-a-maintainer: failed}

  - name: an admin is
    facts:
      pr: {from_fork: true}
      approvals: {users: [{login: ann, role: admin}]}
    expect: {forks-need-a-maintainer: passed}
