//! Everything that can go wrong, with the values needed to put it right.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::advice::Advice;

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum Error {
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error("line {line}: {cause}")]
    OnLine { line: u64, cause: Box<Error> },
    #[error("identity {label:?}: {cause}")]
    InIdentity { label: String, cause: Box<Error> },
    /// One fault that several queries have in common.
    #[error(transparent)]
    Shared(std::sync::Arc<Error>),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    File(#[from] FileFault),
    #[error(transparent)]
    Table(#[from] TableFault),
    #[error(transparent)]
    Gallery(#[from] GalleryFault),
    #[error(transparent)]
    Degenerate(#[from] Degenerate),
    #[error("{what} is {value}, but must be {allowed}")]
    Invalid { what: &'static str, value: String, allowed: String },
    #[error("{what} is {value}, past the limit of {limit}")]
    PastLimit { what: &'static str, value: u64, limit: u64 },
    #[error("the values include NaN or infinity")]
    NotFinite,
    #[error("there are no pictures")]
    NoPictures,
    #[error("the gallery has no identities; enrol some first")]
    EmptyGallery,
    #[error(
        "none of the crops shows an enrolled identity; each needs the label that the gallery has for it"
    )]
    NoKnownCrops,
    #[error("the gallery has no identity {0:?}")]
    UnknownLabel(String),
    #[error("the gallery has no picture with the ID {0:?}; an ID changes with its label")]
    UnknownSample(String),
    #[error("the gallery already has an identity {0:?}")]
    LabelTaken(String),
    #[error("method {0} needs pictures, and this is only a basis; use hallucinate, naive or msm")]
    NeedsPictures(&'static str),
    #[error("a basis cannot be joined with pictures or with another basis")]
    BasisNotAlone,
    #[error("interrupted; nothing was changed")]
    Interrupted,
}

/// What is wrong with an image, video, basis or folder.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FileFault {
    #[error("the file is empty")]
    Empty,
    #[error("the file is cut short (it ends after {0} bytes)")]
    CutShort(usize),
    #[error("this is not an image, a video or a .npy basis")]
    NotAnImage,
    #[error("{0} is not supported; convert it first, for example with `magick FILE out.png`")]
    Unsupported(String),
    #[error("this {format} file is damaged: {detail}")]
    Damaged { format: &'static str, detail: String },
    #[error(
        "reading video needs ffmpeg 5.1 or later on the PATH; install it, or pass the frames as a folder of images"
    )]
    NoFfmpeg,
    #[error("the name is not valid Unicode, so it cannot be a label; rename it")]
    NameNotUnicode,
    #[error("a {rows}×{cols} matrix does not say how its pixels are laid out")]
    BasisLayoutUnknown { rows: usize, cols: usize },
    #[error("there are no sub-folders with pictures here")]
    NoSubFolders,
    #[error("this looks one level too high, as its folders hold only other folders; you probably meant {}", .0.display())]
    TooHigh(PathBuf),
    #[error("a box is on frame {wanted}, but there are only {frames} frames")]
    BoxPastEnd { wanted: usize, frames: usize },
    #[error("its frame is past the end of {}, which has only {frames} frames", file.display())]
    FramePastEnd { file: PathBuf, frames: usize },
    #[error(
        "a box is on frame {wanted}, but no picture has the number {number}; they run from {first} to {last}"
    )]
    NoSuchFrame { wanted: usize, number: usize, first: usize, last: usize },
    #[error("a box is on frame {0}, which has no picture")]
    NoPictureFor(usize),
    #[error("{} and {} have the same frame number; exclude one", .0.display(), .1.display())]
    SameFrameNumber(PathBuf, PathBuf),
    #[error("the box is {size}, far larger than the {picture} picture")]
    BoxTooLarge { size: crate::Size, picture: crate::Size },
    #[error(
        "an array of shape {0:?} is a picture, and a .npy file is read as a basis; save it as PNG or TIFF, or pass the array itself"
    )]
    PictureAsBasis(Vec<usize>),
    #[error("the box lies wholly outside the {0} picture")]
    BoxOutside(crate::Size),
    #[error("the folder is not empty; choose a new one, so that nothing is overwritten")]
    FolderNotEmpty,
    #[error("it exists already; remove it or choose another name, so that nothing is overwritten")]
    InTheWay,
    #[error(
        "no frame could be read from the pipe ({0}); some formats, such as most MP4 files, can only be read as files"
    )]
    NotStreamable(String),
    #[error("ffmpeg could not write the video")]
    VideoNotWritten,
}

/// What is wrong with a manifest or a box file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TableFault {
    #[error("this is not UTF-8 text; save it as \"CSV UTF-8\"")]
    NotText,
    #[error("the table has no rows")]
    NoRows,
    #[error("no {role} column is among the headers {headers:?}")]
    MissingColumn { role: &'static str, headers: Vec<String> },
    #[error("the headers {headers:?} could each be the {role}")]
    AmbiguousColumn { role: &'static str, headers: Vec<String> },
    #[error("the headers {0:?} leave it unclear how the box is given")]
    UnclearBox(Vec<String>),
    #[error(
        "the row has {found} cells where {expected} are expected; quote any cell that holds the separator"
    )]
    CellCount { found: usize, expected: String },
    #[error("the {0} is missing")]
    MissingCell(&'static str),
    #[error("this row of data stands above the header")]
    AboveHeader,
    #[error(
        "no file of boxes here is named after {0}, as Ultralytics names them: STEM.txt for a picture, STEM_FRAME.txt for a video"
    )]
    NoLabelFiles(String),
    #[error("a quote is opened and not closed")]
    OpenQuote,
    #[error(
        "a box on frame {frame} comes after frame {after} or its end; a pipe must give them in order, as must a file that marks the ends of frames"
    )]
    OutOfOrder { frame: usize, after: usize },
    #[error(
        "no box has a track id; run a tracker on them first, or use `identify` for single boxes"
    )]
    NoTracks,
    #[error("track {0} has no box in the picture")]
    NoSuchTrack(i64),
}

/// What is wrong with a gallery file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum GalleryFault {
    #[error("there is no such gallery; `enroll` creates one")]
    Missing,
    #[error("the file was replaced or deleted while it was being changed; nothing was changed")]
    Replaced,
    #[error("the gallery has a setting {0:?} that this release does not know; upgrade subspan")]
    NewerSetting(String),
    #[error("the file was replaced by a gallery with other settings ({0}); open it again")]
    SettingsChanged(String),
    #[error("the file already exists; open it instead")]
    Exists,
    #[error("this is not a subspan gallery; it was left untouched")]
    NotAGallery,
    #[error(
        "the gallery has format {found}, and this release reads up to {supported}; upgrade subspan"
    )]
    Newer { found: i64, supported: i64 },
    #[error("the gallery is damaged or cut short ({0}); restore it from a copy, or enrol again")]
    Damaged(String),
    #[error("another program has kept the gallery locked for too long; nothing was changed")]
    Busy,
    #[error("the gallery or its folder is read-only; nothing was changed")]
    ReadOnly,
    #[error("the disk is full; nothing was changed")]
    DiskFull,
    #[error("the gallery could not be read or written ({0}); nothing was changed")]
    Storage(String),
    #[error(
        "they were removed, but traces may stay in the file, as its unused space could not be cleared ({0})"
    )]
    NotCompacted(String),
    #[error(
        "the gallery's settings ({stored}) differ from those given ({given}); settings are fixed when a gallery is created"
    )]
    OtherSettings { stored: String, given: String },
}

/// Input for which a subspace method has no meaningful answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Degenerate {
    #[error(
        "centring leaves no subspace, as there is only one distinct frame; add frames or do not centre"
    )]
    NoVariation,
    #[error("every value is zero, so there is no subspace")]
    AllZero,
    #[error("the set is blank: every frame is one flat colour")]
    Blank,
    #[error("at {0} every two subspaces overlap; use larger images")]
    TooFewPixels(crate::Size),
    #[error(
        "shrinking to {0} erases a direction of the reference, so `hallucinate` would score 1 for any query; use `msm` or a lower rank"
    )]
    ErasedDirection(crate::Size),
    #[error("the projection matrix does not have full row rank")]
    DependentRows,
    #[error("a matrix decomposition did not converge")]
    NoConvergence,
}

impl Error {
    /// An argument outside its allowed values.
    pub fn invalid(what: &'static str, value: impl Display, allowed: impl Display) -> Self {
        Self::Invalid { what, value: value.to_string(), allowed: allowed.to_string() }
    }

    /// The error without the file, line or identity that it happened in.
    pub fn cause(&self) -> &Self {
        match self {
            Self::InFile { cause, .. }
            | Self::OnLine { cause, .. }
            | Self::InIdentity { cause, .. } => cause.cause(),
            Self::Shared(cause) => cause.cause(),
            other => other,
        }
    }

    /// The option that would put it right, if there is one.
    pub fn advice(&self) -> Option<Advice> {
        Some(match self.cause() {
            Self::File(FileFault::BasisLayoutUnknown { .. }) => Advice::BasisLayout,
            Self::File(FileFault::NoSubFolders) => Advice::LabelOrEach,
            Self::File(FileFault::TooHigh(_)) => Advice::Nested,
            Self::File(FileFault::NoSuchFrame { number, first, .. }) if number < first => {
                Advice::FirstFrame
            }
            Self::Table(
                TableFault::MissingColumn { role, .. } | TableFault::AmbiguousColumn { role, .. },
            ) => Advice::Column(role),
            Self::Table(TableFault::UnclearBox(_)) => Advice::BoxColumns,
            _ => return None,
        })
    }

    /// Names the file that the error is about, unless one is named already.
    pub fn in_file(self, path: &Path) -> Self {
        match self {
            Self::InFile { .. } | Self::Shared(_) | Self::Interrupted => self,
            cause => Self::InFile { path: path.to_owned(), cause: Box::new(cause) },
        }
    }

    #[cfg(feature = "input")]
    pub(crate) fn on_line(self, line: u64) -> Self {
        Self::OnLine { line, cause: Box::new(self) }
    }

    pub(crate) fn in_identity(self, label: &str) -> Self {
        match self {
            Self::InFile { .. } | Self::Shared(_) | Self::Interrupted => self,
            cause => Self::InIdentity { label: label.to_owned(), cause: Box::new(cause) },
        }
    }
}

/// Gives a fieldless enum its names: `ALL`, `name`, `Display` and `FromStr`.
macro_rules! named {
    ($type:ident, $what:literal, $($variant:ident = $name:literal),+ $(,)?) => {
        impl $type {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name used on the command line, in JSON and in Python.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(text));
                let allowed = || format!("one of {}", [$($name),+].join(", "));
                found.copied().ok_or_else(|| $crate::Error::invalid($what, format!("{text:?}"), allowed()))
            }
        }

        $crate::choices::textual!($type, [$($name),+]);
    };
}
pub(crate) use named;
