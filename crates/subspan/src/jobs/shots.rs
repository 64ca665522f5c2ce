//! The frames of a set, each with where it came from.

use super::gather::{Gather, Origin};
use crate::frame::Frame;
use crate::sample::Sample;
use crate::screen::Look;

/// The form in which a set's frames are held.
pub(super) trait Kept: Send {
    fn keep(frame: Frame, name: String) -> Self;
    fn keep_sample(sample: Sample, name: String) -> Self;
    fn frame(&self) -> Frame;
}

impl Kept for Frame {
    fn keep(frame: Frame, _: String) -> Self {
        frame
    }

    fn keep_sample(sample: Sample, _: String) -> Self {
        sample.frame()
    }

    fn frame(&self) -> Frame {
        self.clone()
    }
}

impl Kept for Sample {
    fn keep(frame: Frame, name: String) -> Self {
        Self::new(&frame, name)
    }

    fn keep_sample(sample: Sample, source: String) -> Self {
        Self { source, ..sample }
    }

    fn frame(&self) -> Frame {
        Sample::frame(self)
    }
}

/// One frame of a set, with what screening and evaluation need to know of it.
pub(super) struct Shot<T> {
    pub kept: T,
    pub source: String,
    pub source_place: usize,
    pub is_file: bool,
    pub track: Option<String>,
    pub condition: Option<String>,
    pub look: Look,
}

impl<T: Kept> Gather for Vec<Shot<T>> {
    fn add(&mut self, frame: Frame, origin: Origin<'_>) {
        let shot = Shot::of(&frame, origin);
        self.push(shot.holding(T::keep(frame, stored_name(origin))));
        // A whole file's frames are a track, which shows only when the second comes.
        if let [.., previous, shot] = &mut self[..]
            && origin.frame > Some(0)
            && origin.file.is_some_and(|file| file.frame.is_none())
            && previous.source_place == origin.source
        {
            shot.track =
                Some(previous.track.get_or_insert_with(|| previous.source.clone()).clone());
        }
    }

    fn add_sample(&mut self, sample: Sample, origin: Origin<'_>) {
        self.push(
            Shot::of(&sample.frame(), origin).holding(T::keep_sample(sample, stored_name(origin))),
        );
    }
}

fn frame_suffix(origin: Origin<'_>) -> String {
    origin.frame.filter(|&frame| frame > 0).map_or(String::new(), |frame| format!("#{}", frame + 1))
}

/// Only the file's own name is stored: its folders may say more than the user wants to share.
fn stored_name(origin: Origin<'_>) -> String {
    let name = origin.file.and_then(|file| file.path.file_name()).unwrap_or_default();
    format!("{}{}", name.display(), frame_suffix(origin))
}

impl Shot<()> {
    fn of(frame: &Frame, origin: Origin<'_>) -> Self {
        Self {
            kept: (),
            source: match origin.file {
                Some(file) => format!("{}{}", file.path.display(), frame_suffix(origin)),
                None => format!("picture {}", origin.source),
            },
            source_place: origin.source,
            is_file: origin.file.is_some(),
            track: origin.file.and_then(|file| file.track.clone()),
            condition: origin.file.and_then(|file| file.condition.clone()),
            look: Look::of(frame, origin.file.is_some()),
        }
    }

    fn holding<T>(self, kept: T) -> Shot<T> {
        let Self { source, source_place, is_file, track, condition, look, .. } = self;
        Shot { kept, source, source_place, is_file, track, condition, look }
    }
}
