//! What a method sees of a gallery: a fixed list of identities, read on demand.

use std::collections::HashSet;
use std::sync::Arc;

use crate::cache::{Cache, Scope};
use crate::digest::{Digest, digest_of};
use crate::error::{Error, Result};
use crate::frame::Settings;
use crate::identity::{Entry, Identity};
use crate::stage::decide::calibration::Calibration;

/// Gallery-wide statistics come from this many identities, so that adding one rarely changes them.
pub(crate) const COHORT: usize = 128;

/// With more identities than this, a first pass picks the candidates, and its sketches are stored.
pub(crate) const LARGE_GALLERY: usize = 512;

/// One unchanging state of a gallery's contents.
pub(crate) trait Records: Sync {
    /// The sum of all entries' checksums.
    fn fingerprint(&self) -> u64;
    /// Every identity, in the byte order of labels.
    fn entries(&self) -> Result<Vec<Entry>>;
    /// An identity with at least its first `samples` samples.
    fn identity(&self, entry: &Entry, samples: usize) -> Result<Arc<Identity>>;
    fn calibration(&self) -> Option<Calibration>;
    /// The labels of each picture that more than one identity has.
    fn shared_pictures(&self) -> Result<Vec<Vec<String>>>;
    /// Visits the intact derived values of one kind, with their keys.
    fn derived(&self, kind: &str, visit: &mut dyn FnMut(Digest, &[u8])) -> Result<()>;
    /// One of those.
    fn derived_value(&self, kind: &str, key: Digest) -> Result<Option<Vec<u8>>>;
}

/// The list of identities in one state of a gallery.
pub(crate) struct Roster {
    pub fingerprint: u64,
    pub entries: Vec<Entry>,
    /// The identities with the lowest digests, in that order: neither labels nor the order of enrolment matter.
    pub cohort: Vec<usize>,
    pub cohort_digest: Digest,
    /// The first identity that has no pictures.
    pub first_basis: Option<usize>,
}

impl Roster {
    pub fn read(records: &dyn Records) -> Result<Self> {
        let entries = records.entries()?;
        let cohort = lowest_digests(&entries, COHORT);
        let cohort_digest = digest_of(cohort.iter().map(|&i| entries[i].digest));
        let first_basis = entries.iter().position(|entry| entry.samples == 0);
        Ok(Self { fingerprint: records.fingerprint(), entries, cohort, cohort_digest, first_basis })
    }

    /// Drops from `cache` what was derived from content that this state does not have.
    pub fn sweep(&self, cache: &Cache) {
        if cache.is_empty() {
            return;
        }
        let identities: HashSet<Digest> = self.entries.iter().map(|entry| entry.digest).collect();
        cache.retain(|scope| {
            scope.gallery.is_none_or(|gallery| gallery == self.fingerprint)
                && scope.cohort.is_none_or(|cohort| cohort == self.cohort_digest)
                && scope.identity.is_none_or(|identity| identities.contains(&identity))
        });
    }

    pub fn place(&self, label: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.label.as_str().cmp(label)).ok()
    }

    pub fn find(&self, label: &str) -> Option<&Entry> {
        self.place(label).map(|place| &self.entries[place])
    }
}

/// A fair sample of identities, in an order that depends only on their content.
pub(crate) fn lowest_digests(entries: &[Entry], count: usize) -> Vec<usize> {
    let mut chosen: Vec<usize> = (0..entries.len()).collect();
    if chosen.len() > count {
        chosen.select_nth_unstable_by_key(count, |&i| entries[i].digest);
        chosen.truncate(count);
    }
    chosen.sort_by_key(|&i| (entries[i].digest, i));
    chosen
}

#[derive(Clone, Copy)]
pub(crate) struct Catalog<'a> {
    pub roster: &'a Roster,
    pub records: &'a dyn Records,
    pub cache: &'a Cache,
    pub settings: Settings,
}

impl Catalog<'_> {
    pub fn len(&self) -> usize {
        self.roster.entries.len()
    }

    pub fn entry(&self, index: usize) -> &Entry {
        &self.roster.entries[index]
    }

    /// Fails if some identity is only a basis, and says what it would have to be.
    pub fn check_no_basis(&self, wanted: &str) -> Result<()> {
        let basis =
            self.roster.first_basis.map(|index| format!("{:?}, a basis", self.entry(index).label));
        basis.map_or(Ok(()), |basis| Err(Error::invalid("the identity", basis, wanted)))
    }

    /// The scope of a value that depends on every identity.
    pub fn on_gallery(&self) -> Scope {
        Scope { gallery: Some(self.roster.fingerprint), ..Scope::default() }
    }

    pub fn on_cohort(&self) -> Scope {
        Scope { cohort: Some(self.roster.cohort_digest), ..Scope::default() }
    }

    pub fn on_identity(&self, index: usize) -> Scope {
        Scope { identity: Some(self.entry(index).digest), ..Scope::default() }
    }

    pub fn identity(&self, index: usize, samples: usize) -> Result<Arc<Identity>> {
        self.records.identity(self.entry(index), samples)
    }
}

/// Where a method leaves derived data for later runs. Losing it never changes an answer.
pub(crate) trait Derived {
    /// Deletes the values of every other kind.
    fn keep_only(&self, kind: Option<&str>) -> Result<()>;
    fn keys(&self, kind: &str) -> Result<Vec<Digest>>;
    fn put(&self, kind: &str, key: Digest, value: &[u8]) -> Result<()>;
    fn delete(&self, kind: &str, key: Digest) -> Result<()>;
}
