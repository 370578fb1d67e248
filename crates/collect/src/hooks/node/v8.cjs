// The lines that V8 has run since the last look. Each look walks the heap, so this is for a second run only.
"use strict";

const { Session } = require("inspector");
const { SourceMap } = require("module");
const { sep } = require("path");
const { fileURLToPath } = require("url");
const { root } = require("./journal.cjs");

const session = new Session();
session.connect();

/** A session on its own thread answers at once. @param {string} method @param {object} [parameters] @returns {any} */
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_error, result) => (answer = result));
  return answer;
}

ask("Debugger.enable");
ask("Debugger.setSkipAllPauses", { skip: true });
ask("Profiler.enable");
ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

/** Where each line of compiled code starts, and its line in the source. @param {string} scriptId */
function lineStarts(scriptId) {
  const code = ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
  const inline = [...code.matchAll(/^\/\/# sourceMappingURL=data:[^,]*base64,(\S+)/gm)].pop();
  const map = inline && new SourceMap({ sources: [], names: [], ...JSON.parse(`${Buffer.from(inline[1], "base64")}`) });
  const starts = [];
  let offset = 0;
  code.split("\n").forEach((text, index) => {
    const column = text.search(/[^\s})\];]/);
    /** @type {Partial<import("module").SourceMapping>} */
    const entry = map ? map.findEntry(index, column) : { generatedLine: index, originalLine: index };
    const isCode = column >= 0 && !/^(\/[/*]|\*)/.test(text.slice(column));
    if (isCode && entry.generatedLine === index) starts.push([offset + column, entry.originalLine + 1]);
    offset += text.length + 1;
  });
  return { length: code.length, starts };
}

const scripts = new Map();

/** @returns {Record<string, number[]>} */
module.exports = () => {
  /** @type {Record<string, number[]>} */
  const files = {};
  for (const { scriptId, url, functions } of ask("Profiler.takePreciseCoverage")?.result ?? []) {
    const path = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (!path.startsWith(root + sep) || path.startsWith(__dirname) || path.includes("node_modules")) continue;
    if (!scripts.has(scriptId)) scripts.set(scriptId, lineStarts(scriptId));
    const { length, starts } = scripts.get(scriptId);
    // Outer ranges come first, so inner ones paint over them.
    const ran = new Uint8Array(length);
    for (const { count, startOffset, endOffset } of functions.flatMap(({ ranges }) => ranges)) {
      ran.fill(count ? 1 : 0, startOffset, endOffset);
    }
    (files[path] ??= []).push(...starts.filter(([offset]) => ran[offset]).map(([, line]) => line));
  }
  return files;
};
