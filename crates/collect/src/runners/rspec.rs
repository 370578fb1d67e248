//! RSpec: a script in `RUBYOPT`.

use super::support::{command_by_file, has_any, hook, mentions};
use crate::launch::Launch;
use crate::runner::{Ecosystem, Runner};
use crate::session::Session;
use patchgate_core::Result;
use std::path::Path;

pub struct Rspec;

impl Runner for Rspec {
    fn name(&self) -> &'static str {
        "rspec"
    }

    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Ruby
    }

    fn is_started_by(&self, program: &str, _arguments: &[String]) -> bool {
        program == "rspec"
    }

    fn usual_command(&self, folder: &Path) -> Option<String> {
        let is_used = has_any(folder, &[".rspec", "spec/spec_helper.rb"]) || mentions(folder, "Gemfile", "rspec");
        is_used.then(|| command_by_file(folder, &[("Gemfile", "bundle exec rspec")], "rspec"))
    }

    fn remedy(&self) -> &'static str {
        "let RUBYOPT and the PATCHGATE_* variables reach it"
    }

    fn prepare(&self, session: &Session, launch: &mut Launch) -> Result<()> {
        // RUBYOPT has no quoting, so it names the copy in the scratch space, whose path is short and plain.
        let (name, content) = hook!("ruby", "patchgate_rspec.rb");
        let path = session.work.join(name);
        patchgate_core::files::write_atomically(&path, content.as_bytes())?;
        if path.to_string_lossy().contains(char::is_whitespace) {
            launch.extend_path("RUBYLIB", &session.work);
            launch.extend("RUBYOPT", " ", format!("-r{name}"));
        } else {
            launch.extend("RUBYOPT", " ", format!("-r{}", path.display()));
        }
        Ok(())
    }
}
