// Adds a reporter and a test runner to Vitest, just before it starts its tests.
"use strict";

const { existsSync, readdirSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { realPath, session, write } = require("./journal.cjs");
const { watchThresholds, writeCoverageMap, writeScope } = require("./own-coverage.cjs");
const { currentTrial } = require("./trial.cjs");
const { announce, claim, finish, installed, started } = require("./unit.cjs");
const Reporter = require("./vitest-reporter.cjs");

const HOOKS = __dirname.replaceAll("\\", "/");
const EXTENSIONS = [".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".vue", ".svelte", ".astro"];
const isDeclined = process.argv.some((word) => /^--(no-coverage|coverage(\.enabled)?=false)$/.test(word));

/** Vitest's own dependencies are found from here. @type {NodeJS.Require} */
let fromVitest;

/** No flag or variable adds to a project's settings, and no public module has the class. @param {string} importer */
async function findVitest(importer) {
  const manifest = createRequire(realPath(importer)).resolve("vitest/package.json");
  fromVitest = createRequire(manifest);
  const chunks = join(dirname(manifest), "dist/chunks");
  const names = readdirSync(chunks).filter((name) => /^cli-api\..*\.js$/.test(name));
  const modules = await Promise.all(names.map((name) => import(pathToFileURL(join(chunks, name)).href)));
  return modules.flatMap(Object.values).find((exported) => exported?.name === "Vitest");
}

/** @param {string} provider */
function isInstalled(provider) {
  try {
    return existsSync(fromVitest.resolve(`@vitest/coverage-${provider}`));
  } catch {
    return false;
  }
}

/** Decides who measures the run, as `meterFor` names it. @param {any} vitest */
function arrangeCoverage(vitest) {
  const { coverage } = vitest.config;
  const provider = coverage.provider ?? "v8";
  // Only a provider can measure a browser, and that of Vitest 3 counts lines in a way of its own.
  const hasBrowser = vitest.projects.some(({ config }) => config.browser?.enabled);
  const needsProvider = hasBrowser || (provider === "v8" && vitest.version.startsWith("3."));
  if (!coverage.enabled && !isDeclined && needsProvider && isInstalled(provider)) {
    const reportsDirectory = `${session.work}/units/vitest-${process.pid}`;
    Object.assign(coverage, { enabled: true, reporter: [], thresholds: undefined, reportsDirectory });
    // The provider would greet the user.
    const { printBanner } = vitest.logger;
    vitest.logger.printBanner = function () {
      vitest.config.coverage.enabled = false;
      printBanner.call(this);
      vitest.config.coverage.enabled = true;
    };
  }
  if (!coverage.enabled) return isDeclined ? "none" : "ours";
  coverage.exclude = [...(coverage.exclude ?? []), `${HOOKS}/**`];
  watchThresholds(vitest.logger);
  return provider === "istanbul" ? "counters" : "v8";
}

/** @param {any} provider */
function watchProvider(provider) {
  const { generateCoverage } = provider;
  provider.generateCoverage = async function (/** @type {any[]} */ ...parameters) {
    const coverageMap = await generateCoverage.apply(this, parameters);
    writeCoverageMap(coverageMap);
    return coverageMap;
  };
}

/** The files that a provider would count. @param {any} vitest */
function findScope({ config, projects, version }) {
  const { include, exclude = [], all, extension = EXTENSIONS } = config.coverage;
  // One of Vitest's own patterns is for virtual modules, and some versions of the matcher take it for all files.
  const ignore = [...exclude.filter((/** @type {string} */ pattern) => !pattern.includes("\0")), "**/node_modules/**", "**/.git/**"];
  const patterns = include ?? ["**"];
  const found = fromVitest("tinyglobby").globSync(patterns, { cwd: config.root, ignore, absolute: true, dot: true });
  const setupFiles = new Set(projects.flatMap((project) => project.config.setupFiles));
  const hasExtension = (/** @type {string} */ path) => [extension].flat().some((end) => path.endsWith(end));
  const only = found.filter((/** @type {string} */ path) => hasExtension(path) && !setupFiles.has(path));
  const countsUnloaded = version.startsWith("3.") ? all : Boolean(include);
  return { only, unloaded: countsUnloaded ? only : [] };
}

/** @param {any} vitest @param {string} coverage */
function addRunner(vitest, coverage) {
  // From 4.1 on, the main module exports it.
  const usualRunner = /^(3|4\.0)\./.test(vitest.version) && fromVitest.resolve("vitest/runners").replaceAll("\\", "/");
  // A browser cannot write files.
  for (const project of vitest.projects.filter(({ config }) => !config.browser?.enabled)) {
    const { config } = project;
    const base = config.runner ?? usualRunner;
    project.provide("patchgate", { base, coverage, folder: vitest.config.root, hooks: __dirname });
    config.runner = `${HOOKS}/vitest-runner.mjs`;
    // In a DOM environment, Vite serves no file outside the project unless told to.
    project.vite.config.server.fs.allow.push(HOOKS);
  }
}

/** @param {any} vitest @param {() => Promise<unknown>} start */
async function firstRun(vitest, start) {
  // Vitest would note the results under node_modules.
  const extra = started.arguments.some((word) => /^--(no-)?cache\b/.test(word)) ? [] : ["--cache=false"];
  const variables = { ...started.variables, PATCHGATE_SEED: String(vitest.config.sequence.seed ?? "") };
  const config = process.argv.some((word) => /^(-c|--config)\b/.test(word)) && vitest.vite.config.configFile;
  announce("vitest", [...installed("vitest"), "run", ...(config ? ["--config", config] : [])], { extra, variables });

  const coverage = arrangeCoverage(vitest);
  addRunner(vitest, coverage);
  vitest.reporters.push(new Reporter(vitest), {
    onInit: () => vitest.coverageProvider && watchProvider(vitest.coverageProvider),
  });
  try {
    return await start();
  } catch (error) {
    // Finding no test file is an error only if Vitest's exit status says so.
    if (error?.code !== "VITEST_FILES_NOT_FOUND") write("error", { name: "vitest", text: String(error?.stack ?? error) });
    throw error;
  } finally {
    if (coverage === "ours") writeScope(vitest.config.root, () => findScope(vitest));
    finish();
  }
}

/** @param {any} Vitest */
function patch({ prototype }) {
  const { start } = prototype;
  prototype.start = function (/** @type {string[]} */ filters) {
    if (process.env.PATCHGATE_INSIDE || this.mode === "benchmark") return start.call(this, filters);
    claim("vitest");
    if (!currentTrial()) return firstRun(this, () => start.call(this, filters));
    addRunner(this, "ours");
    return require("./vitest-trials.cjs")(this, filters);
  };
}

/** If Vitest is not there, `collect` says that it heard nothing. @param {string} importer */
module.exports = (importer) => {
  // Node sets up its loaders after this script, and Vitest needs far longer than that to get to its tests.
  setImmediate(() => findVitest(importer).then(patch).catch(() => {}));
};
