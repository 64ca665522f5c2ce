//! What a reader has to tell the user.

use std::fmt;
use std::path::PathBuf;

use crate::error::Error;

/// Everything that did not become a frame.
#[derive(Debug, Default)]
pub struct Log {
    /// Inputs that should have been readable and were not.
    pub failures: Vec<Error>,
    /// Things that were not as expected, though nothing failed.
    pub warnings: Vec<Warning>,
    /// Hidden and excluded entries, and files that are no pictures.
    pub skipped: Vec<PathBuf>,
}

/// Something that the user may not have meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Warning {
    /// A picture that was read but not used.
    LeftOut { source: String, why: LeftOut },
    /// Pictures beside the identities' folders, which belong to none of them.
    Loose { folder: PathBuf, count: usize },
    /// Folders of folders, each taken as one identity or query.
    OnlyFolders(PathBuf),
}

/// Why a picture would only harm its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum LeftOut {
    Blank,
    NearBlack,
    OutOfPlace,
}

impl Log {
    /// Threads log in any order.
    pub(super) fn sorted(mut self) -> Self {
        self.failures.sort_by_cached_key(Error::to_string);
        self.warnings.sort_by_cached_key(Warning::to_string);
        self.skipped.sort();
        self.skipped.dedup();
        self
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeftOut { source, why: LeftOut::Blank } => {
                write!(f, "left out {source}: it is one flat colour")
            }
            Self::LeftOut { source, why: LeftOut::NearBlack } => write!(
                f,
                "left out {source}: it is nearly black beside the others (--keep-all keeps it)"
            ),
            Self::LeftOut { source, why: LeftOut::OutOfPlace } => {
                write!(
                    f,
                    "left out {source}: it has another size than the others, and looks like none of them (--keep-all keeps it)"
                )
            }
            Self::Loose { folder, count } => {
                write!(
                    f,
                    "left out {} directly in {}: each identity is a sub-folder",
                    crate::text::counted(*count, "picture"),
                    folder.display()
                )
            }
            Self::OnlyFolders(folder) => {
                write!(
                    f,
                    "{} holds only folders, which were read as one thing; if each is a thing of its own, go one level down",
                    folder.display()
                )
            }
        }
    }
}
