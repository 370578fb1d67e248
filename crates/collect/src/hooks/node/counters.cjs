// The lines whose istanbul counters rose since the last look.
"use strict";

const { SourceMap } = require("module");

/** Each statement's line in the source. The counters refer to compiled code. @param {any} data @returns {number[]} */
function statementLines({ statementMap, inputSourceMap }) {
  const map = inputSourceMap?.mappings && new SourceMap({ sources: [], names: [], ...inputSourceMap });
  return Object.values(statementMap).map(({ start: { line, column } }) => {
    if (!map) return line;
    const entry = map.findEntry(line - 1, column ?? 0);
    return "generatedLine" in entry && entry.generatedLine === line - 1 ? entry.originalLine + 1 : 0;
  });
}

// Shared, because without isolation the counters outlive a test file.
const known = new WeakMap();

/** @param {() => Record<string, any> | undefined} counters @returns {() => Record<string, number[]>} */
module.exports = (counters) => {
  return () => {
    /** @type {Record<string, number[]>} */
    const files = {};
    for (const data of Object.values(counters() ?? {})) {
      let state = known.get(data);
      if (!state) {
        const lines = statementLines(data);
        known.set(data, (state = { lines, counts: new Float64Array(lines.length) }));
      }
      const { lines, counts } = state;
      for (let id = 0; id < counts.length; id++) {
        if (data.s[id] === counts[id]) continue;
        counts[id] = data.s[id];
        if (lines[id] && counts[id]) (files[data.path] ??= []).push(lines[id]);
      }
    }
    return files;
  };
};
