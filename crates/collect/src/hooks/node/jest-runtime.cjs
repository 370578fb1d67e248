// Stands in for Jest's runtime, which is made for each test file. It follows the tests from outside their sandbox.
"use strict";

const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { fromError, fromText } = require("./failure.cjs");
const { numbering, write } = require("./journal.cjs");
const { isIn, meterFor } = require("./meter.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");

/** @typedef {import("./journal.cjs").TestId} TestId */

/** Babel adds counters to the source. These leave that to Jest, so that an import counts as its `require`. */
const COMPILES_BEFORE_COUNTING = /ts-jest|swc|esbuild|jest-preset-angular/;

/** The trials in which a test has failed. */
const failedTrials = new WeakSet();

/** @param {any} block @returns {any[]} the block and all within it, in order */
const flatten = (block) => [block, ...(block.children ?? []).flatMap(flatten)];

/** As Jest's results spell it. @param {any} block @returns {string[]} */
const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);

/** Listens to the events of jest-circus. */
class Follower {
  /** @param {string} file @param {import("./meter.cjs").Meter} meter @param {any} sandbox its global object */
  constructor(file, meter, sandbox) {
    this.file = file;
    this.meter = meter;
    this.sandbox = sandbox;
    /** @type {Map<any, TestId>} */
    this.ids = new Map();
    /** Each block's children as they were defined, if the order tells namesakes apart. @type {Map<any, any[]>} */
    this.order = new Map();
  }

  /** @param {{name: string, test?: any}} event @param {any} state */
  hear({ name, test }, state) {
    const trial = currentTrial();
    const id = this.ids.get(test);
    if (name === "run_start") this.plan(state);
    // `--randomize` shuffles the tree, and the reporter numbers namesakes by their place in it.
    if (name === "run_finish") this.order.forEach((children, block) => (block.children = children));
    if (!id) return;
    if (name === "test_start") {
      if (trial?.stopsAtFailure && failedTrials.has(trial)) test.mode = "skip";
      if (test.mode !== "skip" && test.mode !== "todo") this.meter.begin(id, test.parent);
    }
    if (name === "test_done" || name === "test_skip") this.meter.end(id);
    if (name === "test_done" && trial && test.errors.length > 0) failedTrials.add(trial);
  }

  /** @param {any} state */
  plan(state) {
    const identify = numbering();
    const blocks = flatten(state.rootDescribeBlock);
    for (const test of blocks.filter(({ type }) => type === "test")) {
      const id = identify(this.file, titles(test).filter(Boolean).join(" "));
      if (isWanted(id)) this.ids.set(test, id);
      else test.mode = "skip";
    }
    write("plan", { tests: [...this.ids.values()] });
    if (state.randomize && [...this.ids.values()].some(({ occurrence }) => occurrence > 0)) {
      for (const block of blocks.filter(({ children }) => children)) this.order.set(block, [...block.children]);
    }
    if (currentTrial()) {
      this.sandbox[Symbol.for("RETRY_TIMES")] = 0;
      state.describeRetryOptions &&= new WeakMap();
    }
  }

  /** Tests of a command line often end this way, and Jest then reports nothing of their file. @param {Error} exit */
  reportBeforeExit(exit) {
    for (const [test, id] of this.ids) {
      const result = { ...id, file: id.classname, lane: id.classname };
      if (this.meter.running.has(id)) {
        write("result", { ...result, status: "failed", ...fromError(exit) });
      } else if (test.status === "done" && test.errors.length === 0) {
        write("result", { ...result, status: "passed" });
      } else if (test.status === "done") {
        const [thrown] = [test.errors[0]].flat();
        write("result", { ...result, status: "failed", ...fromText(String(thrown?.stack ?? thrown)) });
      }
    }
  }
}

/** Whether Jest would measure a file. @param {any} project @param {any} options @returns {(path: string) => boolean} */
function wouldMeasure(project, options) {
  const { shouldInstrument } = createRequire(project.patchgate.jestRuntime)("@jest/transform");
  return (path) => !isIn(path, project.rootDir) || shouldInstrument(path, { ...options, collectCoverage: true }, project);
}

/** Jest calls this with `new`. @param {any} project @param {any} environment @param {any[]} rest */
module.exports = function Runtime(project, environment, ...rest) {
  const [, , , coverageOptions, file] = rest;
  const loaded = require(project.patchgate.runtime);
  const runtime = new (loaded.default ?? loaded)(project, environment, ...rest);
  const meter = meterFor(project.patchgate.coverage, project.rootDir, {
    // A fault may lie in a file that the project leaves out of its total.
    counts: currentTrial() ? undefined : wouldMeasure(project, coverageOptions),
    isOneOfMany: true,
    compiler: {
      mapOf: (path) => mapFiles.get(path) && readFileSync(mapFiles.get(path), "utf8"),
      countsOutput: !currentTrial() && project.transform.some(([, path]) => COMPILES_BEFORE_COUNTING.test(path)),
    },
  });
  const mapFiles = runtime.getSourceMaps();
  const follower = new Follower(file, meter, environment.global);

  const { handleTestEvent } = environment;
  environment.handleTestEvent = function (/** @type {any} */ event, /** @type {any} */ state) {
    follower.hear(event, state);
    return handleTestEvent?.call(this, event, state);
  };
  const { teardown } = runtime;
  runtime.teardown = function () {
    meter.stop();
    return teardown.call(this);
  };
  const { exit } = environment.global.process;
  environment.global.process.exit = (/** @type {number | undefined} */ status) => {
    follower.reportBeforeExit(new Error(`process.exit(${status ?? ""}) was called`));
    return exit(status);
  };
  return runtime;
};
