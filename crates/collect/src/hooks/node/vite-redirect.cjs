// A module hook. It hands Vitest a Vite whose servers have one more plugin, which no flag or variable can do.
"use strict";

const PLUGIN = require("url").pathToFileURL(`${__dirname}/vitest-plugin.cjs`).href;

/** @param {{url: string}} vite */
function withPlugin({ url }) {
  const source = `
    import { createServer as create } from ${JSON.stringify(url)};
    import plugin from ${JSON.stringify(PLUGIN)};
    export * from ${JSON.stringify(url)};
    export const createServer = (config) => create({ ...config, plugins: [...(config.plugins ?? []), plugin] });`;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, format: "module", shortCircuit: true };
}

/** @param {string} specifier @param {{parentURL?: string}} context @param {Function} next */
exports.resolve = (specifier, context, next) => {
  const found = next(specifier, context);
  if (specifier !== "vite" || !/^file:.*\/vitest\/dist\//.test(context.parentURL)) return found;
  return found.then ? found.then(withPlugin) : withPlugin(found);
};
