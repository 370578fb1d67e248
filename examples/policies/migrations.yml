# Database migrations: reviewed by those who run the database, never rewritten, rarely destructive.
version: 1
rules:
  - id: migrations-need-dba
    when: change.touches("db/migrations/**")
    require: approvals.by("@acme/dba")

  - id: migrations-are-append-only
    each: file
    when: file.touches("db/migrations/**")
    require: file.status == "added"
    message: This migration may have run already. Add a new one.

  - id: no-dropped-data
    each: line
    when: file.touches("db/migrations/**")
    require: '!line.text.matches(r"(?i)\b(drop\s+(table|column)|truncate)\b")'
    message: This loses data.
    waivable-by: ["@acme/dba"]
