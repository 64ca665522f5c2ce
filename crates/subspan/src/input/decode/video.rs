//! Video, streamed as PAM frames from the user's `ffmpeg`.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use super::complaints::{Complaint, Complaints};
use super::{Sink, damaged};
use crate::error::{Error, FileFault, Result};
use crate::frame::{Channels, Picture};
use crate::shape::Size;

/// The protocol that follows keeps ffmpeg off the network.
const INPUT: &str = "-nostdin -hide_banner -nostats -protocol_whitelist";
/// Passthrough keeps every frame once, whatever its timing. Renumbering them spares ffmpeg's
/// complaints about close timestamps, which would look like damage.
const OUTPUT: &str = "-map 0:V:0 -fps_mode passthrough -bsf:v setts=ts=N";
/// Of these pixel formats, ffmpeg takes the one that loses nothing.
pub(super) const FORMATS: &str = "gray|gray16be|rgb24|rgb48be|rgba|rgba64be";
/// With the usual 64 KB, ffmpeg stops and starts a hundred times a frame.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 1 << 20;
/// A PAM header has seven lines.
const HEADER_BYTES: u64 = 200;

pub(crate) enum Input<'a> {
    File(&'a Path),
    /// A pipe, which can be read only once.
    Stream(Box<dyn Read + Send>),
}

/// A path as ffmpeg's argument. The prefix stops a name from being taken for an option or a URL.
pub(crate) fn as_file(path: &Path) -> OsString {
    [OsString::from("file:"), path.into()].into_iter().collect()
}

/// Starts ffmpeg, or says that it is missing. Ctrl-C does not reach it: it ends when its pipes close,
/// and so completes any video that it is writing.
pub(crate) fn spawn(ffmpeg: &mut Command) -> Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(ffmpeg, 0);
    ffmpeg.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::from(FileFault::NoFfmpeg),
        _ => error.into(),
    })
}

/// Returns what ffmpeg complained of, where it could carry on.
pub(super) fn decode(input: Input<'_>, sink: Sink<'_>) -> Result<Option<Complaint>> {
    let output = format!("-vf format={FORMATS} -c:v pam -f image2pipe");
    run(
        input,
        ["-v repeat+level+warning", &output],
        |_| {},
        |frames| read_frames(BufReader::new(frames), sink),
    )
}

/// Runs ffmpeg with some options for its input and its output. `hear` takes each of its messages,
/// which must all be printed with their level, and `read` takes its output.
pub(super) fn run(
    input: Input<'_>,
    [before, after]: [&str; 2],
    hear: impl FnMut(&str) + Send,
    read: impl FnOnce(ChildStdout) -> Result<()>,
) -> Result<Option<Complaint>> {
    let mut command = Command::new("ffmpeg");
    command.args(before.split(' '));
    command.args(INPUT.split(' '));
    match &input {
        Input::File(path) => command.args(["file", "-i"]).arg(as_file(path)).stdin(Stdio::null()),
        Input::Stream(_) => command.args(["pipe", "-i", "pipe:0"]).stdin(Stdio::piped()),
    };
    command.args(OUTPUT.split(' ')).args(after.split(' ')).arg("-");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut ffmpeg = spawn(&mut command)?;
    if let (Input::Stream(mut stream), Some(mut pipe)) = (input, ffmpeg.stdin.take()) {
        // It is not joined, as it may be waiting for a live source when ffmpeg has long gone.
        std::thread::spawn(move || std::io::copy(&mut stream, &mut pipe));
    }
    let frames = ffmpeg.stdout.take().expect("piped");
    // Where the system refuses, the usual size works too.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&frames, PIPE_BYTES);
    let messages = ffmpeg.stderr.take().expect("piped");
    std::thread::scope(|scope| {
        // A full pipe of messages would stall the frames.
        let listener = scope.spawn(move || Complaints::read(BufReader::new(messages), hear));
        let read = read(frames);
        if read.is_err() {
            ffmpeg.kill()?;
        }
        let status = ffmpeg.wait()?;
        read?;
        // A file that is cut short still exits with 0.
        listener.join().expect("reading a pipe does not panic")?.verdict(status)
    })
}

fn read_frames(mut stream: impl BufRead, sink: Sink<'_>) -> Result<()> {
    let mut bytes = Vec::new();

    // Each frame states its own size, since rotation is applied.
    while let Some((size, channels, is_deep)) = read_header(&mut stream)? {
        size.check()?;
        bytes.resize(size.pixels() * channels.count() * (1 + usize::from(is_deep)), 0u8);
        stream.read_exact(&mut bytes)?;
        sink(picture_of(&bytes, size, channels, is_deep)?)?;
    }
    Ok(())
}

/// Deep values are big-endian.
pub(super) fn picture_of(
    bytes: &[u8],
    size: Size,
    channels: Channels,
    is_deep: bool,
) -> Result<Picture<'_>> {
    if !is_deep {
        return Picture::new(size, channels, bytes);
    }
    let values = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
    Picture::new(size, channels, values.collect::<Vec<_>>())
}

/// A frame's size and channels, and whether it has 16 bits; `None` at the end of the video.
fn read_header(stream: &mut impl BufRead) -> Result<Option<(Size, Channels, bool)>> {
    let mut header = String::new();
    let mut stream = stream.take(HEADER_BYTES);
    while stream.read_line(&mut header)? > 0 && !header.ends_with("ENDHDR\n") {}
    let numbers: Vec<usize> =
        header.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    match numbers[..] {
        [] if header.is_empty() => Ok(None),
        [width, height, count @ 1..=4, most @ (255 | 65535)] => {
            let channels =
                [Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba][count - 1];
            Ok(Some((Size::new(height, width), channels, most > 255)))
        }
        _ => Err(damaged("video", "ffmpeg did not send PAM frames")),
    }
}
