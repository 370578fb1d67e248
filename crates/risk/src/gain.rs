//! Gain ratio: how much a split tells about the class, for how much it splits.

use itertools::Itertools;
use ndarray::Array1;

use super::rows::Row;
use crate::history::Feature;

/// Bands of what is selected so far. Within them, a feature gains nothing by repeating it.
const STRATA: usize = 8;
const CUTS: usize = 10;
/// A split that sets apart fewer rows gets a high ratio by luck.
const LEAST_ROWS: usize = 10;
const LEAST_SHARE: f64 = 0.02;

/// For each side of a split, its clean rows and its buggy ones.
pub type Table = [[f64; 2]];

/// Information gain over split information, in bits. A split with one side has none.
pub fn gain_ratio(table: &Table) -> f64 {
    conditional_gain_ratio([table])
}

/// The same within several groups of rows, each weighted by its size.
fn conditional_gain_ratio<'a>(tables: impl IntoIterator<Item = &'a Table>) -> f64 {
    let (mut gain, mut split) = (0.0, 0.0);
    for table in tables {
        let class = |class: usize| table.iter().map(|side| side[class]).sum::<f64>();
        gain +=
            bits([class(0), class(1)].into_iter()) - table.iter().map(|side| bits(side.iter().copied())).sum::<f64>();
        split += bits(table.iter().map(|side| side[0] + side[1]));
    }
    if split > 1e-9 { gain.max(0.0) / split } else { 0.0 }
}

/// The entropy of these counts, times their sum.
fn bits(counts: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = counts.clone().sum();
    counts.filter(|&count| count > 0.0).map(|count| count * (total / count).log2()).sum()
}

/// A feature, and the value above which it tells most.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranked {
    pub feature: Feature,
    pub gain_ratio: f64,
    pub cut: f32,
}

/// Size, then each time the feature with the best gain ratio among changes that those before it rate alike.
pub(crate) fn rank(rows: &[Row], most: usize) -> Vec<Ranked> {
    let labels = rows.iter().map(|row| row.is_buggy).collect_vec();
    let mut columns = Feature::ALL.iter().map(|&feature| Column::of(rows, feature)).collect_vec();
    let merit = |found: &Ranked| if found.feature == Feature::Code { f64::INFINITY } else { found.gain_ratio };
    // How the features selected so far rate each row.
    let mut ratings = vec![0.0; rows.len()];
    let mut ranked = Vec::new();
    while ranked.len() < most {
        let strata = Bands::of(&ratings, STRATA).of_row;
        let offers = columns.iter().filter_map(|column| column.best_cut(&labels, &strata));
        let Some(best) = offers.max_by(|a, b| merit(a).total_cmp(&merit(b))) else { break };
        for column in columns.extract_if(.., |column| column.feature == best.feature) {
            let weight = best.gain_ratio.sqrt() as f32;
            ratings.iter_mut().zip(column.scaled).for_each(|(rating, value)| *rating += weight * value);
        }
        ranked.push(best);
    }
    ranked
}

/// One feature of every row.
struct Column {
    feature: Feature,
    bands: Bands,
    /// ln(1 + value), with a deviation of 1.
    scaled: Array1<f32>,
}

impl Column {
    fn of(rows: &[Row], feature: Feature) -> Self {
        let values = rows.iter().map(|row| row.features[feature]).collect_vec();
        let bands = Bands::of(&values, CUTS);
        let logs = Array1::from(values).mapv(f32::ln_1p);
        Self { feature, bands, scaled: &logs / logs.std(0.0).max(1e-6) }
    }

    fn best_cut(&self, labels: &[bool], strata: &[u8]) -> Option<Ranked> {
        let mut counts = [[[0.0; 2]; CUTS]; STRATA];
        for (&is_buggy, &stratum, &band) in itertools::izip!(labels, strata, &self.bands.of_row) {
            counts[usize::from(stratum)][usize::from(band)][usize::from(is_buggy)] += 1.0;
        }
        let least = (LEAST_ROWS as f64).max(LEAST_SHARE * labels.len() as f64);
        let at_cut = |(at, &cut): (usize, &f32)| {
            let side = |bands: &Table| [0, 1].map(|class| bands.iter().map(|band| band[class]).sum::<f64>());
            let tables = counts.map(|bands| [side(&bands[..=at]), side(&bands[at + 1..])]);
            let size = |side: usize| tables.iter().flat_map(|table| table[side]).sum::<f64>();
            // Only a feature that goes with more bugs can have a weight.
            let excess = |[low, high]: &[[f64; 2]; 2]| {
                (high[1] * low[0] - high[0] * low[1]) / low.iter().chain(high).sum::<f64>().max(1.0)
            };
            let raises = tables.iter().map(excess).sum::<f64>() > 0.0;
            let gain_ratio = if raises { conditional_gain_ratio(tables.iter().map(|table| &table[..])) } else { 0.0 };
            (size(0).min(size(1)) >= least).then_some(Ranked { feature: self.feature, gain_ratio, cut })
        };
        self.bands.cuts.iter().enumerate().filter_map(at_cut).max_by(|a, b| a.gain_ratio.total_cmp(&b.gain_ratio))
    }
}

/// Values cut into parts of about equal count.
struct Bands {
    /// Distinct, and ascending.
    cuts: Vec<f32>,
    /// How many cuts each row is above.
    of_row: Vec<u8>,
}

impl Bands {
    fn of(values: &[f32], parts: usize) -> Self {
        let sorted = values.iter().copied().sorted_unstable_by(f32::total_cmp).collect_vec();
        let cuts = (1..parts).filter_map(|part| sorted.get(sorted.len() * part / parts).copied()).dedup().collect_vec();
        Self { of_row: values.iter().map(|&value| cuts.partition_point(|&cut| cut < value) as u8).collect(), cuts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The weather data of Quinlan's "Induction of Decision Trees", whose gain ratios are in every textbook.
    #[test]
    fn gain_ratios_match_the_textbook() {
        let outlook: &Table = &[[3.0, 2.0], [0.0, 4.0], [2.0, 3.0]];
        let temperature: &Table = &[[2.0, 2.0], [2.0, 4.0], [1.0, 3.0]];
        let humidity: &Table = &[[4.0, 3.0], [1.0, 6.0]];
        let wind: &Table = &[[2.0, 6.0], [3.0, 3.0]];
        for (table, expected) in [(outlook, 0.156), (temperature, 0.019), (humidity, 0.152), (wind, 0.049)] {
            assert!((gain_ratio(table) - expected).abs() < 5e-4, "{table:?}: {}", gain_ratio(table));
        }
        assert_eq!(gain_ratio(&[[5.0, 9.0], [0.0, 0.0]]), 0.0);
    }

    #[test]
    fn a_feature_that_only_follows_size_gains_nothing_within_it() {
        let (small, large): (&Table, &Table) = (&[[90.0, 10.0], [9.0, 1.0]], &[[5.0, 5.0], [50.0, 50.0]]);
        assert!(conditional_gain_ratio([small, large]) < 1e-9);
        assert!(gain_ratio(&[[95.0, 15.0], [59.0, 51.0]]) > 0.09);
    }
}
