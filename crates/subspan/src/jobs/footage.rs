//! An identity's pictures, taken from tracks of a video.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use crate::error::{Degenerate, Error, Result, TableFault};
use crate::frame::Purpose;
use crate::identity::Identity;
use crate::input::live::Moment;
use crate::input::{Reader, Tracking};
use crate::sample::Sample;
use crate::screen::{Look, screened};
use crate::watch::edge::{EdgeWatch, View};
use crate::watch::scene::Scene;

/// A track gives at most so many pictures, and if it is long, at least half as many. Neighbouring frames add little.
const MOST_PICTURES: usize = 32;

/// Evenly spaced frames of a track whose length is not known yet.
#[derive(Default)]
struct Spread {
    kept: Vec<(Look, Sample)>,
    offered: usize,
    halvings: u32,
}

impl Spread {
    fn offer(&mut self, read: impl FnOnce() -> Result<(Look, Sample)>) -> Result<()> {
        if self.offered.is_multiple_of(1 << self.halvings) {
            self.kept.push(read()?);
        }
        self.offered += 1;
        if self.kept.len() > MOST_PICTURES {
            self.kept = self.kept.drain(..).step_by(2).collect();
            self.halvings += 1;
        }
        Ok(())
    }
}

/// A track's partial views serve only if it has no others.
#[derive(Default)]
struct Gathered {
    edge: EdgeWatch,
    whole: Spread,
    partial: Spread,
}

impl Reader {
    /// Reads some `tracks` of a video as one identity: frames from all along each, in which the thing
    /// is not entering or leaving the picture.
    pub fn identity_in_tracks(&self, tracking: Tracking<'_>, tracks: &[i64]) -> Result<Identity> {
        let mut gathered: BTreeMap<i64, Gathered> =
            tracks.iter().map(|&track| (track, Gathered::default())).collect();
        let name = tracking.video.file_name().unwrap_or_default().display().to_string();
        let never = AtomicBool::new(false);
        let mut feed = self.feed(tracking, &never)?;
        while !feed.is_past_boxes()?
            && let Some(Moment { number, scene, boxes }) = feed.next()?
        {
            for (track, region) in boxes {
                let Some(Gathered { edge, whole, partial }) = gathered.get_mut(&track) else {
                    continue;
                };
                let spread =
                    if edge.view(region, scene.size()) == View::Partial { partial } else { whole };
                spread.offer(|| {
                    let frame = scene.read(region, &self.settings, Purpose::Sample)?;
                    Ok((Look::of(&frame, false), Sample::new(&frame, format!("{name}#{number}"))))
                })?;
            }
        }
        let mut read = Vec::new();
        for (track, Gathered { whole, partial, .. }) in gathered {
            let kept = if whole.kept.is_empty() { partial.kept } else { whole.kept };
            if kept.is_empty() {
                return Err(Error::from(TableFault::NoSuchTrack(track)).in_file(tracking.boxes));
            }
            read.extend(kept);
        }
        let samples = screened(read);
        if samples.is_empty() {
            return Err(Error::from(Degenerate::Blank).in_file(tracking.video));
        }
        Ok(Identity::Samples(samples))
    }
}
