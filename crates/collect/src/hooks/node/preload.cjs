// Loaded into every Node process through NODE_OPTIONS. It acts only in one that turns out to be a test runner.
"use strict";

/** @type {any} `_load` is undocumented. */
const Module = require("node:module");

const { argv, env, execArgv } = process;
const script = (argv[1] ?? "").replaceAll("\\", "/");

/** Turborepo drops the variables that it does not know. It keeps NODE_OPTIONS, where `collect` has put a copy. */
function restoreVariables() {
  const encoded = [...(env.NODE_OPTIONS ?? "").matchAll(/--conditions=patchgate-(\w+)/g)].pop()?.[1];
  if (encoded) Object.assign(env, JSON.parse(Buffer.from(encoded, "hex").toString()));
}

/** Hands each runner's modules to its hook, as they are loaded. */
function watchModules() {
  const isCoverageTool = /\/(c8|nyc)(\.js)?$/.test(script);
  const load = Module._load;
  Module._load = function (/** @type {string} */ request, /** @type {any} */ parent, /** @type {any[]} */ ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    if (request === "@jest/core") return require("./jest.cjs").wrapCore(loaded, parent.filename);
    if (request === "jest-config") return require("./jest.cjs").wrapConfig(loaded);
    if (/mocha(\.c?js)?$/.test(request) && loaded?.prototype?.loadFiles) require("./mocha.cjs")(loaded);
    if (request === "./lib/results" && /[\\/]tape[\\/]index\.js$/.test(parent.filename)) require("./tape.cjs")(loaded);
    if (request === "istanbul-lib-report" && isCoverageTool) require("./own-coverage.cjs").watchTool(loaded);
    return loaded;
  };
}

function watchVitest() {
  // Nx's executors call Vitest within their own process.
  const isNxTest = /\/nx\/.*run-executor\.js$/.test(script) && /test/.test(env.NX_TASK_TARGET_TARGET ?? "");
  if (isNxTest) require("./vitest.cjs")(`${process.cwd()}/`);
  else if (/[\\/]vitest(\.m?js)?$/.test(argv[1] ?? "")) require("./vitest.cjs")(argv[1]);
}

/** A script of tape's tests may load the project's code before tape, and V8 measures only what loads later. */
function measureEarly() {
  const { existsSync, readFileSync } = require("node:fs");
  const place = require("node:path").relative(".", script || ".");
  if (!/^(tests?|spec)\b/.test(place) || !existsSync("package.json")) return;
  if (/"tape"\s*:/.test(readFileSync("package.json", "utf8"))) require("./meter.cjs").meterUnlessMeasured();
}

function start() {
  if (/\/(\.bin\/ava|ava\/entrypoints\/cli\.m?js)$/.test(script)) return require("./ava.cjs").followCommand();
  const isNodeTest = execArgv.includes("--test") || env.NODE_TEST_CONTEXT;
  if (isNodeTest) return require("./node-test.cjs")();
  watchVitest();
  // A file that uses node:test can also be run by itself.
  if (/(^|[/._-])(test|spec)\.[cm]?[jt]s$/.test(script) && !script.includes("/node_modules/")) {
    require("./node-test.cjs")();
  }
  measureEarly();
  watchModules();
}

const { isMainThread, workerData } = require("node:worker_threads");
if (env.PATCHGATE_AVA && (workerData?.options?.file || script.endsWith("/lib/worker/base.js"))) {
  require("./ava.cjs").followWorker();
} else if (!env.PATCHGATE_INSIDE && isMainThread) {
  if (!env.PATCHGATE_WORK) restoreVariables();
  if (env.PATCHGATE_WORK) start();
}

module.exports = { watchVitest };
