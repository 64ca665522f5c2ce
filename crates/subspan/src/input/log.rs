//! What a reader has to tell the user.

use std::fmt;
use std::path::{Path, PathBuf};

use super::decode::Complaint;
use crate::advice::Advice;
use crate::error::Error;
use crate::screen::LeftOut;

/// Everything that did not become a frame.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Log {
    /// Inputs that should have been readable and were not.
    pub failures: Vec<Error>,
    /// Things that were not as expected, though nothing failed.
    pub warnings: Vec<Warning>,
    /// Hidden and excluded entries, and files that are no pictures.
    pub skipped: Vec<PathBuf>,
    /// How tables were understood.
    pub remarks: Vec<Remark>,
}

/// How some files were read, where there is more than one way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The files that were read in this way.
    pub files: Vec<PathBuf>,
    /// What was done.
    pub text: String,
    /// The option that chooses another way.
    pub advice: Option<Advice>,
}

impl Remark {
    pub(crate) fn new(text: String, advice: Option<Advice>) -> Self {
        Self { files: Vec::new(), text, advice }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.files[..] {
            [] => {}
            [only] => write!(f, "{}: ", only.display())?,
            [first, others @ ..] => write!(f, "{} and {} more: ", first.display(), others.len())?,
        }
        f.write_str(&self.text)
    }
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
    /// A video whose first frames cannot be shown.
    StartsLate(PathBuf),
    /// A video with faults that ffmpeg read past.
    Untidy { video: PathBuf, message: String },
    /// Most of a run's crops are off in the same way.
    Framing(Framing),
}

/// How a run's crops usually differ from the enrolled pictures, in per cent of their side. The fit
/// goes only so far, so a large difference is understated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Framing {
    pub wider: i32,
    pub right: i32,
    pub lower: i32,
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = [
            (self.wider, "wider", "tighter"),
            (self.right, "further right", "further left"),
            (self.lower, "lower", "higher"),
        ];
        let differences = axes.iter().filter(|(percent, ..)| *percent != 0);
        let words = differences.map(|(percent, more, less)| {
            format!("{}% {}", percent.abs(), if *percent > 0 { more } else { less })
        });
        write!(
            f,
            "these crops are framed unlike the enrolled pictures: at least {}",
            words.collect::<Vec<_>>().join(" and ")
        )
    }
}

impl Warning {
    /// The option that would answer it, if there is one.
    pub fn advice(&self) -> Option<Advice> {
        match self {
            Self::LeftOut { why, .. } if *why != LeftOut::Blank => Some(Advice::KeepAll),
            Self::Framing(_) => Some(Advice::Slack),
            _ => None,
        }
    }
}

impl Log {
    /// Many tables that were read alike get one line.
    pub(crate) fn remark(&mut self, file: &Path, remark: Remark) {
        let known = self.remarks.iter().position(|known| known.text == remark.text);
        let place = known.unwrap_or_else(|| {
            self.remarks.push(remark);
            self.remarks.len() - 1
        });
        self.remarks[place].files.push(file.to_owned());
    }

    pub(crate) fn complaint(&mut self, video: &Path, complaint: Complaint) {
        self.warnings.push(match complaint {
            Complaint::StartsLate => Warning::StartsLate(video.to_owned()),
            Complaint::Untidy { message, .. } => {
                Warning::Untidy { video: video.to_owned(), message }
            }
        });
    }

    /// Threads log in any order.
    pub(super) fn sorted(mut self) -> Self {
        self.failures.sort_by_cached_key(Error::to_string);
        self.failures.dedup_by_key(|failure| failure.to_string());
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
            Self::LeftOut { source, why: LeftOut::NearBlack } => {
                write!(f, "left out {source}: it is nearly black beside the others")
            }
            Self::LeftOut { source, why: LeftOut::OutOfPlace } => {
                write!(
                    f,
                    "left out {source}: it has another size than the others, and looks like none of them"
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
            Self::Framing(framing) => framing.fmt(f),
            Self::StartsLate(video) => {
                write!(
                    f,
                    "{} starts between keyframes; it is read, and its frames are counted, from the first that can be shown",
                    video.display()
                )
            }
            Self::Untidy { video, message } => {
                write!(
                    f,
                    "{} has faulty frames, which ffmpeg read past: \"{message}\"",
                    video.display()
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
