//! Runs tests again in JVMs like the first run's, without the build tool, which would write to its output folders.
//!
//! A copy is first built by the project's own tool, so that processors, generators and resources count.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use patchgate_runs::TestId;

use super::build::INSIDE_A_BUILD;
use super::jvm::{self, Jvm, Selector};
use super::{Java, agent, coverage, gradle, maven};
use crate::events::{Begin, Event};
use crate::group::{self, Group};
use crate::invocation::Invocation;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runner::Runner;
use crate::session::{self, INSIDE, UNIT};

pub struct JvmRig<'a> {
    tool: Java,
    site: Site<'a>,
    jvms: Vec<Jvm>,
    selectors: HashMap<TestId, Vec<Selector>>,
    /// Every file of the copy that has differed from the head's.
    edited: BTreeSet<String>,
    is_built: bool,
}

impl<'a> JvmRig<'a> {
    pub fn new(tool: Java, site: Site<'a>) -> Result<Self> {
        let jvms = jvm::jvms(site.session, site.unit)?;
        if site.is_copy() && site.unit.invocation.program.as_os_str().is_empty() {
            return Err(Error::new("a script called the build tool by its path, so a copy cannot be built"));
        }
        let selectors = jvm::selectors(site.session, site.unit)?.into_iter().into_group_map_by(|it| it.id.clone());
        Ok(Self { tool, site, jvms, selectors, edited: BTreeSet::new(), is_built: !site.is_copy() })
    }

    /// Builds the copy. If that fails, the trial has an error and `is_built` stays false.
    fn build(&mut self, trial: &Trial) -> Result<Completion> {
        let mut invocation = self.site.invocation();
        // A wrapper builds the project in which it lies.
        let wrapper = PathBuf::from(self.site.relocate(&invocation.program));
        if wrapper.is_file() {
            invocation.program = wrapper;
        }
        let mut command = invocation.bare();
        match self.tool {
            Java::Maven => {
                // Maven would keep what a deleted file was built into.
                let outputs = coverage::build_folders(self.site.root);
                for folder in
                    outputs.iter().filter(|it| it.ends_with("target") && it.with_file_name("pom.xml").exists())
                {
                    fs::remove_dir_all(folder).context(folder.display())?;
                }
                command.args(self.maven_arguments(&invocation));
            }
            Java::Gradle => {
                // A daemon would outlive the trials.
                command.args(gradle::extended(self.site.session, &gradle::build_options(&invocation.arguments)));
                command.args(["--no-daemon", "patchgateTestClasses"]).env("PATCHGATE_TRIAL", "build");
                let original = self.site.unit.invocation.variables.iter();
                command.envs(original.filter(|(name, _)| name == "GRADLE_USER_HOME").cloned());
            }
        }
        let path = trial.session.work.join("build.log");
        let log = fs::File::create(&path).context(path.display())?;
        command.env_remove("PATCHGATE_WORK").env(INSIDE, "trial").stdin(Stdio::null());
        command.stdout(log.try_clone().context(path.display())?).stderr(log);
        let Some(status) = Group::spawn_as_is(command)?.finish_by(trial.deadline) else {
            return Ok(Completion::TimedOut);
        };
        self.is_built = status.success();
        if !self.is_built {
            let log = files::decode(&fs::read(&path).context(path.display())?).into_owned();
            let failures = if self.tool == Java::Maven { maven::failures(&log) } else { gradle::failures(&log) };
            trial.session.record(&Event::Error { name: "the build".into(), text: failures.text })?;
        }
        Ok(Completion::InTime)
    }

    /// The user's options, with goals that install and deploy nothing.
    fn maven_arguments(&self, invocation: &Invocation) -> Vec<OsString> {
        let is_modules_jar = |entry: &PathBuf| {
            entry.starts_with(&self.site.session.root)
                && entry.is_file()
                && entry.parent().is_some_and(|folder| folder.ends_with("target"))
        };
        let needs_jars = self.jvms.iter().flat_map(|jvm| &jvm.class_path).any(is_modules_jar);
        let mut arguments = maven::split(&invocation.arguments).0;
        if let Some(repository) = maven::repository(self.site.session, self.site.unit) {
            arguments.retain(|word| !word.to_string_lossy().starts_with(maven::REPOSITORY));
            arguments.push(format!("{}={}", maven::REPOSITORY, repository.display()).into());
        }
        arguments.extend(["-DskipTests", if needs_jars { "package" } else { "process-test-classes" }].map(Into::into));
        arguments
    }

    /// `path` at this site. A jar that the copy lacks is installed, and `Trial.java` reports it if it holds our code.
    fn locate(&self, path: &Path) -> OsString {
        let moved = self.site.relocate(path);
        if path.is_file() && !Path::new(&moved).exists() { path.into() } else { moved }
    }

    fn run_jvm(&self, jvm: &Jvm, tests: &[&Selector], trial: &Trial) -> Result<Completion> {
        if jvm.uses_modules {
            return Err(Error::new("tests on the module path cannot be run again"));
        }
        let moved = |text: &String| self.site.relocate(text).to_string_lossy().into_owned();
        let orders = trial.session.scratch()?;
        let write = |name: &str, text: String| files::write_atomically(&orders.join(name), text.as_bytes());
        write("tests", tests.iter().map(|test| &test.recipe).join("\n"))?;
        write("edited", self.edited.iter().join("\n"))?;
        write("properties", jvm.properties.iter().map(moved).join("\0"))?;

        let java = Invocation {
            program: jvm.home.join("bin/java"),
            arguments: Vec::new(),
            folder: self.site.relocate(&jvm.folder).into(),
            variables: jvm.variables.iter().map(|(name, value)| (name.into(), self.site.relocate(value))).collect(),
        };
        let agent = agent::build(self.site.session)?;
        let mut command = java.bare();
        // The recorded options hold these variables' already.
        command.env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVA_OPTIONS").env_remove(agent::JACOCO);
        command.envs(jvm.variables.get_key_value("PATH")).env("PATCHGATE_JVM", &agent);
        command.envs(jvm.variables.get_key_value(agent::JACOCO).filter(|_| trial.with_lines));
        command.envs(trial.session.variables()).env(UNIT, session::unit()).env(INSIDE, INSIDE_A_BUILD);
        let class_path = env::join_paths(jvm.class_path.iter().map(|entry| self.locate(entry)));
        command.arg(format!("-javaagent:{}", agent.join("agent.jar").display()));
        for option in &jvm.options {
            match option.strip_prefix("-javaagent:") {
                Some(jar) => command.arg(format!("-javaagent:{}", self.locate(jar.as_ref()).display())),
                None => command.arg(moved(option)),
            };
        }
        command.arg("-cp").arg(class_path.context("the class path")?).arg("patchgate.Trial").arg(&orders);
        let status = group::quietly(command, trial.deadline)?;
        Ok(if status.is_some() { Completion::InTime } else { Completion::TimedOut })
    }
}

impl Rig for JvmRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        trial.session.record(&Event::Begin(Begin { runner: self.tool.name().into(), ..Begin::default() }))?;
        self.edited.extend(trial.edited.iter().cloned());
        self.is_built &= trial.edited.is_empty();
        if !self.is_built {
            let completion = self.build(trial)?;
            if !self.is_built {
                return Ok(completion);
            }
        }
        let cases = trial.tests.map_or_else(|| self.site.unit.cases().collect_vec(), |tests| tests.iter().collect());
        let chosen = cases.iter().filter_map(|case| self.selectors.get(&case.id)).flatten().collect_vec();
        for jvm in &self.jvms {
            let tests = chosen.iter().copied().filter(|test| test.lane == jvm.lane).collect_vec();
            if !tests.is_empty() && self.run_jvm(jvm, &tests, trial)? == Completion::TimedOut {
                return Ok(Completion::TimedOut);
            }
        }
        if trial.with_lines {
            // The first run has warned if there can be none.
            let _ = coverage::write(trial.session, maven::repository(self.site.session, self.site.unit), true);
        }
        trial.session.record(&Event::End { status: 0 })?;
        Ok(Completion::InTime)
    }
}
