//! A frame as most decoders leave it: brightness, and two planes of colour at half the size.
//!
//! Making RGB of a whole frame and piping it takes longer than decoding it, and a watch needs only a
//! few boxes of a few frames.

use crate::algebra::lanes::{ROUNDER, vectorised};
use crate::error::Result;
use crate::frame::{Channels, Picture, Region};
use crate::shape::Size;

/// How `(Y, Cb, Cr)` becomes RGB.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    black: f32,
    gain: f32,
    red_from_cr: f32,
    green_from: [f32; 2],
    blue_from_cb: f32,
}

impl Conversion {
    /// `space` is ffmpeg's name for it. As there, anything unknown is BT.601.
    pub fn new(space: &str, is_full_range: bool) -> Self {
        let [red, blue] = match space {
            "bt709" => [0.2126, 0.0722],
            "bt2020nc" | "bt2020c" => [0.2627, 0.0593],
            "smpte240m" => [0.212, 0.087],
            _ => [0.299, 0.114],
        };
        let [black, gain, colour_gain] =
            if is_full_range { [0.0, 1.0, 1.0] } else { [16.0, 255.0 / 219.0, 255.0 / 224.0] };
        let [red_from_cr, blue_from_cb] =
            [red, blue].map(|share| 2.0 * (1.0 - share) * colour_gain);
        let green = 1.0 - red - blue;
        let green_from = [-blue_from_cb * blue / green, -red_from_cr * red / green];
        Self { black, gain, red_from_cr, green_from, blue_from_cb }
    }

    #[inline(always)]
    fn rgb(&self, [y, cb, cr]: [u8; 3]) -> [f32; 3] {
        let light = (f32::from(y) - self.black) * self.gain;
        let [cb, cr] = [cb, cr].map(|value| f32::from(value) - 128.0);
        let green = self.green_from[0] * cb + self.green_from[1] * cr;
        [self.red_from_cr * cr, green, self.blue_from_cb * cb]
            .map(|tint| (light + tint).clamp(0.0, 255.0))
    }
}

pub(crate) struct Planes {
    pub(super) size: Size,
    pub(super) conversion: Conversion,
    /// The three planes, one after another.
    pub(super) bytes: Vec<u8>,
}

impl Planes {
    pub(super) fn bytes_for(size: Size) -> usize {
        size.pixels() + 2 * size.height.div_ceil(2) * size.width.div_ceil(2)
    }

    /// Each plane, from the start of a row of the picture.
    #[inline(always)]
    fn rows(&self, row: usize) -> [&[u8]; 3] {
        let (light, colour) = self.bytes.split_at(self.size.pixels());
        let (cb, cr) = colour.split_at(colour.len() / 2);
        let start = row / 2 * self.size.width.div_ceil(2);
        [&light[row * self.size.width..], &cb[start..], &cr[start..]]
    }

    #[inline(always)]
    pub fn colour(&self, row: usize, column: usize) -> [f32; 3] {
        let [y, cb, cr] = self.rows(row);
        self.conversion.rgb([y[column], cb[column / 2], cr[column / 2]])
    }

    /// Some whole pixels within the picture, in RGB.
    pub fn part(&self, region: Region) -> Result<Picture<'static>> {
        let (size, left) = (region.size(), region.left as usize);
        let mut pixels = vec![[0u8; 3]; size.pixels()];
        let mut stretched = [vec![0; size.width], vec![0; size.width]];
        for (row, out) in (region.top as usize..).zip(pixels.chunks_exact_mut(size.width)) {
            let [y, halves @ ..] = self.rows(row);
            for (full, half) in stretched.iter_mut().zip(halves) {
                (left..).zip(full).for_each(|(column, value)| *value = half[column / 2]);
            }
            let planes = y[left..].iter().zip(&stretched[0]).zip(&stretched[1]);
            vectorised(
                #[inline(always)]
                || {
                    for (out, ((&y, &cb), &cr)) in out.iter_mut().zip(planes) {
                        *out = self
                            .conversion
                            .rgb([y, cb, cr])
                            .map(|value| (value + ROUNDER).to_bits() as u8);
                    }
                },
            );
        }
        Picture::new(size, Channels::Rgb, pixels.into_flattened())
    }
}
