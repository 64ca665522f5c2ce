//! Rounds a row to bytes, as finely as the kernel's 16-bit sums allow.
//!
//! Each such sum takes a group of 32 entries: the first two, or the last two, of every four in a block.
//! It is at most the product of the two groups' lengths, so limiting those keeps it from overflowing.

use super::{BLOCK, OFFSET, STEP};
use crate::algebra::lanes::ROUNDER;

/// Entries that are handled at once.
const WIDTH: usize = 8;

pub(super) struct Limits {
    entry: f32,
    group: f32,
    /// What is added to each entry.
    offset: u8,
}

/// Rounding lengthens a group by at most `√32 / 2`, and 142.9 × 228.9 is under 2¹⁵.
pub(super) const OF_X: Limits = Limits { entry: 63.0, group: 140.0, offset: OFFSET };
pub(super) const OF_M: Limits = Limits { entry: 127.0, group: 226.0, offset: 0 };

pub(super) struct Rounded {
    /// The row's length as it was given.
    pub length: f32,
    /// What brings the bytes to unit length.
    pub to_unit: f32,
}

/// The columns of four that hold a row of this length.
pub(super) fn depth_of(length: usize) -> usize {
    length.div_ceil(4).next_multiple_of(STEP)
}

impl Limits {
    /// Call it from within `vectorised`.
    #[inline(always)]
    pub fn round(&self, row: &[f32], out: &mut [u8]) -> Rounded {
        let (mut energy, mut longest) = (0.0, 1e-30f32);
        for block in row.chunks(4 * BLOCK) {
            let [first, second] = group_energies(block);
            energy += first + second;
            longest = larger(longest, larger(first, second));
        }
        // The bits of positive floats are in the same order as their values, and vectorise better.
        let peak = row.iter().fold(1, |peak, value| value.abs().to_bits().max(peak));
        let gain = (self.entry / f32::from_bits(peak)).min(self.group / longest.sqrt());
        let (own, padding) = out.split_at_mut(row.len());
        let mut squares = 0;
        for (out, value) in own.iter_mut().zip(row) {
            let entry = (value * gain + ROUNDER).to_bits() as i16;
            squares += i32::from(entry) * i32::from(entry);
            *out = (entry as u8).wrapping_add(self.offset);
        }
        for out in padding {
            *out = self.offset;
        }
        Rounded { length: energy.sqrt(), to_unit: 1.0 / (squares.max(1) as f32).sqrt() }
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn group_energies(block: &[f32]) -> [f32; 2] {
    let (whole, rest) = block.as_chunks::<WIDTH>();
    let mut sums = [0.0; WIDTH];
    for part in whole {
        for at in 0..WIDTH {
            sums[at] += part[at] * part[at];
        }
        // As in `Lanes`, this keeps the compiler from vectorising across parts.
        std::hint::black_box(());
    }
    let halves: [f32; 4] = std::array::from_fn(|at| sums[at] + sums[at + 4]);
    let mut groups = [halves[0] + halves[1], halves[2] + halves[3]];
    for (at, value) in rest.iter().enumerate() {
        groups[at / 2 % 2] += value * value;
    }
    groups
}
