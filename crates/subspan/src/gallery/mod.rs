//! The public face: enrol identities, ask about queries, edit.

mod answer;
mod calibrate;
mod edit;
#[cfg(feature = "store")]
mod file;
mod samples;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use answer::{Answer, Match};
pub(crate) use answer::{answers, rank};
pub use calibrate::Calibrated;
pub use edit::{Enrolled, SharedPictures};
pub use samples::SampleEntry;

use crate::cache::Cache;
use crate::catalog::{Catalog, Roster};
use crate::error::{Error, Result};
use crate::frame::Settings;
use crate::identity::{Entry, Identity, canonical_label};
use crate::limits;
use crate::method::cross_scale::subspace_of;
use crate::options::Options;
use crate::store::{MemoryStore, Store};
use crate::subspace::Subspace;

/// The known identities, in memory or in a file.
///
/// Every change is one transaction. Many threads may identify at once, and a gallery in a file sees
/// what other programs commit to it.
pub struct Gallery {
    store: Box<dyn Store>,
    settings: Settings,
    path: Option<PathBuf>,
    roster: Mutex<Option<Arc<Roster>>>,
    cache: Cache,
}

impl Default for Gallery {
    fn default() -> Self {
        Self::new()
    }
}

impl Gallery {
    /// An empty gallery in memory, with the default settings.
    pub fn new() -> Self {
        Self::on(Box::<MemoryStore>::default(), Settings::default(), None)
    }

    /// An empty gallery in memory.
    pub fn with_settings(settings: Settings) -> Result<Self> {
        settings.check()?;
        Ok(Self { settings, ..Self::new() })
    }

    fn on(store: Box<dyn Store>, settings: Settings, path: Option<PathBuf>) -> Self {
        Self {
            store,
            settings,
            path,
            roster: Mutex::default(),
            cache: Cache::new(limits::CACHE_BYTES),
        }
    }

    /// How this gallery reads pictures.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Its file, unless it lives in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// A summary of every identity, in the natural order of labels.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = self.read(|catalog| Ok(catalog.roster.entries.clone()))?;
        entries.sort_by(|a, b| natord::compare(&a.label, &b.label));
        Ok(entries)
    }

    /// The number of identities.
    pub fn count(&self) -> Result<usize> {
        self.read(|catalog| Ok(catalog.len()))
    }

    /// One identity's summary, if it is enrolled.
    pub fn entry(&self, label: &str) -> Result<Option<Entry>> {
        self.read(|catalog| {
            Ok(canonical_label(label).ok().and_then(|label| catalog.roster.find(&label).cloned()))
        })
    }

    /// What is stored of one identity.
    pub fn identity(&self, label: &str) -> Result<Arc<Identity>> {
        self.identity_sampled(label, usize::MAX)
    }

    /// One identity's subspace at its stored size, with the options' rank and centring.
    pub fn subspace(&self, label: &str, options: &Options) -> Result<Subspace> {
        options.check()?;
        let identity = self.identity(label)?;
        subspace_of(&identity, identity.entry(String::new()).shape, options)
            .map_err(|error| error.in_identity(label))
    }

    /// An identity with at least its first `samples` samples.
    pub(crate) fn identity_sampled(&self, label: &str, samples: usize) -> Result<Arc<Identity>> {
        let label = canonical_label(label)?;
        self.read(|catalog| {
            catalog.records.identity(
                catalog.roster.find(&label).ok_or_else(|| Error::UnknownLabel(label.clone()))?,
                samples,
            )
        })
    }

    /// Runs `work` on one unchanging state of the gallery.
    pub(crate) fn read<T>(&self, work: impl FnOnce(Catalog<'_>) -> Result<T>) -> Result<T> {
        let run = || {
            let records = self.store.read()?;
            let roster = {
                let mut known = self.roster.lock().unwrap_or_else(PoisonError::into_inner);
                match known.clone().filter(|roster| roster.fingerprint == records.fingerprint()) {
                    Some(roster) => roster,
                    None => {
                        let roster = Roster::read(&*records)?;
                        roster.sweep(&self.cache);
                        known.insert(Arc::new(roster)).clone()
                    }
                }
            };
            work(Catalog {
                roster: &roster,
                records: &*records,
                cache: &self.cache,
                settings: self.settings,
            })
        };
        run().map_err(|error| name_file(error, self.path()))
    }
}

/// Says which gallery an error is about, if it is the gallery's.
fn name_file(error: Error, path: Option<&Path>) -> Error {
    match (error.cause(), path) {
        (Error::Gallery(_) | Error::Io(_) | Error::EmptyGallery, Some(path)) => error.in_file(path),
        _ => error,
    }
}

impl std::fmt::Debug for Gallery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gallery")
            .field("path", &self.path)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
