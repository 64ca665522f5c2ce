//! `subspan identify`.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use subspan::input::{Asked, Group, ReadOptions, Reader, Source};
use subspan::report::Report;
use subspan::{Answer, Gallery, Note, Options, Reason};

use super::groups_of;
use crate::advice::{advised, explained};
use crate::arguments::{Reading, ReportTo, among};
use crate::flags::{Asking, Flags, Papers};
use crate::terminal::Terminal;
use crate::usage;

/// Say which enrolled identity each query shows, "ambiguous" or "unknown"
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan identify parts.subspan crop.png track7/ clip.mp4   three queries
  subspan identify parts.subspan --each crops/               one query for each file
  subspan identify parts.subspan line.mp4 --boxes mot.txt    one query for each track
  subspan identify parts.subspan crop.png --among bolt       is this a bolt?
  subspan identify parts.subspan tracks/* --json --report answers.html")]
pub struct Identify {
    /// The gallery file
    gallery: PathBuf,
    /// Each is one query: an image, a folder of frames, a video or a .npy basis
    #[arg(value_name = "PATH", required_unless_present = "manifest")]
    paths: Vec<PathBuf>,
    /// Make one query of each file in the folders
    #[arg(long, conflicts_with = "boxes")]
    each: bool,
    /// Make one query of each track in a tracker's file, or folder of YOLO labels; PATH is its video or folder of frames
    #[arg(long, value_name = "FILE")]
    boxes: Option<PathBuf>,
    /// The box file's number for the first frame or picture, where --origin does not say it
    #[arg(long, value_name = "N", requires = "boxes")]
    first_frame: Option<usize>,
    /// Do not split a track where its id seems to jump to another thing
    #[arg(long, requires = "boxes")]
    whole_tracks: bool,
    /// Make one query of each track in tables, or of each row that has no track
    #[arg(long, value_name = "FILE.csv", num_args = 1.., conflicts_with_all = ["paths", "each", "boxes"])]
    manifest: Vec<PathBuf>,
    /// Name only this identity; may be repeated. The others still count as rivals
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    among: Vec<String>,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    asking: Flags<Asking>,
    #[command(flatten)]
    papers: Flags<Papers>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Line<'a> {
    query: &'a str,
    #[serde(flatten)]
    answer: &'a Answer,
}

impl Identify {
    /// Answers also go into `page`, which the caller then saves.
    pub fn run(self, terminal: &mut Terminal, page: Option<&mut Report>) -> anyhow::Result<()> {
        let options = |usual| self.papers.over(self.asking.over(usual)?);
        options(Options::default())?.check().map_err(usage)?;
        if self.boxes.is_some() && self.paths.len() > 1 {
            return Err(usage("--boxes goes with one video or one folder of frames"));
        }
        let mut own_page =
            self.report.checked()?.map(|path| (path, Report::new("What the queries show")));
        let gallery = Gallery::open(&self.gallery)?;
        let options = options(gallery.options()?)?;
        let Options { method, false_accept, .. } = options;
        own_page.iter_mut().for_each(|(_, page)| {
            page.add_text(&format!(
                "Gallery {}, method {method}, false-accept rate {false_accept}.",
                self.gallery.display()
            ))
        });
        let reading = ReadOptions {
            among: among(&self.among)?,
            whole_tracks: self.whole_tracks,
            ..self.reading.options()
        };
        let reader = Reader::new(gallery.settings(), reading).map_err(usage)?;
        let groups = match () {
            () if self.each => {
                groups_of(&self.paths, terminal, |folder| reader.query_per_file(folder))
            }
            () if !self.manifest.is_empty() => reader.queries_in_manifests(&self.manifest)?,
            () => self
                .paths
                .iter()
                .map(|path| Group {
                    name: path.display().to_string(),
                    sources: vec![Source::path(path)],
                })
                .collect(),
        };
        let mut page = page.or(own_page.as_mut().map(|(_, page)| page));
        terminal.outlives_reader |= page.is_some();
        let mut printer = Printer { terminal, rows: Vec::new(), notes: HashSet::new() };
        let each = &mut |asked: Asked| {
            match (&mut page, &asked.outcome) {
                (Some(page), Ok((query, answer))) => {
                    page.add_answer(&asked.name, query, answer, &gallery, &options)?
                }
                (Some(page), Err(error)) => page.add_failure(&asked.name, error),
                (None, _) => {}
            }
            Ok(printer.print(asked)?)
        };
        let asked = match &self.boxes {
            Some(boxes) => reader.ask_tracks(
                &gallery,
                (&self.paths[0], boxes),
                self.first_frame,
                &options,
                each,
            ),
            None => reader.ask(&gallery, &groups, &options, each),
        };
        let Printer { rows, .. } = printer;
        terminal.log(&reader.take_log());
        asked?;
        if let Some((path, page)) = own_page {
            page.save(&path)?;
        }
        if !rows.is_empty() {
            terminal
                .table(&["QUERY", "ANSWER", "CONFIDENCE", "FRAMES", "SIZE", "MATCHES"], &rows)?;
        }
        Ok(())
    }
}

/// Prints JSON as it comes, and gathers the rows of a table.
struct Printer<'a> {
    terminal: &'a mut Terminal,
    rows: Vec<Vec<String>>,
    notes: HashSet<String>,
}

impl Printer<'_> {
    fn print(&mut self, Asked { name, outcome, .. }: Asked) -> std::io::Result<()> {
        match outcome.as_ref().map(|(_, answer)| answer.note) {
            Err(error) => self.terminal.error(explained(error)),
            Ok(Some(note @ Note::FramesDisagree)) => {
                self.terminal.warning(advised(format_args!("{name}: {note}"), note.advice()))
            }
            Ok(Some(note)) if self.notes.insert(note.to_string()) => self.terminal.warning(note),
            Ok(_) => {}
        }
        match (outcome, self.terminal.wants_json) {
            (Ok((_, answer)), true) => {
                self.terminal.json(&Line { query: &name, answer: &answer })?
            }
            (Err(error), true) => {
                self.terminal.json(&json!({ "query": name, "error": explained(&error) }))?
            }
            (Ok((_, answer)), false) => self.rows.push(row(name, &answer)),
            (Err(_), false) => self
                .rows
                .push([name.as_str(), "(error)", "", "", "", ""].map(str::to_owned).to_vec()),
        }
        Ok(())
    }
}

/// A label, or why there is none.
pub fn verdict(label: Option<&str>, reason: Option<Reason>) -> String {
    match (label, reason) {
        (Some(label), _) => label.to_owned(),
        (None, Some(Reason::Ambiguous)) => "(ambiguous)".to_owned(),
        (None, Some(Reason::NoCloseMatch) | None) => "(unknown)".to_owned(),
        (None, Some(reason)) => format!("(unknown: {})", reason.name().replace('_', " ")),
    }
}

fn row(name: String, answer: &Answer) -> Vec<String> {
    let matches: Vec<String> =
        answer.matches.iter().map(|found| format!("{} {:.3}", found.label, found.score)).collect();
    vec![
        name,
        verdict(answer.label.as_deref(), answer.reason),
        format!("{:.3}", answer.confidence),
        answer.frames.to_string(),
        format!("{}×{}", answer.width, answer.height),
        matches.join(", "),
    ]
}
