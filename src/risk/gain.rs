//! Gain ratio: how much a split tells about the class, for how much it splits.

use itertools::Itertools;

use super::rows::Row;
use crate::history::Feature;

/// Bands of size. Within them, a feature gains nothing from merely growing with the change.
const STRATA: usize = 4;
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
pub(super) struct Ranked {
    pub feature: Feature,
    pub gain_ratio: f64,
    pub cut: f32,
}

/// Size, then the other features by their gain ratio among changes of like size.
pub(super) fn rank(rows: &[Row]) -> Vec<Ranked> {
    let bands = quantiles(rows, Feature::Code, STRATA);
    let strata = rows.iter().map(|row| bands.partition_point(|&band| band < row.features[Feature::Code])).collect_vec();
    let least = (LEAST_ROWS as f64).max(LEAST_SHARE * rows.len() as f64);
    let best_cut = |&feature: &Feature| {
        let at_cut = |cut: f32| {
            let mut tables = [[[0.0; 2]; 2]; STRATA];
            for (row, &stratum) in rows.iter().zip(&strata) {
                let stratum = if feature == Feature::Code { 0 } else { stratum };
                tables[stratum][usize::from(row.features[feature] > cut)][usize::from(row.is_buggy)] += 1.0;
            }
            let side = |side: usize| tables.iter().flat_map(|table| table[side]).sum::<f64>();
            let gain_ratio = conditional_gain_ratio(tables.iter().map(|table| &table[..]));
            (side(0).min(side(1)) >= least).then_some(Ranked { feature, gain_ratio, cut })
        };
        quantiles(rows, feature, CUTS)
            .into_iter()
            .filter_map(at_cut)
            .max_by(|a, b| a.gain_ratio.total_cmp(&b.gain_ratio))
    };
    let is_other = |ranked: &Ranked| ranked.feature != Feature::Code;
    let order = |a: &Ranked, b: &Ranked| is_other(a).cmp(&is_other(b)).then(b.gain_ratio.total_cmp(&a.gain_ratio));
    Feature::ALL.iter().filter_map(best_cut).sorted_by(order).collect()
}

/// The distinct values that cut the rows into this many parts.
fn quantiles(rows: &[Row], feature: Feature, parts: usize) -> Vec<f32> {
    let values = rows.iter().map(|row| row.features[feature]).sorted_unstable_by(f32::total_cmp).collect_vec();
    (1..parts).filter_map(|part| values.get(values.len() * part / parts).copied()).dedup().collect()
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
