// How the code that V8 ran differs from its file. V8 counts by offsets into that code, and `collect` maps them back.
"use strict";

const { readFileSync } = require("node:fs");
const { findSourceMap } = require("node:module");
const vm = require("node:vm");
const { save, session } = require("./journal.cjs");

const { stringify } = JSON;

/** What Vitest, and Jest before 30, put in front of a module's first line. */
const WRAPPER = /^(?:'use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{)/;
const INLINE_MAP = /^\/\/# sourceMappingURL=data:[^,]*;base64,(\S+)/gm;
/** Node strips types by blanking them, and adds a comment with the file's address. */
const ADDRESS_COMMENT = "\n\n//# sourceURL=;";

/**
 * @typedef {object} Compiled
 * @property {number[]} lineLengths
 * @property {number[]} [indents]
 * @property {number} [wrapperLength]
 * @property {string} [map] a source map, as JSON
 * @property {string} [code] if its statements are the ones that count
 */

/** The code that a runner has compiled, by its length and file. It hangs on `vm`, which a worker's sandboxes share. */
const CODE = Symbol.for("patchgate.code");

let uniqueComment = "";
let freshStarts = 0;

/** V8 reuses code that it has compiled before, which has no counters for its blocks. A comment makes the code new. */
function compileAfresh() {
  uniqueComment = `\n//${++freshStarts}`;
}

/** Jest and Vitest compile each module through `vm`. @param {(name: string) => string | undefined} projectFile */
function watchCompiler(projectFile) {
  if (vm[CODE]) return;
  Object.defineProperty(vm, CODE, { value: new Map() });
  /** @param {any[]} parameters */
  const remember = (parameters) => {
    const options = parameters.at(-1);
    const path = projectFile(String(options?.filename ?? options?.identifier));
    if (!path) return parameters;
    const [code, ...rest] = parameters;
    vm[CODE].set(`${code.length + uniqueComment.length} ${path}`, code);
    return [code + uniqueComment, ...rest];
  };
  for (const name of ["compileFunction", "runInContext", "runInThisContext", "Script", "SourceTextModule"]) {
    if (!vm[name]) continue;
    vm[name] = new Proxy(vm[name], {
      apply: (target, self, parameters) => Reflect.apply(target, self, remember(parameters)),
      construct: (target, parameters, subclass) => Reflect.construct(target, remember(parameters), subclass),
    });
  }
}

/**
 * What a runner knows of its compiler.
 * @typedef {object} Compiler
 * @property {(path: string, code: string) => string | undefined} [mapOf] a source map that is not inline, as JSON
 * @property {boolean} [countsOutput] the project's tool would count the statements that come out, not those that go in
 */

/** @param {string} path @param {string} wrapped @param {Compiler} compiler @returns {Compiled} */
function describe(path, wrapped, { mapOf, countsOutput }) {
  const wrapperLength = WRAPPER.exec(wrapped)?.[0].length ?? 0;
  const code = wrapped.slice(wrapperLength);
  const inline = [...code.matchAll(INLINE_MAP)].pop()?.[1];
  const map = inline ? Buffer.from(inline, "base64").toString() : mapOf?.(path, code);
  const lines = code.split("\n");
  const indents = lines.map((line) => line.length - line.trimStart().length);
  const lineLengths = lines.map((line) => line.length);
  return { lineLengths, indents, wrapperLength, map, code: countsOutput ? code.replace(INLINE_MAP, "") : undefined };
}

/** Stores a description once for all processes, and gives its name. @param {string} identity @param {() => Compiled} make */
function store(identity, make) {
  const name = require("node:crypto").createHash("sha256").update(identity).digest("hex");
  const path = `${session.work}/units/${name}`;
  try {
    save(path, "wx", "");
  } catch {
    return name;
  }
  save(path, "w", stringify(make()));
  return name;
}

/**
 * The name of a script's stored description: empty if it ran as it is on disk, and undefined if nothing tells.
 * @param {{path: string, url: string, length: number}} script
 * @param {Compiler} compiler
 * @param {any} [cached] the source map that a subprocess's Node had kept
 */
function compiledName({ path, url, length }, compiler, cached) {
  const wrapped = vm[CODE]?.get(`${length} ${path}`);
  if (wrapped) return store(path + wrapped, () => describe(path, wrapped, compiler));
  const added = length - readFileSync(path, "utf8").length;
  // A byte-order mark may have been taken off.
  if (added === 0 || added === -1) return "";
  // Node keeps the maps of what loaders have made, since NODE_V8_COVERAGE is set.
  /** @type {any} */
  const found = cached ? { payload: cached.data, lineLengths: cached.lineLengths } : findSourceMap(url);
  if (found?.payload && found.lineLengths) {
    const map = stringify(found.payload);
    return store(path + map, () => ({ lineLengths: found.lineLengths, map }));
  }
  return /\.[cm]?ts$/.test(path) && added > 0 && added <= ADDRESS_COMMENT.length + url.length ? "" : undefined;
}

module.exports = { compileAfresh, compiledName, watchCompiler };
