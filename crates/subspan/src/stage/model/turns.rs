//! Things that may be turned: an identity gets one model for each sector of angles.
//!
//! Each turned sample is cut to its own box, as a tracker would cut it. So a long thin part is a
//! bar in a thin box when it lies level, and a diagonal in a square one at 45°.

use super::subject::{Subject, finer, own_light};
use crate::algebra::lanes::LANES;
use crate::algebra::spread_evenly;
use crate::frame::{Frame, Turn, recoloured, without_hot_pixels};
use crate::projection::warp::{Affine, Sheet, values_of};
use crate::projection::{Kernel, Projection};
use crate::sample::Sample;
use crate::shape::Size;
use crate::stage::describe::form::Form;

/// Degrees in a sector. A subspace of 32 directions holds so wide a turn well; one of 90° blurs it.
const SECTOR: f32 = 45.0;
/// Angles tried in a sector for one sample, and at most for all. A thin part needs steps of about 3°.
const ANGLES: usize = 16;
const MOST_ANGLES: usize = 2 * LANES;
/// A tracker leaves up to this share of the long side free around a thing.
const WIDEST_MARGIN: f32 = 0.06;
/// Points on the ellipse that stands in for the outline of a thing with no mask.
const ELLIPSE_POINTS: usize = 48;

/// A range of angles, in degrees anticlockwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sector {
    pub centre: f32,
    /// If it is 0, the whole picture is turned by a right angle, with its padding.
    pub width: f32,
}

impl Sector {
    pub const UPRIGHT: Self = Self { centre: 0.0, width: 0.0 };

    pub fn count(turn: Turn) -> usize {
        match turn {
            Turn::Degrees(..=Turn::TILT) => 1,
            Turn::Degrees(degrees) => (2.0 * f32::from(degrees) / SECTOR).ceil() as usize,
            Turn::Quarters => 4,
            Turn::Any => (360.0 / SECTOR) as usize,
        }
    }

    pub fn all(turn: Turn) -> Vec<Self> {
        (0..Self::count(turn)).map(|place| Self::of(turn, place)).collect()
    }

    pub fn of(turn: Turn, place: usize) -> Self {
        match turn {
            // The fit covers a tilt.
            Turn::Degrees(..=Turn::TILT) | Turn::Quarters => {
                Self { centre: 90.0 * place as f32, width: 0.0 }
            }
            Turn::Degrees(degrees) => {
                let width = 2.0 * f32::from(degrees) / Self::count(turn) as f32;
                Self { centre: width * (place as f32 + 0.5) - f32::from(degrees), width }
            }
            Turn::Any => Self { centre: SECTOR * place as f32, width: SECTOR },
        }
    }

    /// How many sectors on is the one that is turned by a right angle more, if there is always one.
    pub fn to_next_quarter(turn: Turn) -> Option<usize> {
        matches!(turn, Turn::Quarters | Turn::Any).then(|| Self::count(turn) / 4)
    }

    /// The samples at angles all over the sector, for views in `form`.
    pub fn subjects(self, samples: &[Sample], form: Form) -> Vec<Subject> {
        if self.width == 0.0 || form.is_stroke {
            return samples.iter().map(|sample| self.by_quarters(sample, form)).collect();
        }
        let count = (ANGLES * samples.len()).min(MOST_ANGLES);
        let things: Vec<Thing> = samples
            .iter()
            .take(count)
            .map(|sample| Thing::new(&sample.frame(), finer(form)))
            .collect();
        let turned = |number: usize| {
            let angle = self.centre + self.width * ((number as f32 + 0.5) / count as f32 - 0.5);
            things[number % things.len()]
                .turned(angle, WIDEST_MARGIN * spread_evenly(number, 6) as f32)
        };
        (0..count).map(turned).collect()
    }

    /// One sample at one of the sector's angles.
    pub fn subject(self, sample: &Sample, form: Form, angle: f32) -> Subject {
        if self.width == 0.0 {
            return self.by_quarters(sample, form);
        }
        Thing::new(&sample.frame(), finer(form)).turned(angle, WIDEST_MARGIN / 2.0)
    }

    fn by_quarters(self, sample: &Sample, form: Form) -> Subject {
        let quarters = (self.centre / 90.0).round().rem_euclid(4.0) as usize;
        (0..quarters).fold(Subject::upright(sample, form), |subject, _| quarter_turn(subject, form))
    }
}

fn quarter_turn(subject: Subject, form: Form) -> Subject {
    let side = finer(form).side;
    let turned = |values: &[f32], channels: usize| -> Vec<f32> {
        let from = |at: usize| at % side * side + side - 1 - at / side;
        (0..side * side)
            .flat_map(|at| &values[from(at) * channels..][..channels])
            .copied()
            .collect()
    };
    Subject {
        light: turned(&subject.light, form.channels),
        opacity: subject.opacity.map(|opacity| turned(&opacity, 1)),
        aspect: -subject.aspect,
        angle: subject.angle + 90.0,
    }
}

/// A sample that is ready to be turned. Lengths are in the pixels that it first had, from its centre.
struct Thing {
    form: Form,
    /// Its light, then its opacity, with a border of one pixel.
    sheet: Sheet,
    has_mask: bool,
    /// The sheet's centre, and its pixels in one unit of length.
    centre: [f32; 2],
    density: [f32; 2],
    outline: Vec<[f32; 2]>,
}

impl Thing {
    fn new(frame: &Frame, form: Form) -> Self {
        let size = frame.size().capped(Size::new(form.side, form.side));
        let shrink = Projection::new(Kernel::Bicubic, frame.size(), size);
        let light = match &frame.mask {
            Some(mask) => own_light(frame, mask).into(),
            None => without_hot_pixels(frame.values(), frame.is_deep()),
        };
        let channels = frame.shape().channels;
        let light = recoloured(shrink.apply(&light, channels), channels, form.channels);
        let opacity = frame.mask.as_ref().map(|mask| shrink.apply(&mask.opacity, 1));
        let padded = Size::new(size.height + 2, size.width + 2);
        let sheet = Sheet::new(padded, |at| {
            let [x, y] = [at % padded.width, at / padded.width];
            let inner = [x.clamp(1, size.width), y.clamp(1, size.height)];
            let from = (inner[1] - 1) * size.width + inner[0] - 1;
            let mut pixel = [0.0; 4];
            if opacity.is_none() || inner == [x, y] {
                pixel[..form.channels]
                    .copy_from_slice(&light[from * form.channels..][..form.channels]);
                pixel[3] =
                    opacity.as_ref().map_or(1.0, |opacity| (opacity[from] / 255.0).clamp(0.0, 1.0));
            }
            pixel
        });
        let native = [frame.native_size().width as f32, frame.native_size().height as f32];
        Self {
            form,
            sheet,
            has_mask: opacity.is_some(),
            centre: [padded.width as f32 / 2.0, padded.height as f32 / 2.0],
            density: [size.width as f32 / native[0], size.height as f32 / native[1]],
            outline: outline(frame)
                .iter()
                .map(|[x, y]| [(x - 0.5) * native[0], (y - 0.5) * native[1]])
                .collect(),
        }
    }

    /// `margin` is a share of the long side of its box.
    fn turned(&self, angle: f32, margin: f32) -> Subject {
        let (sin, cos) = angle.to_radians().sin_cos();
        // With y downwards, these are the turned picture's axes as the sample has them.
        let axes = [[cos, sin], [-sin, cos]];
        let [(left, right), (top, bottom)] = axes.map(|axis| {
            let along = self.outline.iter().map(|point| point[0] * axis[0] + point[1] * axis[1]);
            along.fold((f32::MAX, f32::MIN), |(least, most), value| {
                (least.min(value), most.max(value))
            })
        });
        let free = 2.0 * margin * (right - left).max(bottom - top);
        let [width, height] = [right - left + free, bottom - top + free];
        let on_sheet =
            |x: f32, y: f32| [0, 1].map(|i| (x * axes[0][i] + y * axes[1][i]) * self.density[i]);
        let middle = on_sheet((left + right) / 2.0, (top + bottom) / 2.0);
        let map = Affine {
            origin: [0, 1].map(|i| self.centre[i] + middle[i]),
            across: on_sheet(width, 0.0),
            down: on_sheet(0.0, height),
        };
        let pixels = self.sheet.warped(map, self.form.side);
        Subject {
            light: values_of(&pixels, self.form.channels),
            opacity: self.has_mask.then(|| pixels.iter().map(|pixel| pixel[3]).collect()),
            aspect: (width / height).ln(),
            angle,
        }
    }
}

/// Points that span the thing, from 0 to 1 along each axis.
fn outline(frame: &Frame) -> Vec<[f32; 2]> {
    let size = frame.size();
    let mut points = Vec::new();
    for (y, row) in
        frame.mask.iter().flat_map(|mask| mask.opacity.chunks_exact(size.width)).enumerate()
    {
        let is_shown = |opacity: &u8| *opacity > 127;
        if let (Some(first), Some(last)) =
            (row.iter().position(is_shown), row.iter().rposition(is_shown))
        {
            let corners = [[first, y], [first, y + 1], [last + 1, y], [last + 1, y + 1]];
            points.extend(
                corners.map(|[x, y]| [x as f32 / size.width as f32, y as f32 / size.height as f32]),
            );
        }
    }
    if points.is_empty() {
        let angles =
            (0..ELLIPSE_POINTS).map(|i| i as f32 / ELLIPSE_POINTS as f32 * std::f32::consts::TAU);
        points.extend(angles.map(|angle| [0.5 + 0.5 * angle.cos(), 0.5 + 0.5 * angle.sin()]));
    }
    points
}
