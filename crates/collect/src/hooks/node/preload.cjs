// Loaded into every Node process through NODE_OPTIONS. It acts only in one that turns out to be Jest or Vitest.
"use strict";

/** @type {any} `_load` is undocumented, and only newer releases have `registerHooks`. */
const Module = require("module");

if (!process.env.PATCHGATE_INSIDE && require("worker_threads").isMainThread) {
  const argv = [...process.execArgv, ...process.argv.slice(1)];
  process[Symbol.for("patchgate.start")] = { argv, cwd: process.cwd(), env: { ...process.env } };

  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return request === "jest-config" ? require("./jest-config.cjs")(loaded) : loaded;
  };

  if (/[\\/]vitest(\.m?js)?$/.test(process.argv[1] ?? "")) {
    if (Module.registerHooks) Module.registerHooks(require("./vite-redirect.cjs"));
    else Module.register?.(require("url").pathToFileURL(`${__dirname}/vite-redirect.cjs`));
  }
}
