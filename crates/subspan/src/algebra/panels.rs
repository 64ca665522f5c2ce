//! `out = X · Mᵀ` for a matrix `M` that is packed once and multiplied many times.
//!
//! `M`'s rows are packed in panels of [`LANES`], column by column. Each output is one chain of
//! multiply-adds in a fixed order, so a row of `X` gives the same bits alone and in any batch, and
//! a single row streams `M` at memory speed. A general GEMM promises neither.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{LANES, Lanes};
use super::{Matrix, transpose};

/// Packs the rows of `matrix`, and pads the last panel with zeros.
pub(crate) fn pack(matrix: &Matrix<f32>) -> Vec<Lanes> {
    let depth = matrix.cols();
    let mut panels = vec![Lanes::ZERO; matrix.rows().div_ceil(LANES) * depth];
    for (rows, panel) in matrix.values().chunks(LANES * depth).zip(panels.chunks_mut(depth)) {
        transpose(
            |row| &rows[row * depth..],
            [rows.len() / depth, depth],
            bytemuck::cast_slice_mut(panel),
            LANES,
        );
    }
    panels
}

/// A matrix that is packed without the zeros that end its panels, as those of a triangle do.
pub(crate) struct Packed {
    rows: usize,
    panels: Vec<Vec<Lanes>>,
}

impl Packed {
    pub fn new(matrix: &Matrix<f32>) -> Self {
        let trimmed = |panel: &[Lanes]| {
            panel[..panel
                .iter()
                .rposition(|column| column.0 != [0.0; LANES])
                .map_or(0, |last| last + 1)]
                .to_vec()
        };
        Self {
            rows: matrix.rows(),
            panels: pack(matrix).chunks(matrix.cols()).map(trimmed).collect(),
        }
    }

    /// `x · Mᵀ`.
    pub fn apply(&self, x: &Matrix<f32>) -> Matrix<f32> {
        let mut wide = vec![Lanes::ZERO; x.rows() * self.panels.len()];
        let panels = self.panels.iter().map(Vec::as_slice);
        Arch::new().dispatch(Multiply {
            rows: x.values(),
            panels,
            depth: x.cols(),
            out: &mut wide,
        });
        let mut out = Matrix::zeros(x.rows(), self.rows);
        for (row, wide) in out.each_row_mut().zip(wide.chunks_exact(self.panels.len())) {
            row.copy_from_slice(&bytemuck::cast_slice(wide)[..self.rows]);
        }
        out
    }
}

/// Multiplies `rows` (`n × depth`) by `panels` (`p × depth` columns) into `out` (`n × p`).
pub(crate) fn multiply(rows: &[f32], panels: &[Lanes], depth: usize, out: &mut [Lanes]) {
    Arch::new().dispatch(Multiply { rows, panels: panels.chunks_exact(depth), depth, out });
}

struct Multiply<'a, P> {
    rows: &'a [f32],
    panels: P,
    depth: usize,
    out: &'a mut [Lanes],
}

impl<'a, P: ExactSizeIterator<Item = &'a [Lanes]>> WithSimd for Multiply<'a, P> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, panels, depth, out } = self;
        let (count, stride) = (rows.len() / depth, panels.len());
        let has_many_registers = S::REGISTER_COUNT >= 32;
        for (p, panel) in panels.enumerate() {
            let mut done = 0;
            while done < count {
                let (rows, out) = (&rows[done * depth..], &mut out[done * stride + p..]);
                done += match count - done {
                    8.. if has_many_registers => {
                        tile::<S, 8>(simd, (rows, depth), panel, out, stride)
                    }
                    6.. => tile::<S, 6>(simd, (rows, depth), panel, out, stride),
                    4.. => tile::<S, 4>(simd, (rows, depth), panel, out, stride),
                    2.. => tile::<S, 2>(simd, (rows, depth), panel, out, stride),
                    _ => tile::<S, 1>(simd, (rows, depth), panel, out, stride),
                };
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Plain counted loops are what the compiler unrolls into registers.
fn tile<S: Simd, const ROWS: usize>(
    simd: S,
    (rows, row_length): (&[f32], usize),
    panel: &[Lanes],
    out: &mut [Lanes],
    stride: usize,
) -> usize {
    let depth = panel.len();
    let mut inputs = [&rows[..depth]; ROWS];
    for r in 0..ROWS {
        inputs[r] = &rows[r * row_length..][..depth];
    }
    // The sums must fit in the registers, so many rows take the panel two registers' width at a time.
    let vectors = LANES / S::F32_LANES;
    let width = if ROWS > 2 { vectors.min(2) } else { vectors };
    for first in (0..vectors).step_by(width) {
        let mut sums = [Lanes::ZERO; ROWS];
        for k in 0..depth {
            let column = &S::as_simd_f32s(&panel[k].0).0[first..first + width];
            for r in 0..ROWS {
                let input = simd.splat_f32s(inputs[r][k]);
                let sums = S::as_mut_simd_f32s(&mut sums[r].0).0;
                for v in 0..width {
                    sums[v] = simd.mul_add_e_f32s(input, column[v], sums[v]);
                }
            }
        }
        for r in 0..ROWS {
            let part = width * S::F32_LANES;
            out[r * stride].0[first * S::F32_LANES..][..part].copy_from_slice(&sums[r].0[..part]);
        }
    }
    ROWS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::every_instruction_set;

    #[test]
    fn agrees_with_plain_sums_and_is_the_same_in_any_batch() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (count, panel_count, depth) = (15, 3, 37);
        let rows: Vec<f32> = (0..count * depth).map(|_| rng.f32() - 0.5).collect();
        let panels: Vec<Lanes> =
            (0..panel_count * depth).map(|_| Lanes(std::array::from_fn(|_| rng.f32()))).collect();
        for arch in every_instruction_set() {
            let mut out = vec![Lanes::ZERO; count * panel_count];
            arch.dispatch(Multiply {
                rows: &rows,
                panels: panels.chunks(depth),
                depth,
                out: &mut out,
            });
            for (row, found) in rows.chunks(depth).zip(out.chunks(panel_count)) {
                let mut alone = vec![Lanes::ZERO; panel_count];
                arch.dispatch(Multiply {
                    rows: row,
                    panels: panels.chunks(depth),
                    depth,
                    out: &mut alone,
                });
                for (p, lane) in
                    (0..panel_count).flat_map(|p| (0..LANES).map(move |lane| (p, lane)))
                {
                    let plain: f64 = (0..depth)
                        .map(|k| f64::from(row[k]) * f64::from(panels[p * depth + k].0[lane]))
                        .sum();
                    assert!((f64::from(found[p].0[lane]) - plain).abs() < 1e-5);
                    assert_eq!(found[p].0[lane], alone[p].0[lane]);
                }
            }
        }
    }
}
