//! Tells, from ffmpeg's messages, a video that is damaged from one that is only untidy.

use std::io::BufRead;
use std::process::ExitStatus;

use super::damaged;
use crate::error::{Error, FileFault, Result};

/// A stream that begins between keyframes lacks these at first.
const STARTS_LATE: &[&str] = &[
    "non-existing PPS",
    "non-existing SPS",
    "PPS id out of range",
    "SPS unavailable",
    "Invalid frame dimensions 0x0",
];
/// What else decoders say until they have had a keyframe.
const AFTER_A_LATE_START: &[&str] = &[
    "decode_slice_header error",
    "no frame!",
    "Could not find ref",
    "Error constructing the frame RPS",
    "reference picture",
    "co located POCs",
    "mmco",
    "number of reference frames",
];
/// ffmpeg itself, in several versions, on giving up a frame.
const DROPS_A_FRAME: &[&str] =
    &["Error while decoding stream", "Error submitting packet", "Decoding error"];
/// Warnings that mean the file ends in the middle of a frame. In a transport stream they mark
/// every joint between recordings.
const CUT_SHORT: &str = "Packet corrupt";
const LONGEST_MESSAGE: usize = 300;

/// Something wrong with a video that still gave its pictures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Complaint {
    /// The frames before the first keyframe cannot be shown.
    StartsLate,
    /// Every frame of motion JPEG stands alone, and webcams write many with small faults.
    Untidy { message: String, drops_frames: bool },
}

impl Complaint {
    /// The fault that it is for a reader that goes by the numbers of frames, if it is one.
    pub fn miscount(&self) -> Option<Error> {
        let Self::Untidy { message, drops_frames: true } = self else {
            return None;
        };
        let detail =
            format!("frames were lost, so later ones may be miscounted; ffmpeg says \"{message}\"");
        Some(damaged("video", detail))
    }
}

#[derive(Default)]
pub(super) struct Complaints {
    damage: Option<String>,
    untidy: Option<String>,
    dropped_frame: Option<String>,
    starts_late: bool,
}

impl Complaints {
    pub fn read(messages: impl BufRead, mut hear: impl FnMut(&str)) -> std::io::Result<Self> {
        let mut complaints = Self::default();
        for line in messages.split(b'\n') {
            let line = String::from_utf8_lossy_owned(line?);
            hear(&line);
            // These quote the video's own titles, which may say anything.
            if !line.starts_with("[info]") {
                complaints.note(&line);
            }
        }
        Ok(complaints)
    }

    fn note(&mut self, line: &str) {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        let is_cut_short = line.contains(CUT_SHORT) && !line.starts_with("[mpeg");
        if !is_cut_short && !says(&["[error]", "[fatal]", "[panic]"]) {
            return;
        }
        self.starts_late |= says(STARTS_LATE);
        let first_of_its_kind = match () {
            () if says(STARTS_LATE) || self.starts_late && says(AFTER_A_LATE_START) => return,
            () if says(DROPS_A_FRAME) => &mut self.dropped_frame,
            () if line.contains("[mjpeg @") && !is_cut_short => &mut self.untidy,
            () => &mut self.damage,
        };
        // The prefixes hold addresses, which differ from run to run.
        let text = line.rsplit_once("] ").map_or(line, |(_, text)| text);
        first_of_its_kind
            .get_or_insert_with(|| text.trim().chars().take(LONGEST_MESSAGE).collect());
    }

    pub fn verdict(self, status: ExitStatus) -> Result<Option<Complaint>> {
        let drops_frames = self.dropped_frame.is_some();
        let unexplained_drop =
            self.dropped_frame.filter(|_| self.untidy.is_none() && !self.starts_late);
        match self.damage.or(unexplained_drop) {
            Some(message) if message.contains("fps_mode") => Err(FileFault::NoFfmpeg.into()),
            Some(message) => Err(damaged("video", format!("ffmpeg says \"{message}\""))),
            None if !status.success() => {
                Err(damaged("video", format!("ffmpeg ended with {status}")))
            }
            None if self.starts_late => Ok(Some(Complaint::StartsLate)),
            None => Ok(self.untidy.map(|message| Complaint::Untidy { message, drops_frames })),
        }
    }
}
