//! Writes pictures, with boxes and names drawn on them, to a new picture, video or folder.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use image::{ImageFormat, RgbImage};

use super::Searched;
use super::draw::{Mark, drawn};
use crate::error::{Error, FileFault, Result};
use crate::find::Found;
use crate::frame::Picture;
use crate::input::decode::video::{as_file, spawn};

const VIDEO_EXTENSIONS: [&str; 7] = ["mp4", "m4v", "mov", "mkv", "webm", "avi", "gif"];
/// For pictures that have no rate of their own.
const USUAL_RATE: &str = "25";

/// Where annotated pictures go. It never replaces a file.
#[derive(Debug)]
pub struct Annotator {
    path: PathBuf,
    target: Target,
    written: usize,
}

#[derive(Debug)]
enum Target {
    Picture(ImageFormat),
    /// ffmpeg, once the first frame has come.
    Video(Option<Child>),
    Folder,
}

impl Annotator {
    /// The extension says what `path` will be: a picture, a video, or with none, a folder of PNG files.
    pub fn new(path: &Path) -> Result<Self> {
        let extension = path.extension().map(|extension| extension.to_ascii_lowercase());
        let target =
            match extension.as_ref().map(|extension| extension.to_str().unwrap_or_default()) {
                None => Target::Folder,
                Some("png") => Target::Picture(ImageFormat::Png),
                Some("jpg" | "jpeg") => Target::Picture(ImageFormat::Jpeg),
                Some(other) if VIDEO_EXTENSIONS.contains(&other) => Target::Video(None),
                Some(_) => {
                    let allowed =
                        format!("a folder, or end in png, jpg, {}", VIDEO_EXTENSIONS.join(", "));
                    return Err(Error::invalid("the annotated file", path.display(), allowed));
                }
            };
        let is_empty_folder = matches!(target, Target::Folder)
            && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        if path.symlink_metadata().is_ok() && !is_empty_folder {
            return Err(Error::from(FileFault::InTheWay).in_file(path));
        }
        if let Some(folder) = path.parent().filter(|_| !matches!(target, Target::Folder)) {
            folder.join(".").metadata().map_err(|error| Error::from(error).in_file(folder))?;
        }
        Ok(Self { path: path.to_owned(), target, written: 0 })
    }

    /// Draws and writes one picture. One that could not be read is passed over.
    pub fn add(&mut self, searched: &Searched<'_>) -> Result<()> {
        let Ok((picture, finds)) = &searched.outcome else {
            return Ok(());
        };
        let mark = |found: &Found| Mark {
            region: found.region,
            caption: found.caption(),
            is_named: found.label.is_some(),
        };
        self.add_marked(picture, &Vec::from_iter(finds.iter().map(mark)), searched.file.as_deref())
    }

    /// `file` is where the picture came from.
    pub(super) fn add_marked(
        &mut self,
        picture: &Picture<'_>,
        marks: &[Mark],
        file: Option<&Path>,
    ) -> Result<()> {
        self.written += 1;
        self.write(&drawn(picture, marks), file).map_err(|error| error.in_file(&self.path))
    }

    fn write(&mut self, picture: &RgbImage, file: Option<&Path>) -> Result<()> {
        match &mut self.target {
            Target::Picture(_) if self.written > 1 => Err(Error::invalid(
                "the number of pictures to annotate",
                "over 1",
                "1; name a video or a folder for more",
            )),
            Target::Picture(format) => save(picture, &self.path, *format),
            Target::Folder => {
                fs::create_dir_all(&self.path)?;
                // The number keeps the order, and tells files of one name apart.
                let stem = file.and_then(Path::file_stem).unwrap_or("picture".as_ref());
                save(
                    picture,
                    &self.path.join(format!("{:06}-{}.png", self.written, stem.display())),
                    ImageFormat::Png,
                )
            }
            Target::Video(slot) => {
                let ffmpeg = match slot {
                    Some(ffmpeg) => ffmpeg,
                    None => slot.insert(start(&self.path, file)?),
                };
                let pipe = ffmpeg.stdin.as_mut().expect("piped");
                let sent = writeln!(pipe, "P6 {} {} 255", picture.width(), picture.height())
                    .and_then(|()| pipe.write_all(picture));
                // A closed pipe here is ffmpeg's failure, and not a reader that has gone.
                sent.map_err(|_| FileFault::VideoNotWritten.into())
            }
        }
    }

    /// Completes a video.
    pub fn finish(self) -> Result<()> {
        match self.target {
            Target::Video(Some(mut ffmpeg)) => match ffmpeg.wait()?.success() {
                true => Ok(()),
                false => Err(Error::from(FileFault::VideoNotWritten).in_file(&self.path)),
            },
            _ => Ok(()),
        }
    }
}

fn save(picture: &RgbImage, path: &Path, format: ImageFormat) -> Result<()> {
    let mut file = BufWriter::new(File::create_new(path)?);
    picture.write_to(&mut file, format).map_err(io::Error::other)?;
    Ok(file.flush()?)
}

fn start(path: &Path, source: Option<&Path>) -> Result<Child> {
    let video = source.filter(|file| file.is_file());
    let rate = video.and_then(rate_of).unwrap_or(USUAL_RATE.to_owned());
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-n", "-f", "ppm_pipe", "-framerate", &rate, "-i", "pipe:0"]);
    // Players want colour at half the size, which needs even sides.
    command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p"]).arg(as_file(path));
    spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()))
}

/// Frames a second, as a fraction.
fn rate_of(video: &Path) -> Option<String> {
    const ASK: &str = "-v quiet -protocol_whitelist file -select_streams V:0 -show_entries stream=avg_frame_rate -of default=nw=1:nk=1";
    let printed = Command::new("ffprobe")
        .args(ASK.split(' '))
        .arg(as_file(video))
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let rate = String::from_utf8(printed.stdout).ok()?.lines().next()?.to_owned();
    (!rate.starts_with('0')).then_some(rate)
}
