//! The products of a few rows with a few panels, whose sums stay in registers.

// Plain counted loops are what the compiler unrolls into registers.
#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast, cast_ref};
use pulp::Arch;

use super::{BLOCK, ByteRows, Bytes, Column, PANEL, Quad, STEP};
#[cfg(target_arch = "x86_64")]
use crate::algebra::lanes::{avx2_of, vectorised_on};

/// Some `rows` of `x`, times the first `rank` rows of `m`.
pub(super) struct Product<'a> {
    pub m: &'a Bytes,
    pub rank: usize,
    pub x: &'a ByteRows,
    pub rows: Range<usize>,
    /// A matrix of `m`'s shape that is needed next. It is fetched from memory meanwhile, a line at a time,
    /// because the CPU drops requests that come in a burst.
    pub coming: Option<&'a Bytes>,
}

/// Each row's number among the product's rows goes to `on_products` with each panel's number and products, and
/// then to `on_energy` with the sum of their squares.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(super) fn run(
    arch: Arch,
    Product { m, rank, x, rows, coming }: Product<'_>,
    on_products: impl FnMut(usize, usize, [f32; PANEL]),
    on_energy: impl FnMut(usize, f32),
) {
    let panels = rank.min(m.rows()).div_ceil(PANEL);
    let coming = coming.map(|next| next.columns.as_ptr());
    let mut job = Job { m, panels, x, rows, coming, on_products, on_energy };
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = avx2_of(arch) {
        return vectorised_on(
            Arch::V3(simd),
            #[inline(always)]
            || job.all(simd),
        );
    }
    job.all(Portable);
}

struct Job<'a, Products, Energy> {
    m: &'a Bytes,
    panels: usize,
    x: &'a ByteRows,
    rows: Range<usize>,
    coming: Option<*const Column>,
    on_products: Products,
    on_energy: Energy,
}

impl<Products, Energy> Job<'_, Products, Energy>
where
    Products: FnMut(usize, usize, [f32; PANEL]),
    Energy: FnMut(usize, f32),
{
    #[inline(always)]
    fn all<S: Instructions>(&mut self, simd: S) {
        let mut done = 0;
        while done < self.rows.len() {
            done += match self.rows.len() - done {
                // With more rows, the compiler runs out of registers.
                4.. => self.some::<S, 4>(simd, done),
                3 => self.some::<S, 3>(simd, done),
                2 => self.some::<S, 2>(simd, done),
                _ => self.some::<S, 1>(simd, done),
            };
            self.coming = None;
        }
    }

    #[inline(always)]
    fn some<S: Instructions, const ROWS: usize>(&mut self, simd: S, first: usize) -> usize {
        let mut energies = [[0.0; PANEL]; ROWS];
        let fours = if ROWS <= 2 { self.panels / 4 } else { 0 };
        for four in 0..fours {
            self.tile::<S, ROWS, 4>(simd, first, 4 * four, &mut energies);
        }
        for pair in 2 * fours..self.panels / 2 {
            self.tile::<S, ROWS, 2>(simd, first, 2 * pair, &mut energies);
        }
        if self.panels % 2 == 1 {
            self.tile::<S, ROWS, 1>(simd, first, self.panels - 1, &mut energies);
        }
        for r in 0..ROWS {
            let [a, b, c, d, e, f, g, h] = energies[r];
            (self.on_energy)(first + r, ((a + e) + (c + g)) + ((b + f) + (d + h)));
        }
        ROWS
    }

    #[inline(always)]
    fn tile<S: Instructions, const ROWS: usize, const PANELS: usize>(
        &mut self,
        simd: S,
        first_row: usize,
        first_panel: usize,
        energies: &mut [[f32; PANEL]; ROWS],
    ) {
        let Self { m, x, coming, .. } = *self;
        let stride = m.stride();
        let reach = if m.is_triangular { (first_panel + PANELS) * PANEL / 4 } else { m.depth };
        let steps = reach.min(m.depth).div_ceil(STEP);
        let row = self.rows.start + first_row;
        let columns = &m.columns[first_panel * stride..][..PANELS * stride];
        let mut rows: [&[[Quad; STEP]]; ROWS] = [&[]; ROWS];
        for r in 0..ROWS {
            rows[r] = &x.quads.row(row + r).as_chunks().0[..steps];
        }
        let mut totals = [[S::Sums::zeroed(); PANELS]; ROWS];
        let (mut step, mut at) = (0, 1);
        while step < steps {
            let mut sums = totals;
            for p in 0..PANELS {
                for r in 0..ROWS {
                    sums[r][p] = *cast_ref(&columns[p * stride + at]);
                }
            }
            at += 1;
            let end_of_block = steps.min(step + BLOCK / STEP);
            while step < end_of_block {
                let mut panels = [columns; PANELS];
                for p in 0..PANELS {
                    panels[p] = &columns[p * stride + at..][..STEP];
                }
                if let Some(coming) = coming {
                    for p in 0..PANELS {
                        let first = coming.wrapping_add((first_panel + p) * stride + at - 1);
                        simd.prefetch(first);
                        simd.prefetch(first.wrapping_add(STEP / 2));
                    }
                }
                for k in 0..STEP {
                    for r in 0..ROWS {
                        for p in 0..PANELS {
                            sums[r][p] =
                                simd.add_products(sums[r][p], rows[r][step][k], &panels[p][k]);
                        }
                    }
                    // Keeps the compiler from regrouping the additions, which takes more registers than there are.
                    std::hint::black_box(());
                }
                step += 1;
                at += STEP;
            }
            for r in 0..ROWS {
                for p in 0..PANELS {
                    totals[r][p] = simd.add_widened(totals[r][p], sums[r][p]);
                }
            }
        }
        let lengths = &x.scales[row..][..ROWS];
        for r in 0..ROWS {
            for p in 0..PANELS {
                let products = simd.scaled(totals[r][p], &columns[p * stride], lengths[r]);
                energies[r] = simd.add_squares(energies[r], products);
                (self.on_products)(first_row + r, first_panel + p, products);
            }
        }
    }
}

/// The steps that `pulp` has no portable form of.
trait Instructions: Copy {
    /// Two sums of 16 bits for each row of a panel, or one of 32.
    type Sums: Pod;
    fn add_products(self, sums: Self::Sums, quad: Quad, column: &Column) -> Self::Sums;
    fn add_widened(self, wide: Self::Sums, sums: Self::Sums) -> Self::Sums;
    fn scaled(self, wide: Self::Sums, scales: &Column, scale: f32) -> [f32; PANEL];
    fn add_squares(self, sums: [f32; PANEL], values: [f32; PANEL]) -> [f32; PANEL];
    /// Any address is harmless.
    fn prefetch(self, _: *const Column) {}
}

#[cfg(target_arch = "x86_64")]
impl Instructions for pulp::x86::V3 {
    type Sums = std::arch::x86_64::__m256i;

    #[inline(always)]
    fn add_products(self, sums: Self::Sums, quad: Quad, column: &Column) -> Self::Sums {
        // Loaded as an array of bytes, the column would be taken apart and put together again.
        let (quads, column) = (self.avx._mm256_set1_epi32(cast(quad)), *cast_ref(column));
        self.avx2._mm256_add_epi16(sums, self.avx2._mm256_maddubs_epi16(quads, column))
    }

    #[inline(always)]
    fn add_widened(self, wide: Self::Sums, sums: Self::Sums) -> Self::Sums {
        let pairs = self.avx2._mm256_madd_epi16(sums, self.avx._mm256_set1_epi16(1));
        self.avx2._mm256_add_epi32(wide, pairs)
    }

    #[inline(always)]
    fn scaled(self, wide: Self::Sums, scales: &Column, scale: f32) -> [f32; PANEL] {
        let scaled = self.avx._mm256_mul_ps(self.avx._mm256_cvtepi32_ps(wide), *cast_ref(scales));
        cast(self.avx._mm256_mul_ps(scaled, self.avx._mm256_set1_ps(scale)))
    }

    #[inline(always)]
    fn add_squares(self, sums: [f32; PANEL], values: [f32; PANEL]) -> [f32; PANEL] {
        cast(self.avx._mm256_add_ps(cast(sums), self.avx._mm256_mul_ps(cast(values), cast(values))))
    }

    #[inline(always)]
    fn prefetch(self, address: *const Column) {
        self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Instructions for Portable {
    type Sums = [[i16; 2]; PANEL];

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, quad: Quad, column: &Column) -> Self::Sums {
        for (sums, entries) in sums.iter_mut().zip(&column.0) {
            let product = |at: usize| i16::from(quad[at]) * i16::from(entries[at]);
            sums[0] = sums[0].wrapping_add(product(0) + product(1));
            sums[1] = sums[1].wrapping_add(product(2) + product(3));
        }
        sums
    }

    #[inline(always)]
    fn add_widened(self, wide: Self::Sums, sums: Self::Sums) -> Self::Sums {
        let wide: [i32; PANEL] = cast(wide);
        cast::<[i32; PANEL], _>(std::array::from_fn(|at| {
            wide[at] + i32::from(sums[at][0]) + i32::from(sums[at][1])
        }))
    }

    #[inline(always)]
    fn scaled(self, wide: Self::Sums, scales: &Column, scale: f32) -> [f32; PANEL] {
        let (wide, scales): ([i32; PANEL], [f32; PANEL]) = (cast(wide), cast(*scales));
        std::array::from_fn(|at| wide[at] as f32 * scales[at] * scale)
    }

    #[inline(always)]
    fn add_squares(self, sums: [f32; PANEL], values: [f32; PANEL]) -> [f32; PANEL] {
        std::array::from_fn(|at| sums[at] + values[at] * values[at])
    }
}
