//! Reads the sources of one group into frames.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::decode::{Format, Opened, has_picture_extension, read_basis};
use super::{Group, Location, Reader, Source};
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture};
use crate::subspace::Subspace;
use crate::{limits, parallel};

/// Files read in parallel before their frames are handed on. It bounds the memory of a long folder.
const FILES_AT_ONCE: usize = 256;

/// Gathers the frames of one source, given with the bits of a value. It is dropped if the source fails.
pub(super) trait Gather: Default + Send {
    fn add(&mut self, frame: Frame, depth: usize, origin: Origin<'_>);
}

/// The file that a frame came from, or its place among the pictures in memory.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    File(&'a Location),
    Memory(usize),
}

/// The frames cut from files that hold several boxes, so that each file is decoded once.
pub(super) type Crops<'a> = HashMap<(&'a Path, [u64; 4]), Vec<(Frame, usize)>>;

enum Part<'a> {
    File(Location),
    Picture(usize, &'a Picture<'a>),
}

impl Part<'_> {
    fn inner_folder(&self) -> Option<&str> {
        match self {
            Self::File(file) if file.found => file.track.as_deref(),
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
    /// Reads every source, and passes the frames of each to `take`, in order.
    pub(super) fn gather<G: Gather>(
        &self,
        group: &Group<'_>,
        crops: &Crops<'_>,
        take: &mut dyn FnMut(G),
    ) -> Result<Rest> {
        let (mut rest, mut parts) = (Rest::default(), Vec::new());
        for (place, source) in group.sources.iter().enumerate() {
            match source {
                Source::Picture(picture) => parts.push(Part::Picture(place, picture)),
                Source::Path(location) => match self.files(location) {
                    Ok(files) => parts.extend(files.into_iter().map(Part::File)),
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
            let read = |part| Ok(self.read_part::<G>(part, crops));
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

    fn read_part<G: Gather>(&self, part: &Part<'_>, crops: &Crops<'_>) -> Result<Found<G>> {
        let mut frames = G::default();
        let file = match part {
            Part::File(file) => file,
            Part::Picture(place, picture) => {
                frames.add(self.settings.frame(picture), picture.depth(), Origin::Memory(*place));
                return Ok(Found::Frames(frames));
            }
        };
        if let Some(cut) = crop_key(file).and_then(|key| crops.get(&key)) {
            cut.iter()
                .for_each(|(frame, depth)| frames.add(frame.clone(), *depth, Origin::File(file)));
            return Ok(Found::Frames(frames));
        }
        let opened = Opened::new(&file.path);
        let is_other = opened
            .as_ref()
            .map_or_else(|_| !file.path.exists(), |opened| opened.format == Format::Other);
        if is_other && file.found && !has_picture_extension(&file.path) {
            self.log().skipped.push(file.path.clone());
            return Ok(Found::Nothing);
        }
        let read = opened.and_then(|opened| {
            if opened.format == Format::Basis {
                return Ok(Found::Basis(file.path.clone()));
            }
            opened.decode(&mut |picture| {
                frames.add(self.frame_at(&picture, file)?, picture.depth(), Origin::File(file));
                Ok(())
            })?;
            Ok(Found::Frames(frames))
        });
        read.map_err(|error| error.in_file(&file.path))
    }

    fn frame_at(&self, picture: &Picture<'_>, location: &Location) -> Result<Frame> {
        Ok(match location.region {
            Some(region) => self.settings.frame(&picture.cropped(region)?),
            None => self.settings.frame(picture),
        })
    }

    /// Cuts the boxes of files that have several. What fails here fails again, and is reported, when it is read alone.
    pub(super) fn crops<'a>(&self, groups: &'a [Group<'_>]) -> Result<Crops<'a>> {
        let mut by_file: HashMap<&Path, Vec<&Location>> = HashMap::new();
        for source in groups.iter().flat_map(|group| &group.sources) {
            if let Source::Path(location @ Location { region: Some(_), .. }) = source {
                by_file.entry(&location.path).or_default().push(location);
            }
        }
        let cut = parallel::map(
            "cutting boxes",
            by_file.into_iter().filter(|(_, boxes)| boxes.len() > 1),
            |(path, boxes)| {
                let mut frames = vec![Vec::new(); boxes.len()];
                let mut cut = |picture: Picture<'_>| {
                    boxes.iter().zip(&mut frames).for_each(|(location, frames)| {
                        frames.extend(
                            self.frame_at(&picture, location).map(|frame| (frame, picture.depth())),
                        )
                    });
                    Ok(())
                };
                let is_whole = Opened::new(path).and_then(|opened| opened.decode(&mut cut)).is_ok();
                Ok(boxes
                    .into_iter()
                    .filter_map(crop_key)
                    .zip(frames)
                    .filter(|(_, frames)| is_whole && !frames.is_empty())
                    .collect::<Vec<_>>())
            },
        )?;
        Ok(cut.into_iter().flatten().collect())
    }
}

fn crop_key(location: &Location) -> Option<(&Path, [u64; 4])> {
    location.region.map(|region| {
        (&*location.path, [region.left, region.top, region.width, region.height].map(f64::to_bits))
    })
}

/// Names a group's only path in an error, or else the group.
pub(super) fn about(group: &Group<'_>, error: Error) -> Error {
    match &group.sources[..] {
        [Source::Path(location)] => error.in_file(&location.path),
        _ if group.name.is_empty() => error,
        _ => error.in_identity(&group.name),
    }
}
