//! Fits the built-in prior, which is the default model on public repositories. `examples/fit_prior.rs` calls it.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::Repo;

use super::classifiers::{self, Bagging};
use super::fitted::{Fitted, Outcomes};
use super::rows::Rows;
use super::{Settings, gain};
use crate::history::{Counting, Feature};

const BAGGING: Bagging = Bagging { bags: 200, rows_of_a_class: 200 };
const QUANTILES: usize = 200;

/// Fits a prior on the changes that landed behind each repository's `HEAD`.
pub fn fit_prior(repos: impl Iterator<Item = Result<Repo>>) -> Result<Fitted> {
    let (mut landings, mut examples, mut repositories) = (Vec::new(), Vec::new(), 0);
    for repo in repos {
        let (repo, settings) = (repo?, Settings::default());
        let mut history = settings.history(&repo)?;
        let tip = history.reach(repo.resolve("HEAD")?)?;
        let mut links = history.links(tip, &settings.labels)?;
        landings.extend_from_slice(Rows::with_bugs(&mut history, tip, &links)?.latest_landings());
        // These are too many to calibrate on. But they owe nothing to the habits of our own tracing, which a
        // repository's own model learns, and with them the score ranks other people's labels better.
        links.extend(history.rewrites(tip));
        examples.extend_from_slice(Rows::with_bugs(&mut history, tip, &links)?.latest_landings());
        history.save();
        repositories += 1;
    }
    // A change with nothing that counts says nothing about any weight.
    examples.retain(|row| !row.features.is_empty());
    // With this many rows, no feature is too weak to estimate.
    let selected = gain::rank(&examples, Feature::ALL.len());
    let scorer = classifiers::fit(&examples, &selected, BAGGING)?.calibrated(&landings);
    let scores = landings.iter().map(|row| scorer.score(&row.features)).sorted_by(f64::total_cmp).collect_vec();
    Ok(Fitted {
        recent: (0..QUANTILES).map(|at| scores[scores.len() * at / QUANTILES]).collect(),
        base_rate: scorer.mean_probability(&landings),
        basis: format!("Fitted on {} changes of {repositories} repositories.", landings.len()),
        outcomes: Outcomes::default(),
        counting: Counting::Behaviour,
        scorer,
    })
}
