//! Cuts boxes and single frames out of files. Each file is decoded once, and each cut is handed on as
//! it is made, so memory does not grow with their number.

use std::path::PathBuf;
use std::sync::Arc;

use super::Reader;
use super::decode::{Format, Opened, is_pipe};
use crate::error::{Error, Result};
use crate::frame::{Frame, Picture, Purpose, Region};
use crate::parallel;
use crate::shape::Size;

/// Cuts that are made in parallel before they are handed on: 12 MB at the usual detail.
const CUTS_AT_ONCE: usize = 256;
/// Fewer cuts from one picture are not worth waking another thread for.
const CUTS_WORTH_THREADS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Area {
    Whole,
    Pixels(Region),
    /// In fractions of the picture's sides.
    Fractions(Region),
}

#[derive(Clone, Copy)]
pub(crate) struct Cut {
    /// The caller's number for it.
    pub tag: usize,
    /// The one frame to cut from, counted from 0; or else all.
    pub frame: Option<usize>,
    pub area: Area,
}

/// A file, and what to cut from it.
pub(crate) struct Reel {
    pub path: PathBuf,
    pub cuts: Vec<Cut>,
}

/// What comes of a cut: frames and misses, and then its end.
pub(crate) enum Piece {
    /// With its place in the file, unless that is a still picture, and the size of its whole picture.
    Frame(Frame, Option<usize>, Size),
    BadBox(Error),
    /// The file has only so many frames.
    PastEnd(usize),
    BadFile(Error),
    End,
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, Piece) -> Result<()>;

enum FirstLook {
    /// A still picture, and all that came of it.
    Done(Vec<(usize, Piece)>),
    /// A still picture with too many cuts to hold.
    Crowded,
    SeveralFrames,
}

impl Reader {
    /// Makes every cut, file by file. In a still picture, a cut's frame is ignored: it says where
    /// in some video the picture came from.
    pub(crate) fn cut_all(
        &self,
        mut reels: &mut [Reel],
        purpose: Purpose,
        take: Take<'_>,
    ) -> Result<()> {
        while !reels.is_empty() {
            let mut cuts = 0;
            let fitting = reels.iter().take_while(|reel| {
                cuts += reel.cuts.len();
                cuts <= CUTS_AT_ONCE
            });
            let round;
            (round, reels) = {
                let count = fitting.count().max(1);
                reels.split_at_mut(count)
            };
            let looks = parallel::map("reading", &*round, |reel| self.look_at(reel, purpose))?;
            for (reel, look) in round.iter_mut().zip(looks) {
                match look {
                    FirstLook::Done(pieces) => {
                        pieces.into_iter().try_for_each(|(tag, piece)| take(tag, piece))?
                    }
                    FirstLook::Crowded => {
                        reel.cuts.iter_mut().for_each(|cut| cut.frame = Some(0));
                        self.cut_stream(reel, purpose, &mut |tag, piece| match piece {
                            Piece::Frame(frame, _, size) => {
                                take(tag, Piece::Frame(frame, None, size))
                            }
                            other => take(tag, other),
                        })?;
                    }
                    FirstLook::SeveralFrames => self.cut_stream(reel, purpose, take)?,
                }
            }
        }
        Ok(())
    }

    fn look_at(&self, reel: &Reel, purpose: Purpose) -> Result<FirstLook> {
        if is_pipe(&reel.path) {
            return Ok(FirstLook::SeveralFrames);
        }
        let mut look = None;
        let decoded = Opened::new(&reel.path).and_then(|opened| {
            if opened.format == Format::Video {
                look = Some(FirstLook::SeveralFrames);
                return Ok(None);
            }
            opened.decode(&mut |picture| {
                let pieces = |cut: &Cut| {
                    [(cut.tag, self.cut(&picture, cut, None, purpose)), (cut.tag, Piece::End)]
                };
                look = Some(match look {
                    Some(_) => FirstLook::SeveralFrames,
                    None if reel.cuts.len() > CUTS_AT_ONCE => FirstLook::Crowded,
                    None => FirstLook::Done(reel.cuts.iter().flat_map(pieces).collect()),
                });
                // There is no need to see more.
                if matches!(look, Some(FirstLook::SeveralFrames)) {
                    Err(Error::Interrupted)
                } else {
                    Ok(())
                }
            })
        });
        match (look, decoded) {
            (Some(FirstLook::SeveralFrames), _) => Ok(FirstLook::SeveralFrames),
            (_, Err(Error::Interrupted)) => Err(Error::Interrupted),
            (Some(look), Ok(_)) => Ok(look),
            (_, decoded) => {
                let fault =
                    Arc::new(decoded.err().unwrap_or(Error::NoPictures).in_file(&reel.path));
                let pieces = |cut: &Cut| {
                    [(cut.tag, Piece::BadFile(Error::Shared(fault.clone()))), (cut.tag, Piece::End)]
                };
                Ok(FirstLook::Done(reel.cuts.iter().flat_map(pieces).collect()))
            }
        }
    }

    /// Makes the cuts of one file as its frames pass. Those on one frame keep their order.
    pub(crate) fn cut_stream(
        &self,
        reel: &mut Reel,
        purpose: Purpose,
        take: Take<'_>,
    ) -> Result<()> {
        reel.cuts.sort_by_key(|cut| cut.frame);
        let (on_all, mut pending) =
            reel.cuts.split_at(reel.cuts.partition_point(|cut| cut.frame.is_none()));
        let mut frames = 0;
        let mut taken = Ok(());
        let mut on_picture = |picture: Picture<'_>| {
            let due;
            (due, pending) =
                pending.split_at(pending.partition_point(|cut| cut.frame == Some(frames)));
            let mut batches = on_all.chunks(CUTS_AT_ONCE).chain(due.chunks(CUTS_AT_ONCE));
            taken =
                batches.try_for_each(|cuts| self.hand_on(&picture, cuts, frames, purpose, take));
            frames += 1;
            // A fault of the gallery or the output stops the video, but is not the video's.
            if taken.is_ok() { Ok(()) } else { Err(Error::Interrupted) }
        };
        let decoded = Opened::new(&reel.path).and_then(|opened| opened.decode(&mut on_picture));
        taken?;
        let fault = match decoded {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Ok(Some(complaint))
                if on_all.len() < reel.cuts.len()
                    && let Some(fault) = complaint.miscount() =>
            {
                Some(fault)
            }
            Ok(complaint) => {
                complaint
                    .into_iter()
                    .for_each(|complaint| self.log().complaint(&reel.path, complaint));
                None
            }
            Err(error) => Some(error),
        };
        let fault = fault.map(|fault| Arc::new(fault.in_file(&reel.path)));
        for cut in on_all.iter().chain(pending) {
            match &fault {
                Some(fault) => take(cut.tag, Piece::BadFile(Error::Shared(fault.clone())))?,
                None if cut.frame.is_some() => take(cut.tag, Piece::PastEnd(frames))?,
                None => {}
            }
            take(cut.tag, Piece::End)?;
        }
        let is_unreported = on_all.is_empty() && pending.is_empty();
        self.log().failures.extend(fault.filter(|_| is_unreported).map(Error::Shared));
        Ok(())
    }

    fn hand_on(
        &self,
        picture: &Picture<'_>,
        cuts: &[Cut],
        place: usize,
        purpose: Purpose,
        take: Take<'_>,
    ) -> Result<()> {
        let cut = |cut: &Cut| Ok(self.cut(picture, cut, Some(place), purpose));
        let pieces = if cuts.len() < CUTS_WORTH_THREADS {
            cuts.iter().map(cut).collect()
        } else {
            parallel::map("cutting boxes", cuts, cut)
        };
        for (cut, piece) in cuts.iter().zip(pieces?) {
            take(cut.tag, piece)?;
            if cut.frame.is_some() {
                take(cut.tag, Piece::End)?;
            }
        }
        Ok(())
    }

    fn cut(
        &self,
        picture: &Picture<'_>,
        cut: &Cut,
        place: Option<usize>,
        purpose: Purpose,
    ) -> Piece {
        let boxed = match cut.area {
            Area::Whole => Ok(picture.borrowed()),
            Area::Pixels(region) => picture.borrowed().with_box(region),
            Area::Fractions(region) => {
                picture.borrowed().with_box(region.of_fractions(picture.size()))
            }
        };
        boxed.map_or_else(Piece::BadBox, |boxed| {
            Piece::Frame(self.settings.read(&boxed, purpose), place, picture.size())
        })
    }
}
