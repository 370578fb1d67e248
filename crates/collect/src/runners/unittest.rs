//! unittest, and Django's runner, which is built on it. The Python hook listens to their result objects.

use std::path::Path;

use patchgate_core::Result;
use patchgate_runs::TestCase;

use super::python::{self, PythonRig};
use super::support::{mentions, quoted};
use crate::journal::Unit;
use crate::launch::{Launch, program_name};
use crate::replay::Replay;
use crate::rig::{Rig, Site};
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;

pub enum Unittest {
    Plain,
    Django,
}

impl Unittest {
    pub fn is_named_in(folder: &Path) -> bool {
        ["tox.ini", "Makefile", "pyproject.toml"].iter().any(|name| mentions(folder, name, "-m unittest"))
    }
}

impl Runner for Unittest {
    fn name(&self) -> &'static str {
        match self {
            Self::Plain => "unittest",
            Self::Django => "django",
        }
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Python
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        let (program, arguments) = python::module_run_by(program, arguments).unwrap_or((program, arguments));
        match self {
            Self::Plain => program == "unittest",
            Self::Django => {
                ["manage.py", "django-admin", "django"].contains(&program)
                    && arguments.first().is_some_and(|word| word == "test")
            }
        }
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        match self {
            Self::Django if mentions(folder, "manage.py", "django") => Some("python manage.py test".into()),
            Self::Django => mentions(folder, "runtests.py", "django").then(|| "python runtests.py".into()),
            Self::Plain => Self::is_named_in(folder).then(|| "python -m unittest".into()),
        }
    }

    fn remedy(&self) -> &'static str {
        python::REMEDY
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        python::prepare(session, launch)
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let name = format!("{}.{}", test.id.classname, test.id.name);
        let script = unit.details["script"].as_str().map(quoted);
        let words = unit.invocation.arguments.iter().map(|word| word.to_string_lossy());
        let settings: String = words.filter(|it| it.starts_with("--settings=")).map(|it| format!(" {it}")).collect();
        if let Some(in_script) = name.strip_prefix("__main__.") {
            return Some(format!("python {} {}", script?, quoted(in_script)));
        }
        let start = match (self, script) {
            (Self::Plain, _) => match unit.details["top"].as_str() {
                Some(top) => format!("PYTHONPATH={} python -m unittest", quoted(top)),
                None => "python -m unittest".to_owned(),
            },
            (Self::Django, Some(script)) if program_name(&script) == "manage.py" => format!("python {script} test"),
            (Self::Django, Some(script)) => format!("python {script}"),
            (Self::Django, None) => "python -m django test".to_owned(),
        };
        Some(format!("{start} {}{settings}", quoted(&name)))
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        // They load the project's code first, so a warm process would save only Python's own start.
        Ok(Box::new(PythonRig::new(site, Replay::cold(site))))
    }

    fn reports_leaks(&self) -> bool {
        true
    }
}
