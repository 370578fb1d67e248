// Tells `patchgate collect` what happens, a line of JSON at a time.
"use strict";

// Taken now, because tests replace them.
const { appendFileSync } = require("fs");
const { relative, sep } = require("path");
const { stringify } = JSON;
const { env, pid } = process;
const { PATCHGATE_ROOT: root, PATCHGATE_WORK: work, PATCHGATE_FOLDER: folder, PATCHGATE_AGAIN: again } = env;
const writer = `${pid}-${require("worker_threads").threadId}`;

/** @param {string} place @param {object} record */
function append(place, record) {
  // Half of a surrogate pair is not valid in JSON for other languages.
  const json = stringify(record).replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? "?" : escape));
  appendFileSync(`${work}/${place}/${writer}`, `${json}\n`);
}

/** @param {string} event @param {object} fields */
const write = (event, fields) => append(again ? "again" : "journal", { event, ...fields });

/** @param {string} file @param {string} name */
const identify = (file, name) => ({ classname: relative(root, file).split(sep).join("/"), name });

/**
 * Callbacks for the start and end of each test. Tests that overlap get no lines, since nobody can tell whose they are.
 * @param {() => Record<string, number[]>} take the lines run since it was last called
 */
function follow(take) {
  let running = 0;
  let overlapped = false;
  return {
    /** @param {object} id */
    begin(id) {
      write("start", id);
      overlapped = running++ > 0;
      const files = take();
      if (!overlapped && Object.keys(files).length) append("lines", { files });
    },
    /** @param {object} id */
    end(id) {
      running = Math.max(running - 1, 0);
      if (!overlapped) append("lines", { ...id, files: take() });
      write("stop", id);
    },
  };
}

/** Leaves alone any Node that the tests start, which may not even be allowed to load a hook. @param {string} runner */
function claim(runner) {
  env.PATCHGATE_INSIDE = runner;
  if (env.NODE_OPTIONS) env.NODE_OPTIONS = env.NODE_OPTIONS.replace(/ ?--require "[^"]*hooks[^"]*preload\.cjs"/, "");
}

let repeating = false;

/** Runs this process again when it ends, while whatever a wrapper script started for the tests is still up. */
function repeatOnExit() {
  const timeout = 1000 * Number(env.PATCHGATE_BUDGET);
  if (again || repeating || !timeout) return;
  repeating = true;
  process.once("exit", () => {
    if (Number(process.exitCode) > 128) return;
    require("fs").writeSync(2, "note: running the tests again, quietly, for the lines that each one runs\n");
    const { argv, cwd, env: original } = process[Symbol.for("patchgate.start")];
    /** @type {import("child_process").SpawnSyncOptions} */
    const options = { cwd, env: { ...original, PATCHGATE_AGAIN: "1" }, stdio: "ignore", timeout };
    const { error } = require("child_process").spawnSync(process.execPath, argv, options);
    if (error) write("note", { text: "per-test coverage is partial: the second run took longer than --budget" });
  });
}

/** An istanbul reporter that writes into the run's folder. It accepts only a relative path. @param {string} from */
const lcovReporter = (from) => ["lcovonly", { file: relative(from, `${folder}/coverage-${pid}.info`), projectRoot: root }];

module.exports = { again, claim, follow, identify, lcovReporter, repeatOnExit, root, work, write };
