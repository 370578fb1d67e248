//! An [`Outcome`] as `patchgate check` prints it. For its JSON, serialize the outcome itself.
//!
//! ```no_run
//! let outcome = patchgate::check::run(&Default::default())?;
//! println!("{}", patchgate::view::markdown(&outcome));
//! println!("{}", serde_json::json!(outcome));
//! # Ok::<(), patchgate::Error>(())
//! ```

use patchgate_core::Result;

use crate::outcome::Outcome;
use crate::render;

/// For a terminal or a log, without colours. Its wording may change in any release.
pub fn text(outcome: &Outcome) -> String {
    anstream::adapter::strip_str(&render::text::outcome(outcome)).to_string()
}

/// The pull request's comment. Outside text in it stays text on GitHub and on GitLab.
pub fn markdown(outcome: &Outcome) -> String {
    render::markdown::outcome(outcome)
}

/// One page, which has no script and loads nothing.
pub fn html(outcome: &Outcome) -> Result<String> {
    render::html::outcome(outcome)
}
