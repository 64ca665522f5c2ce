//! Swaps the axes of a matrix whose rows may lie anywhere, eight by eight in registers.

use pulp::Arch;

#[cfg(target_arch = "x86_64")]
use super::lanes::{avx2_of, vectorised_on};

/// Writes entry `j` of `row(i)` to `out[j * stride + i]`, for `count` rows of `length` entries.
pub(crate) fn transpose<'a>(
    row: impl Fn(usize) -> &'a [f32],
    [count, length]: [usize; 2],
    out: &mut [f32],
    stride: usize,
) {
    transpose_on(Arch::new(), row, [count, length], out, stride);
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn transpose_on<'a>(
    arch: Arch,
    row: impl Fn(usize) -> &'a [f32],
    [count, length]: [usize; 2],
    out: &mut [f32],
    stride: usize,
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = avx2_of(arch)
        && count.min(length) >= avx2::SIDE
    {
        return vectorised_on(
            Arch::V3(simd),
            #[inline(always)]
            || avx2::transpose(simd, row, [count, length], out, stride),
        );
    }
    for i in 0..count {
        for (j, &value) in row(i)[..length].iter().enumerate() {
            out[j * stride + i] = value;
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::__m256;
    use std::array::from_fn;

    use bytemuck::{cast, cast_slice, pod_read_unaligned};
    use pulp::x86::V3;

    pub const SIDE: usize = 8;
    /// So many entries of each row are taken at a time, so that what they fill stays in the nearest cache.
    const STRIP: usize = 64;

    #[inline(always)]
    pub fn transpose<'a>(
        simd: V3,
        row: impl Fn(usize) -> &'a [f32],
        [count, length]: [usize; 2],
        out: &mut [f32],
        stride: usize,
    ) {
        for strip in (0..length).step_by(STRIP) {
            for i in (0..count).step_by(SIDE) {
                // The last block of each axis overlaps its neighbour, which spares a scalar tail.
                let i = i.min(count - SIDE);
                let rows: [&[f32]; SIDE] = from_fn(
                    #[inline(always)]
                    |next| &row(i + next)[..length],
                );
                for j in (strip..length.min(strip + STRIP)).step_by(SIDE) {
                    let j = j.min(length - SIDE);
                    let block = from_fn(
                        #[inline(always)]
                        |next| pod_read_unaligned(cast_slice(&rows[next][j..j + SIDE])),
                    );
                    let out = &mut out[j * stride + i..][..(SIDE - 1) * stride + SIDE];
                    for (next, column) in swapped(simd, block).into_iter().enumerate() {
                        out[next * stride..][..SIDE]
                            .copy_from_slice(&cast::<_, [f32; SIDE]>(column));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn swapped(V3 { avx, .. }: V3, rows: [__m256; SIDE]) -> [__m256; SIDE] {
        // Interleaving each row with the one two on, twice, transposes the four 4 × 4 corners.
        let mut corners = rows;
        for _ in 0..2 {
            let before = corners;
            for (from, to) in [(0, 0), (1, 2), (4, 4), (5, 6)] {
                corners[to] = avx._mm256_unpacklo_ps(before[from], before[from + 2]);
                corners[to + 1] = avx._mm256_unpackhi_ps(before[from], before[from + 2]);
            }
        }
        let mut columns = corners;
        for at in 0..4 {
            columns[at] = avx._mm256_permute2f128_ps::<0x20>(corners[at], corners[at + 4]);
            columns[at + 4] = avx._mm256_permute2f128_ps::<0x31>(corners[at], corners[at + 4]);
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::Matrix;
    use crate::testing::every_instruction_set;

    #[test]
    fn every_entry_moves_to_its_place_and_the_gaps_are_left_alone() {
        for arch in every_instruction_set() {
            for [count, length] in [[1, 1], [7, 30], [8, 8], [13, 67], [32, 130]] {
                let matrix = Matrix::from_fn(count, length, |i, j| (1 + i * length + j) as f32);
                let mut out = Matrix::zeros(length, count + 3);
                transpose_on(arch, |i| matrix.row(i), [count, length], out.values_mut(), count + 3);
                let moved = |j, i| if i < count { matrix[(i, j)] } else { 0.0 };
                assert_eq!(out, Matrix::from_fn(length, count + 3, moved));
            }
        }
    }
}
