//! Finds the pictures in a set that would only harm it: blank ones, failed exposures, and strays.

use super::gather::{Gather, Origin};
use crate::algebra::{dot, mean, median, norm, scale};
use crate::frame::Frame;
use crate::input::LeftOut;
use crate::projection::Kernel;
use crate::sample::Sample;
use crate::shape::Size;

/// With fewer pictures than this there is no telling what is usual.
const FEWEST_TO_JUDGE: usize = 4;
/// A harsh side light leaves a fifth of the usual brightness; a flash that failed leaves a fortieth.
const NEAR_BLACK: f32 = 1.0 / 25.0;
/// A picture of another size stays if it correlates this well with any picture of the usual size.
const RESEMBLANCE: f64 = 0.5;
const COMPARED_WITH: usize = 64;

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
    native: Size,
    depth: usize,
    brightness: f32,
    is_flat: bool,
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
        let sampled = frame.values().iter().step_by(1 + frame.values().len() / 500 * 6);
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
            native: frame.native_size(),
            depth: frame.sensor.bits,
            brightness: mean(sampled.map(|value| f64::from(value.abs()))) as f32,
            is_flat: frame.is_flat(),
        }
    }

    fn holding<T>(self, kept: T) -> Shot<T> {
        let Self {
            source,
            source_place,
            is_file,
            track,
            condition,
            native,
            depth,
            brightness,
            is_flat,
            ..
        } = self;
        Shot {
            kept,
            source,
            source_place,
            is_file,
            track,
            condition,
            native,
            depth,
            brightness,
            is_flat,
        }
    }
}

type Screened<T> = (Vec<Shot<T>>, Vec<(Shot<T>, LeftOut)>);

/// The shots to use, and those left out. Arrays are judged only on being blank: their scales may differ.
pub(super) fn screen<T: Kept>(shots: Vec<Shot<T>>, keep_all: bool) -> Screened<T> {
    let files = || shots.iter().filter(|shot| shot.is_file && !shot.is_flat && !keep_all);
    let usual_brightness = [8, 16].map(|depth| {
        let alike = || files().filter(move |shot| shot.depth == depth);
        median(alike().map(|shot| shot.brightness))
            .filter(|_| alike().count() >= FEWEST_TO_JUDGE)
            .map(|usual| (depth, usual))
    });
    let usual_size = Size::typical(files().map(|shot| shot.native));
    let usual = || files().filter(|shot| shot.native == usual_size);
    let is_uniform =
        usual().count() >= FEWEST_TO_JUDGE && 4 * usual().count() >= 3 * files().count();
    let usual_looks =
        std::cell::LazyCell::new(|| usual().take(COMPARED_WITH).map(look).collect::<Vec<_>>());
    let verdicts: Vec<Option<LeftOut>> = shots
        .iter()
        .map(|shot| {
            let is_dark = |&(depth, usual): &(usize, f32)| {
                depth == shot.depth && shot.brightness < NEAR_BLACK * usual
            };
            let is_stray = || {
                let own = look(shot);
                usual_looks.iter().all(|other| dot(&own, other) < RESEMBLANCE)
            };
            match shot {
                _ if shot.is_flat => Some(LeftOut::Blank),
                _ if !shot.is_file => None,
                _ if usual_brightness.iter().flatten().any(is_dark) => Some(LeftOut::NearBlack),
                _ if is_uniform && differs_clearly(shot.native, usual_size) && is_stray() => {
                    Some(LeftOut::OutOfPlace)
                }
                _ => None,
            }
        })
        .collect();
    drop(usual_looks);
    let mut screened: Screened<T> = (Vec::new(), Vec::new());
    for (shot, verdict) in shots.into_iter().zip(verdicts) {
        match verdict {
            None => screened.0.push(shot),
            Some(why) => screened.1.push((shot, why)),
        }
    }
    screened
}

fn differs_clearly(a: Size, b: Size) -> bool {
    let ratio = |a: usize, b: usize| a.max(b) as f64 / a.min(b) as f64;
    ratio(a.height, b.height).max(ratio(a.width, b.width)) > 1.5
}

/// A centred thumbnail of unit length, so that dot products are correlations.
fn look<T: Kept>(shot: &Shot<T>) -> Vec<f64> {
    let thumbnail = shot.kept.frame().conformed(Size::new(16, 16).with_channels(1), Kernel::Area);
    let level = mean(thumbnail.values().iter().map(|&value| value.into()));
    let mut centred: Vec<f64> =
        thumbnail.values().iter().map(|&value| f64::from(value) - level).collect();
    let length = norm(&centred).max(f64::MIN_POSITIVE);
    scale(&mut centred, 1.0 / length);
    centred
}
