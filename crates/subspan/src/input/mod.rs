//! Files to frames: images, video, bases, folders and tables. The command and Python share this path.
//!
//! A [`Reader`] first turns a folder or a table into [`Group`]s, then reads each as an identity or
//! a query. One bad file never stops it: the file goes into the [`Log`], and the rest is read.

mod ask;
mod decode;
mod export;
mod folder;
mod gather;
mod layout;
mod log;

mod screen;
mod sets;
mod table;
mod tracks;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use ask::Asked;
pub use decode::{BasisLayout, PixelOrder, parse_basis, read_basis, read_matrix};
pub use export::{Exported, export};
use globset::{Glob, GlobSet, GlobSetBuilder};
pub use log::{LeftOut, Log, Warning};
pub use table::{Columns, Detection, ManifestRow, parse_boxes, parse_manifest};

use crate::error::{Error, Result};
use crate::frame::{Picture, Region, Settings};
use crate::subspace::Subspace;

/// Where some of an identity's or a query's content comes from.
#[derive(Clone, Debug)]
pub enum Source<'a> {
    /// A file or a folder.
    Path(Location),
    /// Pixels in memory.
    Picture(Picture<'a>),
    /// A subspace in memory.
    Basis(Subspace),
}

/// An image, a video, a `.npy` basis or a folder, with what a table says of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Location {
    /// The file or folder.
    pub path: PathBuf,
    /// The part of each frame that shows the thing.
    pub region: Option<Region>,
    /// Frames of one track are too alike to test each other.
    pub track: Option<String>,
    /// The light, pose or camera.
    pub condition: Option<String>,
    /// Found in a folder, not named by the user: if it is no picture, it is passed over.
    pub found: bool,
}

impl Source<'_> {
    /// A file or folder that the user named.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::Path(Location { path: path.into(), ..Location::default() })
    }
}

/// The sources of one identity or one query.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    /// The identity's label, or the query's name.
    pub name: String,
    /// Its content.
    pub sources: Vec<Source<'a>>,
}

/// Choices about what is read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Globs of files and folders to pass over.
    pub exclude: Vec<String>,
    /// Keep near-black and out-of-place pictures.
    pub keep_all: bool,
    /// Folders inside an identity's folder are its tracks, even if it has no pictures of its own.
    pub nested: bool,
    /// The pixels of a basis saved as a `(d, D)` matrix.
    pub layout: BasisLayout,
    /// Headers of a manifest that are not the usual ones.
    pub columns: Columns,
}

/// Reads identities and queries with one gallery's settings.
#[derive(Debug)]
pub struct Reader {
    settings: Settings,
    options: ReadOptions,
    exclude: GlobSet,
    log: Mutex<Log>,
}

impl Reader {
    /// A reader with an empty log.
    pub fn new(settings: Settings, options: ReadOptions) -> Result<Self> {
        settings.check()?;
        let invalid = |error: globset::Error| {
            Error::invalid(
                "the pattern to exclude",
                format!("{:?}", error.glob().unwrap_or_default()),
                format!("a glob ({})", error.kind()),
            )
        };
        let mut globs = GlobSetBuilder::new();
        for pattern in &options.exclude {
            let pattern = pattern.trim_end_matches('/');
            globs
                .add(Glob::new(pattern).map_err(invalid)?)
                .add(Glob::new(&format!("**/{pattern}")).map_err(invalid)?);
        }
        Ok(Self {
            settings,
            exclude: globs.build().map_err(invalid)?,
            options,
            log: Mutex::default(),
        })
    }

    /// What was passed over, left out or unreadable since the last call, in a fixed order.
    pub fn take_log(&self) -> Log {
        std::mem::take(&mut *self.log()).sorted()
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Logs a failure, and lets the run go on unless it was interrupted.
    fn tolerate<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) => {
                self.log().failures.push(error);
                Ok(None)
            }
        }
    }
}
