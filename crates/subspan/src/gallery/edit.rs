//! Changing a gallery. Each call is one transaction.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Gallery, name_file};
use crate::catalog::{Catalog, Records, Roster};
use crate::error::{Degenerate, Error, GalleryFault, Result};
use crate::frame::{Picture, Purpose};
use crate::identity::{Entry, Identity, canonical_label};
use crate::limits;
use crate::method;
use crate::parallel;
use crate::sample::Sample;
use crate::screen::{Look, screened};
use crate::store::Edit;
use crate::text::counted;

/// A whole folder that was enrolled twice need not fill the screen.
const SHARED_NAMED: usize = 5;

/// What an enrolment or a merge changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Enrolled {
    /// Identities given.
    pub identities: usize,
    /// Of those, the ones that the gallery did not have.
    pub new_identities: usize,
    /// Pictures added.
    pub samples: usize,
    /// Pictures that their identity already had.
    pub duplicates: usize,
    /// Pictures that [`Gallery::enroll`] left out. A reader names those that it leaves out in its log.
    #[serde(skip)]
    pub left_out: usize,
    /// Pictures added that another identity has too. [`Gallery::shared_pictures`] says which.
    #[serde(skip)]
    pub shared: usize,
}

/// Pictures that several identities have. A query of one of them is ambiguous.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedPictures {
    /// The identities.
    pub labels: Vec<String>,
    /// How many pictures all of them have.
    pub pictures: usize,
}

impl fmt::Display for SharedPictures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.labels[..] {
            [first, second] => write!(f, "{first:?} and {second:?}")?,
            [first, second, others @ ..] => {
                write!(f, "{first:?}, {second:?} and {} more", others.len())?
            }
            _ => {}
        }
        write!(
            f,
            " have {} in common, and a query like that will be ambiguous",
            counted(self.pictures, "picture")
        )
    }
}

impl Gallery {
    /// Adds pictures to an identity, which is created if it is new. Blank pictures are left out.
    ///
    /// ```
    /// # use subspan::{Gallery, Options};
    /// # let [ring, cross] = include!("../../examples/shapes/drawn.rs");
    /// let mut gallery = Gallery::new();
    /// gallery.enroll("ring", &[ring(48)])?;
    /// gallery.enroll("ring", &[ring(20)])?; // a second picture of the same identity
    /// assert_eq!((gallery.count()?, gallery.samples()?.len()), (1, 2));
    /// # Ok::<(), subspan::Error>(())
    /// ```
    pub fn enroll(&mut self, label: &str, pictures: &[Picture<'_>]) -> Result<Enrolled> {
        let read = parallel::map("reading", pictures, |picture| {
            let frame = self.settings.read(picture, Purpose::Sample);
            Ok((Look::of(&frame, false), Sample::new(&frame, "")))
        })?;
        let samples = screened(read);
        if samples.is_empty() && !pictures.is_empty() {
            return Err(Error::from(Degenerate::Blank).in_identity(label));
        }
        let left_out = pictures.len() - samples.len();
        Ok(Enrolled {
            left_out,
            ..self.enroll_many([(label.to_owned(), Identity::Samples(samples))])?
        })
    }

    /// Adds to many identities at once: all of them, or on an error none. Samples that were not made
    /// with this gallery's [`settings`](Self::settings) are read again with them.
    pub fn enroll_many(
        &mut self,
        identities: impl IntoIterator<Item = (String, Identity)>,
    ) -> Result<Enrolled> {
        // Joining a label's parts first keeps the work linear when it is given many times.
        let mut by_label: BTreeMap<String, Identity> = BTreeMap::new();
        for (label, identity) in identities {
            let label = canonical_label(&label)?;
            match (by_label.get_mut(&label), identity) {
                (Some(Identity::Samples(known)), Identity::Samples(more)) => known.extend(more),
                (Some(_), _) => return Err(Error::BasisNotAlone.in_identity(&label)),
                (None, identity) => drop(by_label.insert(label, identity)),
            }
        }
        let settings = self.settings;
        let is_foreign = |sample: &Sample| sample.recipe != Some(settings.recipe());
        let foreign =
            by_label.values_mut().filter(|identity| identity.samples().iter().any(is_foreign));
        parallel::map("reading", foreign, |identity| {
            if let Identity::Samples(samples) = identity {
                *samples = samples.drain(..).map(|sample| sample.conformed(&settings)).collect();
            }
            Ok(())
        })?;
        self.change(|edit| {
            let (mut enrolled, total) = (Enrolled::default(), by_label.len());
            for (label, identity) in by_label {
                parallel::checkpoint("storing", enrolled.identities, total)?;
                add(edit, label, identity, &mut enrolled)?;
            }
            Ok(enrolled)
        })
    }

    /// Adds everything in other galleries, exactly as if it had been enrolled here.
    pub fn merge(&mut self, others: &[&Self]) -> Result<Enrolled> {
        if let Some(other) = others.iter().find(|other| other.settings != self.settings) {
            let fault = GalleryFault::OtherSettings {
                stored: other.settings.to_string(),
                given: self.settings.to_string(),
            };
            return Err(name_file(fault.into(), other.path()));
        }
        // Waiting for a source while holding the target could deadlock with a merge the other way.
        let sources = others
            .iter()
            .map(|other| other.store.detached().map_err(|error| name_file(error, other.path())))
            .collect::<Result<Vec<_>>>()?;
        self.change(|edit| {
            let mut enrolled = Enrolled::default();
            for (source, other) in sources.iter().zip(others) {
                copy_into(edit, &**source, other.path(), &mut enrolled)?;
            }
            Ok(enrolled)
        })
    }

    /// The identities that have the very same pictures. Those with most come first.
    pub fn shared_pictures(&self) -> Result<Vec<SharedPictures>> {
        let mut counts: BTreeMap<Vec<String>, usize> = BTreeMap::new();
        for labels in self.read(|catalog| catalog.records.shared_pictures())? {
            *counts.entry(labels).or_default() += 1;
        }
        let mut shared: Vec<_> = counts
            .into_iter()
            .map(|(labels, pictures)| SharedPictures { labels, pictures })
            .collect();
        shared.sort_by_key(|shared| std::cmp::Reverse(shared.pictures));
        Ok(shared)
    }

    /// What a user should know of a change that has just been made, in sentences.
    pub fn warnings_after(&self, change: &Enrolled) -> Result<Vec<String>> {
        let shared = if change.shared > 0 { self.shared_pictures()? } else { Vec::new() };
        let mut warnings: Vec<String> =
            shared.iter().take(SHARED_NAMED).map(ToString::to_string).collect();
        if shared.len() > SHARED_NAMED {
            warnings.push(format!(
                "{} more sets of identities have pictures in common",
                shared.len() - SHARED_NAMED
            ));
        }
        // Counting would read the whole list of identities for every picture that is added.
        if change.new_identities > 0
            && let Some(calibration) = self.store.read()?.calibration()
        {
            let (now, limit) = (self.count()?, 2 * calibration.identities);
            if now >= limit && now.saturating_sub(change.new_identities) < limit {
                warnings.push(format!(
                    "the gallery was calibrated with {}, and now has {now}; calibrate it again",
                    counted(calibration.identities, "identity")
                ));
            }
        }
        Ok(warnings)
    }

    /// Removes identities, or none if any is unknown. Neither their labels nor their pixels stay in the file.
    pub fn remove(&mut self, labels: &[impl AsRef<str>]) -> Result<()> {
        let labels = labels
            .iter()
            .map(|label| canonical_label(label.as_ref()))
            .collect::<Result<BTreeSet<_>>>()?;
        self.erase(|edit| labels.iter().try_for_each(|label| edit.delete(&known(edit, label)?)))
    }

    /// Makes a change, and leaves no trace of what it deleted.
    pub(super) fn erase(&mut self, work: impl FnOnce(&mut dyn Edit) -> Result<()>) -> Result<()> {
        self.change(work)?;
        self.cache.retain(|_| false);
        self.store.compact().map_err(|error| name_file(error, self.path()))
    }

    /// Gives an identity a label that no other has.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let (old, new) = (canonical_label(old)?, canonical_label(new)?);
        self.change(|edit| {
            let entry = known(edit, &old)?;
            match edit.find(&new)? {
                Some(_) if new == old => Ok(()),
                Some(_) => Err(Error::LabelTaken(new)),
                None => edit.rename(&entry, Entry { label: new, ..entry.clone() }),
            }
        })
    }

    pub(super) fn change<T>(&mut self, work: impl FnOnce(&mut dyn Edit) -> Result<T>) -> Result<T> {
        let (store, cache) = (&mut self.store, &self.cache);
        let settings = self.settings;
        let run = || {
            let mut edit = store.edit()?;
            let result = work(&mut *edit)?;
            if let Some(derived) = edit.derived_store() {
                method::derive(
                    Catalog { roster: &Roster::read(&*edit)?, records: &*edit, cache, settings },
                    derived,
                )?;
            }
            edit.commit()?;
            Ok(result)
        };
        run().map_err(|error| name_file(error, self.path.as_deref()))
    }
}

fn known(edit: &dyn Edit, label: &str) -> Result<Entry> {
    edit.find(label)?.ok_or_else(|| Error::UnknownLabel(label.to_owned()))
}

fn add(
    edit: &mut dyn Edit,
    label: String,
    identity: Identity,
    enrolled: &mut Enrolled,
) -> Result<()> {
    let old = edit.find(&label)?;
    enrolled.identities += 1;
    enrolled.new_identities += usize::from(old.is_none());
    let (mut samples, mut outline) = match (identity, &old) {
        (Identity::Samples(samples), None) => (samples, Vec::new()),
        (Identity::Samples(samples), Some(old)) if old.samples > 0 => (samples, edit.outline(old)?),
        (basis, None) => return edit.add(None, basis.entry(label), basis),
        (basis, Some(old)) if basis.digest() == old.digest => return Ok(()),
        _ => return Err(Error::BasisNotAlone.in_identity(&label)),
    };
    let given = samples.len();
    samples.sort_by_key(|sample| sample.digest);
    samples.dedup_by_key(|sample| sample.digest);
    samples.retain(|sample| outline.binary_search_by_key(&sample.digest, |known| known.0).is_err());
    enrolled.samples += samples.len();
    enrolled.duplicates += given - samples.len();
    if samples.is_empty() {
        return old.map(drop).ok_or_else(|| Error::NoPictures.in_identity(&label));
    }
    for sample in &samples {
        enrolled.shared += usize::from(edit.has_picture(sample.digest)?);
    }
    let added = Identity::Samples(samples);
    outline.extend(added.outline());
    outline.sort();
    limits::check("the number of pictures", outline.len(), limits::FRAMES)
        .map_err(|error| error.in_identity(&label))?;
    edit.add(old.as_ref(), Entry::of_samples(label, &outline), added)
}

/// Copies one identity at a time, so that memory does not grow with the source, whose file is `path`.
pub(super) fn copy_into(
    edit: &mut dyn Edit,
    source: &dyn Records,
    path: Option<&Path>,
    enrolled: &mut Enrolled,
) -> Result<()> {
    let entries = source.entries().map_err(|error| name_file(error, path))?;
    for (index, entry) in entries.iter().enumerate() {
        parallel::checkpoint("copying", index, entries.len())?;
        let identity =
            source.identity(entry, usize::MAX).map_err(|error| name_file(error, path))?;
        add(edit, entry.label.clone(), Arc::unwrap_or_clone(identity), enrolled)?;
        if let Some(store) = edit.derived_store() {
            method::inherit(source, entry.digest, store)?;
        }
    }
    Ok(())
}
