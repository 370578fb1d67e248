//! RSpec and Minitest: a script in `RUBYOPT`, which waits for either to load.

use std::path::Path;

use itertools::Itertools;
use patchgate_core::{Result, files};
use patchgate_runs::TestCase;

use super::support::{command_by_file, has_any, hook, mentions, quoted};
use crate::journal::Unit;
use crate::launch::Launch;
use crate::replay::Replay;
use crate::rig::{Completion, Rig, Site, Trial};
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;

const HOOK: &[(&str, &str)] = &[
    hook!("ruby", "patchgate.rb"),
    hook!("ruby", "lines.rb"),
    hook!("ruby", "minitest.rb"),
    hook!("ruby", "rspec.rb"),
    hook!("ruby", "run.rb"),
    hook!("ruby", "trial.rb"),
];

pub enum Ruby {
    Rspec,
    Minitest,
}

impl Runner for Ruby {
    fn name(&self) -> &'static str {
        match self {
            Self::Rspec => "rspec",
            Self::Minitest => "minitest",
        }
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Ruby
    }

    fn is_started_by(&self, program: &str, arguments: &[String]) -> bool {
        let is_test_file =
            |word: &String| word.ends_with("_test.rb") || word.contains("/test_") && word.ends_with(".rb");
        match (self, program) {
            (Self::Rspec, "rspec") | (Self::Minitest, "minitest") => true,
            (Self::Minitest, "rails") => arguments.first().is_some_and(|word| word == "test"),
            (Self::Minitest, "ruby") => arguments.iter().any(is_test_file),
            _ => false,
        }
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let command = match self {
            Self::Rspec
                if has_any(folder, &[".rspec", "spec/spec_helper.rb"]) || mentions(folder, "Gemfile", "rspec") =>
            {
                "rspec"
            }
            Self::Minitest if has_any(folder, &["bin/rails"]) && has_any(folder, &["test"]) => "rails test",
            Self::Minitest if mentions(folder, "Rakefile", "TestTask") => "rake test",
            _ => return None,
        };
        Some(command_by_file(folder, &[("Gemfile", &format!("bundle exec {command}"))], command))
    }

    fn remedy(&self) -> &'static str {
        "let RUBYOPT and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        // RUBYOPT has no quoting, so it names a copy in the scratch space, whose path is short and plain.
        let folder = session.work.join("patchgate");
        HOOK.iter().try_for_each(|(name, content)| files::write_atomically(&folder.join(name), content.as_bytes()))?;
        if folder.to_string_lossy().contains(char::is_whitespace) {
            launch.extend_path("RUBYLIB", &session.work);
            launch.extend("RUBYOPT", " ", "-rpatchgate/patchgate");
        } else {
            launch.extend("RUBYOPT", " ", format!("-r{}", folder.join("patchgate.rb").display()));
        }
        Ok(())
    }

    fn command_for(&self, unit: &Unit, test: &TestCase) -> Option<String> {
        let file = Path::new(unit.details["root"].as_str()?).join(test.file.as_ref()?);
        let file = quoted(&file.strip_prefix(&unit.invocation.folder).unwrap_or(&file).to_string_lossy());
        let name = quoted(&test.id.name);
        let command = match self {
            Self::Rspec => format!("rspec {file} -e {name}"),
            Self::Minitest if has_any(&unit.invocation.folder, &["bin/rails"]) => {
                format!("rails test {file} -n {name}")
            }
            Self::Minitest => format!("ruby -Ilib -Itest {file} -n {name}"),
        };
        Some(command_by_file(&unit.invocation.folder, &[("Gemfile", &format!("bundle exec {command}"))], &command))
    }

    fn rig<'a>(&self, site: Site<'a>) -> Result<Box<dyn Rig + 'a>> {
        Ok(Box::new(RubyRig(Replay::cold(site))))
    }
}

/// Writes the trial as fields that end in NUL, since the hook may not load a library for JSON ahead of Bundler.
struct RubyRig<'a>(Replay<'a>);

impl Rig for RubyRig<'_> {
    fn run(&mut self, trial: &Trial) -> Result<Completion> {
        let flags = [
            ("with_lines", trial.with_lines),
            ("stop_at_failure", trial.stop_at_failure),
            ("all", trial.tests.is_none()),
        ];
        let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name).join(" ");
        let mut text = format!("{}\0flags: {flags}\0", trial.checkout.display());
        for id in trial.tests.unwrap_or_default().iter().map(|test| &test.id) {
            text += &format!("{}\0{}\0{}\0", id.classname, id.name.replace('\0', ""), id.occurrence);
        }
        files::write_atomically(&trial.session.work.join("trial.txt"), text.as_bytes())?;
        self.0.run(trial)
    }
}
