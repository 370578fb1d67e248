//! Node's test runners. They share one script in `NODE_OPTIONS`, V8's coverage and a rig.

mod builds;
mod coverage;
mod pnp;
mod rerun;
mod rig;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_runs::TestCase;
use rig::{NodeRig, Start};

use super::support::mentions;
use crate::journal::Unit;
use crate::launch::Launch;
use crate::rig::{Rig, Site};
use crate::runner::{AfterRun, Ecosystem, Runner};
use crate::session::Session;

/// What differs between Node's runners, outside their hooks.
pub struct NodeRunner {
    name: &'static str,
    is_started_by: fn(program: &str, arguments: &[String]) -> bool,
    /// What a package.json that uses it says, and the command that then runs its tests.
    mention: &'static str,
    usual_command: &'static str,
    remedy: &'static str,
    start: Start,
    /// The arguments that choose one test, whose file is given.
    choose: fn(&Unit, &TestCase, file: String) -> Vec<String>,
}

pub static JEST: NodeRunner = NodeRunner {
    name: "jest",
    is_started_by: |program, arguments| {
        program == "jest" || (["react-scripts", "craco"].contains(&program) && has(arguments, "test"))
    },
    mention: "\"jest\"",
    usual_command: "npx jest",
    remedy: "use Jest 27 or later, and let NODE_OPTIONS reach it",
    start: Start::Warm,
    choose: rerun::jest,
};

pub static VITEST: NodeRunner = NodeRunner {
    name: "vitest",
    is_started_by: |program, _| program == "vitest",
    mention: "\"vitest\"",
    usual_command: "npx vitest run",
    remedy: "start Vitest 3 or later by its own command, and let NODE_OPTIONS reach it",
    start: Start::Warm,
    choose: rerun::vitest,
};

pub static MOCHA: NodeRunner = NodeRunner {
    name: "mocha",
    is_started_by: |program, _| ["mocha", "_mocha", "ts-mocha"].contains(&program),
    mention: "\"mocha\"",
    usual_command: "npx mocha",
    remedy: "use Mocha 6 or later, and let NODE_OPTIONS reach it",
    start: Start::Cold,
    choose: rerun::mocha,
};

pub static NODE_TEST: NodeRunner = NodeRunner {
    name: "node-test",
    is_started_by: |program, arguments| ["node", "tsx"].contains(&program) && has(arguments, "--test"),
    mention: "node --test",
    usual_command: "node --test",
    remedy: "use Node 20 or later, and let NODE_OPTIONS reach it",
    start: Start::Cold,
    choose: rerun::node_test,
};

pub static AVA: NodeRunner = NodeRunner {
    name: "ava",
    is_started_by: |program, _| program == "ava",
    mention: "\"ava\"",
    usual_command: "npx ava",
    remedy: "use AVA 5 or later, and let NODE_OPTIONS reach it",
    start: Start::Cold,
    choose: rerun::ava,
};

pub static TAPE: NodeRunner = NodeRunner {
    name: "tape",
    is_started_by: |program, _| program == "tape",
    mention: "\"tape\"",
    usual_command: "npx tape 'test/**/*.js'",
    remedy: "use tape 4 or later, and let NODE_OPTIONS reach it",
    start: Start::Cold,
    choose: rerun::tape,
};

fn has(arguments: &[String], word: &str) -> bool {
    arguments.iter().any(|argument| argument == word)
}

impl Runner for NodeRunner {
    fn name(&self) -> &'static str {
        self.name
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Node
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        (self.is_started_by)(program, arguments)
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        mentions(folder, "package.json", self.mention).then(|| self.usual_command.to_owned())
    }

    fn remedy(&self) -> &'static str {
        self.remedy
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        session.install(HOOKS)?;
        launch.extend("NODE_OPTIONS", " ", node_options(session, launch));
        // A task that is replayed from a cache runs no test.
        launch.set("TURBO_FORCE", "true");
        launch.set("NX_SKIP_NX_CACHE", "true");
        Ok(())
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        coverage::write_report(self.name, after)
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        rerun::command(unit, test, self.choose)
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        if site.is_copy() {
            pnp::relocate(site)?;
        }
        Ok(Box::new(NodeRig::new(site, self.start)))
    }

    fn reports_leaks(&self) -> bool {
        true
    }
}

/// They have a folder of their own, since what is loaded from there is never measured.
macro_rules! hooks {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("node/", $name), include_str!(concat!("../../hooks/node/", $name)))),*]
    };
}

const HOOKS: &[(&str, &str)] = hooks![
    "ava.cjs",
    "compiled.cjs",
    "failure.cjs",
    "jest-reporter.cjs",
    "jest-runtime.cjs",
    "jest-trials.cjs",
    "jest.cjs",
    "journal.cjs",
    "meter.cjs",
    "mocha.cjs",
    "node-test.cjs",
    "own-coverage.cjs",
    "pnp.cjs",
    "preload.cjs",
    "tape.cjs",
    "trial.cjs",
    "unit.cjs",
    "vitest-reporter.cjs",
    "vitest-runner.mjs",
    "vitest-tasks.cjs",
    "vitest-trials.cjs",
    "vitest.cjs",
];

/// Turborepo lets `NODE_OPTIONS` through but not our variables, so they ride along as a condition that no package has.
fn node_options(session: &Session, launch: &Launch) -> String {
    let preload = session.hooks.join("node").join("preload.cjs");
    let preload = preload.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    let keep = launch.get("PATCHGATE_KEEP").map(|value| ("PATCHGATE_KEEP", value));
    let variables: BTreeMap<&str, String> =
        session.variables().into_iter().chain(keep).map(|(name, value)| (name, value.display().to_string())).collect();
    let encoded = serde_json::json!(variables).to_string().bytes().map(|byte| format!("{byte:02x}")).join("");
    format!("--require \"{preload}\" --conditions=patchgate-{encoded}")
}
