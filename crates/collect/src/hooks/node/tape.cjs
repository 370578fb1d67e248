// Follows tape, under its own command or in a script that Node runs.
"use strict";

const { basename } = require("node:path");
const { inspect } = require("node:util");
const { fromError } = require("./failure.cjs");
const { nameOf, numbering, pathOf, realPath, write } = require("./journal.cjs");
const { meterUnlessMeasured } = require("./meter.cjs");
const { writeToolScope } = require("./own-coverage.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { announce, atExit, claim, finish, installed, isPartOf, started } = require("./unit.cjs");

// Taken now, because tests replace it.
const { now } = Date;
const isCommand = basename(started.script ?? "") === "tape";
const PRELOAD_OPTION = /^(-r|--require|--import)(=|$)/;

/**
 * @typedef {object} Followed
 * @property {import("./journal.cjs").TestId} id
 * @property {import("./failure.cjs").Failure[]} failures tape goes on after a failed assertion
 * @property {number} [startedAt]
 * @property {string} [status] once it is reported
 */

/** The file that is being loaded. A helper in another file may be the one that calls tape. */
function definingFile() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_error, frames) => frames, stackTraceLimit: Infinity });
  const frames = /** @type {any} */ (new Error()).stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  let found = realPath(started.script ?? started.folder);
  for (const name of frames.map((/** @type {any} */ frame) => frame.getFileName() ?? "")) {
    if (name.startsWith("node:")) break;
    const isProjects = name && !name.startsWith(__dirname) && !/[\\/]node_modules[\\/]/.test(name);
    if (isProjects) found = pathOf(name);
  }
  return found;
}

/** @param {any} assertion one that failed */
function describe({ error, name, operator, ...values }) {
  const failure = fromError(error ?? name);
  if (!("expected" in values)) return failure;
  const difference = `\nexpected: ${inspect(values.expected)}\nactual: ${inspect(values.actual)}`;
  const heading = `${name}${difference}`;
  return { kind: operator, message: heading, text: `${heading}\n${failure.text}` };
}

class Follower {
  constructor() {
    this.meter = meterUnlessMeasured();
    this.identify = numbering();
    /** @type {Map<any, Followed>} */
    this.tests = new Map();
    /** Outer tests come first. @type {Set<any>} */
    this.running = new Set();
    /** tape may still fail a test just after its end. @type {any[]} */
    this.justEnded = [];
    /** Each has a queue of tests. @type {Set<any>} */
    this.harnesses = new Set();
    this.hasFailure = false;
  }

  /** @param {any} harness @param {any} test one at the top level */
  defined(harness, test) {
    // A test made this harness, to test something that builds on tape.
    if (!this.harnesses.has(harness) && this.running.size > 0) return;
    this.harnesses.add(harness);
    this.follow(test, definingFile(), test.name);
    const { id } = this.tests.get(test);
    // A test's subtests may build on each other, so a trial runs them all.
    if (!isWanted(id) && !currentTrial().wantsWithin(id)) test._skip = true;
  }

  /** @param {any} test @param {string} file @param {string} title */
  follow(test, file, title) {
    this.tests.set(test, { id: this.identify(file, title), failures: [] });
    test.prependListener("prerun", () => this.starts(test, file));
    test.prependListener("test", (/** @type {any} */ inner) => this.follow(inner, file, `${title} > ${inner.name}`));
    test.prependListener("end", () => this.ends(test));
    test.prependListener("result", (/** @type {any} */ assertion) => {
      const isFailure = typeof assertion === "object" && !assertion.ok && !assertion.todo;
      if (isFailure) this.fails(test, describe(assertion));
    });
  }

  /** Says what is to run. Only a running test shows that `only` can no longer be called. */
  plan() {
    for (const harness of this.harnesses) {
      const queued = harness._only ? [] : harness.tests;
      const ids = queued.map((/** @type {any} */ test) => this.tests.get(test)?.id);
      write("plan", { tests: ids.filter((id) => id && isWanted(id)) });
    }
  }

  /** @param {any} test @param {string} file */
  starts(test, file) {
    if (!this.isPlanned) this.plan();
    this.isPlanned = true;
    this.reportEnded();
    if (this.hasFailure && currentTrial()?.stopsAtFailure) test._skip = true;
    const followed = this.tests.get(test);
    followed.startedAt = now();
    this.running.add(test);
    if (!test._skip && isWanted(followed.id)) this.meter.begin(followed.id, file);
  }

  /** @param {any} test */
  ends(test) {
    if (!this.running.delete(test)) return;
    this.meter.end(this.tests.get(test).id);
    this.justEnded.push(test);
  }

  /** @param {any} test @param {import("./failure.cjs").Failure} failure */
  fails(test, failure) {
    const { id, failures, status } = this.tests.get(test);
    failures.push(failure);
    this.hasFailure ||= isWanted(id);
    // The journal keeps a test's first failure, and this one must not hide behind it.
    if (status === "failed") write("error", { name: `${id.classname}: ${id.name}`, text: failure.text });
    else if (status) this.report(test);
  }

  reportEnded() {
    this.justEnded.splice(0).forEach((test) => this.report(test));
  }

  /** @param {any} test */
  report(test) {
    const followed = this.tests.get(test);
    const { id, failures, startedAt } = followed;
    if (!isWanted(id)) return;
    followed.status = failures.length > 0 ? "failed" : test._skip || test._todo ? "skipped" : "passed";
    const joined = (/** @type {string} */ part) => failures.map((failure) => failure[part]).join("\n");
    const failure = failures[0] && { kind: failures[0].kind, message: joined("message"), text: joined("text") };
    const seconds = (now() - startedAt) / 1000;
    write("result", { ...id, ...failure, status: followed.status, file: id.classname, lane: "", seconds });
  }

  /** @param {{error: unknown} | undefined} crash tape does not catch what a test throws, so that ends the process */
  exits(crash) {
    const innermost = [...this.running].at(-1);
    if (crash && innermost) this.fails(innermost, fromError(crash.error));
    else if (crash) write("error", { name: nameOf(started.folder) || "tape", text: fromError(crash.error).text });
    for (const test of [...this.running].reverse()) {
      if (this.tests.get(test).failures.length > 0) this.ends(test);
      else if (crash) this.meter.end(this.tests.get(test).id);
    }
    this.reportEnded();
    this.meter.take();
    // Many suites call `process.exit` after their last test, before tape has seen that it was the last.
    const isThrough = (/** @type {any} */ { _only, tests }) => (_only ? this.tests.get(_only).status : tests.length === 0);
    const hasEnded = !crash && this.running.size === 0 && this.harnesses.size > 0;
    if (hasEnded && [...this.harnesses].every(isThrough)) finish();
    if (this.meter.inspector && !currentTrial()) writeToolScope(started.folder);
  }
}

/** The words that start tape on one file, with the project's loaders. */
function rerunWords() {
  if (!isCommand) return ["node", ...process.execArgv];
  return [...installed("tape"), ...started.arguments.filter((_word, at, words) => isPartOf(PRELOAD_OPTION, words, at))];
}

/** @type {Follower | undefined} */
let follower;

function enter() {
  if (follower) return follower;
  follower = new Follower();
  announce("tape", rerunWords());
  claim("tape");
  let crash;
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") === 0) crash = { error };
  });
  atExit(() => follower.exits(crash));
  return follower;
}

/** @param {any} Results the class that holds a harness's queue of tests */
module.exports = (Results) => {
  const isAnotherRunners = !follower && process.env.PATCHGATE_INSIDE;
  if (isAnotherRunners) return;
  // A script may load the project's code before it defines a test.
  if (isCommand) enter();
  else meterUnlessMeasured();
  const { push } = Results.prototype;
  Results.prototype.push = function (/** @type {any} */ test) {
    enter().defined(this, test);
    return push.call(this, test);
  };
};
