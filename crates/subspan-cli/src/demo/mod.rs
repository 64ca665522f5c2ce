//! `subspan demo`: renders a sample as ordinary folders, then runs the real commands on it.

mod render;
mod solids;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use subspan::evaluate::{Plan, QuerySize, evaluate};
use subspan::input::{Group, ReadOptions, Reader, Source};
use subspan::report::Report;
use subspan::{Options, Settings, compare_every_way};

use crate::commands::enroll::Enroll;
use crate::commands::find::Find;
use crate::commands::identify::Identify;
use crate::terminal::Terminal;

const PICTURES: usize = 12;
const PICTURE_SIDE: usize = 64;
const FRAMES: usize = 4;
const FRAME_SIDE: usize = 12;
/// The frames that the papers' methods are shown on, which have to be upright and well cut.
const UPRIGHT_SIDE: usize = 8;
const ENROLLING: &str = "--cut-out --turn any";
const SIZES: &str = "--sizes 24-80";
const ABOUT: &str = "These pictures are rendered by `subspan demo`, not photographed: shaded 3-D parts, enrolled on a plain backdrop and then seen at any angle on cluttered ground.";
const OWN_ENTRIES: [&str; 7] =
    ["README.txt", "parts", "tracks", "upright", "belt.png", "parts.subspan", "report.html"];

/// Render a sample, enrol it, identify tiny tracks, search a whole picture and write a report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  subspan demo")]
pub struct Demo {
    /// Where to put the pictures, the gallery and the report
    #[arg(default_value = "subspan-demo")]
    dir: PathBuf,
    /// Write the page here [default: report.html in DIR]
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let [about, parts, tracks, upright, belt, gallery, report] =
            OWN_ENTRIES.map(|name| self.dir.join(name));
        let is_earlier_demo = fs::read_to_string(&about).is_ok_and(|text| text.trim() == ABOUT);
        if let Some(taken) = OWN_ENTRIES
            .iter()
            .map(|name| self.dir.join(name))
            .find(|path| path.exists() && !is_earlier_demo)
        {
            bail!("{} is in the way; give the demo a folder of its own", taken.display());
        }
        let report = self.report.unwrap_or(report);
        write(&about, format!("{ABOUT}\n").as_bytes())?;
        let tracks = write_sample(&parts, &tracks, &upright)?;
        terminal.outlives_reader = true;
        let wants_json = terminal.wants_json;
        let say = |terminal: &mut Terminal, text: &str| {
            if wants_json { Ok(()) } else { terminal.line(text) }
        };
        say(terminal, ABOUT)?;
        say(
            terminal,
            &format!(
                "Each track is {FRAMES} loose, noisy crops, {FRAME_SIDE} pixels across. The stranger is never enrolled."
            ),
        )?;

        let mut page = Report::new("subspan demo");
        page.add_text(ABOUT);
        let all_tracks = format!("{}/*", quoted(&self.dir.join("tracks")));
        say(terminal, "")?;
        say(
            terminal,
            &format!("$ subspan enroll {} {} {ENROLLING}", quoted(&gallery), quoted(&parts)),
        )?;
        parse::<Enroll>(&format!("enroll {ENROLLING}"), &[gallery.clone(), parts.clone()])?
            .run(terminal)?;
        say(terminal, "")?;
        say(terminal, &format!("$ subspan identify {} {all_tracks} --top 2", quoted(&gallery)))?;
        parse::<Identify>("identify --top 2", &[std::slice::from_ref(&gallery), &tracks].concat())?
            .run(terminal, Some(&mut page))?;

        write(&belt, &render::belt(solids::KNOWN, &mut fastrand::Rng::with_seed(0))?.to_png()?)?;
        say(terminal, "")?;
        say(terminal, &format!("$ subspan find {} {} {SIZES}", quoted(&gallery), quoted(&belt)))?;
        parse::<Find>(&format!("find {SIZES}"), &[gallery, belt])?
            .run(terminal, Some(&mut page))?;

        let reference = parts.join(solids::KNOWN[0].name);
        illustrate(&mut page, &parts, [&upright, &reference])?;
        page.save(&report)?;
        say(terminal, "")?;
        say(terminal, &format!("{} shows these answers, and also those of:", report.display()))?;
        say(terminal, &format!("$ subspan compare {} {}", quoted(&upright), quoted(&reference)))?;
        Ok(say(
            terminal,
            &format!("$ subspan evaluate {} --sizes 5,8,12 --frames 1", quoted(&parts)),
        )?)
    }
}

fn parse<T: clap::Args>(words: &str, paths: &[PathBuf]) -> anyhow::Result<T> {
    let words = words.split(' ').chain(["--"]).map(OsString::from);
    let command = T::augment_args(clap::Command::new("subspan"));
    Ok(T::from_arg_matches(
        &command.try_get_matches_from(words.chain(paths.iter().map(OsString::from)))?,
    )?)
}

fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let written =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, bytes));
    written.with_context(|| path.display().to_string())
}

/// Returns the tracks' folders.
fn write_sample(parts: &Path, tracks: &Path, upright: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let solids: Vec<_> = solids::KNOWN.iter().chain([&solids::STRANGER]).collect();
    solids.iter().enumerate().try_for_each(|(number, solid)| {
        let mut rng = fastrand::Rng::with_seed(number as u64);
        for picture in (1..=PICTURES).filter(|_| number < solids::KNOWN.len()) {
            let frame = render::photograph(
                solid,
                &render::Scene::random(&mut rng),
                PICTURE_SIDE,
                &mut rng,
            )?;
            write(&parts.join(solid.name).join(format!("{picture:02}.png")), &frame.to_png()?)?;
        }
        let start = render::Scene::random(&mut rng);
        let angle = std::f32::consts::TAU * rng.f32();
        (1..=FRAMES).try_for_each(|step| {
            if number == 0 {
                let frame = render::photograph(solid, &start.later(step), UPRIGHT_SIDE, &mut rng)?;
                write(&upright.join(format!("{step}.png")), &frame.to_png()?)?;
            }
            let frame = render::detection(solid, &start.later(step), angle, FRAME_SIDE, &mut rng)?;
            write(&tracks.join(solid.name).join(format!("{step}.png")), &frame.to_png()?)
        })
    })?;
    Ok(solids.iter().map(|solid| tracks.join(solid.name)).collect())
}

/// Adds a comparison and an evaluation to the page.
fn illustrate(page: &mut Report, parts: &Path, pair: [&Path; 2]) -> anyhow::Result<()> {
    let (settings, options) = (Settings::default(), Options::default());
    let reader = Reader::new(settings, ReadOptions::default())?;
    let [low, high] = pair
        .map(|path| reader.set(&Group { name: String::new(), sources: vec![Source::path(path)] }));
    let (low, high, shrinking) = (low?, high?, options.kernel.into());
    let found = compare_every_way(&low, &high, settings, &options, &shrinking)?;
    let names = pair.map(|path| path.display().to_string());
    page.add_comparison([(&names[0], &low), (&names[1], &high)], &found, &options, &shrinking)?;
    let plan =
        Plan { sizes: [5, 8, 12].map(QuerySize::ShortSide).to_vec(), frames: 1, ..Plan::default() };
    Ok(page.add_evaluation(&evaluate(
        &reader.subjects(&reader.by_sub_folder(parts)?)?,
        None,
        &plan,
    )?)?)
}
