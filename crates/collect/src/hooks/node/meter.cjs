// Asks V8 which parts of the project's scripts ran, for the whole run or for each test.
"use strict";

const { readFileSync, readdirSync, unlinkSync } = require("node:fs");
const { isAbsolute, join, normalize, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { compileAfresh, compiledName, watchCompiler } = require("./compiled.cjs");
const { append, session, write } = require("./journal.cjs");
const { currentTrial } = require("./trial.cjs");

const { parse } = JSON;
const { env, pid } = process;
const isShard = Boolean(env.PATCHGATE_KEEP);

const TAKE = "Profiler.takePreciseCoverage";
const DEPENDENCY = /[\\/](node_modules[\\/]|\.yarn[\\/]|\.pnp\.)/;
/** How Yarn names a workspace that has peers: https://yarnpkg.com/advanced/pnp-spec#virtual-folders */
const VIRTUAL_PATH = /^(.*)[\\/]__virtual__[\\/][^\\/]+[\\/](\d+)[\\/](.*)$/;
/** Tests that overlap share their lines. Among more than these, that says nothing. */
const MAX_OVERLAP = 16;

/** @typedef {import("./journal.cjs").TestId} TestId */

/** The file behind a script's name, unless it is a dependency or ours. @param {string} name */
function fileOf(name) {
  if (DEPENDENCY.test(name) && !name.includes("__virtual__")) return undefined;
  const given = name.startsWith("file:///") ? fileURLToPath(name) : name.split("?")[0];
  const path = given.replace(VIRTUAL_PATH, (_all, base, depth, rest) => join(base, "../".repeat(depth), rest));
  return isAbsolute(path) && !DEPENDENCY.test(path) && !path.startsWith(__dirname) ? normalize(path) : undefined;
}

/** @param {string} path @param {string} folder */
const isIn = (path, folder) => path.startsWith(normalize(folder + sep));

/**
 * @typedef {object} Settings
 * @property {(path: string) => boolean} [counts] whether a file of the project is of interest
 * @property {import("./compiled.cjs").Compiler} [compiler]
 * @property {boolean} [isBesideTool] the project's own tool measures too, so only the whole run is of use
 * @property {boolean} [isShared] that tool asks V8 as well. Each answer is given once, so ours are copies of its own.
 * @property {boolean} [isOneOfMany] this process may have run the same code before
 * @property {boolean} [withSubprocesses]
 */

class Meter {
  /** Code that was loaded before this is not measured. @param {Settings} settings */
  constructor(settings) {
    const trial = currentTrial();
    this.settings = settings;
    this.isByTest = trial ? trial.withLines : isShard && !settings.isBesideTool;
    /** A trial in a copy is measured even if no lines are asked for, to see where its code comes from. */
    this.checkout = trial?.isInCopy ? trial.checkout : undefined;
    this.keepsRanges = !trial || trial.withLines;
    /** By V8's id. @type {Map<string, {path: string, compiled: string} | undefined>} */
    this.scripts = new Map();
    /** @type {Set<TestId>} */
    this.running = new Set();
    if (this.keepsRanges || this.checkout) this.attempt(() => this.connect());
  }

  connect() {
    if (this.keepsRanges) watchCompiler(fileOf);
    if (this.settings.isShared) return overhear((result) => this.attempt(() => this.record(result, this.scripts)));
    if (this.settings.isOneOfMany) compileAfresh();
    if (this.settings.withSubprocesses || this.checkout) {
      const { threadId } = require("node:worker_threads");
      this.subprocesses = env.NODE_V8_COVERAGE = `${session.work}/units/subprocesses-${pid}-${threadId}`;
      require("node:fs").mkdirSync(this.subprocesses, { recursive: true });
    }
    this.inspector = new (require("node:inspector").Session)();
    this.inspector.connect();
    this.inspector.post("Profiler.enable");
    this.inspector.post("Profiler.startPreciseCoverage", { callCount: true, detailed: this.keepsRanges });
  }

  /** Coverage is never a reason for a test to fail. @param {() => void} step */
  attempt(step) {
    try {
      step();
    } catch (error) {
      write("note", { text: `coverage may be partial: ${error.message}` });
      if (this.checkout) write("leak", { path: "a file that could not be traced" });
    }
  }

  /** @param {TestId} id @param {unknown} group after a test of the same group, no set-up has run in between */
  begin(id, group) {
    write("start", id);
    if (this.isByTest && (group !== this.group || this.running.size > 0)) this.take();
    this.group = group;
    this.running.add(id);
  }

  /** @param {TestId} id */
  end(id) {
    if (!this.running.has(id)) return;
    if (this.isByTest) this.take();
    this.running.delete(id);
    write("stop", id);
  }

  /** Records what has run since the last look. */
  take() {
    let result;
    // A session on its own thread answers at once.
    this.inspector?.post(TAKE, (_error, answer) => (result = answer?.result));
    if (result) this.attempt(() => this.record(result, this.scripts));
    if (this.subprocesses) this.attempt(() => this.takeSubprocesses());
  }

  takeSubprocesses() {
    for (const name of readdirSync(this.subprocesses)) {
      const path = join(this.subprocesses, name);
      const text = readFileSync(path, "utf8");
      // It may still be writing.
      if (!text.trimEnd().endsWith("}")) continue;
      const report = parse(text);
      unlinkSync(path);
      this.record(report.result, new Map(), report["source-map-cache"]);
    }
  }

  /** While it measures, V8 frees no function. */
  stop() {
    this.take();
    this.inspector?.post("Profiler.stopPreciseCoverage");
    this.inspector?.disconnect();
    this.inspector = this.subprocesses = undefined;
  }

  /** @param {any[]} result @param {Meter["scripts"]} known @param {Record<string, any>} [cachedMaps] */
  record(result, known, cachedMaps) {
    const scripts = [];
    for (const { scriptId, url, functions } of result) {
      if (!known.has(scriptId)) known.set(scriptId, this.identify(url, functions[0], cachedMaps?.[url]));
      const script = known.get(scriptId);
      if (script) scripts.push({ script, ranges: functions.flatMap(flatRanges) });
    }
    const tests = this.isByTest && this.running.size <= MAX_OVERLAP ? [...this.running] : [];
    if (scripts.length > 0) append("probes", { tests, scripts });
  }

  /** @param {string} url @param {any} outermost @param {any} cached */
  identify(url, outermost, cached) {
    const path = fileOf(url);
    if (!path) return undefined;
    if (!isIn(path, session.root)) {
      if (this.checkout && isIn(path, this.checkout)) write("leak", { path });
      return undefined;
    }
    const { startOffset, endOffset: length } = outermost.ranges[0];
    // Of a script that was loaded earlier, V8 knows which functions ran, but not which of their parts.
    const isWhole = startOffset === 0 && outermost.functionName === "";
    if (!this.keepsRanges || !isWhole || this.settings.counts?.(path) === false) return undefined;
    try {
      const compiled = compiledName({ path, url, length }, this.settings.compiler ?? {}, cached);
      return compiled === undefined ? undefined : { path, compiled };
    } catch {
      // A test made this file, and has removed it.
      return undefined;
    }
  }
}

/** A function's ranges, outer ones first, as start, end and whether it ran. @param {{ranges: any[]}} measured */
function flatRanges({ ranges }) {
  return ranges.map(({ startOffset, endOffset, count }, index) => {
    // A function's first character belongs to the statement that makes it, which runs even if nothing calls it.
    const start = index === 0 && startOffset > 0 ? startOffset + 1 : startOffset;
    return [start, endOffset, count > 0 ? 1 : 0];
  });
}

/** Who hears V8's answers to others. It hangs on the inspector, which a worker's sandboxes share. */
const LISTENER = Symbol.for("patchgate.listener");

/** @param {(result: any[]) => void} listener */
function overhear(listener) {
  /** @type {any} */
  const plain = require("node:inspector").Session.prototype;
  /** @type {any} */
  const promising = require("node:inspector/promises").Session.prototype;
  const isPatched = LISTENER in plain;
  plain[LISTENER] = listener;
  if (isPatched) return;
  const { post } = plain;
  plain.post = function (/** @type {string} */ method, /** @type {any[]} */ ...rest) {
    if (method !== TAKE || typeof rest.at(-1) !== "function") return post.call(this, method, ...rest);
    const callback = rest.pop();
    return post.call(this, method, ...rest, (/** @type {any} */ error, /** @type {any} */ answer) => {
      if (answer) plain[LISTENER](answer.result);
      callback(error, answer);
    });
  };
  promising.post = require("node:util").promisify(plain.post);
}

/** For a run that is not to be measured. It still tells when each test starts and stops. */
class IdleMeter extends Meter {
  connect() {}
}

/**
 * A meter for a runner in `folder`. The project's own tool, if it is on, has the say on that folder, and ours
 * adds the repository's other packages.
 * @param {"none" | "ours" | "counters" | "v8"} coverage who measures: nobody, we, or the project's tool in either way
 * @param {string} folder
 * @param {Settings} settings
 */
function meterFor(coverage, folder, settings) {
  if (coverage === "ours") return new Meter(settings);
  if (coverage === "none" || !isIn(normalize(folder), session.root)) return new IdleMeter({});
  const counts = (/** @type {string} */ path) => !isIn(path, folder);
  return new Meter({ ...settings, counts, isBesideTool: true, isShared: coverage === "v8" });
}

/** Whether c8, nyc or Node's own flag measures this process. All three follow source maps. */
const isMeasuredByTool = () => Boolean(env.NODE_V8_COVERAGE || env.NYC_CONFIG);

/** @type {Meter | undefined} */
let processMeter;

/** This process's one meter, for a runner that leaves coverage to such a tool. */
function meterUnlessMeasured() {
  processMeter ??= isMeasuredByTool() ? new IdleMeter({}) : new Meter({ withSubprocesses: true });
  return processMeter;
}

module.exports = { Meter, isIn, isMeasuredByTool, meterFor, meterUnlessMeasured };
