//! Resampling through any affine map, between the four nearest pixels.
//!
//! That neither sharpens nor guards against aliasing, so the picture should first be brought to about
//! twice the resolution that it really has.

use crate::algebra::lanes::{ROUNDER, vectorised};
use crate::shape::Size;

const BLOCK: usize = 8;

/// Up to four values of a pixel, which one instruction handles together.
pub(crate) type Pixel = [f32; 4];

/// `(x, y) ↦ origin + x · across + y · down`, where `x` and `y` run from −½ to ½ over the output.
/// The result is in the source's pixels, from its top left corner.
#[derive(Clone, Copy)]
pub(crate) struct Affine {
    pub origin: [f32; 2],
    pub across: [f32; 2],
    pub down: [f32; 2],
}

/// A picture whose edge is repeated for ever.
pub(crate) struct Sheet {
    size: Size,
    pixels: Vec<Pixel>,
}

impl Sheet {
    /// It needs at least two pixels along each axis.
    pub fn new(size: Size, pixel: impl Fn(usize) -> Pixel) -> Self {
        Self { size, pixels: (0..size.pixels()).map(pixel).collect() }
    }

    /// A square picture of `side` pixels.
    pub fn warped(&self, map: Affine, side: usize) -> Vec<Pixel> {
        let mut pixels = vec![[0.0; 4]; side * side];
        self.warp(map, side, &mut pixels, |out, pixel| *out = pixel);
        pixels
    }

    /// The same, where `put` puts each pixel in its place in `out`.
    pub fn warp<T>(&self, map: Affine, side: usize, out: &mut [T], put: impl Fn(&mut T, Pixel)) {
        let width = self.size.width;
        // Just short of the last pixel, so that its neighbour exists.
        let most = [width as f32 - 1.001, self.size.height as f32 - 1.001];
        let position = |index: usize| (index as f32 + 0.5) / side as f32 - 0.5;
        let step = map.across.map(|length| length / side as f32);
        vectorised(
            #[inline(always)]
            || {
                for (y, row) in out.chunks_exact_mut(side).enumerate() {
                    let start = |axis: usize| {
                        map.origin[axis] - 0.5
                            + position(0) * map.across[axis]
                            + position(y) * map.down[axis]
                    };
                    let start = [start(0), start(1)];
                    for (first, block) in (0..).step_by(BLOCK).zip(row.chunks_mut(BLOCK)) {
                        // Positions are worked out for a block at once, which vectorises.
                        let (mut places, mut shares) = ([0; BLOCK], [[0.0; BLOCK]; 2]);
                        for x in 0..BLOCK {
                            let across =
                                clamped(start[0] + (first + x as i32) as f32 * step[0], most[0]);
                            let down =
                                clamped(start[1] + (first + x as i32) as f32 * step[1], most[1]);
                            let [left, top] = [across.floor(), down.floor()];
                            (shares[0][x], shares[1][x]) = (across - left, down - top);
                            places[x] = whole(top) * width as u32 + whole(left);
                        }
                        for (x, out) in block.iter_mut().enumerate() {
                            let near = &self.pixels[places[x] as usize..][..width + 2];
                            let above = mix(near[0], near[1], shares[0][x]);
                            let below = mix(near[width], near[width + 1], shares[0][x]);
                            put(out, mix(above, below, shares[1][x]));
                        }
                    }
                }
            },
        );
    }
}

/// The first value of each pixel, or the first three.
pub(crate) fn values_of(pixels: &[Pixel], channels: usize) -> Vec<f32> {
    match channels {
        1 => pixels.iter().map(|pixel| pixel[0]).collect(),
        _ => Vec::from_iter(pixels.iter().map(|&[r, g, b, _]| [r, g, b])).into_flattened(),
    }
}

#[inline(always)]
fn clamped(position: f32, most: f32) -> f32 {
    let position = if position > 0.0 { position } else { 0.0 };
    if position < most { position } else { most }
}

/// A whole number from 0 to 2²², as an integer.
#[inline(always)]
fn whole(value: f32) -> u32 {
    (value + ROUNDER).to_bits() - ROUNDER.to_bits()
}

#[inline(always)]
fn mix(a: Pixel, b: Pixel, share: f32) -> Pixel {
    [
        a[0] + (b[0] - a[0]) * share,
        a[1] + (b[1] - a[1]) * share,
        a[2] + (b[2] - a[2]) * share,
        a[3] + (b[3] - a[3]) * share,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slope_is_read_exactly_and_repeats_its_edge() {
        let slope = |x: f64, y: f64| 3.0 * x - 2.0 * y;
        let sheet = Sheet::new(Size::new(9, 12), |at| {
            [slope((at % 12) as f64 + 0.5, (at / 12) as f64 + 0.5) as f32; 4]
        });
        let out =
            sheet.warped(Affine { origin: [7.0, 4.0], across: [14.0, 3.0], down: [-2.0, 8.0] }, 5);
        for (at, found) in out.iter().enumerate() {
            let [u, v] = [at % 5, at / 5].map(|index| (index as f64 - 2.0) / 5.0);
            let expected = slope(
                (7.0 + 14.0 * u - 2.0 * v).clamp(0.5, 11.5),
                (4.0 + 3.0 * u + 8.0 * v).clamp(0.5, 8.5),
            );
            assert!((f64::from(found[3]) - expected).abs() < 0.01);
        }
    }
}
