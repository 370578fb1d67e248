// Records Jest's verdicts.
"use strict";

const { createRequire } = require("node:module");
const { fromText } = require("./failure.cjs");
const { nameOf, numbering, write } = require("./journal.cjs");
const { writeScope } = require("./own-coverage.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { finish } = require("./unit.cjs");

module.exports = class {
  /** @param {any} settings */
  constructor(settings) {
    this.settings = settings;
  }

  /** @param {unknown} _test @param {any} suite */
  onTestResult(_test, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) write("error", { name: nameOf(file), text: explain(testExecError, failureMessage) });
    const identify = numbering();
    for (const { ancestorTitles, title, status, duration, invocations, failureMessages, retryReasons } of testResults) {
      const id = identify(file, [...ancestorTitles, title].filter(Boolean).join(" "));
      if (!isWanted(id)) continue;
      const failures = [...failureMessages, ...(retryReasons ?? [])];
      write("result", {
        ...id,
        ...fromText(failures.join("\n")),
        file: id.classname,
        lane: id.classname,
        status: { passed: invocations > 1 ? "flaky" : "passed", failed: "failed" }[status] ?? "skipped",
        seconds: (duration ?? 0) / 1000,
      });
    }
  }

  /** @param {Set<any>} contexts @param {any} results */
  onRunComplete(contexts, results) {
    const leftOut = results.numTotalTestSuites - results.testResults.length;
    if (leftOut > 0) write("cut", { reason: `Jest stopped early, and left out ${leftOut} of its test files` });
    if (currentTrial()) return;
    finish();
    const measured = [...contexts].filter(({ config }) => config.patchgate.coverage === "ours");
    if (measured.length === 0) return;
    writeScope(this.settings.rootDir, () => ({ unloaded: measured.flatMap((context) => this.listed(context)) }));
  }

  /** The files that `collectCoverageFrom` counts even if no test loads them. @param {any} context */
  listed({ config, hasteFS }) {
    const { collectCoverageFrom, rootDir } = this.settings;
    if (!collectCoverageFrom?.length) return [];
    const { shouldInstrument } = createRequire(config.patchgate.jestRuntime)("@jest/transform");
    const options = { collectCoverage: true, collectCoverageFrom, globalRootDir: rootDir };
    return [...hasteFS.matchFilesWithGlob(collectCoverageFrom, rootDir)].filter((path) =>
      shouldInstrument(path, options, config),
    );
  }
};

/** Jest's own text has the place of an error. The error is all there is for a crash. @param {any} error @param {string} [text] */
function explain(error, text) {
  const said = fromText(text || error.stack || error.message || "").text;
  return said.replace(/^\s*● Test suite failed to run\s*/, "");
}
