//! The test runners. To add one, implement [`Runner`] in a file here, and list it in [`RUNNERS`].

mod cargo;
mod compiled;
mod ctest;
mod dotnet;
mod go;
mod java;
mod node;
mod phpunit;
mod pytest;
mod python;
mod python_shims;
mod ruby;
mod support;
mod unittest;

use crate::runner::Runner;

/// In the order in which `init` guesses. Back ends come first, since many have a package.json for their assets.
pub static RUNNERS: &[&dyn Runner] = &[
    &pytest::Pytest,
    &unittest::Unittest::Django,
    &unittest::Unittest::Plain,
    &cargo::Cargo,
    &go::Go,
    &java::Java::Maven,
    &java::Java::Gradle,
    &dotnet::Dotnet,
    &phpunit::Phpunit,
    &ruby::Ruby::Rspec,
    &ruby::Ruby::Minitest,
    &node::VITEST,
    &node::JEST,
    &node::MOCHA,
    &node::AVA,
    &node::TAPE,
    &node::NODE_TEST,
    &ctest::Ctest,
];

/// The runner that `--runner` names, in any letter case.
pub fn runner_named(name: &str) -> Option<&'static dyn Runner> {
    let name = if name.eq_ignore_ascii_case("nextest") { "cargo" } else { name };
    RUNNERS.iter().copied().find(|runner| runner.name().eq_ignore_ascii_case(name))
}

/// The command that runs the script `test` of the package in `folder`.
pub fn package_test_command(folder: &std::path::Path) -> String {
    let by_file = [("pnpm-lock.yaml", "pnpm test"), ("pnpm-workspace.yaml", "pnpm test"), ("yarn.lock", "yarn test")];
    support::command_by_file(folder, &by_file, "npm test")
}
