version: 1
cases:
  - name: an untested script, and a fall within the threshold
    facts:
      change: {files: [src/scripts/seed.py]}
      coverage:
        base: 84
        total: 83.5
        patch_by_file: [{path: src/scripts/seed.py, covered: 0, coverable: 30}]
      suite_coverage: {backend: {delta: 0}}
    verdict: pass

  - name: untested billing code
    facts:
      change: {files: [{path: src/billing/tax.py, added_lines: [{text: a = 1, covered: true}, {text: b = 2, covered: false}]}]}
      coverage:
        base: 84
        total: 82
        lost: [src/cart.py]
        patch_by_file: [{path: src/billing/tax.py, covered: 1, coverable: 2}]
      suite_coverage: {backend: {delta: -2}}
    expect:
      project: {status: failed, message: from 84% to 82%}
      patch: failed
      billing: failed
      backend: failed
      indirect-changes: {status: failed, message: src/cart.py}
      untested-line: {status: failed, offenders: ["src/billing/tax.py:2"]}

  - name: no record is not a pass
    facts:
      change: {files: [src/cart.py]}
      coverage: {total: 84, delta: unknown}
    verdict: undecided
