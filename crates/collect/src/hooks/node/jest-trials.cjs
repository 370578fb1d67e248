// A warm Jest. It repeats the first run's call of `runCLI`, whichever program made that.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { basename } = require("node:path");
const { detachYarnFolder, located } = require("./pnp.cjs");
const { currentTrial, serve } = require("./trial.cjs");

if (currentTrial().isInCopy) detachYarnFolder();

const { core: coreName, flags, projects, scratch } = JSON.parse(process.argv[2]);
const core = located(coreName);
const { runCLI } = require("./jest.cjs").wrapCore(createRequire(core)(core), core);

/** Jest reads the tests' modules anew for each run, but not its own settings. @param {string} file */
function canReload(file) {
  const isScript = /\.([cm]?[jt]sx?|snap)$/.test(file) && !/config|^\./.test(basename(file));
  // ts-jest would go on inlining the values that it has read.
  const hasConstants = existsSync(file) && readFileSync(file, "utf8").includes("const enum");
  return isScript && !hasConstants && !require.cache[file];
}

let hasGlobalSetup = false;

serve({
  name: "jest",
  canReload,
  async run({ files }) {
    // Without a path, Jest would run every file.
    if (files && !files.some(existsSync)) return 0;
    const { results, globalConfig } = await runCLI({ ...flags, patchgateScratch: scratch }, [...projects]);
    hasGlobalSetup = Boolean(globalConfig.globalSetup);
    return results.success ? 0 : 1;
  },
  // What it has imported stays loaded.
  mustRetire: async () => hasGlobalSetup,
});
