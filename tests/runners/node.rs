//! A small project for Node's runners, and what must hold for each of them.

use std::ops::Deref;
use std::{env, fs};

use serde_json::{Value, json};

use crate::shop::tools;
use crate::support::{Project, Run};

/// Statements start on lines 3, 4, 5, 6, 8, 9, 10 and 11.
const FEE: &str = "function fee(n) {
  // Große Beträge sind frei.
  if (n > 100)
    return 0;
  const base = n * 2;
  return base;
}
const other = () =>
  1;
const never = () =>
  2;
";

const TESTS: &str = "describe('fees', () => {
  it('doubles (a) number', () => assert.strictEqual(fee(3), 6));
  it('twin', () => assert.strictEqual(other(), 1));
  it('twin', () => {});
  it.skip('later', () => {});
});
";

/// `describe` and `it` for runners that lack them. AVA refuses a title that it has seen.
const AVA_WORDS: &str = "const ava = require('ava'), test = ava.default ?? ava, titles = new Set(), \
    unique = (title) => (titles.has(title) ? `${title} again` : titles.add(title) && title), \
    describe = (_, body) => body(), it = (title, body) => test(unique(title), (t) => { body(); t.pass(); }); \
    it.skip = test.skip;";
const TAPE_WORDS: &str = "const test = require('tape'), describe = (_, body) => body(), \
    it = (title, body) => test(title, (t) => { try { body(); t.end(); } catch (error) { t.end(error); } }); \
    it.skip = (title) => test(title, { skip: true });";

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// `describe` and `it` are globals.
    Globals,
    Vitest,
    NodeTest,
    Ava,
    Tape,
}

pub struct App {
    project: Project,
    flavour: Flavour,
    /// The folder among the tools that has the runner, or the Node that is the runner.
    tool: &'static str,
}

impl Deref for App {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl App {
    pub fn new(flavour: Flavour, tool: &'static str, script: &str) -> Self {
        let app = Self { project: Project::new(), flavour, tool };
        app.write(".gitignore", "node_modules\ncoverage\ndist\n.nyc_output\n.turbo\n.nx\n");
        app.write(".patchgate.yml", "version: 1\nrules:\n  - {id: green, require: tests.failed == 0}\n");
        app.package(json!({"scripts": {"test": script}}));
        let exports = match flavour {
            Flavour::Vitest => "export { fee, other };",
            _ => "/* istanbul ignore next */ module.exports = { fee, other };",
        };
        app.write("src/fee.js", format!("{FEE}{exports}\n")).write("README.md", "Fees\n");
        app.tests("fee", TESTS);
        if flavour != Flavour::NodeTest {
            Run::of(app.isolated("ln").arg("-s").arg(tools().join(tool).join("node_modules")).arg(".")).exits(0);
        }
        app
    }

    pub fn package(&self, mut manifest: Value) -> &Self {
        if self.flavour == Flavour::Vitest {
            manifest["type"] = "module".into();
        }
        self.write("package.json", manifest.to_string());
        self
    }

    /// Writes a test file, with its imports on the first line.
    pub fn tests(&self, name: &str, body: &str) -> &Self {
        let required =
            "const assert = require('assert'), fs = require('fs'), { fee, other } = require('../src/fee.js');";
        let imports = match self.flavour {
            Flavour::Globals => required.to_owned(),
            Flavour::NodeTest => format!("const {{ describe, it, before }} = require('node:test'); {required}"),
            Flavour::Ava => format!("{AVA_WORDS} {required}"),
            Flavour::Tape => format!("{TAPE_WORDS} {required}"),
            Flavour::Vitest => "import { describe, it, vi } from 'vitest'; import assert from 'assert'; \
                                import fs from 'fs'; import { fee, other } from '../src/fee.js';"
                .to_owned(),
        };
        self.write(format!("test/{name}.test.js"), format!("{imports}\n{body}"));
        self
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.root().join(path)).unwrap();
        assert!(text.contains(old), "no {old:?} in {path}");
        self.write(path, text.replace(old, new));
        self
    }

    /// Commits what is there to main, and goes on on a branch.
    pub fn start_change(&self) -> &Self {
        self.commit("Base");
        self.branch("change");
        self
    }

    pub fn break_fee(&self) -> &Self {
        self.replace("src/fee.js", "n * 2", "n * 3")
    }

    fn path(&self) -> std::ffi::OsString {
        let own = ["bin", "node_modules/.bin"].map(|folder| tools().join(self.tool).join(folder));
        env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap()
    }

    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.isolated("sh").env("PATH", self.path()).args(["-c", script]))
    }

    /// Runs `collect` with arguments that are split at spaces. It must leave no file behind, and miss no coverage.
    pub fn collect(&self, arguments: &str) -> Run {
        self.commit("Work");
        let _ = fs::remove_dir_all(self.root().join("patchgate-reports"));
        let run = Run::of(self.command().env("PATH", self.path()).arg("collect").args(arguments.split(' ')));
        assert_eq!(self.git(&["status", "--porcelain"]), "");
        assert!(!run.stderr.contains("coverage may be partial"), "{run:?}");
        run
    }

    /// Runs the tests once, without trials.
    pub fn run_once(&self) -> Run {
        self.collect("--budget 0 -- npm test")
    }

    pub fn reports(&self) -> Value {
        self.run(&["reports", "--format", "json"]).exits(0).json()
    }

    pub fn check(&self) -> Value {
        self.run(&["check", "--format", "json"]).json()
    }

    /// Passed, failed, skipped and flaky.
    pub fn counts(&self) -> [u64; 4] {
        let tests = &self.reports()["tests"];
        ["passed", "failed", "skipped", "flaky"].map(|verdict| tests[verdict].as_u64().unwrap())
    }

    /// Covered and coverable lines.
    pub fn total(&self) -> [u64; 2] {
        let total = &self.reports()["coverage"]["total"];
        ["covered", "coverable"].map(|count| total[count].as_u64().unwrap())
    }

    /// The total without the runner's coverage, which must be the total with it.
    #[track_caller]
    pub fn total_equals_that_of(&self, command: &str) -> [u64; 2] {
        self.collect(&format!("-- {command}")).exits(0);
        let of_the_tool = self.total();
        self.run_once().exits(0);
        assert_eq!(self.total(), of_the_tool);
        of_the_tool
    }

    /// A file that the last run left.
    pub fn report(&self, name: &str) -> String {
        let folders = fs::read_dir(self.root().join("patchgate-reports")).unwrap();
        folders.filter_map(|folder| fs::read_to_string(folder.unwrap().path().join(name)).ok()).collect()
    }

    /// The origin of the failure whose name ends so.
    #[track_caller]
    pub fn origin(&self, ending: &str) -> String {
        let outcome = self.check();
        let mut failures = outcome["failures"].as_array().unwrap().iter();
        let failure = failures.find(|failure| failure["name"].as_str().unwrap().ends_with(ending));
        failure.unwrap_or_else(|| panic!("no failure of {ending}: {outcome}"))["origin"].as_str().unwrap().to_owned()
    }

    /// Even with every test in quarantine.
    #[track_caller]
    pub fn cannot_pass(&self) {
        let policy = "version: 1\nrules:\n  - {id: green, require: tests.failed == 0}\n\
                      quarantine:\n  - {test: 'test/*.test.js::*', until: 2099-01-01, reason: flaky}\n";
        let path = self.outside("lenient.yml");
        fs::write(&path, policy).unwrap();
        let outcome = self.run(&["check", "--format", "json", "--policy", path.to_str().unwrap()]).json();
        assert!(outcome["rules"][0]["status"].is_string() && outcome["rules"][0]["status"] != "passed", "{outcome}");
    }
}

pub fn a_green_run_is_covered_by_statements(app: &App) {
    app.run_once().exits(0);
    assert_eq!(app.counts(), [3, 0, 1, 0]);
    assert_eq!(app.total(), [6, 8]);
    assert_eq!(app.reports()["covered"]["src/fee.js"], json!([3, 5, 6, 8, 9, 10]));
    assert_eq!(app.report("per-test.info"), "");
}

pub fn a_slip_is_found_and_reverted(app: &App) {
    app.start_change().break_fee().replace("src/fee.js", "n > 100", "100 < n");
    app.collect("-- npm test").exits(1);
    assert_eq!(app.counts(), [2, 1, 1, 0]);
    assert!(app.report("per-test.info").contains("SF:src/fee.js\nDA:3,1\nDA:5,1\nDA:6,1\nend_of_record"));
    assert_eq!(app.origin("doubles (a) number"), "change");
    let outcome = app.check();
    let first = &outcome["suspects"][0];
    assert_eq!([&first["path"], &first["line"], &first["trial"]], [&json!("src/fee.js"), &json!(5), &json!("revert")]);
    let failure = &outcome["failures"][0];
    assert!(failure["message"].as_str().is_some_and(|said| said.contains('9') && !said.contains(" at ")), "{failure}");

    let alone = app.shell(failure["command"].as_str().unwrap()).exits(1);
    assert!((alone.stdout + &alone.stderr).contains("doubles (a) number"));
}

pub fn failures_get_their_origins(app: &App) {
    let marker = app.outside("ran-before");
    let tests = format!(
        "it('old', () => assert.strictEqual(other(), 7));
         it('once', () => {{ const was = fs.existsSync({marker:?}); fs.writeFileSync({marker:?}, ''); assert.ok(was); }});
         let seen = 6;
         it('leaves state', () => {{ seen = fee(3); }});
         it('after it', () => assert.strictEqual(seen, 6));"
    );
    app.tests("more", &tests).start_change().break_fee();
    assert_ne!(app.collect("-- npm test").status, Some(0));
    assert_eq!(["old", "once", "after it"].map(|name| app.origin(name)), ["base", "flaky", "change"]);
}

pub fn code_that_does_not_load_is_an_error(app: &App) {
    app.start_change().replace("src/fee.js", "n * 2", "n * * 2");
    app.run_once().exits(1);
    assert_eq!(app.reports()["tests"]["suite_errors"].as_array().unwrap().len(), 1);
    let first = &app.check()["suspects"][0];
    assert_eq!([&first["path"], &first["line"]], [&json!("src/fee.js"), &json!(5)]);
}

pub fn an_exit_halfway_is_not_green(app: &App) {
    app.start_change()
        .tests("exit", "it('stays', () => {});\nit('leaves', () => process.reallyExit(0));\nit('lost', () => {});");
    app.run_once();
    app.cannot_pass();
}

pub fn a_hung_test_is_named(app: &App) {
    let marker = app.outside("spinning");
    let spin = format!("fs.writeFileSync({marker:?}, ''); for (;;);");
    app.tests("fee", &format!("it('quick', () => {{}});\nit('spins', () => {{ {spin} }});"));
    // A busy machine takes long to get there.
    for seconds in [4, 16, 64].into_iter().take_while(|_| !marker.exists()) {
        app.collect(&format!("--budget 0 --timeout {seconds} -- npm test"));
    }
    let failing = app.reports()["tests"]["failing"].to_string();
    assert!(failing.contains("spins") && !failing.contains("quick"), "{failing}");
}

pub fn the_tests_cannot_tell(app: &App) {
    let tests = "it('as text', () => assert.strictEqual(new Function(`return (${fee})(4)`)(), 8));
        it('no preload', () => assert.strictEqual(process.env.NODE_OPTIONS, undefined));
        const { openSync } = fs, { stringify } = JSON;
        it('breaks things', () => { fs.openSync = JSON.stringify = null; delete process.env.PATCHGATE_WORK; });
        it('mends them', () => { fs.openSync = openSync; JSON.stringify = stringify; });
        it('a\\nb <&> \\ud800', () => {});";
    app.tests("odd", tests).run_once().exits(0);
    assert_eq!(app.counts(), [8, 0, 1, 0]);
}

/// The tests that every one of Node's runners has, on the project that `$app` makes.
macro_rules! shared_tests {
    ($app:expr) => {
        crate::node::shared_tests!(
            $app => a_green_run_is_covered_by_statements,
            a_slip_is_found_and_reverted,
            failures_get_their_origins,
            code_that_does_not_load_is_an_error,
            an_exit_halfway_is_not_green,
            a_hung_test_is_named,
            the_tests_cannot_tell
        );
    };
    ($app:expr => $($name:ident),*) => {$(
        #[test]
        #[ignore = "needs the real runner: see .ci/runners"]
        fn $name() {
            crate::node::$name(&$app);
        }
    )*};
}
pub(crate) use shared_tests;
