//! A gallery that lives only as long as the program.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Edit, Store, refingerprint};
use crate::catalog::{Derived, Records};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::identity::{Entry, Identity, Outline};

use crate::stage::decide::calibration::Calibration;

type Held = (Entry, Arc<Identity>);

#[derive(Default)]
pub(crate) struct MemoryStore {
    identities: BTreeMap<String, Held>,
    fingerprint: u64,
    calibration: Option<Calibration>,
    /// How many identities have each picture.
    pictures: HashMap<Digest, usize>,
}

impl MemoryStore {
    fn set(&mut self, label: String, new: Option<Held>) -> Option<Held> {
        let old = self.identities.remove(&label);
        self.fingerprint = refingerprint(
            self.fingerprint,
            old.as_ref().map(|held| &held.0),
            new.as_ref().map(|held| &held.0),
        );
        let samples = |held: &Option<Held>| {
            held.iter()
                .flat_map(|(_, identity)| identity.samples())
                .map(|sample| sample.digest)
                .collect::<Vec<_>>()
        };
        let (before, after) = (samples(&old), samples(&new));
        // Both are in order, and adding one picture to thousands should not touch them all.
        for digest in after.iter().filter(|digest| before.binary_search(digest).is_err()) {
            *self.pictures.entry(*digest).or_default() += 1;
        }
        for digest in before.iter().filter(|digest| after.binary_search(digest).is_err()) {
            if *self.pictures.entry(*digest).and_modify(|count| *count -= 1).or_default() == 0 {
                self.pictures.remove(digest);
            }
        }
        self.identities.extend(new.map(|held| (label, held)));
        old
    }
}

impl Store for MemoryStore {
    fn read(&self) -> Result<Box<dyn Records + '_>> {
        Ok(Box::new(self))
    }

    fn detached(&self) -> Result<Box<dyn Records + '_>> {
        self.read()
    }

    fn edit(&mut self) -> Result<Box<dyn Edit + '_>> {
        Ok(Box::new(MemoryEdit {
            next_calibration: self.calibration,
            store: self,
            undo: Vec::new(),
        }))
    }

    fn compact(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<S: std::ops::Deref<Target = MemoryStore> + Sync> Records for S {
    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        Ok(self.identities.values().map(|(entry, _)| entry.clone()).collect())
    }

    fn identity(&self, entry: &Entry, _: usize) -> Result<Arc<Identity>> {
        let held = self.identities.get(&entry.label);
        held.map(|(_, identity)| identity.clone())
            .ok_or_else(|| Error::UnknownLabel(entry.label.clone()))
    }

    fn calibration(&self) -> Option<Calibration> {
        self.calibration
    }

    fn shared_pictures(&self) -> Result<Vec<Vec<String>>> {
        let mut labels: BTreeMap<Digest, Vec<String>> = BTreeMap::new();
        for (label, (_, identity)) in &self.identities {
            for sample in
                identity.samples().iter().filter(|sample| self.pictures[&sample.digest] > 1)
            {
                labels.entry(sample.digest).or_default().push(label.clone());
            }
        }
        Ok(labels.into_values().collect())
    }

    fn derived(&self, _: &str, _: &mut dyn FnMut(Digest, &[u8])) -> Result<()> {
        Ok(())
    }

    fn derived_value(&self, _: &str, _: Digest) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

/// Changes the store in place, and remembers how to change it back.
struct MemoryEdit<'a> {
    store: &'a mut MemoryStore,
    undo: Vec<(String, Option<Held>)>,
    next_calibration: Option<Calibration>,
}

impl MemoryEdit<'_> {
    fn set(&mut self, label: String, new: Option<Held>) {
        let old = self.store.set(label.clone(), new);
        self.undo.push((label, old));
    }
}

impl std::ops::Deref for MemoryEdit<'_> {
    type Target = MemoryStore;

    fn deref(&self) -> &MemoryStore {
        self.store
    }
}

impl Edit for MemoryEdit<'_> {
    fn find(&self, label: &str) -> Result<Option<Entry>> {
        Ok(self.identities.get(label).map(|(entry, _)| entry.clone()))
    }

    fn outline(&self, entry: &Entry) -> Result<Outline> {
        Ok(self.identity(entry, usize::MAX)?.outline())
    }

    fn add(&mut self, old: Option<&Entry>, new: Entry, mut added: Identity) -> Result<()> {
        if let (Some(old), Identity::Samples(samples)) = (old, &mut added) {
            // The pixels are shared, not copied.
            samples.extend_from_slice(self.identity(old, usize::MAX)?.samples());
            samples.sort_by_key(|sample| sample.digest);
        }
        self.set(new.label.clone(), Some((new, Arc::new(added))));
        Ok(())
    }

    fn rename(&mut self, old: &Entry, new: Entry) -> Result<()> {
        let identity = self.identity(old, usize::MAX)?;
        self.set(new.label.clone(), Some((new, identity)));
        self.delete(old)
    }

    fn delete(&mut self, old: &Entry) -> Result<()> {
        self.set(old.label.clone(), None);
        Ok(())
    }

    fn set_calibration(&mut self, calibration: Option<Calibration>) -> Result<()> {
        self.next_calibration = calibration;
        Ok(())
    }

    fn has_picture(&self, digest: Digest) -> Result<bool> {
        Ok(self.pictures.contains_key(&digest))
    }

    fn derived_store(&self) -> Option<&dyn Derived> {
        None
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.undo.clear();
        self.store.calibration = self.next_calibration;
        Ok(())
    }
}

impl Drop for MemoryEdit<'_> {
    fn drop(&mut self) {
        while let Some((label, old)) = self.undo.pop() {
            self.store.set(label, old);
        }
    }
}
