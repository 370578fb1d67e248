//! What the build leaves in its output folders: classes to match JaCoCo's probes with, and its own reports.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result};
use patchgate_runs::manifest::Manifest;
use walkdir::{DirEntry, WalkDir};

use super::agent;
use super::jacoco::Jacoco;
use crate::process;
use crate::runners::support::no_coverage;
use crate::session::{self, Session};

/// Turns the session's probes into a report, and into each test's lines if `by_test`.
pub fn write(session: &Session, maven_repository: Option<PathBuf>, by_test: bool) -> Result<()> {
    if !session.work.join("jvms").exists() {
        return Ok(());
    }
    // Only now, since the build may have downloaded it.
    let jacoco = Jacoco::find(maven_repository)?;
    if session::files_in(&session.work.join("probes"))?.is_empty() {
        return Err(no_coverage("JaCoCo's agent did not run with the tests"));
    }
    let converter = agent::build_converter(session, &jacoco).map_err(no_coverage)?;
    let class_path = env::join_paths([converter].into_iter().chain(jacoco.libraries)).context("JaCoCo")?;
    let mut java = agent::tool("java");
    java.envs(session.variables()).arg("-cp").arg(class_path).arg("patchgate.Lines");
    java.arg(session.report("coverage", "info")).arg(by_test.to_string());
    for module in build_folders(&session.root) {
        let languages = ["java", "kotlin", "groovy", "scala"].map(|language| format!("classes/{language}/main"));
        let classes = if module.ends_with("target") { vec!["classes".to_owned()] } else { languages.to_vec() };
        for folder in classes.iter().map(|name| module.join(name)).filter(|folder| folder.is_dir()) {
            java.args(module.parent()).arg(folder);
        }
    }
    process::output(&mut java).map(drop).map_err(no_coverage)
}

/// The output folder of each Maven module and Gradle project.
pub fn build_folders(root: &Path) -> Vec<PathBuf> {
    let skipped = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || ["target", "build", "node_modules"].contains(&&*name))
    };
    let folders = WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_type().is_dir() && !skipped(entry));
    let outputs = folders.flatten().flat_map(|folder| ["target", "build"].map(|name| folder.path().join(name)));
    outputs.filter(|folder| folder.is_dir()).sorted().collect()
}

/// Where no listener of ours heard the tests, the build tool's own reports give their verdicts.
pub fn copy_own_reports(session: &Session) -> Result<()> {
    let started = SystemTime::from(Manifest::read(&session.folder)?.started);
    let places = ["surefire-reports", "failsafe-reports", "test-results"];
    let folders = build_folders(&session.root).into_iter().cartesian_product(places);
    let reports = folders.flat_map(|(folder, place)| WalkDir::new(folder.join(place))).flatten().filter(|file| {
        let name = file.file_name().to_string_lossy();
        let fresh = fs::metadata(file.path()).and_then(|file| file.modified()).is_ok_and(|written| written >= started);
        fresh && name.starts_with("TEST-") && name.ends_with(".xml")
    });
    for (number, report) in reports.enumerate() {
        fs::copy(report.path(), session.folder.join(format!("junit-{number}.xml"))).context(report.path().display())?;
        session.warn("no per-test coverage: it needs a forked JVM with JUnit 4.12 or later, or TestNG");
    }
    Ok(())
}
