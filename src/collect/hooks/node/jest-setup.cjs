// Runs inside each test file's sandbox, where the counters are.
"use strict";

const { afterEach, beforeEach, expect } = require("@jest/globals");
const { follow, identify } = require("./journal.cjs");

const { begin, end } = follow(require("./counters.cjs")(() => globalThis.__coverage__));

function current() {
  const { testPath, currentTestName, currentConcurrentTestName } = expect.getState();
  return identify(testPath, currentConcurrentTestName?.() ?? currentTestName);
}

beforeEach(() => begin(current()));
afterEach(() => end(current()));
