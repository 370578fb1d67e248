version: 1
cases:
  - name: an ordinary change
    facts:
      risk: {percentile: 40, level: low}
    verdict: pass

  - name: a risky change with one approval
    facts:
      change: {files: [{path: src/tax.py, risk: 0.75}, {path: src/cart.py, risk: 0.25}]}
      risk: {percentile: 94.2, level: high}
      approvals: {users: [ann]}
    expect:
      risky-needs-two-reviews: {status: failed, message: Riskier than 94%, unblock: get 1 more approval}
      risky-needs-a-test: failed
      look-here-first: {status: failed, offenders: [src/tax.py], message: 75%}
    verdict: blocked

  - name: a maintainer waives it, and the advisory rule does not block
    facts:
      risk: {percentile: 94, level: high}
      waivers: [{rule: risky-needs-two-reviews, by: {login: ann, role: maintain}, reason: a plain revert}]
    expect: {risky-needs-two-reviews: waived, risky-needs-a-test: failed}
    verdict: pass

  - name: the author cannot
    facts:
      pr: {author: ann}
      risk: {percentile: 94, level: high}
      waivers: [{rule: risky-needs-two-reviews, by: {login: ann, role: admin}, reason: in a hurry}]
    verdict: blocked
