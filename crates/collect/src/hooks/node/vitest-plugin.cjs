// Adds a reporter, a set-up file and coverage to Vitest's resolved settings.
"use strict";

const { existsSync } = require("fs");
const { createRequire } = require("module");
const { resolve } = require("path");
const { again, claim, identify, lcovReporter, repeatOnExit, work, write } = require("./journal.cjs");

/** @param {any[]} errors */
const describe = (errors) => errors.map((error) => error.stack || error.message || String(error)).join("\n");

/** @param {boolean} hasCounters */
const reporter = (hasCounters) => ({
  /** @param {any} test */
  onTestCaseResult(test) {
    const { state, errors = [] } = test.result();
    const { flaky, duration = 0 } = test.diagnostic() ?? {};
    const file = test.module.moduleId;
    write("result", {
      ...identify(file, test.fullName),
      file,
      status: { passed: flaky ? "flaky" : "passed", failed: "failed" }[state] ?? "skipped",
      seconds: duration / 1000,
      kind: errors[0]?.name,
      message: errors[0]?.message,
      text: describe(errors),
    });
    if (state === "failed" && !hasCounters && !declined) repeatOnExit();
  },
  /** @param {any[]} modules @param {any[]} unhandled */
  onTestRunEnd(modules, unhandled) {
    for (const module of modules) {
      const errors = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors());
      if (errors.length) write("error", { name: identify(module.moduleId, "").classname, text: describe(errors) });
    }
    if (unhandled.length) write("error", { name: "unhandled errors", text: describe(unhandled) });
  },
});

/** @param {string} root @param {string} provider */
function installed(root, provider) {
  const folders = createRequire(`${root}/`).resolve.paths("vitest");
  return folders.some((folder) => existsSync(`${folder}/@vitest/coverage-${provider}`));
}

/** @param {any} config */
function addCoverage({ coverage, root }) {
  if (!coverage.enabled) {
    const provider = ["istanbul", "v8"].find((provider) => installed(root, provider));
    if (!provider) {
      const text = "no coverage of the whole run: run `npm install --save-dev @vitest/coverage-istanbul`";
      return write("note", { text });
    }
    const unasked = { reporter: [], thresholds: undefined, reportsDirectory: `${work}/vitest-${process.pid}` };
    Object.assign(coverage, unasked, { enabled: true, provider });
  }
  coverage.reportOnFailure = true;
  coverage.reporter = [...coverage.reporter, lcovReporter(resolve(root, coverage.reportsDirectory))];
}

const declined = process.argv.some((word) => /^--(no-coverage|coverage(\.enabled)?=false)$/.test(word));
const extended = new WeakSet();

module.exports = {
  name: "patchgate",
  /** In a DOM environment, Vite serves no file outside the project unless told to. @param {any} config */
  configResolved(config) {
    config.server.fs.allow.push(__dirname.replaceAll("\\", "/"));
  },
  /** @param {any} context */
  configureVitest({ vitest: { config }, project }) {
    claim("vitest");
    if (!extended.has(config)) {
      extended.add(config);
      if (again) {
        Object.assign(config, { reporters: [], watch: false });
        config.coverage.enabled = false;
        config.snapshotOptions.updateSnapshot = "none";
      } else if (!declined) {
        addCoverage(config);
      }
      config.coverage.exclude = [...(config.coverage.exclude ?? []), `${__dirname}/**`];
      config.reporters.push(reporter(config.coverage.enabled && config.coverage.provider === "istanbul"));
    }
    // A browser cannot write files.
    if (!project.config.browser?.enabled) project.config.setupFiles.unshift(`${__dirname}/vitest-setup.mjs`);
  },
};
