//! One enrolled picture, as a gallery keeps it.

use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::algebra::lanes::{ROUNDER, vectorised};
use crate::digest::{Digest, hash_words, join};
use crate::frame::{Frame, Mask, Purpose, Sensor, Settings, range};
use crate::shape::{Shape, Size};

/// How far from a level, in steps, a value may be and still count as on it.
const TOLERANCE: f32 = 0.07;
/// The same for deep pictures: under one of 16 bits' steps, or a faint picture beside a hot pixel
/// would pass for a single level.
const DEEP_TOLERANCE: f32 = 0.002;

/// One enrolled picture: levels that span its own range, `value = offset + step · level`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub(crate) source: String,
    pub(crate) shape: Shape,
    pub(crate) native: Size,
    pub(crate) offset: f32,
    pub(crate) step: f32,
    /// `height × width × channels` levels of `sensor.bits` each, which is 8 or 16, little-endian.
    pub(crate) levels: Arc<[u8]>,
    pub(crate) sensor: Sensor,
    pub(crate) mask: Option<Mask>,
    pub(crate) digest: Digest,
    /// The hash of the settings that it was read with, if any.
    pub(crate) recipe: Option<u64>,
}

impl Sample {
    /// Keeps a frame, with the name of where it came from. An 8-bit frame is kept without loss,
    /// and a deeper one in 16 bits.
    pub fn new(frame: &Frame, source: impl Into<String>) -> Self {
        let (offset, top) = range(frame.values());
        let tolerance = if frame.is_deep() { DEEP_TOLERANCE } else { TOLERANCE };
        let exact = if top > offset {
            level_count(frame.values(), offset, top, tolerance)
        } else {
            Some(1.0)
        };
        let (count, bits) = match exact {
            Some(count) => (count, 8),
            None if frame.is_deep() => (65535.0, 16),
            None => (255.0, 8),
        };
        let step = if top > offset { (top - offset) / count } else { 1.0 };
        let mut levels = vec![0; frame.values().len() * bits / 8];
        vectorised(
            #[inline(always)]
            || {
                let level = |value: f32| ((value - offset) / step + ROUNDER).to_bits();
                if bits == 8 {
                    for (out, &value) in levels.iter_mut().zip(frame.values()) {
                        *out = level(value) as u8;
                    }
                } else {
                    for (out, &value) in levels.as_chunks_mut().0.iter_mut().zip(frame.values()) {
                        *out = (level(value) as u16).to_le_bytes();
                    }
                }
            },
        );
        let sample = Self {
            source: source.into(),
            shape: frame.shape(),
            native: frame.native_size(),
            offset,
            step,
            levels: levels.into(),
            sensor: Sensor { bits, ..frame.sensor },
            mask: frame.mask.clone(),
            digest: 0,
            recipe: frame.recipe,
        };
        Self { digest: sample.content_digest(), ..sample }
    }

    /// The name of the file or array that it came from.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The picture, as it was kept.
    pub fn frame(&self) -> Frame {
        let value = |level: f32| self.offset + self.step * level;
        let values = match self.deep_levels() {
            Some(levels) => levels.iter().map(|&level| value(level)).collect(),
            None => self.levels.iter().map(|&level| value(level.into())).collect(),
        };
        let mut frame = Frame::from_parts(self.shape, self.native, values);
        frame.sensor = self.sensor;
        frame.recipe = self.recipe;
        frame.mask.clone_from(&self.mask);
        frame
    }

    /// The sample as `settings` would have made it.
    pub(crate) fn conformed(self, settings: &Settings) -> Self {
        let recipe = Some(settings.recipe());
        if self.recipe == recipe {
            return self;
        }
        let frame = self.frame();
        match settings.conformed(&frame, Purpose::Sample) {
            // Keeping it again would round it again.
            Some(read) if read.values() != frame.values() || read.mask != frame.mask => {
                Self::new(&read, self.source)
            }
            _ => Self { recipe, ..self },
        }
    }

    /// The levels as numbers, unless each is one byte.
    pub(crate) fn deep_levels(&self) -> Option<Vec<f32>> {
        let pairs = self.levels.as_chunks().0.iter();
        (self.sensor.bits > 8)
            .then(|| pairs.map(|&pair| f32::from(u16::from_le_bytes(pair))).collect())
    }

    /// Whether its parts fit together and match its digest. Anything read from a file is checked.
    #[cfg(any(feature = "store", feature = "input"))]
    pub(crate) fn is_intact(&self) -> bool {
        let bytes_a_level = self.sensor.bits / 8;
        [8, 16].contains(&self.sensor.bits)
            && self.levels.len().is_multiple_of(bytes_a_level)
            && self.shape.check(self.levels.len() / bytes_a_level).is_ok()
            && self.mask.as_ref().is_none_or(|mask| mask.opacity.len() == self.shape.size.pixels())
            && self.content_digest() == self.digest
    }

    fn content_digest(&self) -> Digest {
        let sides =
            [self.shape.size, self.native].map(|size| [size.height as u64, size.width as u64]);
        let pattern = xxh3_64_with_seed(&self.levels, hash_words(sides.into_iter().flatten()));
        let mut words = vec![pattern, self.offset.to_bits().into(), self.step.to_bits().into()];
        // What format 1 lacks counts only where it is present, so that its digests stay true.
        if self.sensor.has_colour != (self.shape.channels > 1) {
            words.push(1);
        }
        if let Some(Mask { opacity, white, backdrop }) = &self.mask {
            words.extend([xxh3_64(opacity), white.to_bits().into(), backdrop.to_bits().into()]);
        }
        join(pattern, hash_words(words))
    }
}

/// The most steps, up to 255, on which all values lie.
fn level_count(values: &[f32], low: f32, high: f32, tolerance: f32) -> Option<f32> {
    let fits = |count: f32, values: &[f32]| {
        let factor = count / (high - low);
        let on_step = |at: f32| (at - ((at + ROUNDER) - ROUNDER)).abs() < tolerance;
        values.iter().fold(true, |all, value| all & on_step((value - low) * factor))
    };
    // A few scattered values rule out most counts at once.
    let probe: [f32; 8] = std::array::from_fn(|i| values[(i + 4) * 61 * values.len() / 977]);
    let mut counts = (128..=255u8).rev().map(f32::from);
    counts.find(|&count| fits(count, &probe) && values.chunks(128).all(|chunk| fits(count, chunk)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::cases(200))]

        #[test]
        fn eight_bit_pictures_are_kept_exactly_at_any_scale(
            levels in prop::collection::vec(any::<u8>(), 100),
            divisor in 1u8..20,
            scale in 0.001f32..300.0,
        ) {
            let frame = |scale: f32| {
                let values = levels.iter().map(|level| f32::from(level / divisor) * scale).collect();
                Frame::new(Size::new(10, 10).with_channels(1), values).unwrap()
            };
            let sample = Sample::new(&frame(1.0), "");
            prop_assert!(sample.frame().values().iter().zip(frame(1.0).values()).all(|(a, b)| (a - b).abs() < 1e-3));
            prop_assert_eq!(Sample::new(&frame(scale), "").levels, sample.levels);
        }
    }
}
