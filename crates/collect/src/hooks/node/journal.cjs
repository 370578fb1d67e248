// Tells `patchgate collect` what happens, a line of JSON at a time.
"use strict";

// Taken now, because tests replace them.
const { closeSync, openSync, realpathSync, writeSync } = require("node:fs");
const { relative, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { threadId } = require("node:worker_threads");
const { stringify } = JSON;
const { env, pid } = process;

/** @typedef {{classname: string, name: string, occurrence: number}} TestId */

/** Node names a module by its real path. @param {string} path */
function realPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** Node names an ES module by its URL. @param {string} name */
const pathOf = (name) => (name.startsWith("file:") ? fileURLToPath(name) : name);

/** Where this run's records go. A warm process moves `work` on for each trial. */
const session = {
  root: realPath(env.PATCHGATE_ROOT),
  folder: env.PATCHGATE_FOLDER,
  work: env.PATCHGATE_WORK,
  unit: env.PATCHGATE_UNIT ?? `${Date.now()}-${pid}`,
};

/** Half of a surrogate pair is not valid JSON for other languages. @param {string} text */
const wellFormed = (text) => text.replace(/\p{Surrogate}/gu, "?");

/** @param {string} path @param {string} flags @param {string} text */
function save(path, flags, text) {
  const file = openSync(path, flags);
  try {
    writeSync(file, text);
  } finally {
    closeSync(file);
  }
}

/** Lines that could not be written yet, as while a test mocks the file system. @type {Map<string, string>} */
const unwritten = new Map();

/** It never throws, since that would fail a test. @param {string} place @param {object} record */
function append(place, record) {
  const line = stringify(record, (_key, value) => (typeof value === "string" ? wellFormed(value) : value));
  const path = `${session.work}/${place}/${session.unit}.${pid}-${threadId}`;
  unwritten.set(path, `${unwritten.get(path) ?? ""}${line}\n`);
  for (const [path, text] of unwritten) {
    try {
      save(path, "a", text);
      unwritten.delete(path);
    } catch {
      // It is tried again with the next line. If that never comes, the run lacks its end, and is not whole.
    }
  }
}

/** @param {string} event @param {object} fields */
const write = (event, fields) => append("journal", { event, ...fields });

/** A file's path from the top of the repository, or of its copy. @param {string} file */
const nameOf = (file) => relative(session.root, file).split(sep).join("/");

/** Makes a function that gives tests their ids. Call that once for each test, in the order of their definitions. */
function numbering() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @param {string} file @param {string} title @returns {TestId} */
  return (file, title) => {
    const [classname, name] = [nameOf(file), wellFormed(title)];
    const key = `${classname}\n${name}`;
    const occurrence = counts.get(key) ?? 0;
    counts.set(key, occurrence + 1);
    return { classname, name, occurrence };
  };
}

module.exports = { append, nameOf, numbering, pathOf, realPath, save, session, write };
