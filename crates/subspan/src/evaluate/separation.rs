//! The first paper's experiments: one large and one small subspace for each identity, and how much
//! better `hallucinate` separates the identities than `naive` does.

use super::camera::{noisy, stream};
use super::output::plot;
use super::split::{Split, condition_of, frames};
use super::{
    Cell, Curve, Evaluation, Figure, Item, Plan, QuerySize, Separation, Strip, Table, or_default,
};
use crate::algebra::{Matrix, mean};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::method::Note;
use crate::method::cross_scale::{Shrinking, align, similarity_matrix};
use crate::options::{DEFAULT_RANK, Method};
use crate::parallel;
use crate::projection::Kernel;
use crate::search::best;
use crate::shape::{Shape, Size};
use crate::subspace::Subspace;

/// Stands under every hallucinated picture.
pub(crate) const LEANS: &str = "A hallucinated mode leans towards its reference: its fine detail is copied from there, whoever the query shows. It explains a score, and is not recovered evidence.";
const METHODS: [Method; 2] = [Method::Naive, Method::Hallucinate];
const HEAT_MAP_SIDE: usize = 100;

/// Each subject's pictures under one condition.
struct Side<'a> {
    name: &'a str,
    sets: Vec<Vec<&'a Item>>,
}

/// What the two methods make of one pair of conditions.
struct Outcome {
    subjects: Vec<usize>,
    similarities: Vec<Matrix>,
    note: Option<Note>,
}

struct Design<'a> {
    sides: Vec<Side<'a>>,
    labels: Vec<&'a str>,
    /// The large side and the small side.
    pairs: Vec<(usize, usize)>,
    canvas: Shape,
    plan: &'a Plan,
    grey_level: f64,
}

pub(super) fn run(split: &Split<'_>, plan: &Plan, out: &mut Evaluation) -> Result<()> {
    let design = Design::new(split, plan);
    let sizes = or_default(&plan.sizes, &[5, 10, 15, 20, 25].map(QuerySize::ShortSide));
    let kernels = or_default(&plan.kernels, &[Kernel::Bicubic, Kernel::Bilinear]);
    // The noiseless result comes first, as the others are given relative to it.
    let noises: Vec<f64> = [0.0]
        .into_iter()
        .chain(
            or_default(&plan.noise, &[1.0, 10.0, 20.0, 30.0])
                .into_iter()
                .filter(|&noise| noise > 0.0),
        )
        .collect();
    if !split.conditions.is_empty() {
        out.protocol.splice(..2, [format!("Each of the conditions {:?} in turn gives the large sets, and each other one the small sets.", split.conditions)]);
    }
    let centred = if plan.options().center { "centred" } else { "uncentred" };
    out.protocol.push(format!(
        "Each set is one {centred} subspace of rank {} at most. Large sets are {}.",
        design.rank(),
        design.canvas
    ));

    let highs = design.subspaces(|pair| pair.0, design.canvas.size, Kernel::Bicubic, 0.0)?;
    let mut results = Results::new();
    for &kernel in &kernels {
        let (mut by_pair, mut by_noise, mut strips) = (Vec::new(), Vec::new(), Vec::new());
        for &size in &sizes {
            let (small, mut clean) = (size.of(design.canvas.size), None);
            for &noise in &noises {
                let lows = design.subspaces(|pair| pair.1, small, kernel, noise)?;
                let outcomes = parallel::map("comparing", &design.pairs, |&(high, low)| {
                    Outcome::of(&lows[low], &highs[high], kernel)
                })?;
                let setting = [Cell::text(kernel), size.cell(), Cell::Setting(noise)];
                let (separation, mut gains) = results.add(&design, &outcomes, &setting, clean);
                plot(
                    &mut by_noise,
                    small,
                    noise,
                    separation
                        .zip(clean.or(separation))
                        .map(|(noisy, clean)| 100.0 * (noisy / clean - 1.0)),
                );
                if noise > 0.0 {
                    continue;
                }
                clean = separation;
                out.protocol.extend(
                    outcomes
                        .iter()
                        .find_map(|outcome| outcome.note)
                        .filter(|_| kernel == kernels[0])
                        .map(|note| format!("At {small}, {note}.")),
                );
                plot(
                    &mut results.by_size,
                    kernel,
                    small.short_side() as f64,
                    average(gains.iter().copied().map(Some)),
                );
                gains.sort_by(f64::total_cmp);
                by_pair.push(Curve {
                    name: small.to_string(),
                    points: gains
                        .into_iter()
                        .enumerate()
                        .map(|(i, gain)| (i as f64 + 1.0, gain))
                        .collect(),
                });
                let Some((&(high, low), first)) = design
                    .pairs
                    .iter()
                    .zip(&outcomes)
                    .find(|(_, outcome)| outcome.subjects.len() > 1)
                else {
                    return Err(Error::invalid(
                        "the number of identities with pictures on both sides",
                        "under 2",
                        "at least 2; centring needs two distinct pictures a side",
                    ));
                };
                if let (Some(low), Some(high)) =
                    (&lows[low][first.subjects[0]], &highs[high][first.subjects[0]])
                {
                    let pictures = modes(low, high, &kernel.into(), 1)?
                        .into_iter()
                        .flat_map(|strip| strip.pictures)
                        .collect();
                    strips.push(Strip { name: small.to_string(), pictures });
                }
                if kernel == kernels[0] && size == sizes[0] {
                    out.figures.extend(first.heat_maps(&design.labels, small));
                }
            }
        }
        if design.pairs.len() > 1 {
            out.figures.push(Figure::Curves {
                title: format!("Gain by pair of conditions, {kernel} (Figure 7)"),
                x: "pairs, by increasing gain",
                y: "gain in separation",
                is_log: true,
                curves: by_pair,
            });
        }
        if noises.len() > 1 {
            out.figures.push(Figure::Curves {
                title: format!("Separation under noise, {kernel} (Figure 13)"),
                x: "noise in grey levels",
                y: "change in %",
                is_log: false,
                curves: by_noise,
            });
        }
        out.figures.push(Figure::Pictures {
            title: format!("The most similar modes, {kernel} (Figures 11 and 12)"),
            caption: LEANS,
            strips,
        });
    }
    out.figures.insert(
        0,
        Figure::Curves {
            title: "Mean gain by size (Figures 9 and 10)".into(),
            x: "short side in pixels",
            y: "gain in separation",
            is_log: true,
            curves: results.by_size,
        },
    );
    out.tables.extend([results.main, results.pairs]);
    Ok(())
}

impl<'a> Design<'a> {
    fn new(split: &Split<'a>, plan: &'a Plan) -> Self {
        let (sides, labels, pairs): (Vec<Side<'_>>, _, _) = if split.conditions.is_empty() {
            let parts = split.enrolled();
            let enrolled = Side {
                name: "enrolled",
                sets: parts.iter().map(|part| part.enrolled.clone()).collect(),
            };
            let asked = Side {
                name: "held out",
                sets: parts.iter().map(|part| part.asked.concat()).collect(),
            };
            (vec![enrolled, asked], parts.iter().map(|part| part.label).collect(), vec![(0, 1)])
        } else {
            let under = |name| {
                split
                    .subjects
                    .iter()
                    .map(|subject| {
                        subject
                            .items
                            .iter()
                            .filter(|item| condition_of(item) == Some(name))
                            .collect()
                    })
                    .collect()
            };
            let count = split.conditions.len();
            let pairs = (0..count).flat_map(|high| {
                (0..count).filter(move |&low| low != high).map(move |low| (high, low))
            });
            let sides = split.conditions.iter().map(|&name| Side { name, sets: under(name) });
            (
                sides.collect(),
                split.subjects.iter().map(|subject| subject.label.as_str()).collect(),
                pairs.collect(),
            )
        };
        let large = || {
            sides
                .iter()
                .take(if split.conditions.is_empty() { 1 } else { usize::MAX })
                .flat_map(|side| &side.sets)
                .flatten()
                .map(|item| item.sample.shape)
        };
        let channels = sides
            .iter()
            .flat_map(|side| &side.sets)
            .flatten()
            .map(|item| item.sample.shape.channels)
            .min()
            .unwrap_or(1);
        let canvas = Size::typical(large().map(|shape| shape.size)).with_channels(channels);
        Self { sides, labels, pairs, canvas, plan, grey_level: split.grey_level }
    }

    fn rank(&self) -> usize {
        self.plan.rank.unwrap_or(DEFAULT_RANK)
    }

    /// By side and subject. Only the sides that `role` picks from some pair are fitted; a set that gives no subspace is `None`.
    fn subspaces(
        &self,
        role: impl Fn(&(usize, usize)) -> usize,
        size: Size,
        kernel: Kernel,
        noise: f64,
    ) -> Result<Vec<Vec<Option<Subspace>>>> {
        let by_side = self.sides.iter().enumerate().map(|(number, side)| {
            let sets = if self.pairs.iter().any(|pair| role(pair) == number) {
                &side.sets[..]
            } else {
                &[]
            };
            parallel::map("fitting", sets.iter().enumerate(), |(subject, items)| {
                let mut rng = stream(self.plan.seed, &[number, subject]);
                let shrunk = frames(items).into_iter().map(|frame| {
                    frame.conformed(self.canvas, Kernel::Bicubic).resized(size, kernel)
                });
                let seen: Vec<Frame> = shrunk
                    .map(|frame| noisy(frame, noise * self.grey_level, 1.0, &mut rng))
                    .collect();
                match Subspace::fit(&seen, self.rank(), self.plan.options().center) {
                    Err(Error::Degenerate(_) | Error::NoPictures) => Ok(None),
                    fitted => fitted.map(Some),
                }
            })
        });
        by_side.collect()
    }
}

impl Outcome {
    fn of(lows: &[Option<Subspace>], highs: &[Option<Subspace>], kernel: Kernel) -> Result<Self> {
        let subjects: Vec<usize> =
            (0..lows.len()).filter(|&i| lows[i].is_some() && highs[i].is_some()).collect();
        let [lows, highs] = [lows, highs]
            .map(|side| subjects.iter().filter_map(|&i| side[i].clone()).collect::<Vec<_>>());
        let found = METHODS
            .iter()
            .map(|&method| similarity_matrix(&lows, &highs, method, &kernel.into()))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            subjects,
            note: found[0].note,
            similarities: found.into_iter().map(|found| found.values).collect(),
        })
    }

    /// Both separations, their ratio, and both shares of right first matches.
    fn figures(&self) -> [Option<f64>; 5] {
        if self.subjects.len() < 2 {
            return [None; 5];
        }
        let [naive, hallucinate] = [0, 1].map(|method| {
            let (mut separation, matrix) = (Separation::default(), &self.similarities[method]);
            matrix.values().iter().enumerate().for_each(|(at, &value)| {
                separation.add(value, at / matrix.cols() == at % matrix.cols())
            });
            let is_right = |(own, row): (usize, &[f64])| {
                f64::from(best(row.iter().copied().enumerate(), 1)[0].index == own)
            };
            (separation.value(), mean(matrix.each_row().enumerate().map(is_right)))
        });
        let gain = hallucinate
            .0
            .zip(naive.0.filter(|&naive| naive > 0.0))
            .map(|(hallucinate, naive)| hallucinate / naive);
        [naive.0, hallucinate.0, gain, Some(naive.1), Some(hallucinate.1)]
    }

    fn heat_maps(&self, labels: &[&str], small: Size) -> Vec<Figure> {
        let side = self.subjects.len().min(HEAT_MAP_SIDE);
        let heat_map = |(method, matrix): (&Method, &Matrix)| Figure::HeatMap {
            title: format!("Similarities by {method} at {small} (Figure 8)"),
            labels: self.subjects[..side]
                .iter()
                .map(|&subject| labels[subject].to_owned())
                .collect(),
            values: matrix.each_row().take(side).map(|row| row[..side].to_vec()).collect(),
        };
        METHODS.iter().zip(&self.similarities).map(heat_map).collect()
    }
}

struct Results {
    main: Table,
    pairs: Table,
    by_size: Vec<Curve>,
}

impl Results {
    fn new() -> Self {
        const SETTING: &[&str] = &["kernel", "size", "noise"];
        const FIGURES: &[&str] =
            &["naive", "hallucinate", "gain", "naive_rank1", "hallucinate_rank1"];
        let caption = "naive, hallucinate: class separation (Eq. 22). gain: their ratio. rank1: small sets whose best match is right. \
                       change: of hallucinate's separation, against no noise. All are means over the pairs of conditions.";
        Self {
            main: Table::new("separation", caption, &[SETTING, FIGURES, &["change"]].concat()),
            pairs: Table::new(
                "pairs",
                "The same for each pair of conditions.",
                &[SETTING, &["large", "small", "identities"], FIGURES].concat(),
            )
            .detail(),
            by_size: Vec::new(),
        }
    }

    /// Returns `hallucinate`'s mean separation, and each pair's gain.
    fn add(
        &mut self,
        design: &Design<'_>,
        outcomes: &[Outcome],
        setting: &[Cell],
        clean: Option<f64>,
    ) -> (Option<f64>, Vec<f64>) {
        let figures: Vec<_> = outcomes.iter().map(Outcome::figures).collect();
        for ((&(high, low), outcome), figures) in design.pairs.iter().zip(outcomes).zip(&figures) {
            let pair = [
                Cell::text(design.sides[high].name),
                Cell::text(design.sides[low].name),
                outcome.subjects.len().into(),
            ];
            self.pairs.rows.push([setting, &pair, &figures.map(Cell::Measure)].concat());
        }
        let means: [Option<f64>; 5] =
            std::array::from_fn(|column| average(figures.iter().map(|figures| figures[column])));
        let change = Cell::Measure(means[1].zip(clean).map(|(noisy, clean)| noisy / clean - 1.0));
        self.main.rows.push([setting, &means.map(Cell::Measure), &[change]].concat());
        (means[1], figures.iter().filter_map(|figures| figures[2]).collect())
    }
}

fn average(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut values = values.flatten().peekable();
    values.peek().is_some().then(|| mean(values))
}

/// For each of the first `count` modes: the naive and the hallucinated query, each beside the reference's mode that it matches.
pub(crate) fn modes(
    low: &Subspace,
    high: &Subspace,
    shrinking: &Shrinking,
    count: usize,
) -> Result<Vec<Strip>> {
    let mut strips: Vec<Strip> = (1..=count)
        .map(|number| Strip { name: format!("mode {number}"), pictures: Vec::new() })
        .collect();
    for (method, name) in METHODS.into_iter().zip(["naive", "hallucinated"]) {
        let found = match align(low, high, method, shrinking) {
            Err(Error::Degenerate(_)) => continue,
            found => found?,
        };
        // A mode has no brightness of its own, so each is stretched over the whole range.
        let picture = |mode: &[f64]| {
            let (least, most) = mode.iter().fold((f64::MAX, f64::MIN), |(least, most), &value| {
                (least.min(value), most.max(value))
            });
            let values = mode
                .iter()
                .map(|value| {
                    (255.0 * (value - least) / (most - least).max(f64::MIN_POSITIVE)) as f32
                })
                .collect();
            Frame::from_parts(found.shape, found.shape.size, values)
        };
        for (mode, strip) in strips.iter_mut().enumerate().take(found.reconstruction.rows()) {
            strip.pictures.push((
                format!("{name} {:.3}", found.correlations[mode]),
                picture(found.reconstruction.row(mode)),
            ));
            strip
                .pictures
                .push(("its reference".to_owned(), picture(found.reference_modes.row(mode))));
        }
    }
    strips.retain(|strip| !strip.pictures.is_empty());
    Ok(strips)
}
