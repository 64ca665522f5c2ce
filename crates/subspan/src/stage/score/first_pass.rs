//! A cheap look at every identity of a large gallery, which says whom to score in full.
//!
//! It is the cosine between a query's and an identity's whitened mean edge cues, within the
//! directions in which identities differ most.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::scorer::Question;
use super::sketch::{self, Sketch};
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::algebra::lanes::LANES;
use crate::algebra::single::{normalise, product};
use crate::algebra::{Matrix, eigen};
use crate::cache::Cached;
use crate::catalog::{Catalog, lowest_digests};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::parallel;
use crate::search::{Cosines, Directions, PART};
use crate::stage::describe::cues::{Cue, EDGES, edges};
use crate::stage::describe::form::{Form, carry};
use crate::stage::describe::stack::{Stack, first_rows, rows_of};
use crate::stage::model::index::{Index, candidates, sectors};
use crate::stage::model::metric::Metric;

/// The directions are found from this many identities: those with the lowest digests.
const SURVEYED: usize = 2048;
/// Half as many directions need shortlists that are twice as long.
const DEPTH: usize = 128;

pub(crate) struct FirstPass {
    form: Form,
    metric: Metric,
    /// From whitened edges to the space that `metric` leads to.
    axes: Bytes,
    identities: Directions,
}

impl FirstPass {
    pub fn of(catalog: Catalog<'_>, form: Form) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_gallery(), form, || {
            let (index, sketches) = (Index::of(catalog, form)?, sketch::all(catalog, form)?);
            let metric = &index.metrics[Cue::Edges as usize];
            let surveyed = candidates(
                catalog,
                lowest_digests(&catalog.roster.entries, SURVEYED / sectors(catalog)),
            );
            let mut white =
                metric.apply(rows(surveyed.iter().map(|&i| &sketches[i])), surveyed.len());
            normalise(&mut white);
            let (_, axes) = eigen(&product(white.t(), white.view()).map(f64::from))?;
            let axes = axes.truncated(DEPTH).map(|value| value as f32);
            let metric = metric.along(&axes);
            let parts = parallel::map("preparing", sketches.chunks(PART), |sketches| {
                Ok(Directions::new(&metric.apply(rows(sketches.iter()), sketches.len())))
            })?;
            Ok(Self {
                form,
                metric,
                axes: Bytes::new(&axes),
                identities: Directions::joined(parts).ok_or(Error::EmptyGallery)?,
            })
        })
    }

    /// The candidates that are nearest to any of a range of the lanes of some stacks, nearest first.
    pub fn nearest_to_any(
        &self,
        stacks: &[Stack],
        lanes: Range<usize>,
        count: usize,
        left_out: &Range<usize>,
    ) -> Result<Vec<usize>> {
        /// Candidates that are taken from each pose.
        const FROM_EACH: usize = 3;
        let own = &stacks[lanes.start / LANES..lanes.end.div_ceil(LANES)];
        let described = own
            .iter()
            .map(|stack| [edges(&stack.grey().resampled(&carry(stack.form.side, self.form.side)))]);
        let first = lanes.start % LANES;
        let [all] = first_rows(described, first + lanes.len());
        let rows = self
            .metric
            .apply(Matrix::from_fn(lanes.len(), EDGES, |i, j| all[(first + i, j)]), lanes.len());
        let mut nearest = Vec::new();
        self.identities.scan(&rows, |_, cosines| {
            nearest.extend(cosines.nearest_without(FROM_EACH, left_out));
            Ok::<_, Error>(())
        })?;
        nearest.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.index.cmp(&b.index)));
        let mut seen = HashSet::new();
        Ok(nearest
            .iter()
            .map(|found| found.index)
            .filter(|&candidate| seen.insert(candidate))
            .take(count)
            .collect())
    }

    /// Passes each track's number and its cosines to `visit`. `edges` has a track's mean whitened edges,
    /// where they are known in this form already.
    pub fn scan(
        &self,
        tracks: &[Question<'_>],
        edges: Vec<Option<&Matrix<f32>>>,
        visit: impl FnMut(usize, Cosines<'_>) -> Result<()>,
    ) -> Result<()> {
        let unknown = tracks.iter().zip(&edges).filter(|(_, edges)| edges.is_none());
        let frames = Vec::from_iter(
            unknown.flat_map(|(track, _)| track.frames).map(|cuts| &*cuts.all[0].frame),
        );
        let frames =
            if frames.is_empty() { Matrix::zeros(0, DEPTH) } else { self.directions(&frames) };
        let (mut means, mut frames) = (Matrix::zeros(tracks.len(), DEPTH), frames.each_row());
        for ((mean, track), edges) in means.each_row_mut().zip(tracks).zip(edges) {
            match edges {
                Some(edges) => self.axes.multiply(&ByteRows::new(edges), 0..1, mean, DEPTH),
                None => {
                    for (votes, frame) in track.votes.iter().zip(frames.by_ref()) {
                        mean.iter_mut().zip(frame).for_each(|(sum, value)| *sum += votes * value);
                    }
                }
            }
        }
        self.scan_directions(means, visit)
    }

    /// A row of unit length for each frame, in the space that the identities are compared in.
    pub fn directions(&self, frames: &[&Frame]) -> Matrix<f32> {
        let [cues] = rows_of(frames, self.form, |stack| [edges(stack)]);
        let mut rows = self.metric.apply(cues, frames.len());
        normalise(&mut rows);
        rows
    }

    /// Passes each row's number and its cosines to `visit`.
    pub fn scan_directions(
        &self,
        rows: Matrix<f32>,
        visit: impl FnMut(usize, Cosines<'_>) -> Result<()>,
    ) -> Result<()> {
        self.identities.scan(&rows, visit)
    }
}

fn rows<'a>(sketches: impl Iterator<Item = &'a Sketch>) -> Matrix<f32> {
    let mut rows = Matrix::zeros(0, EDGES);
    sketches.for_each(|sketch| rows.push_row(sketch.cue()));
    rows
}

impl Cached for FirstPass {
    fn bytes(&self) -> usize {
        self.identities.bytes() + self.metric.bytes() + self.axes.bytes()
    }
}
