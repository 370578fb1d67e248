//! Fits the built-in prior, which is the default model on public repositories. `examples/fit_prior.rs` calls it.

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::Repo;

use super::fit::{self, Fitted};
use super::rows::{Row, Rows};
use super::{Settings, classifiers, gain};

/// The newest rows taken from each repository, so that no large one outweighs the rest.
const ROWS_EACH: usize = 1_000;
const BAGS: u64 = 400;
const QUANTILES: usize = 200;

/// Fits a prior on the history behind each repository's `HEAD`.
pub fn fit_prior(repos: &[Repo]) -> Result<Fitted> {
    let (mut commits, mut landings) = (Vec::new(), Vec::new());
    let newest = |rows: Vec<Row>| rows.into_iter().rev().take(ROWS_EACH);
    for repo in repos {
        let settings = Settings::default();
        let mut history = settings.history(repo)?;
        let tip = history.reach(repo.resolve("HEAD")?)?;
        let rows = Rows::at(&mut history, tip, &settings.labels)?;
        history.save();
        commits.extend(newest(rows.examples()));
        landings.extend(newest(rows.landings()));
    }
    // With this many rows, no feature is too weak to estimate.
    let scorer = classifiers::fit(&commits, &gain::rank(&commits), BAGS)?.calibrated(&landings);
    let scores = landings.iter().map(|row| scorer.score(&row.features)).sorted_by(f64::total_cmp).collect_vec();
    Ok(Fitted {
        recent: (0..QUANTILES).map(|at| scores[scores.len() * at / QUANTILES]).collect(),
        base_rate: fit::mean_probability(&scorer, &landings),
        basis: format!("Fitted on {} commits of {} repositories.", commits.len(), repos.len()),
        scorer,
    })
}
