// Follows AVA: its command, and the thread or process that it starts for each test file.
"use strict";

const { existsSync } = require("node:fs");
const { join, relative } = require("node:path");
const { pathToFileURL } = require("node:url");
const { parentPort, workerData } = require("node:worker_threads");
const { fromText } = require("./failure.cjs");
const { nameOf, numbering, realPath, write } = require("./journal.cjs");
const { isMeasuredByTool, meterUnlessMeasured } = require("./meter.cjs");
const { writeToolScope } = require("./own-coverage.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { announce, atExit, claim, finish, installed, started } = require("./unit.cjs");

/** What a worker says when something other than a test has gone wrong. */
const MISHAPS = /^(hook-failed|uncaught-exception|unhandled-rejection|internal-error|process-exit|missing-ava-import)$/;

function followCommand() {
  const library = join(realPath(started.script), "../../lib");
  const runsNoTests = started.arguments.some((word) => ["reset-cache", "--help", "--version"].includes(word));
  if (runsNoTests || !existsSync(join(library, "worker/base.js"))) return;
  // A worker thread does not know its script yet when it loads this hook.
  process.env.PATCHGATE_AVA = library;
  announce("ava", installed("ava"));
  process.once("beforeExit", finish);
  if (!isMeasuredByTool() && !currentTrial()) atExit(() => writeToolScope(started.folder));
  // This spares a trial the other files. AVA reads each name as a glob.
  const files = currentTrial()?.files?.map((file) => relative(started.folder, file)) ?? [];
  if (files.every((file) => /^\w[\w./-]*$/.test(file))) process.argv.splice(2, 0, ...files);
}

/** @param {any} error as AVA sends it to its reporter */
function describe(error) {
  const stack = error.stack ?? "";
  const details = error.formattedDetails ?? error.values;
  if (!details) return fromText(stack || error.message || error.formattedError || error.formatted || "");
  const said = [error.message, ...details.flatMap(({ label, formatted }) => [label, formatted])];
  const frames = stack.split("\n").filter((/** @type {string} */ line) => /^\s+at /.test(line));
  const { message, text } = fromText([...said.filter(Boolean), ...frames].join("\n"));
  // A difference indents the lines that are alike, and there can be many of them.
  const isLeftOut = message.includes("Difference") ? /^( {2}|$)/ : /^$/;
  const telling = message.split("\n").filter((line) => !isLeftOut.test(line));
  return { kind: error.assertion ?? error.name, message: telling.join("\n"), text };
}

/** Sees the tests of one file. */
class FileFollower {
  /** @param {any} options AVA's for this file */
  constructor({ file, failFast }) {
    this.file = realPath(file);
    this.failsFast = failFast;
    /** Stands for the file while it loads and unloads, so that a worker that dies then is named. */
    this.fileId = this.idOf(nameOf(this.file));
    this.meter = meterUnlessMeasured();
    /** Tests that have started, by AVA's object for each. @type {Map<any, import("./journal.cjs").TestId>} */
    this.running = new Map();
    this.setFileBusy(true);
  }

  /** Titles are unique in a file. @param {string} title */
  idOf(title) {
    return numbering()(this.file, title);
  }

  /** @param {boolean} isBusy */
  setFileBusy(isBusy) {
    if (isBusy !== Boolean(this.isFileBusy)) write(isBusy ? "start" : "stop", this.fileId);
    this.isFileBusy = isBusy;
  }

  /** @param {any} runner */
  starts(runner) {
    this.setFileBusy(false);
    for (const kind of ["serial", "concurrent", "todo"]) {
      runner.tasks[kind] = runner.tasks[kind].filter((/** @type {any} */ task) => isWanted(this.idOf(task.title)));
    }
    runner.on("finish", () => {
      this.hasEnded = true;
      this.meter.take();
      this.setFileBusy(true);
    });
  }

  /** @param {any} runnable a test or a hook */
  runs(runnable) {
    // AVA starts all of a file's tests before it looks at the first one's result.
    [...this.running.keys()].filter((other) => other.finishing).forEach((other) => this.ends(other));
    if (runnable.metadata.type !== "test") return;
    this.running.set(runnable, this.idOf(runnable.title));
    this.meter.begin(this.running.get(runnable), runnable);
  }

  /** @param {any} runnable */
  ends(runnable) {
    if (this.running.has(runnable)) this.meter.end(this.running.get(runnable));
    this.running.delete(runnable);
  }

  /** @param {any} message from this worker to the command */
  hears(message) {
    const { type, title, skip, todo } = message;
    if (type === "selected-test" && (skip || todo)) this.report(message, "skipped");
    else if (type === "selected-test") write("plan", { tests: [this.idOf(title)] });
    else if (type === "test-passed") this.report(message, "passed");
    else if (type === "test-failed") this.report(message, "failed");
    else if (MISHAPS.test(type)) this.reportError(message.err ? describe(message.err).text : (message.stack ?? type), title);
  }

  /** @param {any} message @param {string} status */
  report({ title, err, duration = 0 }, status) {
    const id = this.idOf(title);
    const failure = err && describe(err);
    write("result", { ...id, ...failure, status, file: id.classname, lane: id.classname, seconds: duration / 1000 });
    if (failure && this.failsFast) write("cut", { reason: "AVA stopped at the first failure" });
  }

  /** @param {string} text @param {string} [title] a hook's */
  reportError(text, title) {
    this.hasError = true;
    this.setFileBusy(false);
    write("error", { name: [nameOf(this.file), title].filter(Boolean).join(": "), text });
  }

  exits() {
    if (!this.hasEnded && !this.hasError) this.reportError("this file has no tests, or exited before their end");
    this.meter.take();
    this.setFileBusy(false);
  }
}

/** @param {any} prototype that of AVA's runner @param {() => FileFollower} follower */
function patchRunner(prototype, follower) {
  for (const [method, step] of Object.entries({ start: "starts", onRun: "runs", onRunComplete: "ends" })) {
    const original = prototype[method];
    prototype[method] = function (/** @type {any} */ runnable) {
      follower()[step](runnable ?? this);
      return original.call(this, runnable);
    };
  }
}

function followWorker() {
  const runner = pathToFileURL(join(process.env.PATCHGATE_AVA, "runner.js")).href;
  delete process.env.PATCHGATE_AVA;
  claim("ava");
  /** @type {FileFollower | undefined} */
  let follower;
  if (workerData) follower = new FileFollower(workerData.options);
  else process.prependOnceListener("message", (/** @type {any} */ { ava }) => (follower = new FileFollower(ava.options)));

  /** @type {[any, string]} */
  const [channel, method] = parentPort ? [parentPort, "postMessage"] : [process, "send"];
  const send = channel[method];
  channel[method] = function (/** @type {any} */ message, /** @type {any[]} */ ...rest) {
    if (message?.ava) follower?.hears(message.ava);
    return send.call(this, message, ...rest);
  };
  // The worker needs this module before it can load the test file.
  import(runner).then((loaded) => patchRunner(loaded.default.prototype, () => follower));
  atExit(() => follower?.exits());
}

module.exports = { followCommand, followWorker };
