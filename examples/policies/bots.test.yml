version: 1
cases:
  - name: the bot's own update
    facts: &update
      change: {files: [go.mod, go.sum]}
      pr: {author: "renovate[bot]", bot_only: true}
      tests: {passed: 40}
    verdict: pass

  - name: a person has pushed to it
    facts:
      <<: *update
      pr: {author: "renovate[bot]", bot_only: false}
    expect: {approved: failed}

  - name: it changes code too
    facts:
      <<: *update
      change: {files: [go.mod, main.go]}
    expect: {approved: failed}

  - name: it breaks a test
    facts:
      <<: *update
      tests: {passed: 39, failed: 1}
    expect: {tests-pass: failed, approved: skipped}
