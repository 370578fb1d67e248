//! What a project's files say about its tests, with nothing run. `init` writes its workflow from this.

use std::path::{Path, PathBuf};

use crate::command::Script;
use crate::project::Project;
use crate::runner::{Ecosystem, Runner};
use crate::runners::{self, RUNNERS};
use crate::tox;

/// A project to ask about. Folders are named from its top, which is `""`.
pub struct Survey {
    project: Project,
}

/// What a line of shell is seen to do.
#[derive(Clone, Copy)]
pub enum Reading {
    /// It starts this runner first.
    Tests(&'static dyn Runner),
    /// It calls a script or task that could do anything.
    Unread,
    /// It starts only programs that are no known runner.
    Tools,
}

impl Reading {
    pub fn runner(self) -> Option<&'static dyn Runner> {
        match self {
            Self::Tests(runner) => Some(runner),
            Self::Unread | Self::Tools => None,
        }
    }
}

impl Survey {
    pub fn of(top: &Path) -> Self {
        Self { project: Project::at(top) }
    }

    /// The paths of the project's files, in order.
    pub fn files(&self) -> &[String] {
        &self.project.files
    }

    /// Where a file or folder of the project is on disk.
    pub fn path(&self, name: &str) -> PathBuf {
        self.project.root.join(name)
    }

    pub fn read(&self, line: &str, folder: &str) -> Reading {
        let words = ["sh", "-c", line].map(str::to_owned);
        let script = Script::read(&words, &self.path(folder), &self.project, RUNNERS);
        let otherwise = if script.has_unread_steps() { Reading::Unread } else { Reading::Tools };
        script.runners().next().map_or(otherwise, Reading::Tests)
    }

    /// The likeliest runner of the project in `folder`, and the command that runs its tests.
    pub fn guess(&self, folder: &str) -> Option<(&'static dyn Runner, String)> {
        let path = self.path(folder);
        let script = runners::package_test_command(&path);
        let by_script = self.read(&script, folder).runner().map(|runner| (runner, script));
        let by_files = RUNNERS.iter().find_map(|runner| Some((*runner, runner.usual_command(&path)?)));
        let is_front_end = |runner: &dyn Runner| matches!(runner.ecosystem(), Ecosystem::Node | Ecosystem::CMake);
        match by_files.as_ref().is_none_or(|(runner, _)| is_front_end(*runner)) {
            true => by_script.or(by_files),
            false => by_files,
        }
    }

    /// The environments that `tox` runs in `folder`, if it has settings there.
    pub fn tox_environments(&self, folder: &str) -> Option<Vec<String>> {
        tox::environments(&self.path(folder))
    }
}
