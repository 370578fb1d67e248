// Records Vitest's verdicts.
"use strict";

const { stripVTControlCharacters } = require("node:util");
const { fromError } = require("./failure.cjs");
const { nameOf, write } = require("./journal.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { flatten, identifyTests } = require("./vitest-tasks.cjs");

/** @param {any} error as a worker has sent it */
function describe(error) {
  const failure = fromError(error);
  const diff = error?.diff ? `\n\n${stripVTControlCharacters(error.diff).trim()}` : "";
  // These have been through the source maps.
  const frames = (error?.stacks ?? []).map(({ method, file, line, column }) =>
    method ? `    at ${method} (${file}:${line}:${column})` : `    at ${file}:${line}:${column}`,
  );
  // Vite keeps the place of a syntax error beside its message.
  const place = error?.loc ? `${error.loc.file ?? error.id}:${error.loc.line}:${error.loc.column}: ` : "";
  const text = frames.length > 0 ? [`${failure.kind}: ${failure.message}`, ...frames].join("\n") : failure.text;
  return { kind: failure.kind, message: failure.message + diff, text: place + text };
}

/** @param {any[]} errors */
const describeAll = (errors) => errors.map((error) => describe(error).text).join("\n");

/** A trial writes no snapshots, and only then does Vitest object to spare ones. @param {any} error */
const isOfTrialsMaking = (error) => currentTrial() && /^Obsolete snapshots found/.test(error?.message);

module.exports = class {
  /** @param {any} vitest */
  constructor(vitest) {
    this.vitest = vitest;
    this.onTestRunStart([]);
  }

  /** @param {any[]} specifications */
  onTestRunStart(specifications) {
    this.fileCount = specifications.length;
    /** The tests that have no result yet, by Vitest's ids. */
    this.awaited = new Map();
    /** The ids of those that were meant to run. */
    this.planned = new Set();
  }

  /** @param {any} module */
  onTestModuleCollected({ task: file }) {
    const ids = [...identifyTests(file)].filter(([, id]) => isWanted(id));
    ids.forEach(([taskId, id]) => this.awaited.set(taskId, id));
    for (const task of flatten(file)) if (task.mode === "run" || task.mode === "queued") this.planned.add(task.id);
    write("plan", { tests: ids.map(([, id]) => id) });
  }

  /** @param {any} test */
  onTestCaseResult(test) {
    const id = this.awaited.get(test.id);
    const { state, errors = [] } = test.result();
    // When it bails, Vitest calls the remaining tests skipped.
    const isLeftOut = state === "skipped" && this.vitest.isCancelling && this.planned.has(test.id);
    if (!id || state === "pending" || isLeftOut) return;
    this.awaited.delete(test.id);
    const { flaky, duration = 0 } = test.diagnostic() ?? {};
    write("result", {
      ...id,
      ...(errors.length > 0 && { ...describe(errors[0]), text: describeAll(errors) }),
      file: id.classname,
      lane: test.project.config.isolate === false ? "shared" : id.classname,
      status: { passed: flaky ? "flaky" : "passed", failed: "failed" }[state] ?? "skipped",
      seconds: duration / 1000,
    });
  }

  /** @param {any[]} modules @param {any[]} unhandled @param {string} reason */
  onTestRunEnd(modules, unhandled, reason) {
    for (const module of modules) {
      for (const test of module.children.allTests()) this.onTestCaseResult(test);
      const suites = [module, ...module.children.allSuites()];
      const errors = suites.flatMap((suite) => suite.errors()).filter((error) => !isOfTrialsMaking(error));
      if (errors.length > 0) write("error", { name: nameOf(module.moduleId), text: describeAll(errors) });
    }
    if (unhandled.length > 0 && !this.vitest.config.dangerouslyIgnoreUnhandledErrors) {
      write("error", { name: "unhandled errors", text: describeAll(unhandled) });
    }
    const leftOut = this.fileCount - modules.filter((module) => module.task.tasks.length > 0 || !module.ok()).length;
    if (reason === "interrupted" && leftOut > 0) {
      write("cut", { reason: `Vitest stopped early, and left out ${leftOut} of its test files` });
    }
  }
};
