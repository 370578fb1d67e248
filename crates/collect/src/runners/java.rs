//! Maven and Gradle: an agent in every JVM adds JaCoCo and a JUnit Platform listener to those that run tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Result, files};
use patchgate_runs::manifest::Manifest;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::jacoco::Jacoco;
use super::support::hook;
use super::support::{command_by_file, has_any};
use crate::launch::Launch;
use crate::process;
use crate::runner::AfterRun;
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;

const SOURCES: [(&str, &str); 5] = [
    hook!("java", "Agent.java"),
    hook!("java", "Journal.java"),
    hook!("java", "Probes.java"),
    hook!("java", "Listener.java"),
    hook!("java", "JUnit.txt"),
];
const CONVERTER: (&str, &str) = hook!("java", "Lines.java");

pub struct Maven;

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Maven
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        ["mvn", "mvnw"].contains(&program)
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let wrapper = [("mvnw", "./mvnw --batch-mode test")];
        folder.join("pom.xml").exists().then(|| command_by_file(folder, &wrapper, "mvn --batch-mode test"))
    }

    fn remedy(&self) -> &'static str {
        "let Surefire fork, and let JAVA_TOOL_OPTIONS and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        prepare(session, launch)
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        finish(after)
    }
}

pub struct Gradle;

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Gradle
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        ["gradle", "gradlew"].contains(&program)
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let scripts = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
        has_any(folder, &scripts).then(|| command_by_file(folder, &[("gradlew", "./gradlew test")], "gradle test"))
    }

    fn remedy(&self) -> &'static str {
        "pass --rerun to the test task, and let JAVA_TOOL_OPTIONS reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        prepare(session, launch)
    }

    fn write_coverage(&self, after: &AfterRun) -> Result<()> {
        finish(after)
    }
}

fn prepare(session: &Session, launch: &mut Launch) -> Result<()> {
    if launch.is(&["gradle", "gradlew"]) {
        session.install(&[hook!("java", "init.gradle")])?;
        let script = ["--init-script".into(), session.hooks.join("init.gradle").into()];
        // Without this, one project's failure keeps the others' tests from running.
        let go_on = (!launch.has("--continue") && !launch.has("--no-continue")).then_some("--continue".into());
        launch.arguments.splice(..0, script.into_iter().chain(go_on));
    }
    let repository = super::support::flag(&launch.arguments, &["-Dmaven.repo.local"]).map(PathBuf::from);
    let jacoco = session.attempt(Jacoco::find(repository));
    let built = build(session, jacoco.as_ref())?;
    if let Some(jacoco) = jacoco {
        let unpacked = Some(built.join("jacocoagent.jar")).filter(|jar| jar.exists());
        launch.set("PATCHGATE_JACOCO", unpacked.unwrap_or(jacoco.agent));
        let class_path = env::join_paths([built.join("agent.jar")].into_iter().chain(jacoco.libraries));
        files::write_atomically(&session.work.join("class-path"), class_path.context("JaCoCo")?.as_encoded_bytes())?;
    }
    launch.set("PATCHGATE_LISTENER", built.join("listener.jar"));
    // The only place that neither a pom's argLine nor a build script's jvmArgs overrides.
    launch.extend("JAVA_TOOL_OPTIONS", " ", format!("\"-javaagent:{}\"", built.join("agent.jar").display()));
    Ok(())
}

fn tool(name: &str) -> Command {
    let in_home = env::var_os("JAVA_HOME").and_then(|home| which::which(Path::new(&home).join("bin").join(name)).ok());
    let mut command = Command::new(in_home.unwrap_or_else(|| name.into()));
    // Each of these runs for about a second, which the optimizing compiler only slows down.
    command.arg(if name == "java" { "-XX:TieredStopAtLevel=1" } else { "-J-XX:TieredStopAtLevel=1" });
    command
}

/// Compiles the agent with the machine's JDK, once, and returns its folder.
fn build(session: &Session, jacoco: Option<&Jacoco>) -> Result<PathBuf> {
    let recipe = format!("{SOURCES:?} {CONVERTER:?} {:?}", jacoco.map(|jacoco| (&jacoco.agent, &jacoco.libraries)));
    let built = session.hooks.join(format!("java-{:016x}", xxh3_64(recipe.as_bytes())));
    if built.exists() {
        return Ok(built);
    }
    fs::create_dir_all(&session.hooks).context(session.hooks.display())?;
    let scratch = tempfile::tempdir_in(&session.hooks).context(session.hooks.display())?;
    let write = |name: &str, text: &str| files::write_atomically(&scratch.path().join(name), text.as_bytes());
    let run = |command: &mut Command| process::output(command.current_dir(scratch.path()));

    let [sources @ .., (_, junit)] = SOURCES;
    // JUnit's jars are not known yet, so the listener is compiled against an outline of them.
    let outlines = junit.split("// FILE ").skip(1).filter_map(|file| file.split_once('\n'));
    let mut javac = tool("javac");
    javac.args(["-nowarn", "-proc:none", "-source", "8", "-target", "8", "-d", "."]);
    for (name, source) in sources.into_iter().chain(outlines).chain(jacoco.map(|_| CONVERTER)) {
        write(name, source)?;
        javac.arg(name);
    }
    if let Some(jacoco) = jacoco {
        javac.arg("-cp").arg(env::join_paths(&jacoco.libraries).context("JaCoCo")?);
        run(tool("jar").arg("xf").arg(&jacoco.agent).arg("jacocoagent.jar"))?;
    }
    run(&mut javac).map_err(|error| error.with_help("install a JDK, or set JAVA_HOME"))?;
    write("manifest", "Premain-Class: patchgate.Agent\n")?;
    write("META-INF/services/org.junit.platform.launcher.TestExecutionListener", "patchgate.Listener\n")?;
    run(tool("jar").args(["cfm", "agent.jar", "manifest", "patchgate"]))?;
    run(tool("jar").args(["cf", "listener.jar", "META-INF"]))?;
    let moved = fs::rename(scratch.path(), &built);
    // Another run may have been quicker.
    if built.exists() { Ok(built) } else { moved.context(built.display()).map(|()| built) }
}

pub fn finish(after: &AfterRun) -> Result<()> {
    let session = after.session;
    if !after.journal.has_verdicts() {
        copy_own_reports(session)?;
    }
    let Ok(class_path) = fs::read_to_string(session.work.join("class-path")) else { return Ok(()) };
    if fs::read_dir(session.work.join("probes")).into_iter().flatten().next().is_none() {
        return Ok(());
    }
    let mut java = tool("java");
    java.envs(session.variables()).args(["-cp", &class_path, "patchgate.Lines"]);
    java.arg(session.report("coverage", "info")).arg(after.keep_lines.to_string());
    for module in build_folders(&session.root) {
        let languages = ["java", "kotlin", "groovy", "scala"].map(|language| format!("classes/{language}/main"));
        let classes = if module.ends_with("target") { vec!["classes".to_owned()] } else { languages.to_vec() };
        for folder in classes.iter().map(|name| module.join(name)).filter(|folder| folder.is_dir()) {
            java.args(module.parent()).arg(folder);
        }
    }
    process::output(&mut java).map(drop).map_err(super::support::no_coverage)
}

/// The output folder of each Maven module and Gradle project.
fn build_folders(root: &Path) -> Vec<PathBuf> {
    let skipped = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || ["target", "build", "node_modules"].contains(&&*name))
    };
    let folders = WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_type().is_dir() && !skipped(entry));
    let outputs = folders.flatten().flat_map(|folder| ["target", "build"].map(|name| folder.path().join(name)));
    outputs.filter(|folder| folder.is_dir()).sorted().collect()
}

/// JUnit 4 and TestNG have no listener of ours, but the build tool's own reports give their verdicts.
fn copy_own_reports(session: &Session) -> Result<()> {
    let started = std::time::SystemTime::from(Manifest::read(&session.folder)?.started);
    let places = ["surefire-reports", "failsafe-reports", "test-results"];
    let folders = build_folders(&session.root).into_iter().cartesian_product(places);
    let reports = folders.flat_map(|(folder, place)| WalkDir::new(folder.join(place))).flatten().filter(|file| {
        let name = file.file_name().to_string_lossy();
        let fresh = fs::metadata(file.path()).and_then(|file| file.modified()).is_ok_and(|written| written >= started);
        fresh && name.starts_with("TEST-") && name.ends_with(".xml")
    });
    for (number, report) in reports.enumerate() {
        fs::copy(report.path(), session.folder.join(format!("junit-{number}.xml"))).context(report.path().display())?;
        session.warn("no per-test coverage: the tests did not run on the JUnit Platform (JUnit 5 or later)");
    }
    Ok(())
}
