//! Reads the sources of one group into frames.

use std::collections::HashSet;
use std::path::PathBuf;

use super::keepsake;
use super::rows::is_cut;
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture, Purpose};
use crate::input::decode::{Format, Opened, has_picture_extension, read_basis};
use crate::input::{Group, Location, Reader, Source};
use crate::sample::Sample;
use crate::subspace::Subspace;
use crate::{limits, parallel};

/// Files read in parallel before their frames are handed on. It bounds the memory of a long folder.
const FILES_AT_ONCE: usize = 256;

/// Gathers the frames of one source. It is dropped if the source fails.
pub(super) trait Gather: Default + Send {
    fn add(&mut self, frame: Frame, origin: Origin<'_>);

    /// Adds a picture that a gallery exported.
    fn add_sample(&mut self, sample: Sample, origin: Origin<'_>) {
        self.add(sample.frame(), origin);
    }
}

/// Where a frame came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    /// The place of its source in the group.
    pub source: usize,
    /// `None` for a picture in memory.
    pub file: Option<&'a Location>,
    /// Its place in a file of several frames.
    pub frame: Option<usize>,
}

/// A file or a picture, with the place of its source.
enum Part<'a> {
    File(usize, Location),
    Picture(usize, &'a Picture<'a>),
}

impl Part<'_> {
    fn inner_folder(&self) -> Option<&str> {
        match self {
            Self::File(_, file) if file.found => file.track.as_deref(),
            _ => None,
        }
    }
}

enum Found<G> {
    Frames(G),
    Basis(PathBuf),
    Nothing,
}

/// What reading a group leaves, besides the frames that were handed on.
#[derive(Default)]
pub(super) struct Rest {
    pub basis: Option<Subspace>,
    pub failures: Vec<Error>,
    /// Whether its pictures all lie in two or more inner folders.
    pub has_only_folders: bool,
}

impl Reader {
    /// Reads every source that is not cut from a file, and passes the frames of each to `take`, in order.
    pub(super) fn gather<G: Gather>(
        &self,
        group: &Group<'_>,
        purpose: Purpose,
        take: &mut dyn FnMut(G),
    ) -> Result<Rest> {
        let (mut rest, mut parts) = (Rest::default(), Vec::new());
        for (place, source) in group.sources.iter().enumerate() {
            match source {
                Source::Picture(picture) => parts.push(Part::Picture(place, picture)),
                Source::Path(location) if is_cut(location) => {}
                Source::Path(location) => match self.files(location) {
                    Ok(files) => {
                        parts.extend(files.into_iter().map(|file| Part::File(place, file)))
                    }
                    Err(error) => rest.failures.push(error),
                },
                Source::Basis(basis) if group.sources.len() == 1 => {
                    rest.basis = Some(basis.clone())
                }
                Source::Basis(_) => return Err(about(group, Error::BasisNotAlone)),
            }
        }
        limits::check("the number of files", parts.len(), limits::FRAMES)
            .map_err(|error| about(group, error))?;
        let (mut bases, mut tracks) = (Vec::new(), HashSet::new());
        for parts in parts.chunks(FILES_AT_ONCE) {
            let is_light = |part: &Part<'_>| matches!(part, Part::Picture(_, picture) if picture.size().pixels() <= 1024);
            let read = |part| Ok(self.read_part::<G>(part, purpose));
            // Handing a few tiny pictures to other threads takes longer than reading them.
            let found = if parts.len() <= 32 && parts.iter().all(is_light) {
                parts.iter().map(read).collect()
            } else {
                parallel::map("reading", parts, read)
            };
            for (part, found) in parts.iter().zip(found?) {
                match found {
                    Ok(Found::Frames(frames)) => {
                        tracks.insert(part.inner_folder());
                        take(frames);
                    }
                    Ok(Found::Basis(path)) => bases.push(path),
                    Ok(Found::Nothing) => {}
                    Err(Error::Interrupted) => return Err(Error::Interrupted),
                    Err(error) => rest.failures.push(error),
                }
            }
        }
        let has_frames = !tracks.is_empty();
        rest.has_only_folders = tracks.len() > 1 && !tracks.contains(&None);
        let is_named = |path: &PathBuf| {
            group
                .sources
                .iter()
                .any(|source| matches!(source, Source::Path(named) if named.path == *path))
        };
        match &bases[..] {
            [] => {}
            [path] if !has_frames => rest.basis = Some(read_basis(path, self.options.layout)?),
            // Arrays that merely lie among pictures are some other program's data.
            _ if has_frames && !bases.iter().any(is_named) => self.log().skipped.extend(bases),
            _ => return Err(about(group, Error::BasisNotAlone)),
        }
        Ok(rest)
    }

    fn read_part<G: Gather>(&self, part: &Part<'_>, purpose: Purpose) -> Result<Found<G>> {
        let mut frames = G::default();
        let (source, file) = match *part {
            Part::File(source, ref file) => (source, file),
            Part::Picture(source, picture) => {
                frames.add(
                    self.settings.read(picture, purpose),
                    Origin { source, file: None, frame: None },
                );
                return Ok(Found::Frames(frames));
            }
        };
        let mut origin = Origin { source, file: Some(file), frame: None };
        let opened = Opened::new(&file.path);
        let is_other = opened
            .as_ref()
            .map_or_else(|_| !file.path.exists(), |opened| opened.format == Format::Other);
        if is_other && file.found && !has_picture_extension(&file.path) {
            self.log().skipped.push(file.path.clone());
            return Ok(Found::Nothing);
        }
        let read = opened.and_then(|mut opened| {
            if opened.format == Format::Basis {
                return Ok(Found::Basis(file.path.clone()));
            }
            if let Some(sample) = keepsake::find(&mut opened, &self.settings)? {
                frames.add_sample(sample, origin);
                return Ok(Found::Frames(frames));
            }
            let complaint = opened.decode(&mut |picture| {
                frames.add(self.settings.read(&picture, purpose), origin);
                origin.frame = Some(origin.frame.unwrap_or(0) + 1);
                Ok(())
            })?;
            complaint.into_iter().for_each(|complaint| self.log().complaint(&file.path, complaint));
            Ok(Found::Frames(frames))
        });
        read.map_err(|error| error.in_file(&file.path))
    }
}

/// Names a group's only path in an error, or else the group.
pub(super) fn about(group: &Group<'_>, error: Error) -> Error {
    match &group.sources[..] {
        [Source::Path(location)] => error.in_file(&location.path),
        _ if group.name.is_empty() => error,
        _ => error.in_identity(&group.name),
    }
}
