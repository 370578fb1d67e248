// Adds a reporter and a runtime to Jest's settings once it has read them, since its flags would replace the project's.
"use strict";

const { createRequire } = require("node:module");
const { join } = require("node:path");
const { session, write } = require("./journal.cjs");
const { isIn } = require("./meter.cjs");
const { writeCoverageMap } = require("./own-coverage.cjs");
const { portable } = require("./pnp.cjs");
const { currentTrial } = require("./trial.cjs");
const { announce, claim, installed, started } = require("./unit.cjs");

const REPORTER = [join(__dirname, "jest-reporter.cjs"), {}];
const RUNTIME = join(__dirname, "jest-runtime.cjs");
/** With these flags Jest runs no test. */
const QUERIES = ["clearCache", "collectTests", "listTests", "showConfig"];

/** The call of `runCLI` that is under way. @type {{core: string, flags: any, projects: string[]} | undefined} */
let call;

/** Jest's packages have only getters. @param {any} original @param {object} replacements */
const replaced = (original, replacements) => Object.setPrototypeOf(replacements, original);

/** @param {any} core the package `@jest/core` @param {string} importer */
const wrapCore = (core, importer) =>
  replaced(core, {
    async runCLI(/** @type {any} */ flags, /** @type {string[]} */ projects) {
      if (call || QUERIES.some((query) => flags[query])) return core.runCLI(flags, projects);
      call = { core: createRequire(importer).resolve("@jest/core"), flags: { ...flags }, projects };
      try {
        return await core.runCLI(flags, projects);
      } catch (error) {
        write("error", { name: "jest", text: String(error?.stack ?? error) });
        throw error;
      } finally {
        call = undefined;
      }
    },
  });

/** @param {any} jestConfig the package `jest-config` */
const wrapConfig = (jestConfig) =>
  replaced(jestConfig, {
    async readConfigs(/** @type {any[]} */ ...parameters) {
      const read = await jestConfig.readConfigs(...parameters);
      if (!call) return read;
      const globalConfig = currentTrial() ? forTrial(read.globalConfig) : forFirstRun(read.globalConfig);
      claim("jest");
      return { ...read, globalConfig, configs: read.configs.map((project) => extendProject(project, globalConfig)) };
    },
  });

/** @param {any} settings */
function forFirstRun(settings) {
  const { core, flags, projects } = call;
  const request = { core: portable(core), flags: { ...flags, seed: settings.seed }, projects, scratch: `${session.work}/units` };
  const command = [...started.node, join(__dirname, "jest-trials.cjs"), JSON.stringify(request)];
  const config = flags.config && !flags.config.startsWith("{") ? ["--config", flags.config] : [];
  // Launchers such as react-scripts have prepared the environment by now.
  announce("jest", [...installed("jest"), ...config], { command, variables: { ...process.env } });

  const extended = { ...settings, reporters: [...(settings.reporters ?? [["default", {}]]), REPORTER] };
  if (!settings.collectCoverage && settings.coverageProvider === "v8" && !isDeclined()) {
    // Jest's V8 provider counts lines in a way of its own, and changes no code.
    const silent = { coverageReporters: ["none"], coverageThreshold: undefined, coverageDirectory: request.scratch };
    Object.assign(extended, silent, { collectCoverage: true });
  }
  if (extended.collectCoverage) watchCoverage(createRequire(core)("@jest/reporters").CoverageReporter.prototype);
  return extended;
}

const isDeclined = () => call.flags.coverage === false || call.flags.collectCoverage === false;

/** @param {any} prototype that of Jest's reporter of coverage */
function watchCoverage(prototype) {
  const { onRunComplete } = prototype;
  prototype.onRunComplete = async function (/** @type {unknown} */ contexts, /** @type {any} */ results) {
    await onRunComplete.call(this, contexts, results);
    if (results.coverageMap) writeCoverageMap(results.coverageMap);
    const missed = this.getLastError();
    if (missed) write("error", { name: "coverage threshold", text: missed.message });
  };
}

/** @param {any} settings */
function forTrial(settings) {
  const { files } = currentTrial();
  const quiet = {
    ...settings,
    bail: 0,
    collectCoverage: false,
    detectOpenHandles: false,
    json: false,
    notify: false,
    outputFile: undefined,
    passWithNoTests: true,
    reporters: [REPORTER],
    testResultsProcessor: undefined,
    updateSnapshot: "none",
    watch: false,
    watchAll: false,
    watchman: false,
  };
  if (!files) return quiet;
  return {
    ...quiet,
    changedSince: undefined,
    findRelatedTests: false,
    lastCommit: false,
    // This process is warm, and workers would not be.
    maxWorkers: 1,
    nonFlagArgs: files.filter(require("node:fs").existsSync),
    onlyChanged: false,
    onlyFailures: false,
    runTestsByPath: true,
    shard: undefined,
    workerIdleMemoryLimit: undefined,
  };
}

/** @param {any} project @param {any} settings */
function extendProject(project, settings) {
  const trial = currentTrial();
  let coverage = "ours";
  if (settings.collectCoverage) coverage = settings.coverageProvider === "v8" ? "v8" : "counters";
  else if (!trial && isDeclined()) coverage = "none";
  const jestRuntime = createRequire(call.core).resolve("jest-runtime");
  const patchgate = { coverage, jestRuntime, runtime: project.runtime ?? project.moduleLoader ?? jestRuntime };
  // Jest 27 calls it a module loader.
  const extended = { ...project, patchgate, runtime: RUNTIME, moduleLoader: RUNTIME };
  if (trial && (trial.isInCopy || isIn(project.cacheDirectory, trial.checkout))) {
    extended.cacheDirectory = join(call.flags.patchgateScratch, "jest-cache");
  }
  return extended;
}

module.exports = { wrapConfig, wrapCore };
