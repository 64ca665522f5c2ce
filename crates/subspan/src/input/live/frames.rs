//! A video's frames, decoded on a thread of their own.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::error::{Error, FileFault, Result};
use crate::input::decode::raw::{self, Decoded};
use crate::input::decode::video::Input;
use crate::input::decode::{Complaint, Format, Opened, is_pipe, open};
use crate::input::sequence::Sequence;

/// Frames that are decoded ahead, so that ffmpeg keeps working while a few tracks are looked at.
const FRAMES_AHEAD: usize = 8;
/// A program that writes both the video and the boxes may be far ahead with the video. It must not
/// be kept waiting on that, or the boxes would never come. This holds up to 256 MB.
const CHUNKS_AHEAD: usize = 4096;
const CHUNK_BYTES: usize = 1 << 16;

pub(super) enum Arrival {
    /// With its place in the video from 0, or its number in a folder.
    Frame(usize, Decoded),
    /// One picture of a folder that could not be read.
    BadPicture(Error),
    End(Result<Option<Complaint>>),
}

pub(super) struct Frames {
    pub arrivals: Receiver<Arrival>,
    /// Set as soon as the video fails, however many frames are still waiting.
    pub has_failed: Arc<AtomicBool>,
}

type Out = SyncSender<Arrival>;

/// The thread is never joined, as it may be waiting for a pipe. It ends when it finds no one listening.
fn spawn(work: impl FnOnce(&Out) -> Result<Option<Complaint>> + Send + 'static) -> Frames {
    let (out, arrivals) = sync_channel(FRAMES_AHEAD);
    let has_failed = Arc::new(AtomicBool::new(false));
    let frames = Frames { arrivals, has_failed: has_failed.clone() };
    std::thread::spawn(move || {
        let end = work(&out);
        has_failed.store(end.is_err(), Relaxed);
        out.send(Arrival::End(end)).ok()
    });
    frames
}

fn send(out: &Out, arrival: Arrival) -> Result<()> {
    out.send(arrival).map_err(|_| Error::Interrupted)
}

pub(super) fn of_video(path: PathBuf, reads_ahead: bool) -> Frames {
    spawn(move |out| decode(&path, reads_ahead, out).map_err(|error| error.in_file(&path)))
}

pub(super) fn of_folder(sequence: Sequence) -> Frames {
    spawn(move |out| {
        for (number, path) in sequence.into_files() {
            let mut first = None;
            let decoded = Opened::new(&path).and_then(|opened| {
                opened.decode(&mut |picture| {
                    first.get_or_insert_with(|| picture.into_owned());
                    Ok(())
                })
            });
            send(
                out,
                match decoded.and(first.ok_or(Error::NoPictures)) {
                    Ok(picture) => Arrival::Frame(number, Decoded::Picture(picture)),
                    Err(error) => Arrival::BadPicture(error.in_file(&path)),
                },
            )?;
        }
        Ok(None)
    })
}

fn decode(path: &Path, reads_ahead: bool, out: &Out) -> Result<Option<Complaint>> {
    let mut count = 0;
    let mut pass_on = |frame: Decoded| {
        count += 1;
        send(out, Arrival::Frame(count - 1, frame))
    };
    let complaint = if is_pipe(path) {
        let stream = open(path)?.0;
        let decoded = raw::decode(
            Input::Stream(if reads_ahead { read_ahead(stream) } else { stream }),
            &mut pass_on,
        );
        decoded.map_err(|error| match error {
            Error::File(FileFault::Damaged { detail, .. }) if count == 0 => {
                FileFault::NotStreamable(detail).into()
            }
            other => other,
        })?
    } else {
        match Opened::new(path)? {
            opened if opened.format == Format::Video => {
                raw::decode(Input::File(path), &mut pass_on)?
            }
            opened => {
                opened.decode(&mut |picture| pass_on(Decoded::Picture(picture.into_owned())))?
            }
        }
    };
    if count == 0 { Err(Error::NoPictures) } else { Ok(complaint) }
}

fn read_ahead(mut stream: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
    struct Chunks(Cursor<Vec<u8>>, Receiver<Vec<u8>>);

    impl Read for Chunks {
        fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
            if self.0.position() == self.0.get_ref().len() as u64 {
                self.0 = Cursor::new(self.1.recv().unwrap_or_default());
            }
            self.0.read(out)
        }
    }

    let (out, chunks) = sync_channel(CHUNKS_AHEAD);
    std::thread::spawn(move || {
        let mut chunk = vec![0; CHUNK_BYTES];
        while let Ok(count @ 1..) = stream.read(&mut chunk)
            && out.send(chunk[..count].to_vec()).is_ok()
        {}
    });
    Box::new(Chunks(Cursor::default(), chunks))
}
