//! What a watch has to tell.

use std::path::PathBuf;

use serde::Serialize;

use super::part::Part;
use crate::error::named;
use crate::frame::Frame;
use crate::query::Reason;

/// What has happened to a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Happening {
    /// It had no name, and has been given one.
    Named,
    /// It has another name now, or none; or it has jumped to another thing, and its next part begins.
    Changed,
    /// The track, or one part of it, is over.
    Ended,
}

named!(Happening, "the event", Named = "named", Changed = "changed", Ended = "ended");

/// News of one track.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// What has happened.
    pub event: Happening,
    /// The frame on which it became known.
    pub frame: usize,
    /// The tracker's id.
    pub track: i64,
    /// The name that it now has.
    pub label: Option<String>,
    /// As in an [`Answer`](crate::Answer), less what the repeated looks cost.
    pub confidence: f64,
    /// Why there is no label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// 1, until the track is split, or ends and comes back.
    pub part: usize,
    /// The part's first frame.
    pub first_frame: usize,
    /// Its last frame so far.
    pub last_frame: usize,
    /// The folder that its crops were saved in, if they were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<PathBuf>,
    /// For a part that ends without a name: the frames that it was judged on.
    #[serde(skip)]
    pub crops: Vec<Frame>,
}

impl Event {
    pub(super) fn of(
        event: Happening,
        frame: usize,
        (track, number): (i64, usize),
        part: &Part,
    ) -> Self {
        Self {
            event,
            frame,
            track,
            label: part.answer.label.clone(),
            confidence: part.answer.confidence,
            reason: part.answer.reason,
            part: number,
            first_frame: part.first_frame,
            last_frame: part.last_frame,
            saved: None,
            crops: Vec::new(),
        }
    }
}
