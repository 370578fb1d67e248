version: 1
cases:
  - name: clean
    facts:
      change: {files: [{path: src/cart.js, added_lines: ["// TODO(SHOP-7) round half up", "return total;"]}]}
    verdict: pass

  - name: one of each
    facts:
      change:
        files:
          - path: src/cart.js
            added_lines: ["<<<<<<< HEAD", "  debugger;", {number: 40, text: "// TODO tidy"}]
          - path: src/cart.test.js
            added_lines: ["it.only('adds', () => {"]
    expect:
      no-focused-tests: {status: failed, offenders: ["src/cart.test.js:1"]}
      no-debugger: {status: failed, offenders: ["src/cart.js:2"]}
      no-conflict-markers: {status: failed, offenders: ["src/cart.js:1"]}
      todo-names-a-ticket: {status: failed, offenders: ["src/cart.js:40"]}
