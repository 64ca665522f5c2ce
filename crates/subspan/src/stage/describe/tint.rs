//! Which hues a thing has, wherever they lie in it.
//!
//! The cues see colour too, but a shape that fits outweighs it: a red copy of a blue icon still leads
//! every other identity.

use std::f32::consts::TAU;

/// Pictures are pooled to this side, so that noise and colour fringes do not count as hues.
pub(crate) const SIDE: usize = 6;
const HUES: usize = 18;
/// A hue this many steps away counts as the same. Light shifts hues by up to about 40°.
const TOLERANCE: usize = 2;
/// Saturation up to this may be the light's.
const PALE: f32 = 0.08;
/// Things with less mean saturation over that have no colour to contradict, and from twice this, a clear one.
const VIVID: f32 = 0.04;
/// A query that has this share of a thing's hues does not clash at all.
const ENOUGH: f32 = 0.25;

/// How much saturation there is of each hue.
pub(crate) struct Tint([f32; HUES]);

impl Tint {
    /// `pixels` are RGB, and each counts by its weight.
    pub fn of(pixels: &[f32], weights: &[f32]) -> Self {
        let pixels = pixels.as_chunks::<3>().0;
        let brightest = |&[r, g, b]: &[f32; 3]| r.max(g).max(b).max(0.0);
        // The hue of a dark pixel is mostly noise.
        let dark = 0.3 * pixels.iter().map(brightest).sum::<f32>() / pixels.len() as f32 + 1e-20;
        let (mut hues, sum) = ([0.0; HUES], weights.iter().sum::<f32>() + 1e-20);
        for (pixel @ &[r, g, b], weight) in pixels.iter().zip(weights) {
            let [across, up] = [r - (g + b) / 2.0, (g - b) * 3f32.sqrt() / 2.0];
            let saturation = across.hypot(up) / (brightest(pixel) + dark);
            let hue = (up.atan2(across) / TAU * HUES as f32).round().rem_euclid(HUES as f32);
            hues[hue as usize % HUES] += (saturation - PALE).max(0.0) * weight / sum;
        }
        Self(hues)
    }

    /// From 0 to 1: how clearly `seen` lacks these hues, and has others. A grey picture does not clash.
    pub fn clash(&self, seen: &Self) -> f32 {
        let near = |hue: usize| {
            (0..=2 * TOLERANCE)
                .map(|step| seen.0[(hue + HUES + step - TOLERANCE) % HUES])
                .sum::<f32>()
        };
        let [own, other] = [self, seen].map(|tint| tint.0.iter().sum::<f32>());
        let least = own.min(other).max(1e-9);
        let found = (0..HUES).map(|hue| self.0[hue] * near(hue).min(least)).sum::<f32>()
            / (own.max(1e-9) * least);
        (least / VIVID - 1.0).clamp(0.0, 1.0) * (1.0 - found / ENOUGH).max(0.0)
    }
}
