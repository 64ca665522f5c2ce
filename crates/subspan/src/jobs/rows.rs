//! A manifest's rows that name a box or a frame, and so may share their file with many others.

use std::collections::HashMap;
use std::path::PathBuf;

use super::gather::Origin;
use crate::error::{Error, FileFault, Result};
use crate::frame::{Frame, Purpose};
use crate::input::cuts::{Area, Cut, Piece, Reel};
use crate::input::{Group, Location, Reader, Source};

pub(super) fn is_cut(location: &Location) -> bool {
    location.region.is_some() || location.frame.is_some()
}

pub(super) fn has_cuts(group: &Group<'_>) -> bool {
    group.sources.iter().any(|source| matches!(source, Source::Path(location) if is_cut(location)))
}

/// What comes of a group's rows.
pub(super) enum Event<'a> {
    Frame(Frame, Origin<'a>),
    Failure(Error),
    /// The group has no more.
    End,
}

struct Row {
    group: usize,
    source: usize,
    location: Location,
}

impl Reader {
    /// Makes the cuts of all groups, file by file, and passes them on with the number of their group.
    pub(super) fn cut_rows(
        &self,
        groups: &[Group<'_>],
        purpose: Purpose,
        take: &mut dyn FnMut(usize, Event<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut rows = Vec::new();
        let mut rows_left = vec![0usize; groups.len()];
        for (number, group) in groups.iter().enumerate().filter(|(_, group)| has_cuts(group)) {
            for (source, location) in group.sources.iter().enumerate() {
                match location {
                    Source::Path(location) if is_cut(location) => match self.files(location) {
                        Ok(mut files) => {
                            files.retain(|file| !file.found || self.is_content(&file.path));
                            rows_left[number] += files.len();
                            rows.extend(files.into_iter().map(|location| Row {
                                group: number,
                                source,
                                location,
                            }));
                        }
                        Err(error) => take(number, Event::Failure(error))?,
                    },
                    _ => {}
                }
            }
            if rows_left[number] == 0 {
                take(number, Event::End)?;
            }
        }
        self.cut_all(&mut reels(&rows), purpose, &mut |tag, piece| {
            let Row { group, source, ref location } = rows[tag];
            let about_row = |error: Error| match &location.row {
                Some((table, line)) => error.on_line(*line).in_file(table),
                None => error.in_file(&location.path),
            };
            let event = match piece {
                Piece::Frame(cut, frame, _) => {
                    Event::Frame(cut, Origin { source, file: Some(location), frame })
                }
                Piece::BadBox(error) => Event::Failure(about_row(error)),
                Piece::PastEnd(frames) => Event::Failure(about_row(
                    FileFault::FramePastEnd { file: location.path.clone(), frames }.into(),
                )),
                Piece::BadFile(error) => Event::Failure(error),
                Piece::End => {
                    rows_left[group] -= 1;
                    return if rows_left[group] == 0 { take(group, Event::End) } else { Ok(()) };
                }
            };
            take(group, event)
        })
    }
}

/// The rows by file, in the order in which files first appear.
fn reels(rows: &[Row]) -> Vec<Reel> {
    let mut reels: Vec<Reel> = Vec::new();
    let mut places: HashMap<&PathBuf, usize> = HashMap::new();
    for (tag, Row { location, .. }) in rows.iter().enumerate() {
        let place = *places.entry(&location.path).or_insert_with(|| {
            reels.push(Reel { path: location.path.clone(), cuts: Vec::new() });
            reels.len() - 1
        });
        let area = location.region.map_or(Area::Whole, Area::Pixels);
        reels[place].cuts.push(Cut { tag, frame: location.frame, area });
    }
    reels
}
