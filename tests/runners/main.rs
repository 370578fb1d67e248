//! `collect` with the real test runners. `.ci/runners` installs them and runs these tests.

mod ava;
mod cargo;
mod compiled;
mod ctest;
mod dotnet;
mod go;
mod gradle;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod node;
mod node_test;
mod node_workspaces;
mod phpunit;
mod pytest;
mod rspec;
mod shop;
#[path = "../cli/support/mod.rs"]
mod support;
mod tape;
mod trials_with_pytest;
mod unittest;
mod vitest;
mod whose;
