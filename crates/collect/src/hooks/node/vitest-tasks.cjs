// Vitest's tree of tasks, which its workers and its main process both have.
"use strict";

const { numbering } = require("./journal.cjs");

/** @param {any} task @returns {any[]} the task and all within it, in order */
const flatten = (task) => [task, ...(task.tasks ?? []).flatMap(flatten)];

/** @param {any} file @returns {Map<string, import("./journal.cjs").TestId>} the ids of its tests, by Vitest's own */
function identifyTests(file) {
  const identify = numbering();
  const ids = new Map();
  /** @param {any} task @param {string[]} outerTitles */
  const visit = (task, outerTitles) => {
    const titles = [...outerTitles, task.name];
    if (task.tasks) task.tasks.forEach((/** @type {any} */ inner) => visit(inner, titles));
    else ids.set(task.id, identify(file.filepath, titles.join(" > ")));
  };
  file.tasks.forEach((/** @type {any} */ task) => visit(task, []));
  return ids;
}

module.exports = { flatten, identifyTests };
