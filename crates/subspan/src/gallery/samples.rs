//! A gallery's pictures, one by one.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::Xxh3Default;

use super::Gallery;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::evaluate::{Item, Subject};
use crate::identity::{Entry, Identity};
use crate::parallel;
use crate::sample::Sample;

/// A gallery's summary of one picture.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SampleEntry {
    /// Its identity.
    pub label: String,
    /// Its ID, which depends only on the label and the picture.
    pub sample: String,
    /// The name of its file, with the frame after a `#`; empty for an array.
    pub source: String,
}

impl SampleEntry {
    pub(crate) fn of(label: &str, sample: &Sample) -> Self {
        Self {
            label: label.to_owned(),
            sample: id(label, sample.digest),
            source: sample.source.clone(),
        }
    }
}

pub(crate) fn id(label: &str, picture: Digest) -> String {
    let mut hasher = Xxh3Default::new();
    hasher.update(label.as_bytes());
    hasher.update(&picture.to_le_bytes());
    format!("{:016x}", hasher.digest())
}

impl Gallery {
    /// Every picture, in the natural order of labels and then of sources.
    pub fn samples(&self) -> Result<Vec<SampleEntry>> {
        let entries = self.each_identity(|label, samples| {
            Vec::from_iter(samples.into_iter().map(|sample| SampleEntry::of(label, sample)))
        })?;
        Ok(entries.concat())
    }

    /// Every identity, to [evaluate](crate::evaluate) on. The frames of one file are a track.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        self.read(|catalog| catalog.check_no_basis("pictures, to be evaluated"))?;
        self.each_identity(|label, samples| {
            let video = |sample: &Sample| Some(sample.source.rsplit_once('#')?.0.to_owned());
            let videos: BTreeSet<String> =
                samples.iter().filter_map(|sample| video(sample)).collect();
            // The first frame of a video has no number.
            let item = |sample: &Sample| Item {
                track: video(sample).or_else(|| videos.get(&sample.source).cloned()),
                condition: None,
                sample: sample.clone(),
            };
            Subject { label: label.to_owned(), items: samples.into_iter().map(item).collect() }
        })
    }

    /// Removes pictures by their IDs, or none if any is unknown. As with [`remove`](Self::remove), no trace
    /// of them stays in the file. An identity goes with its last picture.
    pub fn remove_samples(&mut self, ids: &[impl AsRef<str>]) -> Result<()> {
        let mut wanted: BTreeSet<String> =
            ids.iter().map(|id| id.as_ref().trim().to_lowercase()).collect();
        self.erase(|edit| {
            for entry in edit.entries()? {
                if wanted.is_empty() {
                    break;
                }
                let mut outline = edit.outline(&entry)?;
                outline.retain(|&(digest, _)| !wanted.remove(&id(&entry.label, digest)));
                if outline.len() == entry.samples {
                    continue;
                }
                let mut samples = edit.identity(&entry, usize::MAX)?.samples().to_vec();
                samples.retain(|sample| {
                    outline.binary_search_by_key(&sample.digest, |kept| kept.0).is_ok()
                });
                edit.delete(&entry)?;
                if !samples.is_empty() {
                    edit.add(
                        None,
                        Entry::of_samples(entry.label, &outline),
                        Identity::Samples(samples),
                    )?;
                }
            }
            wanted.pop_first().map_or(Ok(()), |id| Err(Error::UnknownSample(id)))
        })
    }

    fn each_identity<T: Send>(
        &self,
        work: impl Fn(&str, Vec<&Sample>) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.read(|catalog| {
            let mut entries =
                Vec::from_iter(catalog.roster.entries.iter().filter(|entry| entry.samples > 0));
            entries.sort_by(|a, b| natord::compare(&a.label, &b.label));
            parallel::map("reading", entries, |entry| {
                Ok(work(&entry.label, catalog.records.identity(entry, usize::MAX)?.by_source()))
            })
        })
    }
}
