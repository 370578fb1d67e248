version: 1
cases:
  - name: a new migration, approved
    facts:
      change:
        files: [{path: db/migrations/7.sql, status: added, added_lines: [ALTER TABLE cart ADD note text;]}]
      approvals: {users: [{login: ann, teams: [acme/dba]}]}
    verdict: pass

  - name: a destructive one, approved by someone else
    facts:
      change:
        files: [{path: db/migrations/7.sql, status: added, added_lines: [BEGIN;, drop table cart;]}]
      approvals: {users: [bob]}
    expect:
      migrations-need-dba: {status: failed, unblock: from @acme/dba}
      no-dropped-data: {status: failed, offenders: ["db/migrations/7.sql:2"]}

  - name: renaming one out of the folder is still guarded
    facts:
      change: {files: [{path: attic/3.sql, old_path: db/migrations/3.sql}]}
    expect: {migrations-need-dba: failed, migrations-are-append-only: failed}

  - name: one too large to read cannot be cleared
    facts:
      change: {files: [{path: db/migrations/8.sql, status: added, content: unread}]}
    expect: {no-dropped-data: unknown}
