// Runs in each of Vitest's workers, around the project's test runner or the usual one.
import { createRequire } from "node:module";
import * as vitest from "vitest";

const { base, coverage, folder, hooks } = vitest.inject("patchgate");
const require = createRequire(`${hooks}/`);
const { meterFor } = require("./meter.cjs");
const { currentTrial, isWanted } = require("./trial.cjs");
const { flatten, identifyTests } = require("./vitest-tasks.cjs");

const exported = base ? await import(/* @vite-ignore */ base) : vitest;
const Base = base && exported.default ? exported.default : (exported.TestRunner ?? exported.VitestTestRunner);

/** From Vitest 5 on, a module's source map lies beside its code. @param {string} path @param {string} code */
function mapOf(path, code) {
  const modules = globalThis.__vitest_worker__.evaluatedModules?.getModulesByFile(path.replaceAll("\\", "/")) ?? [];
  return [...modules].find(({ meta }) => meta?.sourceMap && code.endsWith(`${meta.code.slice(-200)}\n}}`))?.meta.sourceMap;
}

// Without isolation, modules outlive a test file, and so must what measures them.
const meter = (require("./meter.cjs")[Symbol.for("patchgate.meter")] ??= meterFor(coverage, folder, { compiler: { mapOf } }));

/** Skips what a trial does not ask for, and with it the set-up of suites. @param {any} file @param {Map<string, any>} ids */
function choose(file, ids) {
  for (const task of flatten(file).reverse()) {
    const isNeeded = task.tasks ? task.tasks.some(({ mode }) => mode !== "skip") : isWanted(ids.get(task.id));
    if (!isNeeded && task.result?.state !== "fail") task.mode = "skip";
    if (!task.tasks) task.retry = 0;
  }
}

export default class extends Base {
  ids = new Map();
  /** @type {Set<any>} */
  started = new Set();

  /** @param {any[]} files */
  async onBeforeRunFiles(files) {
    for (const file of files) {
      const ids = identifyTests(file);
      ids.forEach((id, taskId) => this.ids.set(taskId, id));
      if (currentTrial()) choose(file, ids);
    }
    await super.onBeforeRunFiles?.(files);
  }

  /** Vitest does not tell when a test has skipped itself, or failed before its start. */
  endSkipped() {
    for (const test of this.started) if (test.result && test.result.state !== "run") this.end(test);
  }

  /** @param {any} test */
  end(test) {
    this.started.delete(test);
    meter.end(this.ids.get(test.id));
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    this.endSkipped();
    await super.onBeforeRunTask?.(test);
    if (test.mode !== "run" && test.mode !== "queued") return;
    this.started.add(test);
    meter.begin(this.ids.get(test.id), test.suite ?? test.file);
  }

  /** @param {any} test */
  async onAfterRunTask(test) {
    this.end(test);
    await super.onAfterRunTask?.(test);
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    this.endSkipped();
    meter.take();
    await super.onAfterRunFiles?.(files);
  }
}
