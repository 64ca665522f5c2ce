//! What a gallery knows of one identity: its samples, or an imported basis. Plain data.

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::algebra::median;
use crate::digest::{Digest, digest_of, hash_words, join};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::limits;
use crate::sample::Sample;
use crate::shape::{Shape, Size};
use crate::subspace::Subspace;

/// The digest and shape of each of an identity's samples, in the order of digests. An entry is made
/// from these alone, so adding a picture reads no other picture's pixels.
pub(crate) type Outline = Vec<(Digest, Shape)>;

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
#[non_exhaustive]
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

    /// Its pictures in the natural order of their sources.
    pub(crate) fn by_source(&self) -> Vec<&Sample> {
        let mut samples = Vec::from_iter(self.samples());
        samples.sort_by(|a, b| natord::compare(a.source(), b.source()));
        samples
    }

    /// Its pictures as frames; none for a basis.
    pub fn frames(&self) -> Vec<Frame> {
        self.samples().iter().map(Sample::frame).collect()
    }

    pub(crate) fn outline(&self) -> Outline {
        self.samples().iter().map(|sample| (sample.digest, sample.shape)).collect()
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
        match self {
            Self::Samples(_) => Entry::of_samples(label, &self.outline()),
            Self::Basis(subspace) => Entry {
                label,
                samples: 0,
                rank: subspace.rank(),
                shape: subspace.shape(),
                digest: self.digest(),
            },
        }
    }
}

impl Entry {
    pub(crate) fn of_samples(label: String, outline: &Outline) -> Self {
        let shapes = || outline.iter().map(|(_, shape)| shape);
        let channels = median(shapes().map(|shape| shape.channels)).unwrap_or(1);
        Self {
            label,
            samples: outline.len(),
            rank: 0,
            shape: Size::typical(shapes().map(|shape| shape.size)).with_channels(channels),
            digest: digest_of(outline.iter().map(|(digest, _)| *digest)),
        }
    }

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
