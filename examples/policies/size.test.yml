version: 1
cases:
  - name: lock files and tests do not count
    facts:
      change:
        files:
          - {path: src/cart.py, added: 300, deleted: 200}
          - {path: tests/test_cart.py, added: 900}
          - {path: poetry.lock, added: 4000}
    expect: {reviewable-size: passed}

  - name: a long change only warns
    facts:
      change: {files: [{path: src/cart.py, added: 501}]}
    expect: {reviewable-size: failed}
    verdict: pass

  - name: too many files
    facts:
      change: {files: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]}
    expect:
      few-files: {status: failed, unblock: 'at most 15, or add the label "bulk-change"'}

  - name: strays
    facts:
      change:
        files:
          - {path: assets/logo.png, content: binary}
          - {path: tools/helper.exe, content: binary}
          - {path: run.sh, mode_changed: true}
    expect:
      no-binaries: {status: failed, offenders: [tools/helper.exe]}
      mode-changes: {status: failed, offenders: [run.sh]}
