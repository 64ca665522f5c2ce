//! `out = X · Mᵀ` for a matrix `M` that is packed once and multiplied many times.
//!
//! `M`'s rows are packed in panels of [`LANES`], column by column. Each output is one chain of
//! multiply-adds in a fixed order, so a row of `X` gives the same bits alone and in any batch, and
//! a single row streams `M` at memory speed. A general GEMM promises neither.

use pulp::{Arch, Simd, WithSimd};

use super::Matrix;
use super::lanes::{LANES, Lanes, vectorised};

/// One column of one panel. Narrow integers save memory traffic, and are widened on the fly.
pub(crate) trait Column: Copy + Send + Sync {
    fn widen(&self) -> Lanes;
}

impl Column for Lanes {
    #[inline(always)]
    fn widen(&self) -> Lanes {
        *self
    }
}

impl<T: Copy + Send + Sync + Into<f32>> Column for [T; LANES] {
    #[inline(always)]
    fn widen(&self) -> Lanes {
        let mut wide = Lanes::ZERO;
        for (wide, &narrow) in wide.0.iter_mut().zip(self) {
            *wide = narrow.into();
        }
        wide
    }
}

/// Packs the rows of `matrix`, and pads the last panel with zeros.
pub(crate) fn pack(matrix: &Matrix<f32>) -> Vec<Lanes> {
    let depth = matrix.cols();
    let mut panels = vec![Lanes::ZERO; matrix.rows().div_ceil(LANES) * depth];
    for (rows, panel) in matrix.values().chunks(LANES * depth).zip(panels.chunks_mut(depth)) {
        for (lane, row) in rows.chunks(depth).enumerate() {
            panel.iter_mut().zip(row).for_each(|(column, &value)| column.0[lane] = value);
        }
    }
    panels
}

/// Rounds `panels · scale` to integers. It must fit them.
pub(crate) fn narrow<T: Copy + Default>(
    panels: &[Lanes],
    scale: f32,
    truncate: impl Fn(u32) -> T,
) -> Vec<[T; LANES]> {
    // Adding 1.5 · 2²³ leaves the rounded integer in the low bits; a saturating cast would not vectorise.
    const ROUNDER: f32 = 12_582_912.0;
    let mut narrow = vec![[T::default(); LANES]; panels.len()];
    vectorised(
        #[inline(always)]
        || {
            for (narrow, wide) in narrow.as_flattened_mut().iter_mut().zip(bytemuck::cast_slice::<_, f32>(panels)) {
                *narrow = truncate((wide * scale + ROUNDER).to_bits());
            }
        },
    );
    narrow
}

/// Multiplies `rows` (`n × depth`) by `panels` (`p × depth` columns) into `out` (`n × p`).
pub(crate) fn multiply<C: Column>(rows: &[f32], panels: &[C], depth: usize, out: &mut [Lanes]) {
    Arch::new().dispatch(Multiply { rows, panels, depth, out });
}

struct Multiply<'a, C> {
    rows: &'a [f32],
    panels: &'a [C],
    depth: usize,
    out: &'a mut [Lanes],
}

impl<C: Column> WithSimd for Multiply<'_, C> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, panels, depth, out } = self;
        let (count, stride) = (rows.len() / depth, panels.len() / depth);
        // As many rows as leave the sums, and one column, in registers.
        let most = (S::REGISTER_COUNT * S::F32_LANES / LANES).saturating_sub(2).max(1);
        for (p, panel) in panels.chunks_exact(depth).enumerate() {
            let mut done = 0;
            while done < count {
                let (rows, out) = (&rows[done * depth..], &mut out[done * stride + p..]);
                done += match most.min(count - done) {
                    8.. => tile::<S, C, 8>(simd, rows, panel, out, stride),
                    4.. => tile::<S, C, 4>(simd, rows, panel, out, stride),
                    2.. => tile::<S, C, 2>(simd, rows, panel, out, stride),
                    _ => tile::<S, C, 1>(simd, rows, panel, out, stride),
                };
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Plain counted loops are what the compiler unrolls into registers.
fn tile<S: Simd, C: Column, const ROWS: usize>(
    simd: S,
    rows: &[f32],
    panel: &[C],
    out: &mut [Lanes],
    stride: usize,
) -> usize {
    let depth = panel.len();
    let mut inputs = [&rows[..depth]; ROWS];
    for r in 0..ROWS {
        inputs[r] = &rows[r * depth..][..depth];
    }
    let mut sums = [Lanes::ZERO; ROWS];
    for k in 0..depth {
        let column = panel[k].widen();
        let column = S::as_simd_f32s(&column.0).0;
        for r in 0..ROWS {
            let input = simd.splat_f32s(inputs[r][k]);
            let sums = S::as_mut_simd_f32s(&mut sums[r].0).0;
            for v in 0..LANES / S::F32_LANES {
                sums[v] = simd.mul_add_e_f32s(input, column[v], sums[v]);
            }
        }
    }
    for r in 0..ROWS {
        out[r * stride] = sums[r];
    }
    ROWS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_instruction_set() -> Vec<Arch> {
        let mut sets = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
        sets
    }

    #[test]
    fn agrees_with_plain_sums_and_is_the_same_in_any_batch() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (count, panel_count, depth) = (15, 3, 37);
        let rows: Vec<f32> = (0..count * depth).map(|_| rng.f32() - 0.5).collect();
        let panels: Vec<[i8; LANES]> =
            (0..panel_count * depth).map(|_| std::array::from_fn(|_| rng.i8(..))).collect();
        for arch in every_instruction_set() {
            let mut out = vec![Lanes::ZERO; count * panel_count];
            arch.dispatch(Multiply { rows: &rows, panels: &panels, depth, out: &mut out });
            for (row, found) in rows.chunks(depth).zip(out.chunks(panel_count)) {
                let mut alone = vec![Lanes::ZERO; panel_count];
                arch.dispatch(Multiply { rows: row, panels: &panels, depth, out: &mut alone });
                for (p, lane) in
                    (0..panel_count).flat_map(|p| (0..LANES).map(move |lane| (p, lane)))
                {
                    let plain: f64 = (0..depth)
                        .map(|k| f64::from(row[k]) * f64::from(panels[p * depth + k][lane]))
                        .sum();
                    assert!((f64::from(found[p].0[lane]) - plain).abs() < 1e-3);
                    assert_eq!(found[p].0[lane], alone[p].0[lane]);
                }
            }
        }
    }
}
