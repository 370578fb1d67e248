use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;

use super::gan::{Design, Generator, expected_row};
use super::*;

/// The paper's example: 16 statements, numbered from 1, with the fault in S3; two tests fail and four pass.
fn worked_example(context: &[u32]) -> Matrix {
    let row = |branches: &[u32]| -> Row {
        let ran = |statement: &u32| [1, 2, 3, 13].contains(statement) || branches.contains(statement);
        context.iter().positions(ran).map(|column| column as u32).collect()
    };
    Matrix {
        columns: context.len(),
        failing: vec![row(&[7, 8, 9, 10, 12, 14]), row(&[7, 8, 9, 11, 12, 15, 16])],
        passing: vec![
            row(&[4, 5, 6, 14]),
            row(&[4, 5, 6, 15, 16]),
            row(&[7, 8, 9, 10, 12, 15, 16]),
            row(&[7, 8, 9, 11, 12, 14]),
        ],
    }
}

fn options(ranker: Ranker, balance: Balance) -> Options {
    Options { ranker, balance, epochs: Some(1), ranker_epochs: Some(1), seed: 1 }
}

fn scores(matrix: &Matrix, ranker: Ranker, balance: Balance) -> Vec<f64> {
    paper(matrix, &options(ranker, balance)).unwrap()
}

#[test]
fn gp02_ranks_the_worked_example_as_the_paper_does() {
    let scores = scores(&worked_example(&(1..=16).collect_vec()), Ranker::Gp02, Balance::None);
    let ranking = (1..=16).sorted_by(|a, b| scores[b - 1].total_cmp(&scores[a - 1])).collect_vec();
    assert_eq!(ranking, [7, 8, 9, 12, 10, 11, 14, 15, 16, 1, 2, 3, 13, 4, 5, 6]);
}

#[test]
fn context_and_balance_lift_the_worked_examples_fault_to_second_place() {
    let [s1, s3, s7, s14] = scores(&worked_example(&[1, 3, 7, 14]), Ranker::Gp02, Balance::Resample)[..] else {
        panic!()
    };
    assert!(s7 > s3 && s3 == s1 && s1 > s14);
}

#[test]
fn formulas_give_their_textbook_values() {
    let counts = Counts { ef: 3.0, ep: 9.0, nf: 1.0, np: 16.0 };
    let expected =
        [(Formula::Ochiai, 3.0 / 48f64.sqrt()), (Formula::DStar, 0.9), (Formula::Barinel, 0.25), (Formula::Gp02, 17.0)];
    for (formula, expected) in expected {
        assert!((formula.score(counts) - expected).abs() < 1e-12, "{formula:?}");
    }
}

#[test]
fn dstar_ranks_a_perfect_suspect_first_with_a_finite_score() {
    let perfect = Formula::DStar.score(Counts { ef: 2.0, ep: 0.0, nf: 0.0, np: 5.0 });
    assert!(perfect.is_finite() && perfect > Formula::DStar.score(Counts { ef: 2.0, ep: 1.0, nf: 0.0, np: 4.0 }));
}

#[test]
fn balancing_evens_the_classes() {
    // Barinel's score of a statement that every test runs is the share of failing rows.
    let matrix = Matrix { columns: 1, failing: vec![vec![0]; 2], passing: vec![vec![0]; 8] };
    let share = |balance| scores(&matrix, Ranker::Barinel, balance)[0];
    assert_eq!([Balance::None, Balance::Resample, Balance::Undersample].map(share), [0.2, 0.5, 0.5]);
}

#[test]
fn the_gan_learns_two_patterns() {
    let patterns = [vec![0, 1, 2, 3], vec![0, 1, 4, 5]];
    let real = patterns.iter().cycle().take(16).cloned().collect_vec();
    let design = Design { noise: 2, hidden: 16, rate: 1e-3, epochs: 1500, batch: 16 };
    // Like any plain GAN, it can also end on one pattern or between the two; that depends on the seed.
    let random = &mut Random::seed_from_u64(1);
    let made = Generator::train(&real, 8, design, random, |_| ()).rows(random).take(200).counts();
    let [first, second] = patterns.map(|pattern| made.get(&pattern).copied().unwrap_or(0));
    assert!(first >= 80 && second >= 80, "{made:?}");
}

#[test]
fn the_expected_row_orders_columns_by_how_often_they_ran() {
    let real = [vec![0, 1], vec![0, 1], vec![0], vec![0, 2]];
    let design = Design { noise: 8, hidden: 16, rate: 1e-3, epochs: 400, batch: 4 };
    let expected = expected_row(&real, 4, design, &mut Random::seed_from_u64(1));
    assert!(expected.is_sorted_by(|a, b| a > b) && expected[0] > 0.9 && expected[3] < 0.3, "{expected:?}");
}

#[test]
fn each_network_finds_the_column_that_decides_failure() {
    let matrix = Matrix { columns: 12, failing: vec![vec![0, 5]], passing: vec![vec![0, 7]] };
    for (ranker, epochs) in [(Ranker::Mlp, 150), (Ranker::Cnn, 600), (Ranker::Rnn, 140)] {
        let options = Options { ranker_epochs: Some(epochs), ..options(ranker, Balance::None) };
        let scores = paper(&matrix, &options).unwrap();
        assert_eq!(scores.iter().position_max_by(|a, b| a.total_cmp(b)), Some(5), "{ranker:?}: {scores:?}");
    }
}

#[test]
fn a_seed_gives_the_same_bits_on_every_processor_and_in_every_profile() {
    let matrix = worked_example(&(1..=16).collect_vec());
    let bits = |ranker, seed| {
        let options = Options { seed, ranker_epochs: Some(2), ..options(ranker, Balance::Resample) };
        (paper(&matrix, &options).unwrap()[2] as f32).to_bits()
    };
    assert_eq!(
        [Ranker::Mlp, Ranker::Cnn, Ranker::Rnn].map(|ranker| bits(ranker, 1)),
        [1056406253, 1055238718, 1057602467]
    );
    assert_ne!(bits(Ranker::Cnn, 1), bits(Ranker::Cnn, 2));
    assert_eq!((quick(&matrix.failing, &Tally::of(16, &matrix.passing))[9] as f32).to_bits(), 1057069559);
}

#[test]
fn one_failing_test_leaves_the_cheap_form_equal_to_ochiai() {
    let matrix = Matrix { columns: 3, failing: vec![vec![0, 1]], passing: vec![vec![0], vec![0, 2], vec![0]] };
    assert_eq!(quick(&matrix.failing, &Tally::of(3, &matrix.passing)), [0.5, 1.0, 0.0]);
    let published = scores(&matrix, Ranker::Ochiai, Balance::Gan);
    assert!(published[1] > published[0] && published[0] > published[2], "{published:?}");
}

#[test]
fn with_no_passing_test_lines_that_every_failing_test_ran_come_first() {
    let matrix = Matrix { columns: 3, failing: vec![vec![0, 1], vec![0]], passing: Vec::new() };
    let published =
        [Balance::Gan, Balance::Resample, Balance::Undersample].map(|balance| scores(&matrix, Ranker::Ochiai, balance));
    for scores in published.into_iter().chain([quick(&matrix.failing, &Tally::of(3, &matrix.passing))]) {
        assert!(scores[0] == 1.0 && scores[0] > scores[1] && scores[1] > scores[2], "{scores:?}");
    }
}

#[test]
fn every_ranker_takes_degenerate_matrices() {
    let matrices = [
        Matrix::default(),
        Matrix { columns: 2, failing: Vec::new(), passing: vec![vec![0]] },
        Matrix { columns: 1, failing: vec![vec![0]], passing: Vec::new() },
        Matrix { columns: 1, failing: vec![Vec::new()], passing: vec![Vec::new()] },
    ];
    for (matrix, &ranker) in matrices.iter().cartesian_product(<Ranker as clap::ValueEnum>::value_variants()) {
        let scores = scores(matrix, ranker, Balance::Gan);
        assert!(
            scores.len() == matrix.columns && scores.iter().all(|score| score.is_finite()),
            "{ranker:?}: {matrix:?}"
        );
    }
}

#[test]
fn trainings_past_a_limit_are_refused() {
    let refusal = |columns, failing, options: Options| {
        let matrix = Matrix { columns, failing: vec![vec![0]; failing], passing: vec![Vec::new(); failing + 1] };
        paper(&matrix, &options).unwrap_err().to_string()
    };
    let gan = options(Ranker::Ochiai, Balance::Gan);
    let weights = refusal(3000, 1, options(Ranker::Rnn, Balance::None));
    assert!(
        weights.starts_with("RNN-FL would need 99000000 weights for 3000 lines; the limit is 50000000"),
        "{weights}"
    );
    assert!(refusal(50_000, 2000, gan).starts_with("the GAN would train on 2000 rows of 50000 lines"));
    assert!(refusal(100, 1, Options { epochs: Some(u32::MAX), ..gan }).contains("lower `--epochs`"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_cheap_form_stays_near_ochiai_and_ties_identical_columns(
        rows in prop::collection::vec(prop::collection::btree_set(0..6u32, 0..6), 5..9),
        failing in 2..4usize,
    ) {
        let doubled = rows.iter().map(|row| row.iter().flat_map(|column| [2 * column, 2 * column + 1]).collect());
        let rows: Vec<Row> = doubled.collect();
        let (failing, passing) = (&rows[..failing], Tally::of(12, &rows[failing..]));
        let scores = quick(failing, &passing);
        prop_assert!(scores.chunks(2).all(|pair| pair[0] == pair[1]));
        for (ours, plain) in scores.iter().zip(Formula::Ochiai.scores(&Tally::of(12, failing), &passing)) {
            prop_assert!((ours - plain).abs() < 0.1 && (*ours == 0.0) == (plain == 0.0));
        }
    }
}
