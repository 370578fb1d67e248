// Follows Mocha's runner, in its main process or, with `--parallel`, in each worker.
"use strict";

const { inspect } = require("node:util");
const { fromError } = require("./failure.cjs");
const { nameOf, numbering, session, write } = require("./journal.cjs");
const { meterUnlessMeasured } = require("./meter.cjs");
const { writeToolScope } = require("./own-coverage.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { announce, atExit, claim, finish, installed, started } = require("./unit.cjs");

const isWorker = /mocha[\\/]lib[\\/]nodejs[\\/]worker\.c?js$/.test(process.argv[1] ?? "");
const lane = String(process.pid);

/** @type {import("./meter.cjs").Meter | undefined} */
let meter;
/** The Mocha that runs the project's tests. Any other that starts meanwhile is a test's own. @type {any} */
let active;

/** Mocha's reporters add the difference, which a message often lacks. @param {any} error */
function describe(error) {
  const failure = fromError(error);
  const lacksValues = error?.showDiff && error.expected !== undefined && !failure.message.includes("\n");
  if (lacksValues) failure.message += `\nexpected: ${inspect(error.expected)}\nactual: ${inspect(error.actual)}`;
  return failure;
}

/** @param {any} suite @returns {any[]} the suite and all within it, in order */
const flatten = (suite) => [suite, ...suite.suites.flatMap(flatten)];

/** Before Mocha 7.1, a retry does not say what it is a copy of. @param {any} test */
function originalOf(test) {
  if (test.retriedTest) return test.retriedTest() ?? test;
  const isTwin = (/** @type {any} */ other) => other.title === test.title && other.body === test.body;
  return (test.currentRetry() > 0 && test.parent.tests.find(isTwin)) || test;
}

/** Takes out the tests that a trial does not ask for. Mocha passes over suites that are left empty. */
function choose(/** @type {any} */ root, /** @type {Map<any, any>} */ ids) {
  for (const suite of flatten(root)) {
    suite.bail(currentTrial().stopsAtFailure);
    suite.tests = suite.tests.filter((/** @type {any} */ test) => isWanted(ids.get(test)));
    suite._onlyTests = suite._onlyTests.filter((/** @type {any} */ test) => suite.tests.includes(test));
    suite.tests.forEach((/** @type {any} */ test) => test.retries(0));
  }
}

/** @param {any} runner one that runs tests in this process, and is about to start */
function follow(runner) {
  const identify = numbering();
  const ids = new Map();
  /** A retry is a copy of its test, and a test can be added while others run. @param {any} test */
  const idOf = (test) => {
    const original = originalOf(test);
    if (!ids.has(original)) ids.set(original, identify(test.file ?? started.folder, test.fullTitle()));
    return ids.get(original);
  };
  const allTests = () => flatten(runner.suite).flatMap(({ tests }) => tests);
  /** @param {any} test @param {string} status @param {object} [failure] */
  const report = (test, status, failure) => {
    const id = idOf(test);
    write("result", { ...id, ...failure, status, file: id.classname, lane, seconds: (test.duration ?? 0) / 1000 });
  };
  const retried = new Map();

  // By now `--delay` has passed, and `.only` has taken out the other tests.
  runner.prependListener("start", () => {
    allTests().forEach(idOf);
    if (currentTrial()) choose(runner.suite, ids);
    const isSelected = (/** @type {any} */ test) => test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    write("plan", { tests: allTests().filter(isSelected).map(idOf) });
  });
  runner.prependListener("test", (/** @type {any} */ test) => {
    meter.end(idOf(test));
    meter.begin(idOf(test), test.parent);
  });
  runner.prependListener("test end", (/** @type {any} */ test) => meter.end(idOf(test)));
  runner.prependListener("retry", (/** @type {any} */ test, /** @type {any} */ error) => {
    retried.set(idOf(test), describe(error));
  });
  runner.prependListener("pending", (/** @type {any} */ test) => report(test, "skipped"));
  runner.prependListener("pass", (/** @type {any} */ test) => {
    report(test, retried.has(idOf(test)) ? "flaky" : "passed", retried.get(idOf(test)));
  });
  runner.prependListener("fail", (/** @type {any} */ failed, /** @type {any} */ error) => {
    const isEachHook = failed.type === "hook" && /^"(before|after) each"/.test(failed.originalTitle ?? failed.title);
    const test = isEachHook ? failed.ctx.currentTest : failed;
    if (test?.type !== "test") return reportError(failed, error);
    meter.end(idOf(test));
    report(test, "failed", describe(error));
  });
}

/** @param {any} runnable a hook, or what Mocha makes up for a stray exception @param {any} error */
function reportError(runnable, error) {
  const name = runnable.file ? `${nameOf(runnable.file)}: ${runnable.title}` : runnable.title;
  write("error", { name, text: describe(error).text });
}

/** @param {any} runner one that hands files to workers @param {any} mocha */
function followWorkers(runner, mocha) {
  let filesRun = 0;
  // Each file's root suite is reported, and the workers report the rest.
  runner.on("suite end", (/** @type {any} */ suite) => suite.root && filesRun++);
  runner.on("fail", (/** @type {any} */ failed, /** @type {any} */ error) => {
    if (!failed.type) reportError(failed, error);
  });
  runner.on("end", () => {
    const mayHaveBailed = mocha.suite.bail() && runner.failures > 0 && filesRun < mocha.files.length;
    if (mayHaveBailed) write("cut", { reason: "Mocha stopped at the first failure, and left out test files" });
  });
}

/** Whether `mocha` runs the project's tests. The first call announces it. @param {any} mocha */
function enter(mocha) {
  active ??= mocha;
  if (active !== mocha) return false;
  if (!isWorker) announce("mocha", [...installed("mocha"), ...started.arguments]);
  // Workers need this hook too.
  if (isWorker || !mocha.options.parallel) claim("mocha");
  return true;
}

/** @param {any} prototype Mocha's */
function patchMocha(prototype) {
  const { loadFilesAsync, parallelMode, run, runGlobalTeardown } = prototype;
  prototype.loadFilesAsync = async function (/** @type {any[]} */ ...parameters) {
    const isOurs = enter(this);
    try {
      return await loadFilesAsync.apply(this, parameters);
    } catch (error) {
      if (isOurs) {
        write("error", { name: "loading the tests", text: inspect(error) });
        active = undefined;
        finish();
      }
      throw error;
    }
  };
  prototype.parallelMode = function (/** @type {boolean} */ isOn = true) {
    return parallelMode.call(this, isOn && !currentTrial());
  };
  prototype.runGlobalTeardown = async function (/** @type {any[]} */ ...parameters) {
    try {
      return await runGlobalTeardown.apply(this, parameters);
    } catch (error) {
      if (this === active) write("error", { name: "global teardown", text: describe(error).text });
      throw error;
    }
  };
  prototype.run = function (/** @type {Function | undefined} */ done) {
    if (!enter(this)) return run.call(this, done);
    if (currentTrial()) this._reporter = class {};
    const runner = run.call(this, (/** @type {number} */ failures) => {
      active = undefined;
      // The pool kills its workers.
      if (isWorker) meter.take();
      else finish();
      done?.(failures);
    });
    if (runner.isParallelMode?.()) followWorkers(runner, this);
    return runner;
  };
}

/** @param {any} Mocha */
module.exports = (Mocha) => {
  if (meter || process.env.PATCHGATE_INSIDE) return;
  // Mocha 6's launcher loads Mocha too, and the meter that it got there must not pass for the project's tool.
  if (!isWorker && process.env.NODE_V8_COVERAGE?.startsWith(session.work)) delete process.env.NODE_V8_COVERAGE;
  meter = meterUnlessMeasured();
  atExit(() => {
    const isMeasuring = Boolean(meter.inspector);
    meter.take();
    if (isMeasuring && !isWorker && !currentTrial()) writeToolScope(started.folder);
  });
  patchMocha(Mocha.prototype);
  const { run } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function (/** @type {any[]} */ ...parameters) {
    if (this.suite === active?.suite) follow(this);
    return run.apply(this, parameters);
  };
};
