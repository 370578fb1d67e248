version: 1
cases:
  - name: a trivial change, with no record to compare with
    facts:
      pr: {title: "[trivial] Fix a typo", body: It said teh.}
      change: {files: [{path: src/new.js, status: added, text: "// SPDX-License-Identifier: MIT"}]}
    expect: {changelog: skipped, licence-header: passed, keep-tests: skipped}
    verdict: pass

  - name: a large change that says nothing
    facts:
      change: {files: [{path: src/new.js, status: added, added: 700, text: run();}]}
      tests: {passed: 9, removed: [cart adds up]}
    expect:
      describe-it: failed
      changelog: {status: failed, unblock: change /CHANGELOG.md}
      big: failed
      licence-header: {status: failed, offenders: [src/new.js]}
      keep-tests: {status: failed, message: cart adds up}
