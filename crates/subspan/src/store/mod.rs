//! Where a gallery's identities live: in memory, or in one SQLite file.

mod memory;
#[cfg(feature = "store")]
mod sqlite;

pub(crate) use memory::MemoryStore;
#[cfg(feature = "store")]
pub(crate) use sqlite::{SqliteStore, from_bytes, to_bytes};

use crate::catalog::{Derived, Records};
use crate::digest::Digest;
use crate::error::Result;
use crate::identity::{Entry, Identity, Outline};
use crate::stage::decide::calibration::Calibration;

pub(crate) trait Store: Send + Sync {
    /// The present state, which does not change while the result lives.
    fn read(&self) -> Result<Box<dyn Records + '_>>;
    /// The same, holding no lock: it may be read while another store is being changed.
    fn detached(&self) -> Result<Box<dyn Records + '_>>;
    /// Starts a change. Dropping it uncommitted leaves the old state whole.
    fn edit(&mut self) -> Result<Box<dyn Edit + '_>>;
    /// Leaves no trace of what was deleted.
    fn compact(&mut self) -> Result<()>;
}

/// One transaction. As [`Records`] it shows the state with its own changes.
pub(crate) trait Edit: Records {
    fn find(&self, label: &str) -> Result<Option<Entry>>;
    fn outline(&self, entry: &Entry) -> Result<Outline>;
    /// Adds a basis, or samples that the identity lacks. `old` is its present entry, and `new` its next.
    fn add(&mut self, old: Option<&Entry>, new: Entry, added: Identity) -> Result<()>;
    fn rename(&mut self, old: &Entry, new: Entry) -> Result<()>;
    fn delete(&mut self, old: &Entry) -> Result<()>;
    fn set_calibration(&mut self, calibration: Option<Calibration>) -> Result<()>;
    /// Whether any identity has this picture.
    fn has_picture(&self, digest: Digest) -> Result<bool>;
    /// The place for derived data, if this store keeps any.
    fn derived_store(&self) -> Option<&dyn Derived>;
    fn commit(self: Box<Self>) -> Result<()>;
}

/// A gallery's fingerprint after one entry has given way to another.
fn refingerprint(fingerprint: u64, old: Option<&Entry>, new: Option<&Entry>) -> u64 {
    fingerprint
        .wrapping_sub(old.map_or(0, Entry::checksum))
        .wrapping_add(new.map_or(0, Entry::checksum))
}
