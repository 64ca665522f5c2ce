//! A gallery's templates, made ready to be held against windows.
//!
//! Every other window meets only a few blurred filters, each of which stands for a group of like
//! templates. So that pass takes the same time for a thousand identities as for thirty.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cells::{CHANNELS, DEPTH, UNIT, WINDOW};
use super::clutter::CLUTTER;
use super::templates::{FORM, Template, squash};
use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::narrow::{Narrow, Rows};
use crate::algebra::single::{normalise, product};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::parallel;
use crate::stage::model::index::{candidates, parts, sectors};

/// A sector of 45° is too wide for one mean.
const TEMPLATES_A_SECTOR: usize = 2;
/// The share of a cell that a blurred filter takes from each neighbour.
const BLUR: f32 = 0.15;
const GROUPING_ROUNDS: usize = 6;
/// With more templates than this for each panel of groups, another panel is added, up to so many.
const TEMPLATES_A_PANEL: usize = 1024;
const MOST_PANELS: usize = 8;

/// One family for each way in which a scene has to be squashed.
pub(super) struct Families(pub Vec<Family>);

pub(super) struct Family {
    pub squash: i32,
    /// That of each template.
    pub aspects: Vec<f32>,
    pub templates: Filters,
    pub groups: Filters,
}

pub(super) struct Filters {
    narrow: Narrow,
    /// What is added to each product, so that clutter scores 0. Lanes with no filter never win.
    offsets: Vec<Lanes>,
}

struct Templates(Vec<Template>);

impl Families {
    pub fn of(catalog: Catalog<'_>) -> Result<Arc<Self>> {
        catalog.cache.get_or_build(catalog.on_gallery(), (), || {
            // The order must not depend on labels.
            let mut order: Vec<usize> = (0..catalog.len()).collect();
            order.sort_by_key(|&identity| catalog.entry(identity).digest);
            let templates = parallel::map("preparing", candidates(catalog, order), |candidate| {
                let scope = catalog.on_identity(candidate / sectors(catalog));
                catalog.cache.get_or_build(scope, candidate % sectors(catalog), || {
                    let (identity, sector) = parts(catalog, candidate)?;
                    let subjects = sector
                        .subjects(&identity.samples()[..identity.samples().len().min(LANES)], FORM);
                    let count = if sector.width > 0.0 { TEMPLATES_A_SECTOR } else { 1 };
                    Ok(Templates(
                        subjects
                            .chunks(subjects.len().div_ceil(count))
                            .map(Template::new)
                            .collect(),
                    ))
                })
            })?;
            let mut by_squash: BTreeMap<i32, Vec<&Template>> = BTreeMap::new();
            for template in templates.iter().flat_map(|templates| &templates.0) {
                by_squash.entry(squash(template.aspect)).or_default().push(template);
            }
            Ok(Self(
                by_squash
                    .into_iter()
                    .map(|(squash, templates)| Family::new(squash, &templates))
                    .collect(),
            ))
        })
    }
}

impl Family {
    fn new(squash: i32, templates: &[&Template]) -> Self {
        let differences = Matrix::from_fn(templates.len(), DEPTH, |row, at| {
            templates[row].cells[at] - CLUTTER.mean[at]
        });
        let blurred = blurred(&blurred(&differences, CHANNELS), CHANNELS * WINDOW);
        let groups = LANES * templates.len().div_ceil(TEMPLATES_A_PANEL).min(MOST_PANELS);
        Self {
            squash,
            aspects: templates.iter().map(|template| template.aspect).collect(),
            templates: Filters::new(&CLUTTER.directions(&differences)),
            groups: Filters::new(&grouped(CLUTTER.directions(&blurred), groups)),
        }
    }
}

/// Along the axis on which neighbouring cells are `stride` values apart.
fn blurred(windows: &Matrix<f32>, stride: usize) -> Matrix<f32> {
    Matrix::from_fn(windows.rows(), DEPTH, |row, at| {
        let place = at / stride % WINDOW;
        let before = if place > 0 { windows[(row, at - stride)] } else { 0.0 };
        let after = if place + 1 < WINDOW { windows[(row, at + stride)] } else { 0.0 };
        (1.0 - 2.0 * BLUR) * windows[(row, at)] + BLUR * (before + after)
    })
}

/// The mean directions of at most `count` groups, by k-means. Each starts at the direction that is
/// furthest from those before it, so that an odd one keeps a group of its own.
fn grouped(directions: Matrix<f32>, count: usize) -> Matrix<f32> {
    if directions.rows() <= count {
        return directions;
    }
    let place_of_most = |values: &[f32]| {
        (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
    };
    let (mut centres, mut distances) = (Matrix::zeros(0, DEPTH), vec![f32::MAX; directions.rows()]);
    while centres.rows() < count {
        let furthest = place_of_most(&distances);
        centres.push_row(directions.row(furthest).iter().copied());
        let cosines =
            product(directions.view(), directions.view().subrows(furthest, 1).transpose());
        distances
            .iter_mut()
            .zip(cosines.values())
            .for_each(|(least, cosine)| *least = least.min(1.0 - cosine));
    }
    for _ in 0..GROUPING_ROUNDS {
        let cosines = product(directions.view(), centres.t());
        for (direction, cosines) in directions.each_row().zip(cosines.each_row()) {
            centres
                .row_mut(place_of_most(cosines))
                .iter_mut()
                .zip(direction)
                .for_each(|(sum, value)| *sum += value);
        }
        normalise(&mut centres);
    }
    centres
}

impl Filters {
    fn new(directions: &Matrix<f32>) -> Self {
        let filters = CLUTTER.filters(directions);
        let mut offsets = vec![Lanes::splat(f32::MIN); filters.rows().div_ceil(LANES)];
        for (row, filter) in filters.each_row().enumerate() {
            offsets[row / LANES].0[row % LANES] =
                -filter.iter().zip(&CLUTTER.mean).map(|(a, b)| a * b).sum::<f32>();
        }
        Self { narrow: Narrow::new(&filters.map(|value| value / UNIT)), offsets }
    }

    /// Passes the number, the scores and the best score of each of the first `count` windows to `visit`.
    pub fn score(
        &self,
        windows: &Rows,
        count: usize,
        scratch: &mut Vec<Lanes>,
        mut visit: impl FnMut(usize, &[Lanes], f32),
    ) {
        scratch.resize(count * self.offsets.len(), Lanes::ZERO);
        if count > 0 {
            self.narrow.multiply(windows, 0..count, scratch);
        }
        vectorised(
            #[inline(always)]
            || {
                for (window, scores) in scratch.chunks_exact_mut(self.offsets.len()).enumerate() {
                    let mut peak = Lanes::splat(f32::MIN);
                    for (scores, offsets) in scores.iter_mut().zip(&self.offsets) {
                        *scores += *offsets;
                        peak = peak.max(*scores);
                    }
                    visit(window, scores, peak.greatest());
                }
            },
        );
    }
}

impl Cached for Families {
    fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|family| family.templates.narrow.bytes() + family.groups.narrow.bytes())
            .sum()
    }
}

impl Cached for Templates {
    fn bytes(&self) -> usize {
        self.0.len() * DEPTH * size_of::<f32>()
    }
}
