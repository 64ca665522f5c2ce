//! Reads groups as identities, as subjects to evaluate, or as sets to compare.

use super::gather::{Gather, Rest, about};
use super::rows::Event;
use super::shots::{Kept, Shot};
use crate::compare::Set;
use crate::error::{Degenerate, Error, Result};
use crate::evaluate::{Item, Subject};
use crate::frame::{Frame, Purpose};
use crate::identity::{Identity, canonical_label};
use crate::input::{Group, Location, Reader, Source, Warning};
use crate::sample::Sample;
use crate::screen::{Look, screen};
use crate::subspace::Subspace;
use crate::{limits, parallel};

enum Content<T> {
    Shots(Vec<Shot<T>>),
    Basis(Subspace),
}

/// What was cut from files for one group.
struct CutShots<T> {
    shots: Vec<Shot<T>>,
    failures: Vec<Error>,
}

impl Reader {
    /// Reads each group as an identity. Those that fail, in whole or part, are in the log.
    pub fn identities(&self, groups: &[Group<'_>]) -> Result<Vec<(String, Identity)>> {
        let read = self.read_all::<Sample>(groups, Purpose::Sample)?.into_iter().map(
            |(label, content)| match content {
                Content::Shots(shots) => {
                    (label, Identity::Samples(shots.into_iter().map(|shot| shot.kept).collect()))
                }
                Content::Basis(basis) => (label, Identity::Basis(basis)),
            },
        );
        Ok(read.collect())
    }

    /// Reads each group as a subject to evaluate on, with its tracks and conditions.
    pub fn subjects(&self, groups: &[Group<'_>]) -> Result<Vec<Subject>> {
        self.subjects_for(groups, Purpose::Sample)
    }

    /// Reads each group as one identity's crops to calibrate on. They are read as queries are.
    pub fn crops(&self, groups: &[Group<'_>]) -> Result<Vec<Subject>> {
        self.subjects_for(groups, Purpose::ExactQuery)
    }

    fn subjects_for(&self, groups: &[Group<'_>], purpose: Purpose) -> Result<Vec<Subject>> {
        let subject = |(label, content): (String, Content<Sample>)| match content {
            Content::Shots(shots) => {
                let item = |shot: Shot<Sample>| Item {
                    sample: shot.kept,
                    track: shot.track,
                    condition: shot.condition,
                };
                Ok(Subject { label, items: shots.into_iter().map(item).collect() })
            }
            Content::Basis(_) => Err(Error::invalid(
                "the identity",
                format!("{label:?}, a basis"),
                "pictures, to be evaluated",
            )),
        };
        self.read_all(groups, purpose)?.into_iter().map(subject).collect()
    }

    /// Reads one group as a set to compare or to fit.
    pub fn set(&self, group: &Group<'_>) -> Result<Set> {
        let cut = self.cut_shots::<Frame>(std::slice::from_ref(group), Purpose::Sample)?.remove(0);
        let content = self.read_group(group, Purpose::Sample, cut)?;
        match content.map(|content| self.screened(group, content, false)).transpose()? {
            Some(Content::Shots(shots)) => {
                Ok(Set::Frames(shots.into_iter().map(|shot| shot.kept).collect()))
            }
            Some(Content::Basis(basis)) => Ok(Set::Basis(basis)),
            None => {
                Err(self.log().failures.pop().unwrap_or_else(|| about(group, Error::NoPictures)))
            }
        }
    }

    fn read_all<T: Kept>(
        &self,
        groups: &[Group<'_>],
        purpose: Purpose,
    ) -> Result<Vec<(String, Content<T>)>> {
        let cut = self.cut_shots(groups, purpose)?;
        let read = parallel::map("reading", groups.iter().zip(cut), |(group, cut)| {
            let read = canonical_label(&group.name).and_then(|label| {
                Ok(self.read_group(group, purpose, cut)?.map(|content| (group, label, content)))
            });
            Ok(self.tolerate(read)?.flatten())
        })?;
        // Beside tiles of other colours, a white or black one is meant too.
        let has_tiles = read.iter().flatten().any(|(_, _, content)| {
            matches!(content, Content::Shots(shots) if shots.iter().all(|shot| shot.look.is_coloured_tile()))
        });
        let kept =
            parallel::map("reading", read.into_iter().flatten(), |(group, label, content)| {
                let kept = match purpose {
                    Purpose::Sample => {
                        self.screened(group, content, has_tiles || self.options.keep_all)
                    }
                    _ => Ok(content),
                };
                self.tolerate(kept.map(|content| (label, content)))
            })?;
        Ok(kept.into_iter().flatten().collect())
    }

    fn cut_shots<T: Kept>(
        &self,
        groups: &[Group<'_>],
        purpose: Purpose,
    ) -> Result<Vec<CutShots<T>>> {
        let mut all: Vec<_> =
            groups.iter().map(|_| CutShots { shots: Vec::new(), failures: Vec::new() }).collect();
        self.cut_rows(groups, purpose, &mut |number, event| {
            match event {
                Event::Frame(frame, origin) => all[number].shots.add(frame, origin),
                Event::Failure(error) => all[number].failures.push(error),
                Event::End => {}
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// `None` if the group has nothing, for a reason that is in the log.
    fn read_group<T: Kept>(
        &self,
        group: &Group<'_>,
        purpose: Purpose,
        CutShots { mut shots, mut failures }: CutShots<T>,
    ) -> Result<Option<Content<T>>> {
        let Rest { basis, failures: more, .. } =
            self.gather(group, purpose, &mut |more: Vec<Shot<T>>| shots.extend(more))?;
        failures.extend(more);
        shots.sort_by_key(|shot| shot.source_place);
        let has_failed = !failures.is_empty();
        self.log().failures.extend(failures);
        if let Some(basis) = basis {
            return Ok(Some(Content::Basis(basis)));
        }
        if shots.is_empty() {
            return match &group.sources[..] {
                _ if has_failed => Ok(None),
                [Source::Path(Location { path, found: true, .. })] => {
                    self.log().skipped.push(path.clone());
                    Ok(None)
                }
                _ => Err(about(group, Error::NoPictures)),
            };
        }
        limits::check("the number of pictures", shots.len(), limits::FRAMES)
            .map_err(|error| error.in_identity(&group.name))?;
        Ok(Some(Content::Shots(shots)))
    }

    /// Leaves out the pictures that would only harm the group, and logs them.
    fn screened<T: Kept>(
        &self,
        group: &Group<'_>,
        content: Content<T>,
        keeps_grey_tiles: bool,
    ) -> Result<Content<T>> {
        let Content::Shots(shots) = content else {
            return Ok(content);
        };
        let look = |shot: &Shot<T>| {
            let mut look: Look = shot.look;
            look.is_compared &= !self.options.keep_all;
            look
        };
        let verdicts =
            screen(&shots.iter().map(look).collect::<Vec<_>>(), keeps_grey_tiles, |place| {
                shots[place].kept.frame()
            });
        if verdicts.iter().all(Option::is_some) {
            return Err(about(group, Degenerate::Blank.into()));
        }
        let mut kept = Vec::new();
        for (shot, verdict) in shots.into_iter().zip(verdicts) {
            let Some(why) = verdict else {
                kept.push(shot);
                continue;
            };
            let source = if shot.is_file {
                shot.source
            } else {
                format!("{} of {:?}", shot.source, group.name)
            };
            self.log().warnings.push(Warning::LeftOut { source, why });
        }
        Ok(Content::Shots(kept))
    }
}
