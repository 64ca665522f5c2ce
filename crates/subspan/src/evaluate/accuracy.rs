//! How often each method is right, through the same gallery that users ask.

use std::collections::BTreeMap;

use super::camera::{Camera, Shoot, noisy, stream};
use super::output::plot;
use super::split::{Part, Split};
use super::{
    Cell, Curve, Evaluation, Figure, Item, Plan, QuerySize, Separation, Table, or_default,
};
use crate::algebra::{mean, median};
use crate::error::Result;
use crate::gallery::{Answer, Gallery};
use crate::identity::Identity;
use crate::options::{Method, Options};
use crate::parallel;
use crate::projection::Kernel;
use crate::query::Query;

const RANKS: usize = 10;
const CONFUSIONS: usize = 5;
const FILES_NAMED: usize = 10;
/// Matches held at once, when every identity's score is needed.
const MATCHES_AT_ONCE: usize = 1 << 21;
/// `open` is measured at the confidence that lets this share of strangers through.
const STRANGERS_LET_THROUGH: f64 = 0.1;

/// What one method made of one set of queries.
#[derive(Default)]
struct Tally<'a> {
    /// For each known query, where its own identity came; `usize::MAX` if not among the matches.
    places: Vec<usize>,
    /// For each identity and wrong first match, the first picture of each such query.
    confusions: BTreeMap<(&'a str, String), Vec<&'a str>>,
    separation: Separation,
    /// In the open-set gallery: each known query's confidence, or `None` if its best match is wrong.
    known: Vec<Option<f64>>,
    strangers: Vec<f64>,
}

pub(super) fn run(split: &Split<'_>, plan: &Plan, out: &mut Evaluation) -> Result<()> {
    let methods = or_default(&plan.methods, Method::ALL);
    let sizes = or_default(&plan.sizes, &[6, 12, 24].map(QuerySize::ShortSide));
    let (noises, kernels) =
        (or_default(&plan.noise, &[0.0]), or_default(&plan.kernels, &[Kernel::Bicubic]));
    let enrolled = split.enrolled();
    let has_own_strangers = enrolled.len() < split.parts.len();
    let is_left_out = |place: usize| {
        place >= enrolled.len() || !has_own_strangers && place % 4 == 3.min(enrolled.len() - 1)
    };
    let full = gallery(enrolled.iter(), plan)?;
    let open = gallery(
        enrolled.iter().enumerate().filter(|(place, _)| !is_left_out(*place)).map(|(_, part)| part),
        plan,
    )?;
    let runs: Vec<(usize, &[&Item])> = split
        .parts
        .iter()
        .enumerate()
        .flat_map(|(place, part)| runs(part, plan.frames).map(move |run| (place, run)))
        .collect();
    out.protocol.push(format!("A query is up to {} consecutive pictures of one track, shrunk to the size given (its short side).", plan.frames));
    if plan.camera != Camera::Clean {
        out.protocol.push(format!("Each query is seen through the {} camera.", plan.camera));
    }
    let strangers = if has_own_strangers {
        "queries whose label is not enrolled are the strangers"
    } else {
        "every fourth identity is left out as a stranger"
    };
    out.protocol.push(format!(
        "For the open-set figures, {strangers}, and the false-accept rate is {}.",
        plan.false_accept
    ));

    let mut results = Results::new();
    for (&kernel, &noise, &size) in kernels
        .iter()
        .flat_map(|k| noises.iter().map(move |n| (k, n)))
        .flat_map(|(k, n)| sizes.iter().map(move |s| (k, n, s)))
    {
        let queries: Vec<Query> =
            parallel::map("shrinking", runs.iter().enumerate(), |(number, (_, items))| {
                let mut rng = stream(plan.seed, &[number]);
                let mut chance = stream(plan.seed, &[number, 1]);
                let shoot = Shoot::new(plan.camera, &mut chance);
                let shrunk = items.iter().map(|item| item.sample.frame()).map(|frame| {
                    let size = size.of(frame.native_size()).capped(frame.size());
                    shoot.frame(&frame, size, kernel, split.grey_level, &mut chance)
                });
                Ok(shrunk
                    .map(|frame| noisy(frame, noise * split.grey_level, 1.0, &mut rng))
                    .collect())
            })?;
        let side = median(queries.iter().map(|query| query.size.short_side())).unwrap_or(0);
        for &method in &methods {
            let options = Options {
                method,
                kernel,
                top: if method == Method::Auto { RANKS } else { usize::MAX },
                ..plan.options()
            };
            let (mut tally, at_once) = (Tally::default(), 1 + MATCHES_AT_ONCE / enrolled.len());
            for (queries, runs) in queries.chunks(at_once).zip(runs.chunks(at_once)) {
                let answers = full
                    .identify_many(queries, &options)?
                    .into_iter()
                    .zip(open.identify_many(queries, &Options { top: 1, ..options })?);
                for ((closed, open), &(place, items)) in answers.zip(runs) {
                    let label = split.parts[place].label;
                    if place < enrolled.len() {
                        tally.add_closed(label, items[0].sample.source(), &closed?);
                    }
                    tally.add_open((!is_left_out(place)).then_some(label), &open?);
                }
            }
            let setting =
                vec![Cell::text(method), size.cell(), Cell::Setting(noise), Cell::text(kernel)];
            let is_plain = noise == noises[0] && kernel == kernels[0];
            let name = if is_plain {
                method.to_string()
            } else {
                format!("{method}, {kernel}, noise {noise}")
            };
            results.add(&tally, &options, setting, enrolled.len());
            plot(&mut results.by_size, &name, side as f64, Some(tally.within(1)));
            if is_plain && size == sizes[0] {
                (1..=RANKS.min(enrolled.len())).for_each(|rank| {
                    plot(&mut results.by_rank, &name, rank as f64, Some(tally.within(rank)))
                });
            }
        }
    }
    let Results { main, cmc, confusions, by_size, by_rank } = results;
    out.tables.extend([main, confusions, cmc]);
    let curves =
        |title: String, x, y, curves| Figure::Curves { title, x, y, is_log: false, curves };
    out.figures.push(curves(
        "First match right, by query size".into(),
        "short side in pixels",
        "share of queries",
        by_size,
    ));
    out.figures.push(curves(
        format!("Cumulative match curve at size {}", sizes[0]),
        "rank",
        "share of queries",
        by_rank,
    ));
    Ok(())
}

fn gallery<'a>(parts: impl Iterator<Item = &'a Part<'a>>, plan: &Plan) -> Result<Gallery> {
    let mut gallery = Gallery::with_settings(plan.settings)?;
    gallery.enroll_many(parts.map(|part| {
        (
            part.label.to_owned(),
            Identity::Samples(part.enrolled.iter().map(|item| item.sample.clone()).collect()),
        )
    }))?;
    Ok(gallery)
}

/// Whole runs of `frames` pictures; a shorter track is one query as it is.
fn runs<'a>(part: &'a Part<'a>, frames: usize) -> impl Iterator<Item = &'a [&'a Item]> {
    part.asked.iter().flat_map(move |track| track.chunks_exact(frames.min(track.len())))
}

impl<'a> Tally<'a> {
    fn add_closed(&mut self, truth: &'a str, source: &'a str, answer: &Answer) {
        self.places.push(
            answer.matches.iter().position(|found| found.label == truth).unwrap_or(usize::MAX),
        );
        if let Some(wrong) = answer.matches.first().filter(|best| best.label != truth) {
            self.confusions.entry((truth, wrong.label.clone())).or_default().push(source);
        }
        answer
            .matches
            .iter()
            .for_each(|found| self.separation.add(found.score, found.label == truth));
    }

    fn add_open(&mut self, truth: Option<&str>, answer: &Answer) {
        match truth {
            Some(truth) => self.known.push(
                answer
                    .matches
                    .first()
                    .filter(|best| best.label == truth)
                    .map(|_| answer.confidence),
            ),
            None => self.strangers.push(answer.confidence),
        }
    }

    fn within(&self, rank: usize) -> f64 {
        mean(self.places.iter().map(|&place| f64::from(place < rank)))
    }

    fn named(&self, is_sure: impl Fn(f64) -> bool) -> Option<f64> {
        (!self.known.is_empty()).then(|| {
            mean(self.known.iter().map(|confidence| f64::from(confidence.is_some_and(&is_sure))))
        })
    }
}

struct Results {
    main: Table,
    cmc: Table,
    confusions: Table,
    by_size: Vec<Curve>,
    by_rank: Vec<Curve>,
}

impl Results {
    fn new() -> Self {
        let table = |name, caption, columns: &[&'static str]| {
            Table::new(name, caption, &[&["method", "size", "noise", "kernel"], columns].concat())
        };
        Self {
            main: table(
                "accuracy",
                "rank1, rank5: the right identity is first, or among the first five. named: known queries named right. strangers: strangers given a name. \
                 open: known queries named right at the confidence that lets 10% of strangers through. separation: the first paper's Eq. 22.",
                &["queries", "rank1", "rank5", "named", "strangers", "open", "separation"],
            ),
            cmc: table(
                "cmc",
                "The share of queries whose identity is among the first matches.",
                &["rank", "share"],
            )
            .detail(),
            confusions: table(
                "confusions",
                "The most frequent wrong first matches. files: the first picture of each such query.",
 &["identity", "taken_for", "count", "files"],
            )
            .detail(),
            by_size: Vec::new(),
            by_rank: Vec::new(),
        }
    }

    fn add(&mut self, tally: &Tally<'_>, options: &Options, setting: Vec<Cell>, identities: usize) {
        let row = |cells: &[Cell]| [&setting, cells].concat();
        let is_sure = |confidence: f64| confidence >= 1.0 - options.false_accept;
        let mut strangers = tally.strangers.clone();
        strangers.sort_by(f64::total_cmp);
        let threshold = strangers
            .get((strangers.len().saturating_sub(1) as f64 * (1.0 - STRANGERS_LET_THROUGH)).ceil()
                as usize);
        self.main.rows.push(row(&[
            tally.places.len().into(),
            tally.within(1).into(),
            tally.within(5).into(),
            Cell::Measure(tally.named(is_sure)),
            Cell::Measure(
                threshold.map(|_| {
                    mean(strangers.iter().map(|&confidence| f64::from(is_sure(confidence))))
                }),
            ),
            Cell::Measure(
                threshold.and_then(|&threshold| tally.named(|confidence| confidence > threshold)),
            ),
            // Eq. 22 needs similarities that end at 1.
            Cell::Measure(tally.separation.value().filter(|_| options.method != Method::Auto)),
        ]));
        self.cmc.rows.extend(
            (1..=RANKS.min(identities)).map(|rank| row(&[rank.into(), tally.within(rank).into()])),
        );
        let mut confused: Vec<_> = tally.confusions.iter().collect();
        confused.sort_by_key(|(_, sources)| std::cmp::Reverse(sources.len()));
        let worst = confused.into_iter().take(CONFUSIONS);
        self.confusions.rows.extend(worst.map(|((truth, wrong), sources)| {
            let mut files =
                Vec::from_iter(sources.iter().copied().filter(|source| !source.is_empty()));
            if files.len() > FILES_NAMED {
                files.splice(FILES_NAMED.., ["…"]);
            }
            row(&[
                Cell::text(truth),
                Cell::text(wrong),
                sources.len().into(),
                Cell::text(files.join(", ")),
            ])
        }));
    }
}
