//! Changing a gallery. Each call is one transaction.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Gallery, name_file};
use crate::catalog::{Catalog, Roster};
use crate::error::{Error, GalleryFault, Result};
use crate::frame::Picture;
use crate::identity::{Entry, Identity, Sample, canonical_label};
use crate::method::auto;
use crate::parallel;
use crate::store::Edit;

/// What an enrolment or a merge changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Enrolled {
    /// Identities given.
    pub identities: usize,
    /// Of those, the ones that the gallery did not have.
    pub new_identities: usize,
    /// Pictures added.
    pub samples: usize,
    /// Pictures that their identity already had.
    pub duplicates: usize,
}

impl Gallery {
    /// Adds pictures to an identity, which is created if it is new.
    pub fn enroll(&mut self, label: &str, pictures: &[Picture<'_>]) -> Result<Enrolled> {
        let samples = parallel::map("reading", pictures, |picture| {
            Ok(Sample::new(&self.settings.frame(picture), ""))
        })?;
        self.enroll_many([(label.to_owned(), Identity::Samples(samples))])
    }

    /// Adds to many identities at once: all of them, or on an error none. Make the samples' frames
    /// with this gallery's [`settings`](Self::settings).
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
        self.change(|edit| {
            others.iter().try_fold(Enrolled::default(), |sum, other| {
                let more = copy_into(edit, other)?;
                Ok(Enrolled {
                    identities: sum.identities + more.identities,
                    new_identities: sum.new_identities + more.new_identities,
                    samples: sum.samples + more.samples,
                    duplicates: sum.duplicates + more.duplicates,
                })
            })
        })
    }

    /// Removes identities, or none if any is unknown. Neither their labels nor their pixels stay in the file.
    pub fn remove(&mut self, labels: &[impl AsRef<str>]) -> Result<()> {
        let labels = labels
            .iter()
            .map(|label| canonical_label(label.as_ref()))
            .collect::<Result<BTreeSet<_>>>()?;
        self.change(|edit| labels.iter().try_for_each(|label| edit.delete(&known(edit, label)?)))?;
        self.cache.clear();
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
        let run = || {
            let mut edit = store.edit()?;
            let result = work(&mut *edit)?;
            if let Some(derived) = edit.derived_store() {
                auto::derive(
                    Catalog { roster: &Roster::read(&*edit)?, records: &*edit, cache },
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
    let stored = old.as_ref().map(|entry| edit.identity(entry, usize::MAX)).transpose()?;
    let given = identity.samples().len();
    let joined = identity.joined(stored.as_deref()).map_err(|error| error.in_identity(&label))?;
    let new = joined.entry(label);
    let added = new.samples - old.as_ref().map_or(0, |old| old.samples);
    enrolled.identities += 1;
    enrolled.new_identities += usize::from(old.is_none());
    enrolled.samples += added;
    enrolled.duplicates += given - added;
    if old.as_ref() == Some(&new) { Ok(()) } else { edit.put(old.as_ref(), new, joined) }
}

/// Copies one identity at a time, so that memory does not grow with the source.
pub(super) fn copy_into(edit: &mut dyn Edit, source: &Gallery) -> Result<Enrolled> {
    let mut enrolled = Enrolled::default();
    // The inner result keeps the target's faults from being blamed on the source's file.
    source.read(|catalog| {
        for (index, entry) in catalog.roster.entries.iter().enumerate() {
            parallel::checkpoint("copying", index, catalog.len())?;
            let identity = Arc::unwrap_or_clone(catalog.identity(index, usize::MAX)?);
            if let Err(error) = add(edit, entry.label.clone(), identity, &mut enrolled) {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    })??;
    Ok(enrolled)
}
