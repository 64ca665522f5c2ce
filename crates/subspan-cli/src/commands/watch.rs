//! `subspan watch`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use subspan::input::{Tracking, WatchOutputs};
use subspan::{Counts, Event, Gallery, Options, USUAL_PATIENCE};

use super::identify::verdict;
use crate::arguments::{Tables, among};
use crate::flags::{Flags, Watching};
use crate::terminal::Terminal;
use crate::usage;

/// Name and count a tracker's tracks while the video runs
///
/// A line is printed at once whenever a track is named, changes or ends, and the counts come last.
/// Ctrl-C ends the run as the end of the video would.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan watch parts.subspan belt.mp4 --boxes tracks.txt --annotate named.mp4
  my-tracker belt.mp4 | subspan watch parts.subspan belt.mp4 --boxes - --json
  subspan watch parts.subspan belt.mp4 --boxes tracks.txt --save-unknown unknown/")]
pub struct Watch {
    /// The gallery file
    gallery: PathBuf,
    /// A video or a folder of frames; - is standard input
    video: PathBuf,
    /// A tracker's file, or folder of YOLO labels; - is standard input
    #[arg(long, value_name = "FILE")]
    boxes: PathBuf,
    /// The box file's number for the first frame or picture, where --origin does not say it
    #[arg(long, value_name = "N")]
    first_frame: Option<usize>,
    /// Also draw the boxes and names into a new video (.mp4, .mkv, ...) or folder
    #[arg(long, value_name = "OUT")]
    annotate: Option<PathBuf>,
    /// Save a few crops of each track that ends without a name, in a folder for each
    #[arg(long, value_name = "DIR")]
    save_unknown: Option<PathBuf>,
    /// End a track when it has had no box for more than so many frames
    #[arg(long, value_name = "FRAMES", default_value_t = USUAL_PATIENCE)]
    patience: usize,
    /// Name only this identity; may be repeated. The others still count as rivals
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    among: Vec<String>,
    #[command(flatten)]
    asking: Flags<Watching>,
    #[command(flatten)]
    tables: Tables,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "counts")]
struct LastLine {
    #[serde(flatten)]
    counts: Counts,
}

impl Watch {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        self.asking.over(Options::default())?.check().map_err(usage)?;
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, stop.clone())?;
        }
        let gallery = Gallery::open(&self.gallery)?;
        let mut watch =
            gallery.watch(&self.asking.over(gallery.options()?)?)?.with_patience(self.patience);
        if let Some(labels) = among(&self.among)? {
            watch = watch.among(&gallery, &labels)?;
        }
        let reader = self.tables.reader(gallery.settings())?;
        terminal.outlives_reader |= self.annotate.is_some() || self.save_unknown.is_some();
        let tracking =
            Tracking { video: &self.video, boxes: &self.boxes, first_frame: self.first_frame };
        let outputs = WatchOutputs {
            annotate: self.annotate.as_deref(),
            save_unknown: self.save_unknown.as_deref(),
            stop: Some(&stop),
            ..WatchOutputs::default()
        };
        let watched = reader.watch(&gallery, &mut watch, tracking, outputs, &mut |event| {
            terminal.log(&reader.take_log());
            terminal.result(&event, sentence(&event))?;
            Ok(terminal.flush()?)
        });
        terminal.log(&reader.take_log());
        // What was counted before a fault is still worth having.
        if watched.is_ok() || watch.counts() != Counts::default() {
            print_counts(watch.counts(), terminal)?;
        }
        Ok(watched?)
    }
}

fn sentence(event: &Event) -> String {
    let Event { frame, track, part, confidence, .. } = event;
    let part = if *part > 1 { format!(", part {part},") } else { String::new() };
    let saved =
        event.saved.as_ref().map_or(String::new(), |path| format!("; saved in {}", path.display()));
    let verdict = verdict(event.label.as_deref(), event.reason);
    format!("frame {frame}: track {track}{part} {}: {verdict} {confidence:.3}{saved}", event.event)
}

fn print_counts(counts: Counts, terminal: &mut Terminal) -> std::io::Result<()> {
    if terminal.wants_json {
        return terminal.json(&LastLine { counts });
    }
    let rows = counts.named.into_iter().chain([("(unknown)".to_owned(), counts.unknown)]);
    let rows: Vec<_> = rows.map(|(label, count)| vec![label, count.to_string()]).collect();
    terminal.table(&["LABEL", "COUNT"], &rows)
}
