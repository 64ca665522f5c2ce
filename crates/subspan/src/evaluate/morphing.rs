//! The second paper's experiments: morphing against methods that first resize every image.

use super::baselines::{Classifier, distances, nearest, residuals};
use super::camera::{noisy, stream};
use super::output::plot;
use super::split::{Split, frames};
use super::{Cell, Evaluation, Figure, Plan, Table};
use crate::algebra::mean;
use crate::error::Result;
use crate::frame::Frame;
use crate::method::morphing::Essential;
use crate::parallel;
use crate::projection::Kernel;
use crate::search::best;

const NOISE_PERCENTS: [usize; 3] = [5, 10, 15];
const PIXEL_PERCENTS: [usize; 6] = [0, 10, 20, 30, 40, 50];
/// Noisy queries for each point of Figure 1.
const RUNS: usize = 200;
/// On a turntable with 5° between pictures, this is the paper's ±40°.
const POSE_STEPS: usize = 8;

pub(super) fn run(split: &Split<'_>, plan: &Plan, out: &mut Evaluation) -> Result<()> {
    let enrolled: Vec<Vec<Frame>> =
        split.enrolled().iter().map(|part| frames(&part.enrolled)).collect();
    let held_out = split.enrolled().iter().enumerate().flat_map(|(own, part)| {
        frames(part.asked.iter().flatten()).into_iter().map(move |frame| (own, frame))
    });
    let (truth, queries): (Vec<usize>, Vec<Frame>) = held_out.unzip();
    out.protocol.extend([
        "Table 1: every picture is shrunk to a random 25–100% of its size. The baselines then resize it to 80×120.".to_owned(),
        format!("Figure 1: enrolled pictures are halved. Noise goes into a share of the pixels of {RUNS} full-size queries."),
        "Figure 2: one picture of each identity is halved and enrolled, and its neighbours in natural order are the queries.".to_owned(),
        "In both figures, NS halves the query and takes the nearest essential vector; SM takes the query as it is.".to_owned(),
    ]);
    out.tables.push(identification(&enrolled, &queries, &truth, plan.seed)?);
    under_noise(&enrolled, &queries, &truth, plan.seed, 255.0 * split.grey_level, out)?;
    under_pose(split, out)
}

fn identification(
    enrolled: &[Vec<Frame>],
    queries: &[Frame],
    truth: &[usize],
    seed: u64,
) -> Result<Table> {
    let mut rng = stream(seed, &[]);
    let mut rescaled = |frames: &[Frame]| -> Vec<Frame> {
        frames
            .iter()
            .map(|frame| {
                frame.resized(frame.size().scaled(0.25 + 0.75 * rng.f64()), Kernel::Bicubic)
            })
            .collect()
    };
    let enrolled: Vec<Vec<Frame>> = enrolled.iter().map(|frames| rescaled(frames)).collect();
    let caption = "SM: subspace morphing. The baselines use the nearest neighbour (N) or linear combination (L) of eigenfaces (E) or singular values (S).";
    let mut table =
        Table::new("identification", caption, &["classifier", "right", "wrong", "rank1"]);
    for (classifier, distances) in
        Classifier::ALL.iter().zip(distances(&enrolled, &rescaled(queries))?)
    {
        let right = distances
            .each_row()
            .zip(truth)
            .filter(|(row, own)| closest(row.iter().copied()) == **own)
            .count();
        table.rows.push(vec![
            Cell::text(classifier),
            right.into(),
            (truth.len() - right).into(),
            (right as f64 / truth.len() as f64).into(),
        ]);
    }
    Ok(table)
}

fn closest(distances: impl Iterator<Item = f64>) -> usize {
    best(distances.map(|distance| -distance).enumerate(), 1)[0].index
}

fn halved(frame: &Frame) -> Result<Vec<f64>> {
    Ok(Essential::of(&frame.resized(frame.size().scaled(0.5), Kernel::Bicubic))?.0)
}

/// The errors of SM and of NS, by identity and then by query.
fn errors(models: &[Vec<Vec<f64>>], queries: &[Frame]) -> Result<[Vec<Vec<f64>>; 2]> {
    let described = parallel::map("describing", queries, |frame| {
        Ok((Essential::of(frame)?.0, halved(frame)?))
    })?;
    let (whole, half): (Vec<_>, Vec<_>) = described.into_iter().unzip();
    let at_length = |vectors: &[Vec<f64>], length: usize| {
        vectors.iter().map(|vector| Essential(vector.clone()).project(length)).collect::<Vec<_>>()
    };
    let normalised = models.iter().map(|vectors| {
        half.iter().map(|query| nearest(&at_length(vectors, query.len()), query)).collect()
    });
    Ok([
        parallel::map("comparing", models, |vectors| residuals(vectors, &whole))?,
        normalised.collect(),
    ])
}

fn under_noise(
    enrolled: &[Vec<Frame>],
    queries: &[Frame],
    truth: &[usize],
    seed: u64,
    white: f64,
    out: &mut Evaluation,
) -> Result<()> {
    let models: Vec<Vec<Vec<f64>>> =
        parallel::map("describing", enrolled, |frames| frames.iter().map(halved).collect())?;
    let caption = "error: the least-squares or nearest-neighbour distance to the query's own identity, in grey levels.";
    let mut table = Table::new(
        "noise",
        caption,
        &["noise_percent", "pixels_percent", "sm_error", "ns_error", "sm_rank1", "ns_rank1"],
    );
    let picks: Vec<usize> = (0..RUNS).map(|run| run * queries.len() / RUNS).collect();
    let mut curves = Vec::new();
    for (level, share) in
        NOISE_PERCENTS.into_iter().flat_map(|level| PIXEL_PERCENTS.map(|share| (level, share)))
    {
        let corrupted = parallel::map("adding noise", picks.iter().enumerate(), |(run, &pick)| {
            Ok(noisy(
                queries[pick].clone().with_channels(1),
                white * level as f64 / 100.0,
                share as f64 / 100.0,
                &mut stream(seed, &[run]),
            ))
        })?;
        let found = errors(&models, &corrupted)?;
        let [sm, ns] = found.each_ref().map(|errors| {
            mean(picks.iter().enumerate().map(|(run, &pick)| errors[truth[pick]][run]))
        });
        let is_right = |errors: &[Vec<f64>], run: usize| {
            f64::from(closest(errors.iter().map(|by_run| by_run[run])) == truth[picks[run]])
        };
        let [sm_right, ns_right] =
            found.each_ref().map(|errors| mean((0..RUNS).map(|run| is_right(errors, run))));
        table.rows.push(vec![
            level.into(),
            share.into(),
            sm.into(),
            ns.into(),
            sm_right.into(),
            ns_right.into(),
        ]);
        plot(&mut curves, format!("SM, {level}% noise"), share as f64, Some(sm));
        plot(&mut curves, format!("NS, {level}% noise"), share as f64, Some(ns));
    }
    out.tables.push(table);
    out.figures.push(Figure::Curves {
        title: "Error under noise (Figure 1)".into(),
        x: "% of pixels with noise",
        y: "error in grey levels",
        is_log: false,
        curves,
    });
    Ok(())
}

fn under_pose(split: &Split<'_>, out: &mut Evaluation) -> Result<()> {
    let by_subject = parallel::map(
        "comparing",
        split.subjects.iter().filter(|subject| !subject.items.is_empty()),
        |subject| {
            let middle = subject.items.len() / 2;
            let first = middle.saturating_sub(POSE_STEPS);
            let around: Vec<Frame> = subject.items[first..]
                .iter()
                .take(middle - first + POSE_STEPS + 1)
                .map(|item| item.sample.frame())
                .collect();
            let [sm, ns] = errors(&[vec![halved(&around[middle - first])?]], &around)?;
            Ok((0..around.len())
                .map(|i| ((first + i) as i64 - middle as i64, sm[0][i], ns[0][i]))
                .collect::<Vec<_>>())
        },
    )?;
    let mut points = by_subject.concat();
    points.sort_by_key(|point| point.0);
    let mut table = Table::new(
        "pose",
        "steps: how many pictures the query is from the enrolled one.",
        &["steps", "sm_error", "ns_error"],
    );
    let mut curves = Vec::new();
    for points in points.chunk_by(|a, b| a.0 == b.0) {
        let (steps, sm, ns) = (
            points[0].0,
            mean(points.iter().map(|point| point.1)),
            mean(points.iter().map(|point| point.2)),
        );
        table.rows.push(vec![Cell::Integer(steps), sm.into(), ns.into()]);
        plot(&mut curves, "SM", steps as f64, Some(sm));
        plot(&mut curves, "NS", steps as f64, Some(ns));
    }
    out.tables.push(table);
    out.figures.push(Figure::Curves {
        title: "Error under change of pose (Figure 2)".into(),
        x: "pictures from the enrolled one",
        y: "error in grey levels",
        is_log: false,
        curves,
    });
    Ok(())
}
