//! Files to frames: images, video, bases, folders and tables. The command and Python share this path.
//!
//! A [`Reader`] first turns a folder or a table into [`Group`]s, then reads each as an identity or
//! a query. One bad file never stops it: the file goes into the [`Log`], and the rest is read.

pub(crate) mod cuts;
pub(crate) mod decode;
mod exclude;
mod folder;
mod layout;
pub(crate) mod live;
mod log;
mod sequence;
mod table;
pub(crate) mod tracked;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use decode::{BasisLayout, PixelOrder, parse_basis, read_basis, read_matrix};
use exclude::Exclusions;
pub use live::Tracking;
pub use log::{Framing, Log, Remark, Warning};
pub use table::{Columns, Detection, ManifestRow, Origin, parse_boxes, parse_manifest};

use crate::choices::Growing;
use crate::error::{Error, Result};
use crate::frame::{Picture, Region, Settings};
// Users find these here, beside the reader. Nothing in this module uses them.
pub use crate::jobs::{
    Annotator, Asked, Exported, MotRows, Searched, UnknownFolder, WatchOutputs, export,
};
use crate::query::Among;
pub use crate::screen::LeftOut;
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
    /// Which frame of a video or animation, counted from 0. A still picture ignores it.
    pub frame: Option<usize>,
    /// The table and the line that said so.
    pub row: Option<(Arc<Path>, u64)>,
    /// Frames of one track are too alike to test each other.
    pub track: Option<String>,
    /// The light, pose or camera.
    pub condition: Option<String>,
    /// Found in a folder, not named by the user: if it is no picture, it is passed over.
    pub found: bool,
    #[doc(hidden)]
    pub growing: Growing,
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
    /// Headers of a table that are not the usual ones.
    pub columns: Columns,
    /// Whether tables count frames and pixels from 0 or from 1. By default each is read as its kind usually is.
    pub origin: Option<Origin>,
    /// The labels that the queries which are read may be given; by default, all.
    pub among: Option<Among>,
    /// Answer a tracker's track whole, even where its id seems to jump to another thing.
    pub whole_tracks: bool,
    #[doc(hidden)]
    pub growing: Growing,
}

/// Reads identities and queries with one gallery's settings.
#[derive(Debug)]
pub struct Reader {
    pub(crate) settings: Settings,
    pub(crate) options: ReadOptions,
    exclude: Exclusions,
    log: Mutex<Log>,
}

impl Reader {
    /// A reader with an empty log.
    pub fn new(settings: Settings, options: ReadOptions) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            settings,
            exclude: Exclusions::new(&options.exclude)?,
            options,
            log: Mutex::default(),
        })
    }

    /// What was passed over, left out or unreadable since the last call, in a fixed order.
    pub fn take_log(&self) -> Log {
        std::mem::take(&mut *self.log()).sorted()
    }

    pub(crate) fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Logs a failure, and lets the run go on unless it was interrupted.
    pub(crate) fn tolerate<T>(&self, result: Result<T>) -> Result<Option<T>> {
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
