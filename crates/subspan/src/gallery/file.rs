//! Galleries in files.

use std::path::Path;

use super::edit::copy_into;
use super::{Enrolled, Gallery};
use crate::catalog::Records;
use crate::error::{Error, GalleryFault, Result};
use crate::frame::Settings;
use crate::store::{self, Edit, SqliteStore};

impl Gallery {
    /// Opens a gallery file. Every later call uses the file that is then at `path`, so it may be replaced.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match Self::at(path.as_ref(), Settings::default())? {
            (gallery, true) => Ok(gallery),
            _ => Err(Error::from(GalleryFault::Missing).in_file(path.as_ref())),
        }
    }

    /// Creates an empty gallery file. An existing file is never replaced.
    ///
    /// ```
    /// # use subspan::{Gallery, Options};
    /// # let [ring, cross] = include!("../../examples/shapes/drawn.rs");
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("shapes.subspan");
    /// let mut gallery = Gallery::create(&path, subspan::Settings::default())?;
    /// gallery.enroll("ring", &[ring(48)])?; // each change is in the file when its call returns
    /// assert_eq!(Gallery::open(&path)?.list()?[0].label, "ring");
    /// # Ok::<(), subspan::Error>(())
    /// ```
    pub fn create(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        Self::with_settings(settings)?.save(path)
    }

    /// Copies the gallery to a new file, and returns the copy. If that fails, no file is left.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let was_absent = path.symlink_metadata().is_err();
        let (mut copy, exists) = Self::at(path, self.settings)?;
        let taken = || Error::from(GalleryFault::Exists).in_file(path);
        if exists {
            return Err(taken());
        }
        // No other program can be waiting for a file that is new, so the source may stay locked.
        let saved = self.read(|source| {
            copy.change(|edit| {
                if !edit.entries()?.is_empty() {
                    return Err(taken());
                }
                copy_whole(edit, source.records, self.path())
            })
        });
        // Opening it again undoes what was half written.
        if saved.is_err()
            && was_absent
            && Self::at(path, self.settings).is_ok_and(|(_, exists)| !exists)
        {
            // An empty file counts as no gallery, so the first error is the one to report.
            let _ = std::fs::remove_file(path);
        }
        saved.map(|()| copy)
    }

    /// Opens a gallery file, with its own settings. If there is none, the first change creates it with `settings`.
    pub fn open_or_create(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        Ok(Self::at(path.as_ref(), settings)?.0)
    }

    fn at(path: &Path, settings: Settings) -> Result<(Self, bool)> {
        settings.check()?;
        let (store, exists) =
            SqliteStore::open(path, settings).map_err(|error| error.in_file(path))?;
        let settings = store.settings();
        Ok((Self::on(Box::new(store), settings, Some(path.to_owned())), exists))
    }

    /// The bytes of a gallery file with these identities, for sending to another process.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.read(|source| {
            store::to_bytes(self.settings, |edit| copy_whole(edit, source.records, self.path()))
        })
    }

    /// A gallery in memory, from the bytes of a gallery file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (settings, source) = store::from_bytes(bytes)?;
        let mut gallery = Self::with_settings(settings)?;
        gallery.change(|edit| copy_whole(edit, &source, None))?;
        Ok(gallery)
    }
}

/// Fills an empty gallery with another's identities and calibration.
fn copy_whole(edit: &mut dyn Edit, source: &dyn Records, path: Option<&Path>) -> Result<()> {
    copy_into(edit, source, path, &mut Enrolled::default())?;
    edit.set_calibration(source.calibration())
}
