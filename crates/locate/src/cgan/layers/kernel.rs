//! The two matrix products under every layer, for batches too small to repay a general library's packing.
//!
//! Each sum runs in one fixed order, by fused multiply-adds. Tile shapes and vector widths change only the speed, so
//! every processor gives the same bits.

use std::ops::Range;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use ndarray::{Array1, Array2, ArrayView2, s};

/// Rows are padded with zeros to a multiple of this many numbers: one cache line, and the widest vector.
pub const LANES: usize = 16;
pub type Lanes = [f32; LANES];

/// Rows that share each load of the other operand.
pub const TILE_ROWS: usize = 4;
/// How many weights stay in a second-level cache while all rows of a batch use them.
const CACHED_WEIGHTS: usize = 64 * 1024;

/// A matrix of zeros whose rows are padded, and start on cache lines.
pub fn zeros(rows: usize, columns: usize) -> Array2<f32> {
    let width = columns.next_multiple_of(LANES);
    let storage = Array1::<f32>::zeros(rows * width + LANES);
    let start = storage.as_ptr().align_offset(size_of::<Lanes>()) % LANES;
    let aligned = storage.slice_move(s![start..start + rows * width]);
    aligned.into_shape_with_order((rows, width)).expect("the slice has that many numbers")
}

/// The numbers of a matrix, row after row.
pub fn flat(matrix: &Array2<f32>) -> &[f32] {
    matrix.as_slice().expect("matrices are contiguous")
}

/// The numbers of a matrix, row after row.
pub fn flat_mut(matrix: &mut Array2<f32>) -> &mut [f32] {
    matrix.as_slice_mut().expect("matrices are contiguous")
}

/// The vectors of a matrix, row after row.
pub fn vectors(matrix: &Array2<f32>) -> &[Lanes] {
    flat(matrix).as_chunks().0
}

/// `sum += left · right`, where `sum` has the rows of `left` and the width of `right`. Zeros in `left` cost little.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
pub fn add_product(sum: &mut [f32], left: ArrayView2<f32>, right: &Array2<f32>) {
    if target_cfg_f!(target_feature = "avx512f") {
        add_product_by_tiles::<4>(sum, left, right);
    } else {
        add_product_by_tiles::<1>(sum, left, right);
    }
}

#[inline(always)]
fn add_product_by_tiles<const WIDE: usize>(sum: &mut [f32], left: ArrayView2<f32>, right: &Array2<f32>) {
    let (rows, depth) = left.dim();
    let width = right.ncols() / LANES;
    let block = (CACHED_WEIGHTS / right.ncols()).clamp(LANES, 512);
    let (sum, right) = (sum.as_chunks_mut().0, vectors(right));
    let tiled = rows - rows % TILE_ROWS;
    let mut several = vec![Term::<TILE_ROWS>::EMPTY; block.min(depth)];
    let mut single = vec![Term::<1>::EMPTY; if tiled < rows { block.min(depth) } else { 0 }];
    for from in (0..depth).step_by(block) {
        let span = from..depth.min(from + block);
        for row in (0..tiled).step_by(TILE_ROWS) {
            let terms = nonzero_terms(&mut several, left, row, span.clone(), width);
            add_rows::<TILE_ROWS, WIDE>(&mut sum[row * width..], terms, right, width);
        }
        for row in tiled..rows {
            let terms = nonzero_terms(&mut single, left, row, span.clone(), width);
            // With one row there are registers to spare, and a narrow tile would wait on its own sums.
            add_rows::<1, 4>(&mut sum[row * width..], terms, right, width);
        }
    }
}

/// A row of the right operand, as it enters the sums of a tile.
#[derive(Clone, Copy)]
pub struct Term<const ROWS: usize> {
    /// Its first vector.
    start: usize,
    /// One for each row of the tile.
    factors: [f32; ROWS],
}

impl<const ROWS: usize> Term<ROWS> {
    pub const EMPTY: Self = Self { start: 0, factors: [0.0; ROWS] };
}

/// Fills `terms` from the columns `span` of some rows of `left`, and returns those with a factor other than 0.
#[inline(always)]
pub fn nonzero_terms<'a, const ROWS: usize>(
    terms: &'a mut [Term<ROWS>],
    left: ArrayView2<f32>,
    first_row: usize,
    span: Range<usize>,
    width: usize,
) -> &'a [Term<ROWS>] {
    let mut kept = 0;
    for column in span {
        let (mut factors, mut bits) = ([0.0; ROWS], 0);
        for (row, factor) in factors.iter_mut().enumerate() {
            *factor = left[(first_row + row, column)];
            bits |= factor.to_bits();
        }
        // Zeros fall at random, so a branch here would be mispredicted.
        terms[kept] = Term { start: column * width, factors };
        kept += usize::from(bits != 0);
    }
    &terms[..kept]
}

#[inline(always)]
fn add_rows<const ROWS: usize, const WIDE: usize>(
    sum: &mut [Lanes],
    terms: &[Term<ROWS>],
    right: &[Lanes],
    width: usize,
) {
    if terms.is_empty() {
        return;
    }
    let mut at = 0;
    while at < width {
        at += match width - at {
            left if left >= WIDE => add_tile::<ROWS, WIDE>(&mut sum[at..], terms, &right[at..], width),
            2.. => add_tile::<ROWS, 2>(&mut sum[at..], terms, &right[at..], width),
            _ => add_tile::<ROWS, 1>(&mut sum[at..], terms, &right[at..], width),
        };
    }
}

/// Keeps a tile of the sum in registers while the terms go by. Returns its width.
#[inline(always)]
fn add_tile<const ROWS: usize, const WIDE: usize>(
    sum: &mut [Lanes],
    terms: &[Term<ROWS>],
    right: &[Lanes],
    width: usize,
) -> usize {
    let mut tile = [[[0.0; LANES]; WIDE]; ROWS];
    for (row, sums) in tile.iter_mut().enumerate() {
        sums.copy_from_slice(&sum[row * width..][..WIDE]);
    }
    for (row, sums) in add_terms(tile, terms, right).iter().enumerate() {
        sum[row * width..][..WIDE].copy_from_slice(sums);
    }
    WIDE
}

#[inline(always)]
pub fn add_terms<const ROWS: usize, const WIDE: usize>(
    mut tile: [[Lanes; WIDE]; ROWS],
    terms: &[Term<ROWS>],
    right: &[Lanes],
) -> [[Lanes; WIDE]; ROWS] {
    for Term { start, factors } in terms {
        let right = &right[*start..][..WIDE];
        for row in 0..ROWS {
            for at in 0..WIDE {
                tile[row][at] = multiply_add(&[factors[row]; LANES], &right[at], tile[row][at]);
            }
        }
    }
    tile
}

/// `sum += left · rightᵀ`, in the `wanted` columns only. `left` has the width of `right`, and `sum` a padded row for
/// each row of `left`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
pub fn add_transposed_product(sum: &mut [f32], left: &[f32], right: &Array2<f32>, wanted: &[usize]) {
    if target_cfg_f!(target_feature = "avx512f") {
        add_dots_by_tiles::<TILE_ROWS>(sum, left, right, wanted);
    } else {
        add_dots_by_tiles::<1>(sum, left, right, wanted);
    }
}

#[inline(always)]
fn add_dots_by_tiles<const ROWS: usize>(sum: &mut [f32], left: &[f32], right: &Array2<f32>, wanted: &[usize]) {
    let (tiles, rest) = wanted.as_chunks::<TILE_ROWS>();
    for &columns in tiles {
        add_dot_columns::<ROWS, TILE_ROWS>(sum, left.as_chunks().0, right, columns);
    }
    for &column in rest {
        add_dot_columns::<ROWS, 1>(sum, left.as_chunks().0, right, [column]);
    }
}

#[inline(always)]
fn add_dot_columns<const ROWS: usize, const COLUMNS: usize>(
    sum: &mut [f32],
    left: &[Lanes],
    right: &Array2<f32>,
    columns: [usize; COLUMNS],
) {
    let (width, stride) = (right.ncols() / LANES, right.nrows().next_multiple_of(LANES));
    let (rows, right) = (left.len() / width, vectors(right));
    let tiled = rows - rows % ROWS;
    for row in (0..tiled).step_by(ROWS) {
        add_dot_tile::<ROWS, COLUMNS>(&mut sum[row * stride..], stride, &left[row * width..], right, width, columns);
    }
    for row in tiled..rows {
        add_dot_tile::<1, COLUMNS>(&mut sum[row * stride..], stride, &left[row * width..], right, width, columns);
    }
}

#[inline(always)]
fn add_dot_tile<const ROWS: usize, const COLUMNS: usize>(
    sum: &mut [f32],
    stride: usize,
    left: &[Lanes],
    right: &[Lanes],
    width: usize,
    columns: [usize; COLUMNS],
) {
    let left: [&[Lanes]; ROWS] = std::array::from_fn(|row| &left[row * width..][..width]);
    let right: [&[Lanes]; COLUMNS] = std::array::from_fn(|at| &right[columns[at] * width..][..width]);
    let mut tile = [[[0.0; LANES]; COLUMNS]; ROWS];
    for at in 0..width {
        for row in 0..ROWS {
            for column in 0..COLUMNS {
                tile[row][column] = multiply_add(&left[row][at], &right[column][at], tile[row][column]);
            }
        }
    }
    // Seeing the sums across lanes, the optimizer would lay out the loop above for them, and slow it down.
    let tile = std::hint::black_box(tile);
    for (row, dots) in tile.iter().enumerate() {
        for (column, lanes) in columns.iter().zip(dots) {
            sum[row * stride + column] += total(lanes);
        }
    }
}

#[inline(always)]
fn multiply_add(left: &Lanes, right: &Lanes, mut sum: Lanes) -> Lanes {
    // Unlike an iterator, this loop is also quick in unoptimized builds.
    let mut lane = 0;
    while lane < LANES {
        sum[lane] = left[lane].mul_add(right[lane], sum[lane]);
        lane += 1;
    }
    sum
}

#[inline(always)]
fn total(lanes: &Lanes) -> f32 {
    let quarter = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::super::Random;
    use super::*;

    fn half_empty(rows: usize, columns: usize, random: &mut Random) -> Array2<f32> {
        let mut matrix = zeros(rows, columns);
        matrix.slice_mut(s![.., ..columns]).mapv_inplace(|_| random.gen_range(-1.0..1.0f32).max(0.0));
        matrix
    }

    #[test]
    fn products_match_ndarray_and_have_the_same_bits_for_every_tile_shape() {
        let random = &mut Random::seed_from_u64(1);
        for (rows, depth, columns) in [(1, 1, 1), (4, 7, 64), (7, 530, 17), (9, 21, 111)] {
            let (left, right) = (half_empty(rows, depth, random), half_empty(depth, columns, random));
            let left = left.slice(s![.., ..depth]);
            let (mut wide, mut narrow) = (zeros(rows, columns), zeros(rows, columns));
            add_product_by_tiles::<4>(flat_mut(&mut wide), left, &right);
            add_product_by_tiles::<1>(flat_mut(&mut narrow), left, &right);
            assert_eq!(wide, narrow);
            assert!((wide - left.dot(&right)).iter().all(|error| error.abs() < 1e-3));

            let left = half_empty(rows, columns, random);
            let (mut tall, mut short) = (zeros(rows, depth), zeros(rows, depth));
            let all: Vec<usize> = (0..depth).collect();
            add_dots_by_tiles::<4>(flat_mut(&mut tall), flat(&left), &right, &all);
            add_dots_by_tiles::<1>(flat_mut(&mut short), flat(&left), &right, &all);
            assert_eq!(tall, short);
            assert!((&tall.slice(s![.., ..depth]) - left.dot(&right.t())).iter().all(|error| error.abs() < 1e-3));
        }
    }
}
