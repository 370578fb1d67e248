version: 1
cases:
  - name: one finished commit
    facts:
      change:
        commits:
          - message: "Round the total\n\nSigned-off-by: Dev <dev@example.com>"
            author_name: Dev
            author_email: dev@example.com
    verdict: pass

  - name: a fixup and a merge
    facts:
      change:
        commits: [fixup! Round the total, {message: Merge main, is_merge: true}]
    expect: {no-fixups: failed, linear-history: failed, signed-off: failed}
