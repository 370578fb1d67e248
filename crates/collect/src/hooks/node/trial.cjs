// The trial that this process runs, if it is not the first run.
"use strict";

const { readFileSync, readSync } = require("node:fs");
const { join } = require("node:path");
const { realPath, save, session, write } = require("./journal.cjs");

const { env, exit } = process;
const mode = env.PATCHGATE_TRIAL;

/** @typedef {import("./journal.cjs").TestId} TestId */

/** @param {TestId} id */
const keyOf = ({ classname, name, occurrence }) => `${classname}\n${name}\n${occurrence ?? 0}`;

class Trial {
  constructor() {
    const asked = JSON.parse(readFileSync(`${session.work}/trial.json`, "utf8"));
    /** Null for all that the command selects. @type {TestId[] | null} */
    this.tests = asked.tests;
    this.keys = new Set(this.tests?.map(keyOf));
    /** The chosen tests' files, in order. */
    this.files = this.tests && [...new Set(this.tests.map(({ classname }) => join(session.root, classname)))];
    /** @type {string[]} */
    this.edited = asked.edited.map((/** @type {string} */ path) => join(session.root, path));
    this.withLines = Boolean(asked.with_lines);
    this.stopsAtFailure = Boolean(asked.stop_at_failure);
    this.checkout = realPath(asked.checkout);
    this.isInCopy = this.checkout !== session.root;
  }

  /** @param {TestId} id */
  wants(id) {
    return !this.tests || this.keys.has(keyOf(id));
  }

  /** Whether a chosen test lies within this suite or test. @param {{classname: string, name: string}} outer */
  wantsWithin({ classname, name }) {
    return this.tests.some((id) => id.classname === classname && id.name.startsWith(`${name} > `));
  }
}

let trial = mode ? new Trial() : undefined;

const currentTrial = () => trial;

/** Whether a test is to be run and reported. @param {TestId} id */
const isWanted = (id) => trial?.wants(id) ?? true;

/** Waits for a line of standard input, which is empty once `collect` has gone. */
function readLine() {
  const bytes = [];
  const next = Buffer.alloc(1);
  while (readSync(0, next) === 1 && next[0] !== 0x0a) bytes.push(next[0]);
  return Buffer.from(bytes).toString();
}

/**
 * Runs one trial after another in this process, and never returns. It exits when an edit is beyond it, and since it
 * has not accepted that trial, `collect` hands it to a new process.
 * @param {object} runner
 * @param {string} runner.name
 * @param {(trial: Trial) => Promise<number>} runner.run gives the exit status
 * @param {(file: string) => boolean} runner.canReload whether a next trial would see an edit of this file
 * @param {() => Promise<boolean>} [runner.mustRetire] whether it has shut down after a trial
 */
async function serve({ name, run, canReload, mustRetire }) {
  for (let isFresh = true; ; isFresh = false) {
    session.work = env.PATCHGATE_WORK = readLine();
    if (!session.work) exit(0);
    trial = new Trial();
    if (!isFresh && !trial.edited.every(canReload)) exit(0);
    save(`${session.work}/accepted`, "w", "");
    env.PATCHGATE_UNIT = session.unit;
    write("begin", { runner: name });
    process.exitCode = undefined;
    try {
      write("end", { status: await run(trial) });
    } catch (error) {
      write("error", { name, text: String(error?.stack ?? error) });
      exit(1);
    }
    const retires = await mustRetire?.();
    save(`${session.work}/done`, "w", "");
    if (retires) exit(0);
  }
}

module.exports = { Trial, currentTrial, isWanted, serve };
