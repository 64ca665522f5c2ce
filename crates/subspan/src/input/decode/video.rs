//! Video, streamed as PPM frames from the user's `ffmpeg`.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Sink, damaged};
use crate::error::{Error, FileFault, Result};
use crate::frame::{Channels, Picture};
use crate::shape::Size;

/// Passthrough keeps every frame once, whatever its timing. Renumbering them spares ffmpeg's
/// complaints about close timestamps, which would look like damage.
const OUTPUT: &str =
    "-map 0:V:0 -fps_mode passthrough -vf setpts=N/TB -pix_fmt rgb24 -c:v ppm -f image2pipe -";
const COMPLAINT_BYTES: u64 = 300;

pub(super) fn decode(path: &Path, sink: Sink<'_>) -> Result<()> {
    // The prefix stops a name from being taken for an option or a URL.
    let mut input = OsString::from("file:");
    input.push(path);
    let mut command = Command::new("ffmpeg");
    command
        .args(["-nostdin", "-v", "error", "-protocol_whitelist", "file", "-i"])
        .arg(input)
        .args(OUTPUT.split(' '));
    let spawned =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut ffmpeg = spawned.map_err(|error| {
        if error.kind() == ErrorKind::NotFound {
            Error::from(FileFault::NoFfmpeg)
        } else {
            error.into()
        }
    })?;
    let (frames, mut messages) =
        (ffmpeg.stdout.take().expect("piped"), ffmpeg.stderr.take().expect("piped"));
    std::thread::scope(|scope| {
        // A full pipe of messages would stall the frames.
        let listener = scope.spawn(move || {
            let mut complaint = Vec::new();
            messages.by_ref().take(COMPLAINT_BYTES).read_to_end(&mut complaint)?;
            std::io::copy(&mut messages, &mut std::io::sink()).map(|_| complaint)
        });
        let read = read_frames(BufReader::new(frames), sink);
        if read.is_err() {
            ffmpeg.kill()?;
        }
        let status = ffmpeg.wait()?;
        read?;
        // A file that is cut short still exits with 0.
        let complaint = listener.join().expect("reading a pipe does not panic")?;
        match String::from_utf8_lossy(&complaint).lines().next() {
            Some(line) if line.contains("fps_mode") => Err(FileFault::NoFfmpeg.into()),
            Some(line) => Err(damaged("video", format!("ffmpeg says \"{line}\""))),
            None if status.success() => Ok(()),
            None => Err(damaged("video", format!("ffmpeg ended with {status}"))),
        }
    })
}

fn read_frames(mut stream: impl BufRead, sink: Sink<'_>) -> Result<()> {
    let (mut header, mut pixels) = (String::new(), Vec::new());
    while stream.read_line(&mut header)? > 0 {
        // Each frame states its own size, since rotation is applied.
        stream.read_line(&mut header)?;
        stream.read_line(&mut header)?;
        let size = match header
            .split_whitespace()
            .filter_map(|word| word.parse().ok())
            .collect::<Vec<usize>>()[..]
        {
            [width, height, 255] => Size::new(height, width),
            _ => return Err(damaged("video", "ffmpeg did not send PPM frames")),
        };
        size.check()?;
        pixels.resize(size.pixels() * 3, 0u8);
        stream.read_exact(&mut pixels)?;
        sink(Picture::new(size, Channels::Rgb, &pixels[..])?)?;
        header.clear();
    }
    Ok(())
}
