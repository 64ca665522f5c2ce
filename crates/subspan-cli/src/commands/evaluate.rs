//! `subspan evaluate`.

use std::io::IsTerminal;
use std::path::PathBuf;

use subspan::evaluate::{Camera, Evaluation, Experiment, Plan, QuerySize, Table, evaluate};
use subspan::report::Report;
use subspan::{Gallery, Kernel, Method, Settings};

use crate::arguments::{Reading, ReportTo, method, one_of};
use crate::flags::{Flags, Pictures};
use crate::terminal::Terminal;
use crate::usage;

/// Measure the methods on your own pictures, or repeat the papers' experiments
///
/// Each identity's pictures are split by condition or track where there are any, and else by order.
/// --detail is 64 for accuracy, 50 for separation and 256 for morphing, unless given.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan evaluate photos/ --sizes 6,12 --report accuracy.html
  subspan evaluate photos/ --camera loose --method auto
  subspan evaluate photos/ --queries crops/ --sizes native --method auto
  subspan evaluate --manifest lights.csv --experiment separation --csv --table pairs
  subspan evaluate faces/ --experiment morphing --json")]
pub struct Evaluate {
    /// A folder with a sub-folder for each identity, or a gallery file
    #[arg(required_unless_present = "manifest")]
    dir: Option<PathBuf>,
    /// Read paths, labels, tracks, conditions and boxes from tables
    #[arg(long, value_name = "FILE.csv", num_args = 1.., conflicts_with = "dir")]
    manifest: Vec<PathBuf>,
    /// Enrol everything, and take the queries from the sub-folders of this folder
    #[arg(long, value_name = "DIR")]
    queries: Option<PathBuf>,
    /// accuracy; the first paper's class separation; or the second paper's morphing
    #[arg(long, default_value_t, value_parser = one_of(Experiment::ALL, Experiment::name))]
    experiment: Experiment,
    /// The methods whose accuracy is measured [default: all]
    #[arg(long, alias = "methods", value_delimiter = ',', value_parser = method())]
    method: Vec<Method>,
    /// Query sizes: short sides, percentages or native [default: 6,12,24; for separation 5,10,15,20,25]
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<QuerySize>,
    /// Noise added to queries, in grey levels of 255 [default: 0; for separation also 1,10,20,30]
    #[arg(long, value_name = "SIGMAS", value_delimiter = ',')]
    noise: Vec<f64>,
    /// What else happens to queries: rough adds a real camera's faults, and loose a detector's too
    #[arg(long, default_value_t, value_parser = one_of(Camera::ALL, Camera::name))]
    camera: Camera,
    /// How far a crop may be off, as for identify
    #[arg(long, value_name = "SHARE", default_value_t = Plan::default().slack)]
    slack: f64,
    /// The most frames of a track in one query
    #[arg(long, value_name = "N", default_value_t = Plan::default().frames)]
    frames: usize,
    /// Decides noise and random sizes
    #[arg(long, default_value_t)]
    seed: u64,
    /// The share of strangers that may be given a name
    #[arg(long, value_name = "RATE", default_value_t = Plan::default().false_accept)]
    false_accept: f64,
    /// How queries are shrunk [default: bicubic; for separation also bilinear]
    #[arg(long, value_delimiter = ',', value_parser = one_of(Kernel::ALL, Kernel::name))]
    kernel: Vec<Kernel>,
    /// The most directions in a subspace of the papers' methods [default: 6]
    #[arg(long, value_name = "D")]
    rank: Option<usize>,
    /// Centre those subspaces [default: only for separation]
    #[arg(long, alias = "centre", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    center: Option<bool>,
    /// Print one table as CSV; the protocol goes to standard error
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print this table alone, such as cmc, confusions or pairs
    #[arg(long, value_name = "NAME", conflicts_with = "json")]
    table: Option<String>,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    pictures: Flags<Pictures>,
    #[command(flatten)]
    reading: Reading,
}

impl Evaluate {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let gallery =
            self.dir.as_ref().filter(|path| path.is_file()).map(Gallery::open).transpose()?;
        let usual = Settings { detail: self.experiment.usual_detail(), ..Settings::default() };
        let settings = self.pictures.over(gallery.as_ref().map_or(usual, Gallery::settings))?;
        let Self {
            experiment,
            method: methods,
            sizes,
            noise,
            kernel: kernels,
            camera,
            slack,
            frames,
            seed,
            rank,
            center,
            false_accept,
            ..
        } = self;
        let plan = Plan {
            experiment,
            methods,
            sizes,
            noise,
            kernels,
            camera,
            slack,
            frames,
            seed,
            rank,
            center,
            false_accept,
            settings,
            ..Plan::default()
        };
        plan.check().map_err(usage)?;
        let page = self.report.checked()?;
        let reader = self.reading.reader(settings)?;
        let subjects = match (gallery, self.dir) {
            (Some(gallery), _) => gallery.subjects()?,
            (None, Some(dir)) => reader.subjects(&reader.by_sub_folder(&dir)?)?,
            (None, None) => reader.subjects(&reader.identities_in_manifests(&self.manifest)?)?,
        };
        let queries =
            self.queries.map(|dir| reader.subjects(&reader.by_sub_folder(&dir)?)).transpose()?;
        terminal.log(&reader.take_log());
        let evaluation = evaluate(&subjects, queries.as_deref(), &plan)?;
        if let Some(path) = page {
            let mut page = Report::new("Evaluation");
            page.add_evaluation(&evaluation)?;
            page.save(&path)?;
        }
        let chosen = self.table.map(|name| named_table(&evaluation, &name)).transpose()?;
        if terminal.wants_json {
            return Ok(terminal.json(&evaluation)?);
        }
        if self.csv {
            evaluation.protocol.iter().for_each(|sentence| terminal.note(sentence));
            let csv = chosen.unwrap_or(&evaluation.tables[0]).to_csv();
            // A file gets the exact text; a terminal gets none that could steer it.
            return Ok(if std::io::stdout().is_terminal() {
                csv.lines().try_for_each(|line| terminal.line(line))
            } else {
                terminal.raw(csv.as_bytes())
            }?);
        }
        evaluation.protocol.iter().try_for_each(|sentence| terminal.line(sentence))?;
        for table in chosen.map_or(&evaluation.tables[..], std::slice::from_ref) {
            print(table, chosen.is_some(), terminal)?;
        }
        Ok(())
    }
}

fn named_table<'a>(evaluation: &'a Evaluation, name: &str) -> anyhow::Result<&'a Table> {
    let names = || evaluation.tables.iter().map(|table| table.name).collect::<Vec<_>>().join(", ");
    evaluation.tables.iter().find(|table| table.name == name).ok_or_else(|| {
        usage(format_args!("there is no table {name:?}; this experiment has {}", names()))
    })
}

pub fn print(table: &Table, is_whole: bool, terminal: &mut Terminal) -> std::io::Result<()> {
    const DETAIL_ROWS: usize = 5;
    let shown = if table.is_detail && !is_whole {
        table.rows.len().min(DETAIL_ROWS)
    } else {
        table.rows.len()
    };
    if shown == 0 {
        return Ok(());
    }
    terminal.line("")?;
    let rows: Vec<Vec<String>> = table.rows[..shown]
        .iter()
        .map(|row| row.iter().map(ToString::to_string).collect())
        .collect();
    terminal.table(&table.columns, &rows)?;
    let more = if shown < table.rows.len() {
        format!(" For all {} rows, pass --table {}.", table.rows.len(), table.name)
    } else {
        String::new()
    };
    terminal.line(format_args!("{}{more}", table.caption))
}
