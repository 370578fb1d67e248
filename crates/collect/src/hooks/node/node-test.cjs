// Follows `node --test`: the process that starts one for each file, and those that run the tests.
//
// A reporter would not do. It hears of a test too late to measure it, and it would replace the usual one.
"use strict";

const { AsyncResource, createHook } = require("node:async_hooks");
const { resolve } = require("node:path");
const { fromError } = require("./failure.cjs");
const { nameOf, numbering, pathOf, realPath, write } = require("./journal.cjs");
const { isMeasuredByTool, meterUnlessMeasured } = require("./meter.cjs");
const { writeLcov, writeToolScope } = require("./own-coverage.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { announce, atExit, claim, finish, isPartOf, started } = require("./unit.cjs");

const { env, execArgv } = process;
const isCommand = execArgv.includes("--test") && !env.NODE_TEST_CONTEXT;
const hasOneProcess = /-test-isolation[= ]none/.test([...execArgv, env.NODE_OPTIONS].join(" "));
/** Whether this process starts others, and runs no test itself. */
const isParent = isCommand && !hasOneProcess;
/** Whether a parent has announced the run. */
const isChild = !isCommand && Boolean(env.PATCHGATE_UNIT);

/** Flags that make a run write files or wait, and those of them that take a value. */
const UNWANTED_FLAG = /^--(watch|test-update-snapshots|experimental-test-coverage)$/;
const UNWANTED_OPTION = /^--test-(reporter(-destination)?|coverage-\w+|rerun-failures)(=|$)/;
const LATE_ERROR = /generated asynchronous activity/;
const MAX_ERROR_OUTPUT = 64 * 1024;

/** @param {string[]} words */
function quietened(words) {
  return words.filter((word, at) => !UNWANTED_FLAG.test(word) && !isPartOf(UNWANTED_OPTION, words, at));
}

/** @param {any} root */
function announceRun(root) {
  const seed = root?.config?.randomize ? [`--test-random-seed=${root.config.randomSeed}`] : [];
  const flags = [...quietened(execArgv), ...seed];
  const command = [process.execPath, ...flags, ...process.argv.slice(1)];
  const variables = { ...started.variables, NODE_OPTIONS: quietened(started.variables.NODE_OPTIONS.split(" ")).join(" ") };
  announce("node-test", ["node", ...flags], { command, variables });
}

/** What a test threw. Node wraps it. @param {any} error */
const describe = (error) => fromError(error?.code === "ERR_TEST_FAILURE" && error.cause ? error.cause : error);

const kindOf = (/** @type {any} */ test) => test.constructor.name;

/** Lets a test pass without running it. @param {any} test */
function skip(test) {
  test.skipped = true;
  test.fn = () => {};
}

/** Sees each file's process from outside. */
class FileFollower {
  /** @param {any} file */
  starts(file) {
    const path = realPath(resolve(started.folder, file.name));
    if (currentTrial()?.files?.includes(path) === false) return skip(file);
    const heard = (file.patchgate = { path, output: "", hasTests: false });
    const { addToReport } = file;
    file.addToReport = function (/** @type {any} */ item) {
      if (item.type === "test:stderr") heard.output = (heard.output + item.data.message).slice(-MAX_ERROR_OUTPUT);
      heard.hasTests ||= item.type === "test:enqueue" || item.type === "test:start";
      return addToReport.call(this, item);
    };
  }

  /** @param {any} file */
  ended({ patchgate: heard, error }) {
    if (!heard) return;
    const name = nameOf(heard.path);
    if (error && (error.failureType !== "subtestsFailed" || error.exitCode !== 1)) {
      const ending = error.signal ? `was killed by ${error.signal}` : `exited with ${error.exitCode}`;
      const cause = error.exitCode === undefined ? error.message : `the process of this file ${ending}`;
      write("error", { name, text: heard.output || cause });
    } else if (!heard.hasTests) {
      // Node counts a script without tests as one test.
      write("result", { classname: name, name, file: name, lane: name, status: "passed" });
    }
  }
}

/** Sees the tests of this process. */
class TestFollower {
  constructor() {
    this.meter = meterUnlessMeasured();
    this.identify = numbering();
    /** @type {Map<any, import("./journal.cjs").TestId>} */
    this.ids = new Map();
    /** The tests within each suite or test. Node empties its own lists. @type {Map<any, any[]>} */
    this.children = new Map();
    this.reported = new Set();
    this.hasFailure = false;
    this.script = isCommand ? undefined : realPath(process.argv[1]);
  }

  /** @param {any} test @returns {any[]} its suites from the outermost on, and itself */
  lineage(test) {
    return test.parent ? [...this.lineage(test.parent), test] : [];
  }

  /** @param {any} test */
  place(test) {
    const lineage = this.lineage(test);
    const defined = lineage[0].loc?.file ?? started.folder;
    const file = this.script ?? pathOf(defined);
    return { file, title: lineage.map(({ name }) => name).join(" > ") };
  }

  /** @param {any} test */
  defined(test) {
    if (this.children.has(test) && kindOf(test) === "Test") return;
    if (!this.children.has(test)) this.children.set(test, []);
    if (!this.children.has(test.parent)) this.children.set(test.parent, []);
    this.children.get(test.parent).push(test);
    if (kindOf(test) !== "Test") return;
    const { file, title } = this.place(test);
    const id = this.identify(file, title);
    this.ids.set(test, id);
    if (isWanted(id)) write("plan", { tests: [id] });
  }

  /** Whether a trial needs this test or suite. A test's subtests may build on each other. @param {any} test */
  isNeeded(test) {
    const trial = currentTrial();
    if (trial?.stopsAtFailure && this.hasFailure) return false;
    if (!trial?.tests || this.lineage(test.parent).some((outer) => kindOf(outer) === "Test")) return true;
    const { file, title } = this.place(test);
    const holdsOne = trial.wantsWithin({ classname: nameOf(file), name: title });
    return holdsOne || (kindOf(test) === "Test" && trial.wants(this.ids.get(test)));
  }

  /** @param {any} test */
  starts(test) {
    // With one process, Node may have begun to make its first test before this hook was loaded.
    if (!this.children.has(test)) this.defined(test);
    if (kindOf(test) === "Suite" && !this.isNeeded(test)) Object.assign(test.hooks, { before: [], after: [] });
  }

  /** @param {any} test */
  runs(test) {
    // Node starts this test while it winds up the last one, and this one may never return.
    if (this.lastEnded) this.ended(this.lastEnded);
    if (!this.isNeeded(test)) skip(test);
    if (!test.skipped && isWanted(this.ids.get(test))) this.meter.begin(this.ids.get(test), test.parent);
  }

  /** @param {any} test */
  ends(test) {
    this.lastEnded = test;
    if (this.ids.has(test)) this.meter.end(this.ids.get(test));
  }

  /** @param {any} test */
  ended(test) {
    if (this.reported.has(test)) return;
    this.reported.add(test);
    const hasFailed = !test.passed && !test.isTodo && !test.filtered;
    this.hasFailure ||= hasFailed;
    if (kindOf(test) === "Suite") return this.suiteEnded(test, hasFailed);
    const isSkipped = test.skipped || test.isTodo || test.filtered;
    this.report(test, hasFailed ? "failed" : isSkipped ? "skipped" : "passed");
  }

  /** @param {any} suite @param {boolean} hasFailed */
  suiteEnded(suite, hasFailed) {
    const children = this.children.get(suite) ?? [];
    if (!hasFailed) {
      // A filter has kept them from starting.
      for (const child of children.filter((child) => !this.reported.has(child))) {
        this.reported.add(child);
        if (kindOf(child) === "Suite") this.suiteEnded(child, false);
        else this.report(child, "skipped");
      }
      return;
    }
    // A failed `before` is the failure of the tests that it cancelled.
    const isPassedOn = suite.error?.failureType === "hookFailed" && children.some(({ cancelled }) => cancelled);
    if (isPassedOn || ["subtestsFailed", "cancelledByParent"].includes(suite.error?.failureType)) return;
    const { file, title } = this.place(suite);
    write("error", { name: `${nameOf(file)}: ${title}`, text: describe(suite.error).text });
  }

  /** @param {any} test @param {string} status */
  report(test, status) {
    const id = this.ids.get(test);
    if (!id || !isWanted(id)) return;
    const isOwn = (/** @type {any} */ { error }) => error && error.failureType !== "cancelledByParent";
    const culprit = test.cancelled ? (this.lineage(test).findLast(isOwn) ?? test) : test;
    write("result", {
      ...id,
      ...(status === "failed" && describe(culprit.error)),
      file: id.classname,
      lane: hasOneProcess ? "" : id.classname,
      status,
      seconds: test.endTime ? Number(test.endTime - test.startTime) / 1e9 : 0,
    });
  }

  /** @param {any} root @param {any} lastThrown @param {boolean} isSudden */
  exits(root, lastThrown, isSudden) {
    const name = this.script ? nameOf(this.script) : "node --test";
    for (const said of root?.diagnostics.filter((/** @type {string} */ said) => LATE_ERROR.test(said)) ?? []) {
      write("error", { name, text: lastThrown ? `${describe(lastThrown).text}\n${said}` : said });
    }
    for (const { error } of root?.hooks.after.filter(({ error }) => error) ?? []) {
      write("error", { name: `${name}: after`, text: describe(error).text });
    }
    const usesNodeTest = /** @type {any} */ (process).moduleLoadList.includes("NativeModule test");
    if (isChild && isSudden && !root && usesNodeTest) {
      write("cut", { reason: `${name} exited before it had defined its tests` });
    }
    // A script that merely has the name of a test is none of ours.
    if (root || isChild) this.meter.take();
  }
}

/** Calls back with Node's class of tests, which no module exports, when the first is made. @param {Function} callback */
function onFirstTest(callback) {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      hook.disable();
      let prototype = Object.getPrototypeOf(resource);
      while (Object.getPrototypeOf(prototype) !== AsyncResource.prototype) prototype = Object.getPrototypeOf(prototype);
      callback(prototype, resource);
    },
  });
  hook.enable();
}

/** @param {any} prototype @param {any} follower @param {(root: any) => void} onStart */
function patch(prototype, follower, onStart) {
  const { createSubtest, postRun, run, start } = prototype;
  // Hooks have no parent, and nor has the root.
  const isFollowed = (/** @type {any} */ test) => test.parent && (kindOf(test) === "FileTest") === isParent;
  prototype.createSubtest = function (/** @type {any[]} */ ...parameters) {
    onStart(this.root);
    const test = createSubtest.apply(this, parameters);
    if (isFollowed(test)) follower.defined?.(test);
    return test;
  };
  prototype.start = function () {
    onStart(this.root);
    if (isFollowed(this)) follower.starts(this);
    return start.call(this);
  };
  prototype.run = function () {
    if (isFollowed(this)) follower.runs?.(this);
    return run.call(this);
  };
  prototype.postRun = function (/** @type {any[]} */ ...parameters) {
    if (isFollowed(this)) follower.ends?.(this);
    postRun.apply(this, parameters);
    if (isFollowed(this)) follower.ended(this);
    else if (this === this.root && kindOf(this) === "Test") finish();
  };
}

/** With `--experimental-test-coverage`. @param {any} root */
function watchCoverage(root) {
  root.reporter.on("test:coverage", (/** @type {any} */ { summary }) => {
    writeLcov(summary.files.map(({ path, lines = [], branches = [] }) => ({ path, lines, branches })));
  });
  root.reporter.on("test:diagnostic", (/** @type {any} */ { message }) => {
    if (/^Error: .* does not meet threshold/.test(message)) write("error", { name: "coverage threshold", text: message });
  });
}

module.exports = () => {
  const isMeasured = isMeasuredByTool() || execArgv.includes("--experimental-test-coverage");
  const follower = isParent ? new FileFollower() : new TestFollower();
  if (isChild) claim("node-test");
  let root;
  onFirstTest((/** @type {any} */ prototype) =>
    patch(prototype, follower, (found) => {
      if (root) return;
      root = found;
      if (isChild) return;
      announceRun(root);
      if (!isParent) claim("node-test");
      watchCoverage(root);
      if (!isMeasured && !currentTrial()) atExit(() => writeToolScope(started.folder));
    }),
  );
  if (!(follower instanceof TestFollower)) return;
  let lastThrown;
  let isSudden = true;
  process.on("uncaughtExceptionMonitor", (error) => (lastThrown = error));
  process.on("beforeExit", () => (isSudden = false));
  atExit((status) => follower.exits(root, lastThrown, isSudden && status === 0));
};
