// Runs in the worker, ahead of each test file.
import { createRequire } from "node:module";
import { afterEach, beforeEach } from "vitest";

const require = createRequire(`${process.env.PATCHGATE_HOOKS}/`);
const { again, follow, identify } = require("./journal.cjs");

const take = again ? require("./v8.cjs") : require("./counters.cjs")(() => globalThis.__VITEST_COVERAGE__);
const { begin, end } = follow(take);

/** @param {any} task @returns {string[]} */
const titles = (task) => (task ? [...titles(task.suite), task.name] : []);

beforeEach(({ task }) => begin(identify(task.file.filepath, titles(task).join(" > "))));
afterEach(({ task }) => end(identify(task.file.filepath, titles(task).join(" > "))));
