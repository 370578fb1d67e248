// A warm Vitest. Its server keeps what it has compiled, and each trial gets new workers.
"use strict";

const { existsSync } = require("node:fs");
const { normalize } = require("node:path");
const { currentTrial, serve } = require("./trial.cjs");
const Reporter = require("./vitest-reporter.cjs");

/** As Vite spells a path. @param {string} path */
const slashed = (path) => path.replaceAll("\\", "/");

/** Keeps the files in the trial's order. */
class Sequencer {
  /** @param {any[]} specifications */
  sort(specifications) {
    const place = (/** @type {any} */ { moduleId }) => currentTrial().files?.indexOf(normalize(moduleId)) ?? 0;
    return specifications.toSorted((one, other) => place(one) - place(other));
  }
}

/** @param {any} vitest */
function silence(vitest) {
  vitest.reporters = [new Reporter(vitest)];
  const seed = Number(process.env.PATCHGATE_SEED);
  for (const { config } of [vitest, ...vitest.projects]) {
    config.watch = false;
    config.coverage.enabled = false;
    config.snapshotOptions.updateSnapshot = "none";
    if (seed) config.sequence.seed = seed;
    // Which worker a file had is not known, so files that can leave state for each other all get the same one.
    if (config.isolate === false) Object.assign(config, { fileParallelism: false, maxWorkers: 1, minWorkers: 1 });
  }
  if (!vitest.config.shard) vitest.config.sequence.sequencer = Sequencer;
}

/** @param {any} vitest @param {string} file */
function canReload(vitest, file) {
  const path = slashed(file);
  const servers = [vitest, ...vitest.projects].map(({ vite }) => vite);
  const isSetting = servers.some(({ config }) => config.configFileDependencies.includes(path));
  const graphs = servers.flatMap((server) => Object.values(server.environments ?? [server]));
  const isModule = graphs.some(({ moduleGraph }) => moduleGraph.getModulesByFile(path));
  // Any other file may change what an import means.
  return existsSync(file) && isModule && !isSetting && !/(package|tsconfig.*)\.json$/.test(file);
}

/** @param {any} vitest @param {string[]} filters @param {import("./trial.cjs").Trial} trial */
async function run(vitest, filters, trial) {
  trial.edited.forEach((file) => vitest.invalidateFile(slashed(file)));
  for (const { config } of [vitest, ...vitest.projects]) config.bail = trial.stopsAtFailure ? 1 : 0;
  const { shard } = vitest.config;
  let specifications;
  if (trial.files) {
    vitest.config.shard = undefined;
    const all = await vitest.globTestSpecifications();
    specifications = all.filter((/** @type {any} */ { moduleId }) => trial.files.includes(normalize(moduleId)));
  } else {
    specifications = await vitest.getRelevantTestSpecifications(filters);
  }
  if (specifications.length > 0) await vitest.runTestSpecifications(specifications);
  vitest.config.shard = shard;
  // The workers hold the trial's environment, and perhaps its modules.
  await vitest.pool?.close?.();
  vitest.pool = undefined;
  return Number(process.exitCode ?? 0);
}

/** @param {any} vitest @param {string[]} filters */
module.exports = (vitest, filters) => {
  silence(vitest);
  const hasGlobalSetup = [vitest, ...vitest.projects].some(({ config }) => config.globalSetup?.length > 0);
  return serve({
    name: "vitest",
    run: (trial) => run(vitest, filters, trial),
    canReload: (file) => canReload(vitest, file),
    // What a global set-up has imported stays loaded, and what it has started must be stopped.
    async mustRetire() {
      if (hasGlobalSetup) await vitest.close();
      return hasGlobalSetup;
    },
  });
};
