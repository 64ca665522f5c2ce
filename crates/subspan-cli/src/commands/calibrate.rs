//! `subspan calibrate`.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;
use subspan::report::Report;
use subspan::{Gallery, Options};

use super::evaluate::print;
use crate::arguments::{Reading, ReportTo};
use crate::flags::{Calibrating, Flags, Papers};
use crate::terminal::Terminal;
use crate::usage;

/// Set a gallery's bar for a name from your own crops, and save it
///
/// Use crops like those that you will ask about, and none that are enrolled. Each loose picture is a
/// query; an inner folder or a video is a track. A sub-folder whose name is not enrolled holds
/// strangers, which help but are not needed. The calibration stays when identities are added.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan calibrate parts.subspan crops/ --report calibration.html
  subspan calibrate parts.subspan crops/ --false-accept 0.01
  subspan calibrate parts.subspan --clear")]
pub struct Calibrate {
    /// The gallery file
    gallery: PathBuf,
    /// A folder with a sub-folder of crops for each identity
    #[arg(required_unless_present_any = ["manifest", "clear"])]
    dir: Option<PathBuf>,
    /// Read paths, labels, tracks and boxes from tables
    #[arg(long, value_name = "FILE.csv", num_args = 1.., conflicts_with = "dir")]
    manifest: Vec<PathBuf>,
    /// Also save this share of strangers that may be given a name, as the gallery's default
    #[arg(long, value_name = "RATE")]
    false_accept: Option<f64>,
    /// Measure, but save nothing
    #[arg(long)]
    dry_run: bool,
    /// Go back to the default bar and rate
    #[arg(long, conflicts_with_all = ["dir", "manifest", "false_accept", "dry_run", "report"])]
    clear: bool,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    asking: Flags<Calibrating>,
    #[command(flatten)]
    papers: Flags<Papers>,
    #[command(flatten)]
    reading: Reading,
}

impl Calibrate {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let mut gallery = Gallery::open(&self.gallery)?;
        if self.clear {
            gallery.clear_calibration()?;
            let done = format!("{} has no calibration now", self.gallery.display());
            return Ok(terminal.result(&json!({ "calibration": null }), done)?);
        }
        let given = self.papers.over(self.asking.over(gallery.options()?)?)?;
        let options =
            Options { false_accept: self.false_accept.unwrap_or(given.false_accept), ..given };
        options.check().map_err(usage)?;
        let page = self.report.checked()?;
        let reader = self.reading.reader(gallery.settings())?;
        let groups = self.dir.map_or_else(
            || reader.identities_in_manifests(&self.manifest),
            |dir| reader.by_sub_folder(&dir),
        )?;
        let crops = reader.crops(&groups)?;
        terminal.log(&reader.take_log());
        if crops.is_empty() {
            bail!("nothing was calibrated, as no usable picture was found");
        }
        let saves_rate = self.false_accept.is_some();
        let calibrated = if self.dry_run {
            gallery.try_calibration(&crops, &options, saves_rate)?
        } else {
            gallery.calibrate(&crops, &options, saves_rate)?
        };
        calibrated.warnings.iter().for_each(|warning| terminal.warning(warning));
        if let Some(path) = page {
            let mut page = Report::new("Calibration");
            page.add_calibration(&calibrated)?;
            page.save(&path)?;
        }
        if terminal.wants_json {
            return Ok(terminal.json(&calibrated)?);
        }
        calibrated.summary.iter().try_for_each(|sentence| terminal.line(sentence))?;
        print(&calibrated.trade_off, true, terminal)?;
        terminal.line("")?;
        Ok(if self.dry_run {
            terminal.line("This was a dry run; nothing was saved.")
        } else {
            terminal.line(format_args!(
                "{} is {}. That stays when identities are added; --clear removes it.",
                self.gallery.display(),
                calibrated.calibration
            ))
        }?)
    }
}
