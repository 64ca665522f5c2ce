//! What an audit reports.

use std::fmt;

use serde::Serialize;

use crate::error::named;
use crate::gallery::SampleEntry;

/// What may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DoubtKind {
    /// A picture fits another identity far better than its own.
    Mislabelled,
    /// A picture is a copy of another, or nearly one.
    Duplicate,
    /// Two identities cannot be told apart.
    Twins,
    /// A picture is cut much wider or tighter than the rest, off centre, or in other proportions.
    Framing,
}

named!(
    DoubtKind,
    "the kind of doubt",
    Mislabelled = "mislabelled",
    Duplicate = "duplicate",
    Twins = "twins",
    Framing = "framing"
);

/// One thing for a person to look at. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// What may be wrong.
    pub kind: DoubtKind,
    /// The identity.
    pub label: String,
    /// The picture's ID, as [`Gallery::samples`](crate::Gallery::samples) gives it; none for twins.
    pub sample: Option<String>,
    /// The name of its file.
    pub source: Option<String>,
    /// The identity that it looks like, or that has the picture which it is a copy of.
    pub other: Option<String>,
    /// For a duplicate: the ID of that picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_sample: Option<String>,
    /// And the name of its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_source: Option<String>,
    /// For twins: the largest short side, in pixels, at which they were confused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<usize>,
    /// What was seen, in words.
    pub detail: String,
}

impl Doubt {
    pub(super) fn of_identity(kind: DoubtKind, label: &str, detail: String) -> Self {
        Self {
            kind,
            label: label.to_owned(),
            sample: None,
            source: None,
            other: None,
            other_sample: None,
            other_source: None,
            size: None,
            detail,
        }
    }

    pub(super) fn of_sample(kind: DoubtKind, entry: SampleEntry, detail: String) -> Self {
        let doubt = Self::of_identity(kind, &entry.label, detail);
        Self { sample: Some(entry.sample), source: Some(entry.source), ..doubt }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source.as_ref().filter(|source| !source.is_empty()).or(self.sample.as_ref()) {
            Some(picture) => write!(f, "{picture} of {:?} {}", self.label, self.detail),
            None => write!(f, "{:?} {}", self.label, self.detail),
        }
    }
}
