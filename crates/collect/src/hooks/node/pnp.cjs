// Under Yarn Plug'n'Play, a package's path holds only in the checkout. A copy has to look the package up again.
//
// Run as a script, this starts the program that its first argument names.
"use strict";

/** @type {any} Yarn adds `findPnpApi`. */
const Module = require("node:module");
const fs = require("node:fs");
const { join, relative } = require("node:path");

const PREFIX = "pnp:";

const api = () => Module.findPnpApi?.(`${process.cwd()}/`);

/** A name for an installed file that holds in a copy too. @param {string} path */
function portable(path) {
  const locator = api()?.findPackageLocator(path);
  if (!locator) return path;
  return PREFIX + JSON.stringify([locator, relative(api().getPackageInformation(locator).packageLocation, path)]);
}

/** @param {string} name from `portable` */
function located(name) {
  if (!name.startsWith(PREFIX)) return name;
  const [locator, inner] = JSON.parse(name.slice(PREFIX.length));
  return join(api().getPackageInformation(locator).packageLocation, inner);
}

/** The words that start a script, in a copy too. @param {string} script */
const starting = (script) => (portable(script) === script ? [script] : [__filename, portable(script)]);

/** A copy's `.yarn` is a link. Jest would follow it, and so take Yarn's virtual folders for the checkout's. */
function detachYarnFolder() {
  if (!process.versions.pnp) return;
  const folder = join(api().getPackageInformation(api().topLevel).packageLocation, ".yarn");
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  const original = fs.realpathSync(folder);
  fs.unlinkSync(folder);
  fs.mkdirSync(folder);
  for (const name of fs.readdirSync(original)) fs.symlinkSync(join(original, name), join(folder, name));
}

module.exports = { detachYarnFolder, located, starting, portable };

if (require.main === module) {
  process.argv.splice(1, 2, located(process.argv[2]));
  require("./preload.cjs").watchVitest();
  Module.runMain();
}
