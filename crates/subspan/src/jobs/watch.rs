//! Runs a watch over a video and its boxes.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::draw::Mark;
use super::{Annotator, UnknownFolder};
use crate::choices::Growing;
use crate::error::{Error, Result};
use crate::gallery::Gallery;
use crate::input::live::Moment;
use crate::input::{Reader, Tracking};
use crate::watch::{Event, Watch};

/// What [`Reader::watch`] writes besides its events, and what ends it early.
#[derive(Clone, Copy, Debug, Default)]
pub struct WatchOutputs<'a> {
    /// A new video, or folder of pictures, with each box and its name drawn in.
    pub annotate: Option<&'a Path>,
    /// A folder for the crops of tracks that end without a name.
    pub save_unknown: Option<&'a Path>,
    /// Setting this ends the run as the end of the video would.
    pub stop: Option<&'a AtomicBool>,
    #[doc(hidden)]
    pub growing: Growing,
}

impl Reader {
    /// Brings every frame to `watch`, and passes each event to `each` at once.
    ///
    /// However the run ends, the open tracks are ended and an annotated video is completed.
    pub fn watch(
        &self,
        gallery: &Gallery,
        watch: &mut Watch,
        tracking: Tracking<'_>,
        outputs: WatchOutputs<'_>,
        each: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let never = AtomicBool::new(false);
        let stop = outputs.stop.unwrap_or(&never);
        let mut annotator = outputs.annotate.map(Annotator::new).transpose()?;
        let unknown = outputs.save_unknown.map(UnknownFolder::new).transpose()?;
        let mut pass_on = |events: Vec<Event>| {
            events.into_iter().try_for_each(|mut event| {
                unknown.iter().try_for_each(|folder| folder.add(&mut event))?;
                each(event)
            })
        };
        let watched = self.feed(tracking, stop).and_then(|mut feed| {
            while let Some(Moment { number, scene, boxes }) = feed.next()? {
                pass_on(watch.advance(gallery, number, &scene, &boxes)?)?;
                if let Some(annotator) = &mut annotator {
                    let marks = boxes.into_iter().map(|(track, region)| {
                        let label = watch.answer(track).and_then(|answer| answer.label.as_deref());
                        let caption = format!("{track} {}", label.unwrap_or("?"));
                        Mark { region, caption, is_named: label.is_some() }
                    });
                    annotator.add_marked(
                        &scene.picture()?,
                        &Vec::from_iter(marks),
                        Some(tracking.video),
                    )?;
                }
            }
            Ok(())
        });
        let watched = match watched {
            Err(Error::Interrupted) if stop.load(Relaxed) => Ok(()),
            other => other,
        };
        let ended = watch.finish(gallery).and_then(pass_on);
        let completed = annotator.map_or(Ok(()), Annotator::finish);
        watched.and(ended).and(completed)
    }
}
