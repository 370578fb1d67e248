// Puts what a test threw into the journal's words.
"use strict";

const { readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { inspect, stripVTControlCharacters } = require("node:util");

/** @typedef {{kind: string, message: string, text: string}} Failure */

/** A frame's start, file, line, column and end. */
const FRAME = /^(\s+at (?:.*? \()?)(.+):(\d+):(\d+)(\)?)$/;

/** The frame's place, if nyc has rewritten its file. @param {string} frame */
function rewrittenPlace(frame) {
  const [, , name, line, column] = FRAME.exec(frame) ?? [];
  const path = name && (name.startsWith("file:///") ? fileURLToPath(name) : resolve(name));
  return globalThis["__coverage__"]?.[path] && { path, line: Number(line), column: Number(column) };
}

/** @param {{path: string, line: number, column: number}} place */
function exists({ path, line, column }) {
  try {
    return column <= readFileSync(path, "utf8").split("\n")[line - 1].length + 1;
  } catch {
    return false;
  }
}

/** Without a source map, a frame in code that nyc rewrote names an innocent line. @param {string[]} lines */
function withoutShiftedLines(lines) {
  if (!process.env.NYC_CONFIG || lines.map(rewrittenPlace).filter(Boolean).every(exists)) return lines;
  return lines.map((line) => (rewrittenPlace(line) ? line.replace(FRAME, "$1$2$5") : line));
}

/** @param {string} stack */
function cleaned(stack) {
  const isOurs = (/** @type {string} */ line) => /^\s+at /.test(line) && line.includes(__dirname);
  const lines = stripVTControlCharacters(stack).split("\n");
  return withoutShiftedLines(lines.filter((line) => !isOurs(line))).join("\n");
}

/** From a message and its stack, as V8 prints them. @param {string} printed @returns {Failure} */
function fromText(printed) {
  const text = cleaned(printed);
  const [said] = text.split(/\n\s+at /, 1);
  const [heading = "", kind = ""] = /^(\w*Error)(?: \[\w+\])?: /.exec(said) ?? [];
  return { kind, message: said.slice(heading.length).trim(), text };
}

/** Anything can be thrown. @param {any} error @returns {Failure} */
function fromError(error) {
  if (typeof error?.message !== "string") return fromText(typeof error === "string" ? error : inspect(error));
  const kind = String(error.name ?? "");
  const message = stripVTControlCharacters(error.message).trim();
  const stack = typeof error.stack === "string" ? cleaned(error.stack) : "";
  const text = stack.includes(message) && stack ? stack : `${kind}: ${message}\n${stack}`;
  const cause = error.cause?.stack ? `\nCaused by: ${cleaned(String(error.cause.stack))}` : "";
  return { kind, message, text: text + cause };
}

module.exports = { fromError, fromText };
