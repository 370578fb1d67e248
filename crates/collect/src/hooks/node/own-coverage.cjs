// The project's own coverage tool: its results if it ran, and otherwise its settings.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join, resolve } = require("node:path");
const { nameOf, save, session, write } = require("./journal.cjs");

/** What c8, nyc and Vitest print when a threshold is missed. */
const MISSED_THRESHOLD = /^ERROR: (Coverage for|Uncovered) /;

/**
 * @typedef {object} FileCoverage
 * @property {string} path
 * @property {Array<{line: number, count: number}>} lines
 * @property {Array<{line: number, count: number}>} branches
 */

/** @param {() => void} step */
function attempt(step) {
  try {
    step();
  } catch (error) {
    write("note", { text: `the project's own coverage could not be followed: ${error.message}` });
  }
}

/** @param {FileCoverage[]} files */
function writeLcov(files) {
  const records = files.flatMap(({ path, lines, branches }) => [
    `SF:${nameOf(path)}`,
    ...lines.map(({ line, count }) => `DA:${line},${count}`),
    ...branches.map(({ line, count }, index) => `BRDA:${line},0,${index},${count}`),
    "end_of_record\n",
  ]);
  if (files.length > 0) attempt(() => save(`${session.folder}/coverage-${process.pid}.info`, "w", records.join("\n")));
}

/** @param {any} coverageMap istanbul's, which all the tools use */
function writeCoverageMap(coverageMap) {
  /** @param {string} path */
  const convert = (path) => {
    const file = coverageMap.fileCoverageFor(path);
    const lines = Object.entries(file.getLineCoverage()).map(([line, count]) => ({ line: Number(line), count }));
    const branches = Object.entries(file.b).flatMap(([id, counts]) =>
      counts.map((/** @type {number} */ count) => ({ line: file.branchMap[id].loc.start.line, count })),
    );
    return { path, lines, branches: branches.filter(({ line }) => line) };
  };
  attempt(() => writeLcov(coverageMap.files().map(convert)));
}

/** Reports each missed threshold that is printed. @param {{error: (...said: any[]) => void}} logger */
function watchThresholds(logger) {
  const { error } = logger;
  logger.error = function (...said) {
    if (MISSED_THRESHOLD.test(typeof said[0] === "string" ? said[0] : "")) {
      write("error", { name: "coverage threshold", text: said[0] });
    }
    return error.apply(this, said);
  };
}

let isWatching = false;

/** In the process of c8 or nyc. @param {any} reports the package istanbul-lib-report */
function watchTool(reports) {
  if (isWatching) return;
  isWatching = true;
  // Up to nyc 14, the coverage goes to a summarizer, and not into the context.
  const [owner, name] = reports.summarizers ? [reports.summarizers, "pkg"] : [reports, "createContext"];
  const original = owner[name];
  owner[name] = function (/** @type {any} */ given) {
    writeCoverageMap(given.coverageMap ?? given);
    return original.call(this, given);
  };
  watchThresholds(console);
}

/**
 * Says which files the project's tool would count, so that V8's measurement gives its total.
 * @param {string} folder what the settings are about
 * @param {() => {only?: string[], unloaded: string[], isByLine?: boolean} | undefined} find
 */
function writeScope(folder, find) {
  attempt(() => {
    const scope = find();
    if (scope) save(`${session.work}/units/${session.unit}.scope`, "w", JSON.stringify({ folder, ...scope }));
  });
}

/** @param {string} path @returns {any} */
const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8").trim()) : undefined);

/** For a project that has c8 or nyc, and runs its tests without. @param {string} folder */
function writeToolScope(folder) {
  writeScope(folder, () => {
    const manifest = readJson(join(folder, "package.json")) ?? {};
    const tool = ["c8", "nyc"].find((name) => manifest.devDependencies?.[name]);
    if (!tool) return undefined;
    const fromProject = createRequire(join(folder, "package.json"));
    const names = [".c8rc", ".c8rc.json", ".nycrc", ".nycrc.json"].slice(tool === "c8" ? 0 : 2);
    const settings = { ...manifest[tool], ...names.map((name) => readJson(join(folder, name))).find(Boolean) };
    const TestExclude = createRequire(fromProject.resolve(`${tool}/package.json`))("test-exclude");
    const { include, exclude, extension } = settings;
    const options = { cwd: folder, include, exclude, extension };
    // That of nyc 14 is a function, and has no default for the endings.
    const matcher = TestExclude.prototype ? new TestExclude(options) : TestExclude({ ...options, extension: extension ?? ".js" });
    const only = matcher.globSync().map((/** @type {string} */ path) => resolve(folder, path));
    return { only, unloaded: settings.all ? only : [], isByLine: tool === "c8" };
  });
}

module.exports = { watchThresholds, watchTool, writeCoverageMap, writeLcov, writeScope, writeToolScope };
