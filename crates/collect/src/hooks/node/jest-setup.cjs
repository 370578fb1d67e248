// Runs inside each test file's sandbox, where the counters are.
"use strict";

const { afterEach, beforeEach, expect } = require("@jest/globals");
const { follow, identify, write } = require("./journal.cjs");

const { begin, end } = follow(require("./counters.cjs")(() => globalThis.__coverage__));

function current() {
  const { testPath, currentTestName, currentConcurrentTestName } = expect.getState();
  return identify(testPath, currentConcurrentTestName?.() ?? currentTestName);
}

let running = 0;
beforeEach(() => {
  running++;
  begin(current());
});
afterEach(() => {
  running--;
  end(current());
});

// Tests of a command line often fail this way, and Jest then reports nothing of them.
const { exit } = process;
/** @returns {never} */
process.exit = function (...status) {
  if (running === 1) {
    end(current());
    const text = new Error(`process.exit(${status[0] ?? ""}) was called`).stack.replace(/\n.*jest-setup\.cjs.*/, "");
    write("result", { ...current(), status: "failed", text });
    write("cut", { reason: "Jest ended during a test file" });
  }
  return exit(...status);
};
