//! What a gallery knows of one identity: its samples, or an imported basis. Plain data.

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::algebra::lanes::{ROUNDER, vectorised};
use crate::algebra::median;
use crate::error::{Error, Result};
use crate::frame::{Frame, range};
use crate::limits;
use crate::shape::{Shape, Size};
use crate::subspace::Subspace;

/// A content hash. Its upper half ignores brightness, so sorting by it is the same at any scale.
pub(crate) type Digest = u128;

/// One enrolled picture: 8-bit levels that span its own range, `value = offset + step · level`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub(crate) source: String,
    pub(crate) shape: Shape,
    pub(crate) native: Size,
    pub(crate) offset: f32,
    pub(crate) step: f32,
    pub(crate) levels: Vec<u8>,
    pub(crate) digest: Digest,
}

impl Sample {
    /// Keeps a frame, with the name of where it came from. An 8-bit frame is kept without loss.
    pub fn new(frame: &Frame, source: impl Into<String>) -> Self {
        let (offset, top) = range(frame.values());
        let step = if top > offset {
            (top - offset) / level_count(frame.values(), offset, top)
        } else {
            1.0
        };
        let mut levels = vec![0; frame.values().len()];
        vectorised(
            #[inline(always)]
            || {
                let level = |value: f32| ((value - offset) / step + ROUNDER).to_bits() as u8;
                levels.iter_mut().zip(frame.values()).for_each(|(out, &value)| *out = level(value));
            },
        );
        let sample = Self {
            source: source.into(),
            shape: frame.shape(),
            native: frame.native_size(),
            offset,
            step,
            levels,
            digest: 0,
        };
        Self { digest: sample.content_digest(), ..sample }
    }

    /// The name of the file or array that it came from.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The picture, as it was kept.
    pub fn frame(&self) -> Frame {
        let values =
            self.levels.iter().map(|&level| self.offset + self.step * f32::from(level)).collect();
        Frame::from_parts(self.shape, self.native, values)
    }

    pub(crate) fn content_digest(&self) -> Digest {
        let (size, native) = (self.shape.size, self.native);
        let sides = hash_words(
            [size.height, size.width, native.height, native.width].map(|side| side as u64),
        );
        let pattern = xxh3_64_with_seed(&self.levels, sides);
        join(
            pattern,
            hash_words([pattern, self.offset.to_bits().into(), self.step.to_bits().into()]),
        )
    }
}

/// The most steps, up to 255, on which all values lie; 255 if they lie on none.
fn level_count(values: &[f32], low: f32, high: f32) -> f32 {
    let fits = |count: f32, values: &[f32]| {
        let factor = count / (high - low);
        let on_step = |at: f32| (at - ((at + ROUNDER) - ROUNDER)).abs() < 0.07;
        values.iter().fold(true, |all, value| all & on_step((value - low) * factor))
    };
    // A few scattered values rule out most counts at once.
    let probe: [f32; 8] = std::array::from_fn(|i| values[(i + 4) * 61 * values.len() / 977]);
    let mut counts = (128..=255u8).rev().map(f32::from);
    counts
        .find(|&count| fits(count, &probe) && values.chunks(128).all(|chunk| fits(count, chunk)))
        .unwrap_or(255.0)
}

/// The pictures of one thing, or all that is left of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    /// Enrolled pictures. A gallery keeps them distinct and in the order of their content hashes.
    Samples(Vec<Sample>),
    /// A subspace with no pictures. Only `hallucinate`, `naive` and `msm` can use it.
    Basis(Subspace),
}

/// A gallery's summary of one identity.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Entry {
    /// The identity's name.
    pub label: String,
    /// How many pictures it has; 0 for a basis.
    pub samples: usize,
    /// How many directions its imported basis has; 0 if it has pictures.
    pub rank: usize,
    /// The median size and channels of what is stored.
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(skip)]
    pub(crate) digest: Digest,
}

impl Identity {
    /// Samples with no source names.
    pub fn from_frames(frames: &[Frame]) -> Self {
        Self::Samples(frames.iter().map(|frame| Sample::new(frame, "")).collect())
    }

    /// Its pictures; none for a basis.
    pub fn samples(&self) -> &[Sample] {
        match self {
            Self::Samples(samples) => samples,
            Self::Basis(_) => &[],
        }
    }

    /// Its pictures as frames; none for a basis.
    pub fn frames(&self) -> Vec<Frame> {
        self.samples().iter().map(Sample::frame).collect()
    }

    /// This identity with what `known` already holds, each picture once and in a fixed order.
    pub(crate) fn joined(self, known: Option<&Self>) -> Result<Self> {
        match (self, known) {
            (Self::Samples(new), None | Some(Self::Samples(_))) => {
                let mut samples = known.map_or(Vec::new(), |known| known.samples().to_vec());
                samples.extend(new);
                samples.sort_by_key(|sample| sample.digest);
                samples.dedup_by_key(|sample| sample.digest);
                limits::check("the number of pictures", samples.len(), limits::FRAMES)?;
                if samples.is_empty() { Err(Error::NoPictures) } else { Ok(Self::Samples(samples)) }
            }
            (basis, None) => Ok(basis),
            (basis, Some(known)) if basis.digest() == known.digest() => Ok(basis),
            _ => Err(Error::BasisNotAlone),
        }
    }

    pub(crate) fn digest(&self) -> Digest {
        match self {
            Self::Samples(samples) => digest_of(samples.iter().map(|sample| sample.digest)),
            Self::Basis(subspace) => {
                let hash =
                    hash_words(subspace.basis().values().iter().map(|value| value.to_bits()));
                join(
                    hash,
                    hash_words(
                        subspace.shape().axes().into_iter().map(|side| side as u64).chain([hash]),
                    ),
                )
            }
        }
    }

    pub(crate) fn entry(&self, label: String) -> Entry {
        let (rank, shape) = match self {
            Self::Basis(subspace) => (subspace.rank(), subspace.shape()),
            Self::Samples(samples) => {
                let channels =
                    median(samples.iter().map(|sample| sample.shape.channels)).unwrap_or(1);
                (
                    0,
                    Size::typical(samples.iter().map(|sample| sample.shape.size))
                        .with_channels(channels),
                )
            }
        };
        Entry { label, samples: self.samples().len(), rank, shape, digest: self.digest() }
    }
}

impl Entry {
    /// Summed over a gallery, these make a fingerprint that one change can update.
    pub(crate) fn checksum(&self) -> u64 {
        let counts = [
            self.samples,
            self.rank,
            self.shape.size.height,
            self.shape.size.width,
            self.shape.channels,
        ]
        .map(|count| count as u64);
        let digest = [(self.digest >> 64) as u64, self.digest as u64];
        xxh3_64_with_seed(self.label.as_bytes(), hash_words(digest.into_iter().chain(counts)))
    }
}

/// A label as it is stored: composed and with plain spaces, so that a name from macOS or from a
/// spreadsheet equals the same name typed.
pub fn canonical_label(label: &str) -> Result<String> {
    let label: String = label.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect();
    limits::check("the label's length", label.chars().count(), limits::LABEL)?;
    if label.trim().is_empty() || label.contains('\0') {
        return Err(Error::invalid(
            "the label",
            format!("{label:?}"),
            "text that is not empty and has no NUL",
        ));
    }
    Ok(label)
}

/// The digest of a sequence of digests.
pub(crate) fn digest_of(digests: impl Iterator<Item = Digest> + Clone) -> Digest {
    join(
        hash_words(digests.clone().map(|digest| (digest >> 64) as u64)),
        hash_words(digests.map(|digest| digest as u64)),
    )
}

pub(crate) fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    xxh3_64(words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().as_flattened())
}

fn join(upper: u64, lower: u64) -> Digest {
    u128::from(upper) << 64 | u128::from(lower)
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
