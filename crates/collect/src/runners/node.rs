//! Jest and Vitest: a script in `NODE_OPTIONS`.

use super::support::{hook, mentions};
use crate::launch::Launch;
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;
use patchgate_core::Result;
use std::path::Path;

pub struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Node
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        program == "jest"
            || (["react-scripts", "craco"].contains(&program) && arguments.iter().any(|word| word == "test"))
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        mentions(folder, "package.json", "\"jest\"").then(|| "npx jest".into())
    }

    fn remedy(&self) -> &'static str {
        "let NODE_OPTIONS and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        preload(session, launch)
    }
}

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Node
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        program == "vitest"
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        mentions(folder, "package.json", "\"vitest\"").then(|| "npx vitest run".into())
    }

    fn remedy(&self) -> &'static str {
        "use Vitest 3.1 or later, and let NODE_OPTIONS and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        preload(session, launch)
    }
}

fn preload(session: &Session, launch: &mut Launch) -> Result<()> {
    session.install(&[
        hook!("node", "preload.cjs"),
        hook!("node", "journal.cjs"),
        hook!("node", "counters.cjs"),
        hook!("node", "v8.cjs"),
        hook!("node", "jest-config.cjs"),
        hook!("node", "jest-reporter.cjs"),
        hook!("node", "jest-setup.cjs"),
        hook!("node", "vite-redirect.cjs"),
        hook!("node", "vitest-plugin.cjs"),
        hook!("node", "vitest-setup.mjs"),
    ])?;
    let preload = session.hooks.join("preload.cjs").to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    launch.extend("NODE_OPTIONS", " ", format!("--require \"{preload}\""));
    Ok(())
}
