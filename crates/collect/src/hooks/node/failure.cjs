// Puts what a test threw into the journal's words.
"use strict";

const { inspect, stripVTControlCharacters } = require("node:util");

/** @typedef {{kind: string, message: string, text: string}} Failure */

/** @param {string} stack */
function withoutOurFrames(stack) {
  const lines = stripVTControlCharacters(stack).split("\n");
  return lines.filter((line) => !(/^\s+at /.test(line) && line.includes(__dirname))).join("\n");
}

/** From a message and its stack, as V8 prints them. @param {string} printed @returns {Failure} */
function fromText(printed) {
  const text = withoutOurFrames(printed);
  const [said] = text.split(/\n\s+at /, 1);
  const [heading = "", kind = ""] = /^(\w*Error)(?: \[\w+\])?: /.exec(said) ?? [];
  return { kind, message: said.slice(heading.length).trim(), text };
}

/** Anything can be thrown. @param {any} error @returns {Failure} */
function fromError(error) {
  if (typeof error?.message !== "string") return fromText(typeof error === "string" ? error : inspect(error));
  const kind = String(error.name ?? "");
  const message = stripVTControlCharacters(error.message).trim();
  const stack = typeof error.stack === "string" ? withoutOurFrames(error.stack) : "";
  const text = stack.includes(message) && stack ? stack : `${kind}: ${message}\n${stack}`;
  const cause = error.cause?.stack ? `\nCaused by: ${withoutOurFrames(String(error.cause.stack))}` : "";
  return { kind, message, text: text + cause };
}

module.exports = { fromError, fromText };
