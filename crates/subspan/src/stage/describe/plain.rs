//! The cues once more, a picture at a time in plain f64, to test the fast ones against.

use super::cues::describe;
use super::form::Form;
use super::stack::Stack;
use crate::algebra::lanes::LANES;
use crate::projection::Kernel;

/// Needs no enlarging for its edges and no pooling for its pixels.
const SIDE: usize = 12;

fn position(index: usize, side: usize) -> f64 {
    (2 * index + 1) as f64 / side as f64 - 1.0
}

fn window(at: usize, side: usize) -> f64 {
    (-position(at / side, side).powi(2) - position(at % side, side).powi(2)).exp()
}

fn tent(place: f64, bin: usize) -> f64 {
    (1.0 - (place - bin as f64).abs()).max(0.0)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn unit(values: Vec<f64>) -> Vec<f64> {
    let length = values.iter().map(|value| value * value).sum::<f64>().sqrt();
    values.iter().map(|value| value / length).collect()
}

fn roots(values: &[f64]) -> Vec<f64> {
    unit(values.iter().map(|value| value.sqrt()).collect())
}

fn centred(values: &[f64], side: usize) -> Vec<f64> {
    (0..values.len()).map(|at| (values[at] - mean(values)) * window(at, side)).collect()
}

fn pooled(plane: &[f64], side: usize) -> Vec<f64> {
    let axis = Kernel::Bicubic.matrix(SIDE, side);
    let weight =
        |to: usize, from: usize| axis[(to / side, from / SIDE)] * axis[(to % side, from % SIDE)];
    (0..side * side)
        .map(|to| (0..SIDE * SIDE).map(|from| weight(to, from) * plane[from]).sum())
        .collect()
}

fn grey(planes: &[Vec<f64>]) -> Vec<f64> {
    match planes {
        [r, g, b] => (0..r.len()).map(|at| 0.299 * r[at] + 0.587 * g[at] + 0.114 * b[at]).collect(),
        _ => planes[0].clone(),
    }
}

fn edge_cells(grey: &[f64]) -> Vec<f64> {
    let share = |index: usize, cell: usize| {
        let v = position(index, SIDE - 1);
        tent(6.0 * v / (1.0 + v.abs()) + 2.5, cell) * (-1.5 * v * v).exp()
    };
    let entry = |at: usize| {
        let direction = (at % 8) as f64 * std::f64::consts::FRAC_PI_4;
        let places = (0..SIDE - 1).flat_map(|y| (0..SIDE - 1).map(move |x| (y, x)));
        let parts = places.map(|(y, x)| {
            let pixel = |down: usize, across: usize| grey[(y + down) * SIDE + x + across];
            let across = pixel(0, 1) + pixel(1, 1) - pixel(0, 0) - pixel(1, 0);
            let down = pixel(1, 0) + pixel(1, 1) - pixel(0, 0) - pixel(0, 1);
            let closeness = (down.atan2(across) - direction).cos() - 0.5f64.sqrt();
            across.hypot(down) * closeness.max(0.0) * share(y, at / 48) * share(x, at / 8 % 6)
        });
        parts.sum()
    };
    (0..288).map(entry).collect()
}

fn tones(planes: &[Vec<f64>]) -> Vec<f64> {
    let small: Vec<Vec<f64>> =
        planes.iter().map(|plane| pooled(plane, 8).iter().map(|v| v.max(0.0)).collect()).collect();
    let level = mean(&small.concat());
    let small: Vec<Vec<f64>> =
        small.iter().map(|plane| plane.iter().map(|v| v / level).collect()).collect();
    let grey = grey(&small);
    let shading = centred(&grey.iter().map(|v| (v + 0.01).sqrt()).collect::<Vec<_>>(), 8);
    let halves = (0..32).map(|at| shading[at / 4 * 8 + at % 4] + shading[at / 4 * 8 + 7 - at % 4]);
    let balance = |a: f64, b: f64| {
        let contrast = 10.0 * (a - b) / (a + b + 0.2);
        2.5 * (1.0 + contrast / contrast.hypot(1.0))
    };
    let share = |bin: usize, at: usize| {
        let brightness = grey[at] / (grey[at] + 1.0);
        window(at, 8)
            * match &small[..] {
                [r, g, b] => {
                    tent(balance(r[at], g[at]), bin / 30)
                        * tent(balance((r[at] + g[at]) / 2.0, b[at]), bin / 5 % 6)
                        * tent(4.0 * brightness, bin % 5)
                }
                _ => {
                    tent(1.5 * (position(at / 8, 8) + 1.0), bin / 8)
                        * tent(7.0 * brightness, bin % 8)
                }
            }
    };
    let bins = if planes.len() == 3 { 180 } else { 32 };
    let counts: Vec<f64> = (0..bins).map(|bin| (0..64).map(|at| share(bin, at)).sum()).collect();
    unit([unit(halves.collect()), roots(&counts)].concat())
}

fn plain_cues(planes: &[Vec<f64>]) -> [Vec<f64>; 4] {
    let grey = grey(planes);
    let mirrored: Vec<f64> = grey.chunks(SIDE).flat_map(|row| row.iter().rev()).copied().collect();
    let (cells, others) = (edge_cells(&grey), edge_cells(&mirrored));
    let folded: Vec<f64> =
        (0..288).filter(|at| at % 48 < 24).map(|at| cells[at] + others[at]).collect();
    let mut pixels = centred(&grey, SIDE);
    if let [r, g, b] = &planes.iter().map(|plane| pooled(plane, 6)).collect::<Vec<_>>()[..] {
        for at in 0..36 {
            let contrasts = [r[at] - g[at], (r[at] + g[at]) / 2.0 - b[at]];
            pixels.extend(contrasts.map(|contrast| 2.0 * contrast * window(at, 6)));
        }
    }
    [roots(&cells), unit(pixels), roots(&folded), tones(planes)]
}

#[test]
fn the_cues_equal_their_plain_twins() {
    let mut rng = fastrand::Rng::with_seed(1);
    for channels in [1, 3] {
        let mut stack = Stack::zeros(Form::new(SIDE, channels));
        stack.values.iter_mut().flat_map(|lanes| &mut lanes.0).for_each(|v| *v = 2.0 * rng.f32());
        let fast = describe(&stack);
        for lane in [0, 13, LANES - 1] {
            let plane = |channel: usize| {
                stack.values[channel..].iter().step_by(channels).map(|v| v.0[lane].into()).collect()
            };
            let planes: Vec<Vec<f64>> = (0..channels).map(plane).collect();
            for (cue, (fast, plain)) in fast.iter().zip(plain_cues(&planes)).enumerate() {
                assert_eq!(fast.len(), plain.len());
                for (fast, plain) in fast.iter().zip(plain) {
                    let fast = f64::from(fast.0[lane]);
                    assert!((fast - plain).abs() < 2e-4, "cue {cue}: {fast}, not {plain}");
                }
            }
        }
    }
}
