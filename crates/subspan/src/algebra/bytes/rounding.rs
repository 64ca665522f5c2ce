//! Rounds a row to bytes, as finely as the kernel's 16-bit sums allow.
//!
//! Each such sum takes a group of 32 entries: the first two, or the last two, of every four in a block.
//! It is at most the product of the two groups' lengths, so limiting those keeps it from overflowing.

use std::hint::black_box;

use super::{BLOCK, OFFSET, STEP};
use crate::algebra::lanes::ROUNDER;

/// Entries that are handled at once.
const WIDTH: usize = 8;
/// Keeps the gain of a row of zeros finite.
const LEAST_ENERGY: f32 = 1e-34;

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
        let Energies { whole, of_group, of_entry } = energies(row);
        let excess = larger(of_entry / self.entry.powi(2), of_group / self.group.powi(2));
        let gain = 1.0 / larger(excess, LEAST_ENERGY).sqrt();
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
        Rounded { length: whole.sqrt(), to_unit: 1.0 / (squares.max(1) as f32).sqrt() }
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Sums of squares: the row's, and the largest of any group and of any entry.
struct Energies {
    whole: f32,
    of_group: f32,
    of_entry: f32,
}

#[inline(always)]
fn energies(row: &[f32]) -> Energies {
    let mut found = Energies { whole: 0.0, of_group: 0.0, of_entry: 0.0 };
    let mut peaks = [0.0; WIDTH];
    for block in row.chunks(4 * BLOCK) {
        let (parts, rest) = block.as_chunks::<WIDTH>();
        let mut sums = [0.0; WIDTH];
        for part in parts {
            for at in 0..WIDTH {
                sums[at] += part[at] * part[at];
                peaks[at] = larger(part[at] * part[at], peaks[at]);
            }
            // As in `Lanes`, this keeps the compiler from vectorising across parts.
            black_box(());
        }
        // And this, from splitting the loop's registers to suit the sums that follow.
        let [a, b, c, d, e, f, g, h] = black_box(sums);
        let mut groups = [(a + e) + (b + f), (c + g) + (d + h)];
        for (at, value) in rest.iter().enumerate() {
            groups[at / 2 % 2] += value * value;
            found.of_entry = larger(value * value, found.of_entry);
        }
        found.whole += groups[0] + groups[1];
        found.of_group = larger(larger(groups[0], groups[1]), found.of_group);
    }
    Energies { of_entry: black_box(peaks).into_iter().fold(found.of_entry, larger), ..found }
}
