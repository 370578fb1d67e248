// Records Jest's verdicts.
"use strict";

const { identify, repeatOnExit, write } = require("./journal.cjs");

module.exports = class {
  /** @param {any} settings */
  constructor(settings) {
    this.lacksCounters = settings.collectCoverage && settings.coverageProvider === "v8";
    if (settings.bail) write("cut", { reason: "Jest is set to bail" });
  }

  /** @param {unknown} _test @param {any} suite */
  onTestResult(_test, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) write("error", { name: identify(file, "").classname, text: failureMessage ?? "" });
    for (const { fullName, status, duration, invocations, failureMessages, retryReasons } of testResults) {
      const passed = invocations > 1 ? "flaky" : "passed";
      write("result", {
        ...identify(file, fullName),
        file,
        status: { passed, failed: "failed" }[status] ?? "skipped",
        seconds: (duration ?? 0) / 1000,
        text: [...failureMessages, ...(retryReasons ?? [])].join("\n"),
      });
      if (status === "failed" && this.lacksCounters) repeatOnExit();
    }
  }

  onRunComplete() {}
};
