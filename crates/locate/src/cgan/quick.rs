//! The cheap form of the method, which the default ranking uses for each cause.

use itertools::Itertools;
use rand::SeedableRng;
use rustc_hash::FxHashMap;

use super::gan::{Design, expected_row};
use super::{Counts, Formula, Random, Row, Tally};

const DESIGN: Design = Design { noise: 8, hidden: 16, rate: 1e-3, epochs: 400, batch: 8 };
/// The GAN learns this many merged columns, the most suspicious ones. The others keep their real counts.
const MOST_COLUMNS: usize = 32;
/// The share of the failing rows' weight that goes to the generator's expected row. More makes the ranking worse.
const SYNTHETIC_SHARE: f64 = 0.05;

/// Each column's suspiciousness, from 0 to 1: Ochiai, on failing rows blended with a small GAN's expected row.
///
/// The failing rows keep their total weight, because raising it to that of the passing rows makes Ochiai worse. If they
/// are all alike there is nothing to learn, and the result is Ochiai's.
pub fn quick(failing: &[Row], passing: &Tally) -> Vec<f64> {
    let real = Tally::of(passing.ran.len(), failing);
    let mut scores = Formula::Ochiai.scores(&real, passing);
    let merged = merge_columns(failing, &real, &scores);
    if merged.is_empty() {
        return scores;
    }
    let over_merged = |row: &Row| -> Row {
        merged.iter().positions(|columns| row.binary_search(&columns[0]).is_ok()).map(|at| at as u32).collect()
    };
    let rows = failing.iter().map(over_merged).collect_vec();
    let random = &mut Random::seed_from_u64(0);
    let expected = expected_row(&rows, merged.len(), DESIGN, random);
    let total = failing.len() as f64;
    for (columns, expected) in merged.iter().zip(expected) {
        for column in columns.iter().map(|&column| column as usize) {
            let ef = (1.0 - SYNTHETIC_SHARE) * f64::from(real.ran[column]) + SYNTHETIC_SHARE * expected * total;
            let ep = f64::from(passing.ran[column]);
            scores[column] = Formula::Ochiai.score(Counts { ef, ep, nf: total - ef, np: passing.rows as f64 - ep });
        }
    }
    scores
}

/// Groups the columns that the same failing rows ran, most suspicious first. It leaves out those that all or none ran.
fn merge_columns(failing: &[Row], real: &Tally, scores: &[f64]) -> Vec<Vec<u32>> {
    let mut fingerprints = vec![0u64; scores.len()];
    for (index, row) in failing.iter().enumerate() {
        let mark = xxhash_rust::xxh3::xxh3_64(&(index as u64).to_le_bytes());
        row.iter().for_each(|&column| fingerprints[column as usize] ^= mark);
    }
    let varying = (0..scores.len()).filter(|&column| (1..real.rows).contains(&(real.ran[column] as usize)));
    let mut index_of = FxHashMap::default();
    let mut merged: Vec<Vec<u32>> = Vec::new();
    for column in varying.sorted_by(|&a, &b| scores[b].total_cmp(&scores[a])) {
        if merged.len() < MOST_COLUMNS && !index_of.contains_key(&fingerprints[column]) {
            index_of.insert(fingerprints[column], merged.len());
            merged.push(Vec::new());
        }
        if let Some(&index) = index_of.get(&fingerprints[column]) {
            merged[index].push(column as u32);
        }
    }
    merged
}
