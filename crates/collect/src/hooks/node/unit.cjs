// One start of a runner: its announcement, and its end.
"use strict";

const { realPath, session, write } = require("./journal.cjs");
const { starting } = require("./pnp.cjs");

const { env } = process;

/** What c8 and nyc set for the processes that they measure. A trial is not theirs to measure. */
const COVERAGE_VARIABLE = /^(NODE_V8_COVERAGE$|NYC_|NODE_PRELOAD_)/;

/** This process as it was started. Runners change some of it. */
const started = {
  node: [process.execPath, ...process.execArgv],
  script: process.argv[1],
  arguments: process.argv.slice(2),
  folder: process.cwd(),
  variables: { ...env },
};

/** @type {Array<(status: number) => void>} */
const lastWords = [];

/** Calls back after all `exit` listeners, in which runners set their status. @param {(status: number) => void} callback */
function atExit(callback) {
  if (lastWords.unshift(callback) > 1) return;
  /** @type {any} `reallyExit` is undocumented. */
  const self = process;
  const { emit, reallyExit } = self;
  /** @param {number} status */
  const speak = (status) => lastWords.splice(0).forEach((say) => say(Number(status) & 0xff));
  self.emit = function (/** @type {string} */ event, /** @type {any[]} */ ...details) {
    const result = emit.call(this, event, ...details);
    if (event === "exit") speak(self.exitCode ?? details[0]);
    return result;
  };
  self.reallyExit = function (/** @type {number} */ status) {
    speak(status);
    return reallyExit.call(this, status);
  };
}

let isAnnounced = false;
let isFinished = false;

/**
 * @param {string} runner
 * @param {string[]} rerun the words with which a person would start it, before those that choose a test
 * @param {{command?: string[], extra?: string[], variables?: NodeJS.ProcessEnv}} [replay] how a trial starts it, where
 *   that differs: by another command, or with further flags
 */
function announce(runner, rerun, replay = {}) {
  isFinished = false;
  if (isAnnounced) return;
  isAnnounced = true;
  env.PATCHGATE_UNIT = session.unit;
  const { extra = [], variables = started.variables } = replay;
  const command = replay.command ?? [...started.node, ...starting(realPath(started.script)), ...extra, ...started.arguments];
  const kept = Object.entries(variables).filter(([name]) => !COVERAGE_VARIABLE.test(name));
  const details = { rerun, root: session.root };
  write("begin", { runner, command, folder: started.folder, variables: Object.fromEntries(kept), details });
  atExit((status) => isFinished && write("end", { status }));
}

/** The runner has been through all its tests, so an exit is no longer a crash. */
function finish() {
  isFinished = true;
}

/** Leaves alone any Node that the tests start, which may not even be allowed to load a hook. @param {string} runner */
function claim(runner) {
  env.PATCHGATE_INSIDE = runner;
  const options = env.NODE_OPTIONS?.replace(/ ?--require "[^"]*preload\.cjs" --conditions=patchgate-\w+/g, "");
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
}

/** The words that start an installed program. @param {string} name */
const installed = (name) => [process.versions.pnp ? "yarn" : "npx", name];

/** Whether a word is such an option, or the value after one. @param {RegExp} option @param {string[]} words @param {number} at */
const isPartOf = (option, words, at) => option.test(words[at]) || (option.test(words[at - 1]) && !words[at - 1].includes("="));

module.exports = { announce, atExit, claim, finish, installed, isPartOf, started };
