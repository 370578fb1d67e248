// Adds to Jest's settings once it has read them, since its flags would replace the project's lists.
"use strict";

const { again, claim, lcovReporter, work } = require("./journal.cjs");

const OURS = __dirname.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** @param {any} settings @param {any} flags */
function extendGlobal(settings, flags) {
  const reporter = [`${__dirname}/jest-reporter.cjs`, {}];
  const reporters = [...(settings.reporters ?? [["default", {}]]), reporter];
  if (flags.coverage === false || flags.collectCoverage === false) return { ...settings, reporters };
  // Babel's counters break a function that is sent elsewhere as text, so the run that decides has them only if asked.
  const unasked = {
    coverageDirectory: `${work}/jest`,
    coverageProvider: "v8",
    coverageReporters: [],
    coverageThreshold: undefined,
  };
  const extended = { ...settings, ...(settings.collectCoverage && !again ? {} : unasked), collectCoverage: true };
  if (again) {
    const silent = { json: false, outputFile: undefined, testResultsProcessor: undefined, updateSnapshot: "none" };
    return { ...extended, ...silent, collectCoverageFrom: [], coverageProvider: "babel", reporters: [reporter] };
  }
  const coverageReporters = [...extended.coverageReporters, lcovReporter(extended.coverageDirectory)];
  return { ...extended, coverageReporters, reporters };
}

/** @param {any} project */
const extendProject = (project) => ({
  ...project,
  setupFilesAfterEnv: [`${__dirname}/jest-setup.cjs`, ...project.setupFilesAfterEnv],
  coveragePathIgnorePatterns: [...project.coveragePathIgnorePatterns, OURS],
  transformIgnorePatterns: [...project.transformIgnorePatterns, OURS],
  unmockedModulePathPatterns: [...(project.unmockedModulePathPatterns ?? []), OURS],
});

/** @param {any} jestConfig the jest-config package */
module.exports = (jestConfig) => ({
  __esModule: true,
  ...jestConfig,
  async readConfigs(...args) {
    const read = await jestConfig.readConfigs(...args);
    if (process.env.PATCHGATE_INSIDE) return read;
    claim("jest");
    const configs = read.configs.map(extendProject);
    return { ...read, globalConfig: extendGlobal(read.globalConfig, args[0]), configs };
  },
});
