//! What an identity would look like in a tiny frame: plainly, through poor cameras, and relit.
//!
//! A thing with a mask lies on another backdrop in each view, and some views have a part covered. The
//! subspace then spans those changes, so a frame loses nothing by having them.

use std::cell::LazyCell;

use super::backdrops::{Backdrops, PLAIN_GREY, lay};
use super::cameras::{BANKS, Optics};
use super::subject::{Subject, finer};
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{median, spread_evenly};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::parallel;
use crate::projection::{AxisWeights, Kernel};
use crate::stage::describe::cues::edges;
use crate::stage::describe::form::Form;
use crate::stage::describe::stack::Stack;

/// The share of an identity's model that each kind of view makes up; cameras have the rest. With
/// fewer plain views, tight crops suffer, and with more, rough ones.
const PLAIN: f32 = 0.35;
const RELIT: f32 = 0.1;
/// For things with masks. Covered views cost other things three points, and more wiped ones blur
/// the digits of road signs.
const PLAIN_WITH_MASK: f32 = 0.2;
const COVERED: f32 = 0.15;
const WIPED: f32 = 0.08;
/// Relighting enlarges a difference this much, and leaves this much light in its shadows.
const STRETCH: f32 = 16.0;
const SHADOW: f32 = 0.4;

/// Samples whose edge cues are this far apart differ in pose. Signs and faces under changing light are
/// at 0.4 to 0.45, and things seen from all sides at 0.6 to 0.75.
const POSED: f32 = 0.55;
/// Identities, and samples of each, that are enough to tell.
const COMPARED: usize = 16;

/// Views, and the weight of each. All of an identity's weights add up to 1.
pub(crate) struct Views {
    pub stack: Stack,
    pub weights: Lanes,
}

/// Up to [`LANES`] subjects. Each fills a run of lanes, and meets a different camera in each.
struct Group {
    count: usize,
    light: Stack,
    /// Present if any of them has a mask.
    opacity: Option<Stack>,
}

pub(crate) fn views(subjects: &[Subject], form: Form, may_relight: bool) -> Vec<Views> {
    let optics = Optics::of(form);
    let is_turned = subjects.iter().any(|subject| subject.angle != subjects[0].angle);
    let mut all = Vec::new();
    for members in subjects.chunks(subjects.len().div_ceil(subjects.len().div_ceil(LANES))) {
        let group = Group::new(members, form);
        let each = 1.0 / subjects.len() as f32;
        let spread = Lanes(std::array::from_fn(|lane| each / group.run(lane).len() as f32));
        let once =
            Lanes(std::array::from_fn(
                |lane| if group.run(lane).start == lane { each } else { 0.0 },
            ));
        let plain = group.plain(form);
        let (plain_share, covered_share, wiped_share) = if group.opacity.is_some() {
            (PLAIN_WITH_MASK, COVERED, WIPED)
        } else {
            (PLAIN, 0.0, 0.0)
        };
        // Pictures at different angles differ by more than their light.
        let relit_share = if may_relight && group.count > 1 && !is_turned { RELIT } else { 0.0 };
        if relit_share > 0.0 {
            let shares = spread * (subjects.len() as f32 / group.count as f32);
            all.push(Views {
                stack: relit(&plain, group.partners(), shares),
                weights: spread * relit_share,
            });
        }
        let camera_share =
            (1.0 - plain_share - relit_share - covered_share - wiped_share) / BANKS as f32;
        all.push(Views { stack: plain, weights: once * plain_share });
        for (bank, cameras) in optics.cameras.iter().enumerate() {
            let mut add = |exposed: Stack, share: f32| {
                all.push(Views { stack: optics.develop(cameras, exposed), weights: spread * share })
            };
            let light = cameras.expose(&group.light);
            let Some(opacity) = group.opacity.as_ref().map(|opacity| cameras.expose(opacity))
            else {
                add(light, camera_share);
                continue;
            };
            let backdrops = Backdrops::of(form, bank);
            let whole = backdrops.behind(&light, &opacity, cameras.inside());
            match bank {
                0 => add(backdrops.covered(&whole), covered_share),
                1 => add(backdrops.behind(&light, &opacity, &backdrops.unwiped), wiped_share),
                _ => {}
            }
            add(whole, camera_share);
        }
    }
    all
}

/// How far apart the edge cues of an identity's samples usually are.
struct Difference(f32);

impl Cached for Difference {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// Whether relit views would help this gallery, in colour.
///
/// Relighting takes a difference between samples to be one of light. Where they differ in pose, it
/// makes up colours that blur who is who. In grey there are none to lose, and it helps even then.
pub(super) fn differ_only_in_light(catalog: Catalog<'_>) -> Result<bool> {
    let form = Form::new(16, 1);
    let measure = |index: usize| {
        let identity = catalog.identity(index, COMPARED)?;
        let samples = identity.samples().iter().take(COMPARED);
        let subjects: Vec<Subject> = samples.map(|sample| Subject::upright(sample, form)).collect();
        let group = Group::new(&subjects, form);
        let partners = group.partners();
        let squares = |value: &Lanes| {
            (0..LANES).map(|lane| (value.0[lane] - value.0[partners[lane]]).powi(2)).sum::<f32>()
        };
        Ok(Difference(
            (edges(&group.plain(form)).iter().map(squares).sum::<f32>() / LANES as f32).sqrt(),
        ))
    };
    let difference = |&index: &usize| {
        Ok(catalog.cache.get_or_build(catalog.on_identity(index), (), || measure(index))?.0)
    };
    let with_several =
        catalog.roster.cohort.iter().filter(|&&index| catalog.entry(index).samples > 1);
    let differences = parallel::map("preparing", with_several.take(COMPARED), difference)?;
    Ok(median(differences).is_none_or(|usual| usual < POSED))
}

/// Where the run of lanes of one of `count` subjects starts.
pub(super) fn first_lane(member: usize, count: usize) -> usize {
    (member * LANES).div_ceil(count)
}

/// Each subject in its run of lanes, with nothing done to it but shrinking.
pub(super) fn plain_views(subjects: &[Subject], form: Form) -> Stack {
    Group::new(subjects, form).plain(form)
}

/// Each subject in its run of lanes, through one bank of cameras.
pub(super) fn camera_views(subjects: &[Subject], form: Form) -> Stack {
    let (optics, group, bank) = (Optics::of(form), Group::new(subjects, form), BANKS - 1);
    let cameras = &optics.cameras[bank];
    let light = cameras.expose(&group.light);
    let exposed = match &group.opacity {
        Some(opacity) => {
            Backdrops::of(form, bank).behind(&light, &cameras.expose(opacity), cameras.inside())
        }
        None => light,
    };
    optics.develop(cameras, exposed)
}

impl Group {
    fn new(members: &[Subject], form: Form) -> Self {
        let fine = finer(form);
        let by_lane = || (0..LANES).map(|lane| &members[lane * members.len() / LANES]);
        let lit = || Stack::of(fine, by_lane().map(|subject| &subject.light[..]));
        let mut light = lit();
        if members.iter().all(|subject| subject.opacity.is_none()) {
            return Self { count: members.len(), light: light.levelled(), opacity: None };
        }
        let opaque = vec![1.0; fine.side * fine.side];
        let opacities = by_lane().map(|subject| &subject.opacity.as_ref().unwrap_or(&opaque)[..]);
        // Pictures with no mask have no white either, and are taken to be as bright as a usual backdrop.
        let levelled = LazyCell::new(|| lit().levelled());
        for (lane, _) in by_lane().enumerate().filter(|(_, subject)| subject.opacity.is_none()) {
            light
                .values
                .iter_mut()
                .zip(&levelled.values)
                .for_each(|(out, value)| out.0[lane] = PLAIN_GREY * value.0[lane]);
        }
        Self {
            count: members.len(),
            light,
            opacity: Some(Stack::of(Form { channels: 1, ..fine }, opacities)),
        }
    }

    fn first_lane(&self, member: usize) -> usize {
        first_lane(member, self.count)
    }

    fn member(&self, lane: usize) -> usize {
        lane * self.count / LANES
    }

    /// The lanes of the subject that is in `lane`.
    fn run(&self, lane: usize) -> std::ops::Range<usize> {
        self.first_lane(self.member(lane))..self.first_lane(self.member(lane) + 1)
    }

    /// For each lane, a lane with another subject.
    fn partners(&self) -> [usize; LANES] {
        std::array::from_fn(|lane| {
            let step = 1 + (spread_evenly(lane, 5) * (self.count - 1) as f64) as usize;
            self.first_lane((self.member(lane) + step) % self.count)
        })
    }

    fn plain(&self, form: Form) -> Stack {
        let shrink = AxisWeights::shared(Kernel::Bicubic, finer(form).side, form.side);
        let mut plain = self.light.resampled(&shrink);
        if let Some(opacity) = &self.opacity {
            lay(
                &mut plain,
                &opacity.resampled(&shrink),
                |_| Lanes::splat(1.0),
                |_| Lanes::splat(PLAIN_GREY),
            );
        }
        plain.levelled()
    }
}

/// The mean picture with a much enlarged difference of two samples, which casts shadows that none has.
fn relit(plain: &Stack, partners: [usize; LANES], shares: Lanes) -> Stack {
    let mut relit = plain.clone();
    vectorised(
        #[inline(always)]
        || {
            for value in &mut relit.values {
                let mut other = Lanes::ZERO;
                for (other, &partner) in other.0.iter_mut().zip(&partners) {
                    *other = value.0[partner % LANES];
                }
                *value = ((*value - other) * STRETCH + (*value * shares).sum())
                    .max(Lanes::splat(SHADOW));
            }
        },
    );
    relit.levelled()
}
