//! Galleries in files.

use std::path::Path;

use super::Gallery;
use super::edit::copy_into;
use crate::error::{Error, GalleryFault, Result};
use crate::frame::Settings;
use crate::store::{SqliteStore, Store};

impl Gallery {
    /// Opens a gallery file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match Self::at(path.as_ref(), Settings::default())? {
            (gallery, true) => Ok(gallery),
            _ => Err(Error::from(GalleryFault::Missing).in_file(path.as_ref())),
        }
    }

    /// Creates an empty gallery file. An existing file is never replaced.
    pub fn create(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let (mut gallery, exists) = Self::at(path.as_ref(), settings)?;
        if exists {
            return Err(Error::from(GalleryFault::Exists).in_file(path.as_ref()));
        }
        gallery.change(|_| Ok(()))?;
        Ok(gallery)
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
        let (mut store, _) = SqliteStore::in_memory(&[], self.settings)?;
        let mut edit = store.edit()?;
        copy_into(&mut *edit, self)?;
        edit.commit()?;
        store.to_bytes()
    }

    /// A gallery in memory, from the bytes of a gallery file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (store, true) = SqliteStore::in_memory(bytes, Settings::default())? else {
            return Err(GalleryFault::NotAGallery.into());
        };
        let settings = store.settings();
        let mut gallery = Self::with_settings(settings)?;
        gallery.merge(&[&Self::on(Box::new(store), settings, None)])?;
        Ok(gallery)
    }
}
