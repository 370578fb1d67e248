//! Compiles our Java with the machine's JDK, once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use patchgate_core::{Context, Result, files};
use xxhash_rust::xxh3::xxh3_64;

use super::jacoco::Jacoco;
use crate::process;
use crate::runners::support::hook;
use crate::session::Session;

/// Names JaCoCo's agent. Without it, ours measures only through the project's own.
pub const JACOCO: &str = "PATCHGATE_JACOCO";

const JOURNAL: (&str, &str) = hook!("java", "Journal.java");
const SOURCES: &[(&str, &str)] = &[
    JOURNAL,
    hook!("java", "Agent.java"),
    hook!("java", "JUnit4.java"),
    hook!("java", "JUnit4Patch.java"),
    hook!("java", "Names.java"),
    hook!("java", "Platform.java"),
    hook!("java", "Probes.java"),
    hook!("java", "Recorder.java"),
    hook!("java", "Start.java"),
    hook!("java", "TestNg.java"),
    hook!("java", "Trial.java"),
];
/// The frameworks' jars are not known yet, so the listeners are compiled against an outline of them.
const OUTLINES: &str = hook!("java", "outlines.txt").1;
/// A jar, the service that it offers, and the class that provides it.
const SERVICES: [(&str, &str, &str); 2] = [
    ("platform.jar", "org.junit.platform.launcher.TestExecutionListener", "patchgate.Platform"),
    ("testng.jar", "org.testng.ITestNGListener", "patchgate.TestNg"),
];

pub fn tool(name: &str) -> Command {
    let in_home = env::var_os("JAVA_HOME").and_then(|home| which::which(Path::new(&home).join("bin").join(name)).ok());
    let mut command = Command::new(in_home.unwrap_or_else(|| name.into()));
    // Each of these runs for about a second, which the optimizing compiler only slows down.
    command.arg(if name == "java" { "-XX:TieredStopAtLevel=1" } else { "-J-XX:TieredStopAtLevel=1" });
    command
}

/// The folder with `agent.jar` and the services' jars.
pub fn build(session: &Session) -> Result<PathBuf> {
    cached(session, &format!("{SOURCES:?} {OUTLINES}"), |folder| {
        let write = |name: &str, text: &str| files::write_atomically(&folder.join(name), text.as_bytes());
        let jar = |arguments: &[&str]| process::output(tool("jar").args(arguments).current_dir(folder));
        let mut javac = javac(folder, SOURCES)?;
        for (class, outline) in OUTLINES.split("\n// ").skip(1).filter_map(|entry| entry.split_once('\n')) {
            let (package, name) = class.rsplit_once('.').unwrap_or_default();
            let file = format!("outlines/{name}.java");
            write(&file, &format!("package {package};\n{outline}"))?;
            javac.arg(file);
        }
        process::output(&mut javac).map_err(|error| error.with_help("install a JDK, or set JAVA_HOME"))?;
        write("manifest", "Premain-Class: patchgate.Agent\n")?;
        jar(&["cfm", "agent.jar", "manifest", "patchgate"])?;
        for (name, service, provider) in SERVICES {
            let file = format!("META-INF/services/{service}");
            write(&file, provider)?;
            jar(&["cf", name, &file])?;
        }
        Ok(())
    })
}

/// The folder of classes that turn probes into lines.
pub fn build_converter(session: &Session, jacoco: &Jacoco) -> Result<PathBuf> {
    let sources = [JOURNAL, hook!("java", "Lines.java")];
    cached(session, &format!("{sources:?} {:?}", jacoco.libraries), |folder| {
        let libraries = env::join_paths(&jacoco.libraries).context("JaCoCo")?;
        process::output(javac(folder, &sources)?.arg("-cp").arg(libraries)).map(drop)
    })
}

/// JaCoCo's agent, which some of its jars hold as a jar within.
pub fn unpack_jacoco(session: &Session, jacoco: &Jacoco) -> Result<PathBuf> {
    const INNER: &str = "jacocoagent.jar";
    let folder = cached(session, &jacoco.agent.to_string_lossy(), |folder| {
        process::output(tool("jar").arg("xf").arg(&jacoco.agent).arg(INNER).current_dir(folder)).map(drop)
    })?;
    Ok(Some(folder.join(INNER)).filter(|jar| jar.exists()).unwrap_or_else(|| jacoco.agent.clone()))
}

fn javac(folder: &Path, sources: &[(&str, &str)]) -> Result<Command> {
    let mut javac = tool("javac");
    javac.args(["-nowarn", "-proc:none", "-source", "8", "-target", "8", "-d", "."]).current_dir(folder);
    for (name, source) in sources {
        files::write_atomically(&folder.join(name), source.as_bytes())?;
        javac.arg(name);
    }
    Ok(javac)
}

/// A folder that `make` has filled, now or for an earlier run with the same recipe.
fn cached(session: &Session, recipe: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let built = session.hooks.join(format!("java-{:016x}", xxh3_64(recipe.as_bytes())));
    if built.exists() {
        return Ok(built);
    }
    fs::create_dir_all(&session.hooks).context(session.hooks.display())?;
    let scratch = tempfile::tempdir_in(&session.hooks).context(session.hooks.display())?;
    make(scratch.path())?;
    let moved = fs::rename(scratch.path(), &built);
    // Another run may have been quicker.
    if built.exists() { Ok(built) } else { moved.context(built.display()).map(|()| built) }
}
