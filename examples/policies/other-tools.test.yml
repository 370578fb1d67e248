version: 1
cases:
  - name: all clear
    facts:
      facts:
        audit: {metadata: {vulnerabilities: {critical: 0}}}
        scan: {runs: [{results: [{level: note}, {ruleId: unused-import}]}]}
        bundle: {base: 1000, head: 1050}
    expect: {bundle-budget: passed}
    verdict: pass

  - name: none is
    facts:
      facts:
        audit: {metadata: {vulnerabilities: {critical: 2}}}
        scan: {runs: [{results: [{level: error}]}]}
        bundle: {base: 1000, head: 1200}
    expect:
      no-critical-advisories: failed
      scanner-is-clean: failed
      bundle-budget: {status: failed, message: 200 bytes}

  - name: a tool that crashed has not passed
    facts:
      facts:
        audit: {error: registry unreachable}
    expect: {no-critical-advisories: unknown, scanner-is-clean: unknown}
    verdict: undecided
