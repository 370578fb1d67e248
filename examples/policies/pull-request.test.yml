version: 1
cases:
  - name: in good order
    facts:
      pr: {title: "feat(cart): add coupons", body: "Coupons apply before tax. SHOP-12"}
    verdict: pass

  - name: a draft on hold
    facts:
      pr: {title: wip, draft: true, labels: [do-not-merge], body: "- [ ] tests"}
    expect:
      ready: {status: failed, unblock: 'mark the pull request as ready and remove the label "do-not-merge"'}
      conventional-title: {status: failed, unblock: edit the pull request's title}
      described: failed
      no-open-boxes: failed

  - name: a feature without a ticket
    facts:
      pr: {title: "feat: add coupons", body: Coupons apply before tax.}
    expect: {features-name-a-ticket: failed}
