//! `X · Mᵀ` in bytes: four times as many products an instruction as f32, from a quarter of the memory.
//!
//! Each row is scaled and [rounded](rounding) on its own, which turns it by about one degree. Its length
//! is then made right again, so the rounding acts like faint noise in a picture, and hardly changes how
//! much of a row a subspace explains. Integer sums are exact, so they are the same in any batch and on any CPU.

mod kernel;
mod rounding;

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast, cast_slice, cast_slice_mut};
use pulp::Arch;

use super::Matrix;
use super::lanes::{ROUNDER, vectorised};
use super::prefetch::bring_near;
use kernel::Product;
use rounding::{OF_M, OF_X, Rounded, depth_of};

/// The rows of `M` that are multiplied together.
pub(crate) const PANEL: usize = 8;
/// The columns whose products are summed in 16 bits, before those sums are widened.
const BLOCK: usize = 16;
/// The columns in one step of the kernel. Rows are padded to a multiple of it.
const STEP: usize = 4;
/// The instruction multiplies signed by unsigned bytes, so `X` is raised by this, and what that adds is taken off again.
const OFFSET: u8 = 64;

/// Four neighbouring entries of a row of `X`.
type Quad = [u8; 4];

/// Four neighbouring entries of each row of a panel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Column([[i8; 4]; PANEL]);

/// `X`.
pub(crate) struct ByteRows {
    quads: Matrix<Quad>,
    /// For each row, what its bytes are multiplied by.
    scales: Vec<f32>,
}

/// `M`. Each panel is its rows' scales, then for each block what its sums start from, and its columns.
pub(crate) struct Bytes {
    columns: Vec<Column>,
    /// The columns of entries in a panel.
    depth: usize,
    panels: usize,
    is_triangular: bool,
}

impl ByteRows {
    pub fn new(rows: &Matrix<f32>) -> Self {
        Self::rounded(rows, true)
    }

    /// The rows, brought to unit length.
    pub fn directions(rows: &Matrix<f32>) -> Self {
        Self::rounded(rows, false)
    }

    fn rounded(rows: &Matrix<f32>, keeps_lengths: bool) -> Self {
        let mut quads = Matrix::zeros(rows.rows(), depth_of(rows.cols()));
        let mut scales = Vec::with_capacity(rows.rows());
        vectorised(
            #[inline(always)]
            || {
                for (row, quads) in rows.each_row().zip(quads.each_row_mut()) {
                    let Rounded { length, to_unit } = OF_X.round(row, quads.as_flattened_mut());
                    scales.push(if keeps_lengths { to_unit * length } else { to_unit });
                }
            },
        );
        Self { quads, scales }
    }

    pub fn rows(&self) -> usize {
        self.scales.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.quads.values())
    }

    /// Adds other rows of the same length.
    pub fn append(&mut self, other: &Self) {
        other.quads.each_row().for_each(|row| self.quads.push_row(row.iter().copied()));
        self.scales.extend(&other.scales);
    }

    /// The inner products of one of `other`'s rows with some of these, each after its number.
    pub fn products(&self, rows: &[usize], (other, row): (&Self, usize)) -> Vec<(usize, f64)> {
        const ROWS_AHEAD: usize = 8;
        let centred = |entry: u8| i16::from(entry) - i16::from(OFFSET);
        let entries =
            Vec::from_iter(other.quads.row(row).as_flattened().iter().copied().map(centred));
        let mut products = Vec::with_capacity(rows.len());
        vectorised(
            #[inline(always)]
            || {
                for (place, &own) in rows.iter().enumerate() {
                    if let Some(&coming) = rows.get(place + ROWS_AHEAD) {
                        bring_near(self.quads.row(coming));
                        bring_near(&self.scales[coming]);
                    }
                    let mut sum = 0;
                    for (&a, &b) in self.quads.row(own).as_flattened().iter().zip(&entries) {
                        sum += i32::from(centred(a)) * i32::from(b);
                    }
                    products
                        .push((own, (sum as f32 * self.scales[own] * other.scales[row]).into()));
                }
            },
        );
        products
    }

    /// A copy of some rows.
    pub fn picked(&self, rows: impl Iterator<Item = usize>) -> Self {
        let mut picked = Self { quads: Matrix::zeros(0, self.quads.cols()), scales: Vec::new() };
        for row in rows {
            picked.quads.push_row(self.quads.row(row).iter().copied());
            picked.scales.push(self.scales[row]);
        }
        picked
    }

    /// The mean of some rows, which have these `weights`, as one row. It may end in some zeros more.
    pub fn mean(&self, rows: &[usize], weights: &[f32]) -> Matrix<f32> {
        let mut mean = Matrix::zeros(1, size_of::<Quad>() * self.quads.cols());
        let total: f32 = weights.iter().sum();
        vectorised(
            #[inline(always)]
            || {
                for (&row, weight) in rows.iter().zip(weights) {
                    let share = self.scales[row] * weight / total;
                    let entries = self.quads.row(row).as_flattened();
                    for (sum, &entry) in mean.values_mut().iter_mut().zip(entries) {
                        *sum += share * (f32::from(entry) - f32::from(OFFSET));
                    }
                }
            },
        );
        mean
    }
}

impl Bytes {
    pub fn new(matrix: &Matrix<f32>) -> Self {
        let depth = depth_of(matrix.cols());
        let panels = matrix.rows().div_ceil(PANEL);
        let mut bytes = Self { columns: Vec::new(), depth, panels, is_triangular: false };
        let stride = bytes.stride();
        bytes.columns = vec![Column::zeroed(); panels * stride];
        let mut quads = vec![Quad::default(); depth];
        vectorised(
            #[inline(always)]
            || {
                let by_panel = matrix.values().chunks(PANEL * matrix.cols());
                for (rows, panel) in by_panel.zip(bytes.columns.chunks_exact_mut(stride)) {
                    let mut scales = [0.0f32; PANEL];
                    for (lane, row) in (0..PANEL).zip(rows.chunks_exact(matrix.cols())) {
                        let rounded = OF_M.round(row, quads.as_flattened_mut());
                        scales[lane] = rounded.to_unit * rounded.length;
                        let blocks = panel[1..].chunks_mut(1 + BLOCK);
                        for (block, quads) in blocks.zip(quads.chunks(BLOCK)) {
                            for (column, &quad) in block[1..].iter_mut().zip(quads) {
                                column.0[lane] = cast(quad);
                            }
                        }
                    }
                    panel[0] = cast(scales);
                    for block in panel[1..].chunks_mut(1 + BLOCK) {
                        block[0] = cast(without_offset(&block[1..]));
                    }
                }
            },
        );
        bytes
    }

    /// The part of a square matrix that is below its diagonal.
    pub fn below_diagonal(matrix: &Matrix<f32>) -> Self {
        let mut below = matrix.clone();
        below.each_row_mut().enumerate().for_each(|(i, row)| row[i..].fill(0.0));
        Self { is_triangular: true, ..Self::new(&below) }
    }

    fn stride(&self) -> usize {
        1 + self.depth.div_ceil(BLOCK) + self.depth
    }

    /// Its rows, with the zeros that fill the last panel.
    pub fn rows(&self) -> usize {
        PANEL * self.panels
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.columns[..])
    }

    /// It may end in some zeros more.
    pub fn first_row(&self) -> impl Iterator<Item = f32> {
        let scale = cast_slice::<_, f32>(&self.columns)[0];
        let blocks = self.columns[1..self.stride()].chunks(1 + BLOCK);
        let entries = blocks.flat_map(|block| &block[1..]).flat_map(|column| column.0[0]);
        entries.map(move |entry| f32::from(entry) * scale)
    }

    /// Multiplies some of `x`'s rows into `out`. Its rows are `width` apart, which is a multiple of [`PANEL`].
    pub fn multiply(&self, x: &ByteRows, rows: Range<usize>, out: &mut [f32], width: usize) {
        let out: &mut [[f32; PANEL]] = cast_slice_mut(out);
        kernel::run(
            Arch::new(),
            Product { m: self, rank: self.rows(), x, rows, coming: None },
            #[inline(always)]
            |row, panel, products| out[row * (width / PANEL) + panel] = products,
            |_, _| {},
        );
    }

    /// The same for rows of unit length, whose products are given in 127ths.
    pub fn cosines(&self, x: &ByteRows, rows: Range<usize>, out: &mut [i8], width: usize) {
        // Rounding can take a product a little past 1.
        let rounded = |product: f32| (product.clamp(-1.0, 1.0) * 127.0 + ROUNDER).to_bits() as i8;
        let out: &mut [[i8; PANEL]] = cast_slice_mut(out);
        kernel::run(
            Arch::new(),
            Product { m: self, rank: self.rows(), x, rows, coming: None },
            #[inline(always)]
            |row, panel, products| {
                let out = &mut out[row * (width / PANEL) + panel];
                for (out, product) in out.iter_mut().zip(products) {
                    *out = rounded(product);
                }
            },
            |_, _| {},
        );
    }

    /// `X · Mᵀ`, with a column for each of [`rows`](Self::rows).
    pub fn times(&self, x: &ByteRows) -> Matrix<f32> {
        let mut products = Matrix::zeros(x.rows(), self.rows());
        self.multiply(x, 0..x.rows(), products.values_mut(), self.rows());
        products
    }

    /// Passes `‖M x‖²` to `visit` for each of some rows, with its number among them. Only `M`'s first `rank`
    /// rows count. `coming` is the matrix that will be used next, if it is unlikely to be in the cache.
    pub fn energies(
        &self,
        rank: usize,
        (x, rows): (&ByteRows, Range<usize>),
        coming: Option<&Self>,
        visit: &mut dyn FnMut(usize, f32),
    ) {
        kernel::run(Arch::new(), Product { m: self, rank, x, rows, coming }, |_, _, _| {}, visit);
    }
}

/// For each sum of a block, minus what [`OFFSET`] adds to it. It may wrap, as the sum then wraps back.
#[inline(always)]
fn without_offset(block: &[Column]) -> [i16; 2 * PANEL] {
    let mut sums = [0i16; 2 * PANEL];
    for column in block {
        for (sum, pair) in sums.iter_mut().zip(cast::<_, [i16; 2 * PANEL]>(*column)) {
            *sum += (pair >> 8) + (pair << 8 >> 8);
        }
        // As in `Lanes`, this keeps the compiler from vectorising across columns.
        std::hint::black_box(());
    }
    sums.map(|sum| sum.wrapping_mul(-i16::from(OFFSET)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{dot, norm};
    use crate::testing::{every_instruction_set, random_matrix};

    fn narrow(matrix: &Matrix) -> Matrix<f32> {
        matrix.map(|value| value as f32)
    }

    /// The products of all rows, and their energies. Every instruction set must give the same.
    fn run(m: &Bytes, rank: usize, x: &ByteRows) -> (Vec<f32>, Vec<f32>) {
        let found = Vec::from_iter(every_instruction_set().into_iter().map(|arch| {
            let (mut products, mut energies) = (vec![0.0; x.rows() * m.rows()], Vec::new());
            kernel::run(
                arch,
                Product { m, rank, x, rows: 0..x.rows(), coming: Some(m) },
                |row, panel, some| {
                    products[row * m.rows() + panel * PANEL..][..PANEL].copy_from_slice(&some)
                },
                |_, energy| energies.push(energy),
            );
            (products, energies)
        }));
        assert!(found.iter().all(|other| *other == found[0]));
        found[0].clone()
    }

    fn assert_agrees(m: &Matrix, bytes: &Bytes, x: &Matrix) {
        let (products, _) = run(bytes, usize::MAX, &ByteRows::directions(&narrow(x)));
        for (row, found) in x.each_row().zip(products.chunks(bytes.rows())) {
            for (other, &found) in m.each_row().zip(found) {
                let error = f64::from(found) - dot(row, other) / norm(row);
                assert!(error.abs() <= 0.012 * norm(other), "{error}");
            }
        }
    }

    #[test]
    fn it_agrees_with_f64_and_is_the_same_on_every_cpu() {
        for (count, length) in [(15, 37), (11, 288), (4, 130)] {
            let (m, x) = (random_matrix(70, length, 1), random_matrix(count, length, 2));
            assert_agrees(&m, &Bytes::new(&narrow(&m)), &x);
        }
    }

    #[test]
    fn no_sum_overflows_where_rows_are_equal_or_opposite() {
        let noise = random_matrix(24, 200, 3);
        let m = Matrix::from_fn(24, 200, |i, j| {
            let shape = [1.0, noise[(i / 2, j)], f64::from(j % 4 < 2), f64::from(j < 1 + i)];
            shape[i / 2 % 4] * [1.0, -1.0][i % 2]
        });
        assert_agrees(&m, &Bytes::new(&narrow(&m)), &m);
    }

    #[test]
    fn single_products_agree_with_f64() {
        let (many, other) = (random_matrix(30, 128, 10), random_matrix(2, 128, 11));
        let [rounded, query] = [&many, &other].map(|rows| ByteRows::new(&narrow(rows)));
        let found = rounded.products(&[29, 3, 7], (&query, 1));
        assert_eq!(Vec::from_iter(found.iter().map(|(row, _)| *row)), [29, 3, 7]);
        for (row, found) in found {
            let [a, b] = [many.row(row), other.row(1)];
            assert!((found - dot(a, b)).abs() < 0.01 * norm(a) * norm(b));
        }
    }

    #[test]
    fn a_triangle_leaves_out_only_zeros() {
        let square = random_matrix(100, 100, 4);
        let below = Matrix::from_fn(100, 100, |i, j| if j < i { square[(i, j)] } else { 0.0 });
        assert_agrees(&below, &Bytes::below_diagonal(&narrow(&square)), &random_matrix(7, 100, 5));
    }

    #[test]
    fn energies_are_those_of_the_leading_rows() {
        let m = Bytes::new(&narrow(&random_matrix(32, 50, 6)));
        let x = ByteRows::directions(&narrow(&random_matrix(9, 50, 7)));
        let (products, _) = run(&m, 32, &x);
        for rank in [8, 24, 32] {
            for (found, products) in run(&m, rank, &x).1.iter().zip(products.chunks(32)) {
                let energy: f32 = products[..rank].iter().map(|value| value * value).sum();
                assert!((found / energy - 1.0).abs() < 1e-5);
            }
        }
    }
}
