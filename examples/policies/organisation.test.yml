version: 1
cases:
  - name: an ordinary change
    facts:
      change: {files: [src/cart.py]}
      tests: {passed: 40}
    verdict: pass

  - name: deleting the policy, with a failing test
    facts:
      change: {files: [{path: .patchgate.yml, status: deleted}]}
      tests: {failed: 1}
      approvals: {users: [{login: ann, role: admin}]}
    expect: {gate-changes-need-security: failed, tests-pass: failed}

  - name: a key
    facts:
      change: {files: [{path: deploy/key.pem, added_lines: ["-----BEGIN TEST PRIVATE KEY-----"]}]}
    expect:
      no-private-keys: {status: failed, offenders: ["deploy/key.pem:1"]}
