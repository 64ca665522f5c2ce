//! A tracker's boxes in the order of frames, read on a thread of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};

use crate::error::{Error, Result, TableFault};
use crate::input::Reader;
use crate::input::decode::{is_pipe, open};
use crate::input::sequence::Sequence;
use crate::input::table::{Batch, BoxStream, Line};
use crate::input::tracked::{Output, range_of};
use crate::parallel;

const BATCHES_AHEAD: usize = 4;

pub(super) struct Boxes {
    pub batches: Receiver<Result<Batch>>,
    /// What the whole file shows, unless it is a pipe.
    pub survey: Option<Survey>,
    /// As in Ultralytics' output, where there is a file for each frame.
    pub label_files: BTreeMap<usize, PathBuf>,
    pub sequence: Option<Sequence>,
}

#[derive(Default)]
pub(super) struct Survey {
    /// The last batch, without its lines.
    pub last: Batch,
    /// The first and the last frame.
    pub range: Option<[usize; 2]>,
}

impl Reader {
    pub(super) fn live_boxes(&self, video: &Path, path: &Path) -> Result<Boxes> {
        let stream = {
            let (path, columns, origin) =
                (path.to_owned(), self.options.columns.clone(), self.options.origin);
            move || Ok(BoxStream::new(open(&path)?.0, columns, origin))
        };
        let survey = match () {
            () if is_pipe(path) => None,
            () => match stream.clone()().and_then(survey) {
                Ok(Some(survey)) => Some(survey),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error @ Error::Table(TableFault::OutOfOrder { .. })) => {
                    return Err(error.in_file(path));
                }
                // It is out of order, of another kind, or faulty. Read whole, it works or says why not.
                _ => return Ok(loaded(self.output(video, path)?)),
            },
        };
        let (out, batches) = sync_channel(BATCHES_AHEAD);
        // It is never joined, as it may be waiting for a pipe.
        std::thread::spawn(move || {
            let sent = stream().and_then(|mut stream| {
                while let Some(batch) = stream.next()?
                    && out.send(Ok(batch)).is_ok()
                {}
                Ok(())
            });
            sent.or_else(|error| out.send(Err(error))).ok()
        });
        Ok(Boxes { batches, survey, label_files: BTreeMap::new(), sequence: None })
    }
}

/// `None` if the frames are out of order, and could be sorted.
fn survey(mut stream: BoxStream) -> Result<Option<Survey>> {
    let (mut survey, mut has_ends) = (Survey::default(), false);
    while let Some(mut batch) = stream.next()? {
        has_ends |= batch.lines.iter().any(|line| matches!(line, Line::EndOfFrame(_)));
        for frame in batch.lines.drain(..).map(Line::frame) {
            let [_, last] = survey.range.get_or_insert([frame; 2]);
            let after = std::mem::replace(last, frame);
            if frame < after {
                return if has_ends {
                    Err(TableFault::OutOfOrder { frame, after }.into())
                } else {
                    Ok(None)
                };
            }
        }
        survey.last = batch;
        parallel::checkpoint("reading boxes", survey.range.map_or(0, |[_, last]| last), 0)?;
    }
    Ok(Some(survey))
}

fn loaded(Output { file, label_files, sequence }: Output) -> Boxes {
    let last = Batch { first_frame: file.first_frame, remarks: file.remarks, ..Batch::default() };
    let survey = Some(Survey { last, range: range_of(&file.detections) });
    let lines = file.detections.into_iter().map(|detection| Line::Box(detection, false)).collect();
    let (out, batches) = sync_channel(1);
    out.send(Ok(Batch { lines, ..Batch::default() })).expect("the channel has room for one");
    Boxes { batches, survey, label_files, sequence }
}
