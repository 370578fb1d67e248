//! Which earlier runs a new one takes away. A run that says something of the code goes only with a later run of the same
//! command, or with a change of code.

use std::path::PathBuf;

use patchgate_core::files::{self, MIB};
use patchgate_core::pattern;
use patchgate_runs::manifest::Manifest;

use crate::junit;

/// That of `--timeout`. Those of signals follow.
const FIRST_STATUS_OF_A_STOP: i32 = 124;

/// A run that was there when a new one began.
pub struct Earlier {
    pub folder: PathBuf,
    pub run: Manifest,
    /// The code has changed since.
    pub is_outdated: bool,
}

impl Earlier {
    pub fn is_replaced_at_start_of(&self, new: &Manifest) -> bool {
        let run = &self.run;
        // A second try often only adds --suite.
        let same_suite = new.suite == run.suite || (run.suite.is_none() && !new.is_from_ci());
        let same_place = same_suite && new.job == run.job && new.origin == run.origin;
        let is_sibling =
            new.shard.zip(run.shard).is_some_and(|(new, old)| new.total == old.total && new.index != old.index);
        // A loop may run one command with other settings, and its failures must stand.
        let same_build = new.build.is_some() && new.build == run.build;
        if new.command == run.command && new.directory == run.directory && same_place && !is_sibling {
            return self.is_outdated || !same_build;
        }
        self.is_outdated && new.is_from_ci() && new.commit() != run.commit()
    }

    pub fn is_replaced_at_end_of(&self, new: &Manifest) -> bool {
        let run = &self.run;
        if new.is_from_ci() {
            return false;
        }
        if !self.is_outdated {
            return new.tests > 0 && new.directory == run.directory && self.is_slip_with(&new.runners);
        }
        // The runs of this commit, and wider ones, still show which tests have yet to run on the new code.
        let is_wider = new.narrows(run) || (run.runners == new.runners && run.tests > new.tests);
        new.commit() != run.commit() && !is_wider
    }

    /// Whether these runners started and found nothing to run, as with a mistyped path, and nothing wrong in the code.
    fn is_slip_with(&self, runners: &[String]) -> bool {
        pattern!(PLACE_IN_SOURCE, r#"\.[a-zA-Z]\w*(:\[?|\(|(&quot;|"), line )\d"#);
        let blames_code = |name: &str| {
            let path = self.folder.join(name);
            files::read_text(&path, MIB).map_or(path.exists(), |text| PLACE_IN_SOURCE.is_match(&text))
        };
        let has_ended_by_itself = self.run.exit_status.is_some_and(|status| status < FIRST_STATUS_OF_A_STOP);
        !self.run.is_from_ci()
            && self.run.runners == runners
            && has_ended_by_itself
            && self.run.tests == 0
            && ![Manifest::ERRORS_FILE, junit::FILE].into_iter().any(blames_code)
    }
}
