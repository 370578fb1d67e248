version: 1
cases:
  - name: reviewed on a Friday morning
    facts:
      approvals: {users: [ann, bob]}
      now: {date: 2027-01-08, time: "09:30"}
    verdict: pass
    actions: {}

  - name: a risky migration that has fallen behind, on a Friday evening
    facts:
      change: {files: [db/7.sql], behind: 21}
      pr: {unresolved_threads: 1}
      approvals: {users: [ann, bob]}
      risk: {level: high}
      now: {date: 2027-01-08, time: "17:00"}
    expect:
      reviewed: {status: failed, unblock: resolve the review threads}
      up-to-date: failed
      weekend-freeze: {status: failed, unblock: add the label "hotfix"}
      migrations-need-dba: failed
    actions: {labels: [migration, high risk], reviewers: ["@acme/dba", "@acme/seniors"]}
