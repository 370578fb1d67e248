version: 1
cases:
  - name: all together
    facts:
      change:
        files: [CHANGELOG.md, web/package.json, web/package-lock.json, {path: tax.go, status: added}, tax_test.go]
    verdict: pass

  - name: each alone
    facts:
      change: {files: [docs/CHANGELOG.md, web/package.json, package-lock.json, {path: tax.go, status: added}]}
    expect:
      changelog: {status: failed, unblock: change /CHANGELOG.md}
      lock-file: {status: failed, offenders: [web/package.json]}
      new-module-has-a-test: {status: failed, message: Add tax_test.go.}

  - name: a label excuses the changelog
    facts:
      change: {files: [tax.go]}
      pr: {labels: [no-changelog]}
    expect: {changelog: skipped}
