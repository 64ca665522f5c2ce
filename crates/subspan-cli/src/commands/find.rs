//! `subspan find`.

use std::path::PathBuf;

use serde::Serialize;
use subspan::input::{Annotator, MotRows, ReadOptions, Reader, Searched, Source};
use subspan::report::Report;
use subspan::{Finding, Found, Gallery};

use crate::advice::explained;
use crate::arguments::ReportTo;
use crate::flags::{Flags, Searching};
use crate::terminal::Terminal;
use crate::usage;

/// Say where the enrolled things are in whole pictures
///
/// One picture of each thing is enough. Giving --sizes makes the search faster, and surer.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan find icons.subspan screenshot.png --report found.html
  subspan find signs.subspan photos/ --sizes 16-128 --json
  subspan find parts.subspan belt.mp4 --annotate marked.mp4
  subspan find parts.subspan belt.mp4 --mot > boxes.txt")]
pub struct Find {
    /// The gallery file
    gallery: PathBuf,
    /// Images, folders or videos; every picture and frame is searched
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Also draw the finds into a new picture (.png, .jpg), video (.mp4, .mkv, ...) or folder
    #[arg(long, value_name = "OUT")]
    annotate: Option<PathBuf>,
    /// Print MOTChallenge rows, for a tracker or for identify --boxes
    #[arg(long, conflicts_with = "json")]
    mot: bool,
    /// Pass over files and folders that match, such as '*.bad'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    searching: Flags<Searching>,
}

#[derive(Serialize)]
struct Line<'a> {
    query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    found: Option<&'a [Found]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Find {
    /// Finds also go into `page`, which the caller then saves.
    pub fn run(self, terminal: &mut Terminal, page: Option<&mut Report>) -> anyhow::Result<()> {
        let finding = self.searching.over(Finding::default())?;
        finding.check().map_err(usage)?;
        if self.mot && self.paths.len() > 1 {
            return Err(usage("--mot goes with one video, one picture or one folder of frames"));
        }
        let mut own_page = self.report.checked()?.map(|path| (path, Report::new("What was found")));
        let gallery = Gallery::open(&self.gallery)?;
        let reader = Reader::new(
            gallery.settings(),
            ReadOptions { exclude: self.exclude, ..ReadOptions::default() },
        )
        .map_err(usage)?;
        let mut annotator = self.annotate.as_deref().map(Annotator::new).transpose()?;
        let mot = self.mot.then(|| MotRows::new(&reader, &self.paths[0])).transpose()?;
        let mut page = page.or(own_page.as_mut().map(|(_, page)| page));
        terminal.outlives_reader |= page.is_some() || self.annotate.is_some();
        let (mut rows, mut pictures) = (Vec::new(), 0);
        let sources: Vec<_> = self.paths.iter().map(Source::path).collect();
        let searched = reader.find(&gallery, &sources, &finding, &mut |searched| {
            pictures += 1;
            annotator.iter_mut().try_for_each(|annotator| annotator.add(&searched))?;
            match (&mut page, &searched.outcome) {
                (Some(page), Ok((picture, finds))) => {
                    page.add_finds(&searched.title(), picture, finds, &gallery)?
                }
                (Some(page), Err(error)) => page.add_failure(&searched.title(), error),
                (None, _) => {}
            }
            let found = searched.outcome.as_ref().map(|(_, found)| &found[..]);
            let error = found.err().map(explained);
            error.iter().for_each(|error| terminal.error(error));
            if terminal.wants_json {
                terminal.json(&Line {
                    query: searched.name(),
                    frame: searched.frame,
                    found: found.ok(),
                    error,
                })?;
            } else if let Some(mot) = &mot {
                mot.rows(&searched).iter().try_for_each(|row| terminal.line(row))?;
            } else {
                rows.extend(found.unwrap_or_default().iter().map(|found| row(&searched, found)));
            }
            Ok(())
        });
        terminal.log(&reader.take_log());
        // What has been written of a video should play, whatever stopped the search.
        let finished = annotator.map_or(Ok(()), Annotator::finish);
        searched.and(finished)?;
        if let Some((path, page)) = own_page {
            page.save(&path)?;
        }
        if !rows.is_empty() {
            terminal.table(
                &["PICTURE", "FOUND", "CONFIDENCE", "X", "Y", "WIDTH", "HEIGHT", "ANGLE"],
                &rows,
            )?;
        } else if !terminal.wants_json && !self.mot && !terminal.has_failed() {
            terminal.line(format_args!(
                "Nothing known was found in {}",
                subspan::text::counted(pictures, "picture")
            ))?;
        }
        Ok(())
    }
}

fn row(searched: &Searched<'_>, found: &Found) -> Vec<String> {
    let numbers = found.region.to_array().into_iter().chain([found.angle]);
    [searched.title(), found.caption(), format!("{:.3}", found.confidence)]
        .into_iter()
        .chain(numbers.map(|number| (number.round() as i64).to_string()))
        .collect()
}
