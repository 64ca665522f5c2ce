//! The angle within a sector at which a frame shows a candidate. Its model knows only the sector.

use super::index::{Index, parts};
use super::views::{first_lane, plain_views};
use crate::algebra::Matrix;
use crate::algebra::lanes::LANES;
use crate::algebra::single::{normalise, product};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::stage::describe::cues::{Cue, edges};
use crate::stage::describe::stack::{lanes_as_rows, rows_of};

/// The edges of a candidate's plain views, whitened and of unit length, and the angle of each.
struct Dial {
    edges: Matrix<f32>,
    angles: Vec<f32>,
}

impl Cached for Dial {
    fn bytes(&self) -> usize {
        size_of_val(self.edges.values())
    }
}

/// In degrees anticlockwise.
pub(crate) fn angle(
    catalog: Catalog<'_>,
    index: &Index,
    candidate: usize,
    frame: &Frame,
) -> Result<f32> {
    let metric = &index.metrics[Cue::Edges as usize];
    let (scope, key) = index.filing(catalog, candidate);
    let dial = catalog.cache.get_or_build(scope, key, || {
        let (identity, sector) = parts(catalog, candidate)?;
        let mut dial = Dial { edges: Matrix::zeros(0, metric.origin.len()), angles: Vec::new() };
        for subjects in sector.subjects(identity.samples(), index.form).chunks(LANES) {
            let rows = metric
                .apply(lanes_as_rows(&edges(&plain_views(subjects, index.form).grey())), LANES);
            for (place, subject) in subjects.iter().enumerate() {
                dial.edges.push_row(rows.row(first_lane(place, subjects.len())).iter().copied());
                dial.angles.push(subject.angle);
            }
        }
        normalise(&mut dial.edges);
        Ok(dial)
    })?;
    let [own] = rows_of(&[frame], index.form, |stack| [edges(&stack.grey())]);
    let likeness = product(dial.edges.view(), metric.apply(own, 1).t());
    let nearest = likeness.values().iter().zip(&dial.angles).max_by(|a, b| a.0.total_cmp(b.0));
    Ok(nearest.map_or(0.0, |(_, angle)| *angle))
}
