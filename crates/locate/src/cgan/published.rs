//! The method as published: balance the rows, then rank the columns.

use std::borrow::Cow;

use patchgate_core::{Result, progress};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::gan::{Design, Generator};
use super::limits::Training;
use super::options::Scorer;
use super::{Balance, Matrix, Options, Random, Row, Tally};

/// Each column's suspiciousness by the published method: finite, not negative, and higher if more suspicious.
///
/// Fails, before any training, if a network would pass a limit of size or work.
pub fn paper(matrix: &Matrix, options: &Options) -> Result<Vec<f64>> {
    let columns = matrix.columns;
    if columns == 0 || matrix.failing.is_empty() {
        return Ok(vec![0.0; columns]);
    }
    let random = &mut Random::seed_from_u64(options.seed);
    let passing = kept_passing_rows(matrix, options.balance, random);
    match options.ranker.scorer() {
        Scorer::Formula(formula) => {
            let failing = Tally::of(columns, balanced_failing_rows(matrix, options, random)?);
            Ok(formula.scores(&failing, &Tally::of(columns, passing)))
        }
        Scorer::Network(architecture) => {
            let epochs = options.ranker_epochs.map_or(architecture.published_epochs(), |epochs| epochs as usize);
            Training {
                network: architecture.name(),
                epochs_flag: "--ranker-epochs",
                weights: architecture.weights(columns),
                rows: passing.len() + matrix.failing.len() + added_rows(matrix, options.balance),
                columns,
                epochs,
                rows_afterwards: columns,
            }
            .check()?;
            let failing: Vec<_> = balanced_failing_rows(matrix, options, random)?.collect();
            let examples = failing.iter().map(|row| (&**row, true)).chain(passing.into_iter().map(|row| (row, false)));
            Ok(architecture.scores(examples.collect(), columns, epochs, random))
        }
    }
}

fn kept_passing_rows<'a>(matrix: &'a Matrix, balance: Balance, random: &mut Random) -> Vec<&'a Row> {
    match balance {
        Balance::Undersample => matrix.passing.choose_multiple(random, matrix.failing.len()).collect(),
        Balance::Gan | Balance::Resample | Balance::None => matrix.passing.iter().collect(),
    }
}

fn added_rows(matrix: &Matrix, balance: Balance) -> usize {
    match balance {
        Balance::Gan | Balance::Resample => matrix.passing.len().saturating_sub(matrix.failing.len()),
        Balance::Undersample | Balance::None => 0,
    }
}

/// The real failing rows, then the added ones. They come one by one, because a formula needs only their sums.
fn balanced_failing_rows<'a: 'r, 'r>(
    matrix: &'a Matrix,
    options: &Options,
    random: &'r mut Random,
) -> Result<Box<dyn Iterator<Item = Cow<'a, Row>> + 'r>> {
    let (real, columns) = (matrix.failing.iter().map(Cow::Borrowed), matrix.columns);
    let (rows, added) = (real.len(), added_rows(matrix, options.balance));
    if options.balance != Balance::Gan || added == 0 {
        return Ok(Box::new(real.cycle().take(rows + added)));
    }
    let epochs = options.epochs.map_or(Design::PUBLISHED.epochs, |epochs| epochs as usize);
    let design = Design { epochs, ..Design::PUBLISHED };
    let weights = design.weights(columns);
    Training { network: "the GAN", epochs_flag: "--epochs", weights, rows, columns, epochs, rows_afterwards: added }
        .check()?;
    let bar = progress::bar("training the GAN", epochs);
    let generator = Generator::train(&matrix.failing, columns, design, random, |_| bar.inc(1));
    Ok(Box::new(real.chain(generator.rows(random).take(added).map(Cow::Owned))))
}
