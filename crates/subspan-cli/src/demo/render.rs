//! A small ray marcher: one solid, one lamp, an orthographic camera.

use subspan::{Frame, Kernel, Size};

use super::solids::{Point, Solid};

/// Rays along each axis; a smaller picture is the mean over each pixel's area, as a sensor's is.
const RAYS: usize = 64;
/// Every part fits within this distance of the centre.
const REACH: f32 = 1.1;
const BACKGROUND: [f32; 3] = [0.05, 0.05, 0.06];

#[derive(Clone, Copy)]
pub struct Scene {
    yaw: f32,
    pitch: f32,
    lamp: Point,
}

impl Scene {
    pub fn random(rng: &mut fastrand::Rng) -> Self {
        let mut within = |reach: f32| reach * (2.0 * rng.f32() - 1.0);
        Self {
            yaw: within(0.55),
            pitch: 0.3 + within(0.25),
            lamp: unit([within(1.0), 0.4 + within(0.6), 1.0]),
        }
    }

    /// The part turns a little as it passes the camera.
    pub fn later(self, step: usize) -> Self {
        Self { yaw: self.yaw * (1.0 - 0.15 * step as f32), ..self }
    }

    /// `None` where the ray misses.
    fn shade(&self, solid: &Solid, x: f32, y: f32) -> Option<[f32; 3]> {
        let ((yaw_sin, yaw_cos), (pitch_sin, pitch_cos)) =
            (self.yaw.sin_cos(), self.pitch.sin_cos());
        let distance = |[x, y, z]: Point| {
            let (y, z) = (pitch_cos * y + pitch_sin * z, pitch_cos * z - pitch_sin * y);
            (solid.distance)([yaw_cos * x + yaw_sin * z, y, yaw_cos * z - yaw_sin * x])
        };
        let mut z = 1.3;
        while z > -1.3 {
            let gap = distance([x, y, z]);
            if gap < 0.003 {
                const STEP: f32 = 0.004;
                let normal = unit(
                    [[x + STEP, y, z], [x, y + STEP, z], [x, y, z + STEP]]
                        .map(|near| distance(near) - gap),
                );
                let halfway = unit([self.lamp[0], self.lamp[1], self.lamp[2] + 1.0]);
                let (diffuse, gloss) =
                    (dot(normal, self.lamp).max(0.0), dot(normal, halfway).max(0.0).powi(24));
                return Some(
                    solid.colour.map(|albedo| albedo * (0.22 + 0.7 * diffuse) + 0.15 * gloss),
                );
            }
            z -= 0.8 * gap;
        }
        None
    }
}

/// A ray's place along an axis, from −1 to 1.
fn place(index: usize) -> f32 {
    2.0 * (index as f32 + 0.5) / RAYS as f32 - 1.0
}

/// The upright part on a plain backdrop, in a picture of `side` pixels.
pub fn photograph(
    solid: &Solid,
    scene: &Scene,
    side: usize,
    rng: &mut fastrand::Rng,
) -> subspan::Result<Frame> {
    let shade = |x: f32, y: f32| scene.shade(solid, REACH * x, REACH * y).unwrap_or(BACKGROUND);
    exposed(shade, Size::new(side, side), 0.0, rng)
}

/// The part turned by `angle` radians on cluttered ground, in a detector's loose box, whose short
/// side has `side` pixels.
pub fn detection(
    solid: &Solid,
    scene: &Scene,
    angle: f32,
    side: usize,
    rng: &mut fastrand::Rng,
) -> subspan::Result<Frame> {
    const NOISE: f32 = 5.0;
    let (sin, cos) = angle.sin_cos();
    let part = |x: f32, y: f32| scene.shade(solid, cos * x + sin * y, cos * y - sin * x);
    let rays = (0..RAYS * RAYS).map(|ray| [REACH * place(ray % RAYS), REACH * place(ray / RAYS)]);
    let hits: Vec<[f32; 2]> = rays.filter(|&[x, y]| part(x, y).is_some()).collect();
    let zoom = 1.0 + 0.2 * rng.f32();
    let [(x, half_width), (y, half_height)] = [0, 1].map(|axis| {
        let along = hits.iter().map(|hit| hit[axis]);
        let (least, most) =
            along.fold((REACH, -REACH), |(least, most), at| (least.min(at), most.max(at)));
        let length = most - least;
        ((least + most) / 2.0 + 0.14 * length * (rng.f32() - 0.5), zoom * length / 2.0)
    });
    // Overlapping discs of dark colours.
    let litter: Vec<([f32; 3], [f32; 3])> = (0..40)
        .map(|_| {
            let tone = 0.05 + 0.17 * rng.f32();
            (
                [3.0 * rng.f32() - 1.5, 3.0 * rng.f32() - 1.5, 0.2 + 0.4 * rng.f32()],
                [(); 3].map(|()| tone * (0.75 + 0.5 * rng.f32())),
            )
        })
        .collect();
    let ground = |x: f32, y: f32| {
        let topmost =
            litter.iter().find(|([across, up, radius], _)| (x - across).hypot(y - up) < *radius);
        topmost.map_or([0.12; 3], |(_, colour)| *colour)
    };
    let shade = |across: f32, up: f32| {
        let [x, y] = [x + across * half_width, y + up * half_height];
        part(x, y).unwrap_or_else(|| ground(x, y))
    };
    let pixels = |half: f32| (side as f32 * half / half_width.min(half_height)).round() as usize;
    exposed(shade, Size::new(pixels(half_height), pixels(half_width)), NOISE, rng)
}

/// A belt with each of the parts on it, at its own size and angle.
pub fn belt(solids: &[Solid], rng: &mut fastrand::Rng) -> subspan::Result<Frame> {
    const COLUMNS: usize = 4;
    const CELL: Size = Size::new(110, 130);
    let size = Size::new(solids.len().div_ceil(COLUMNS) * CELL.height, COLUMNS * CELL.width);
    let slats = |at: usize| {
        [30.0, 36.0, 32.0].map(|tone| tone * (1.0 + 0.2 * (0.3 * (at % size.width) as f32).sin()))
    };
    let mut pixels: Vec<[f32; 3]> = (0..size.pixels()).map(slats).collect();
    for (number, solid) in solids.iter().enumerate() {
        let (scene, side) = (Scene::random(rng), rng.usize(40..76));
        let (sin, cos) = (std::f32::consts::TAU * rng.f32()).sin_cos();
        let left = number % COLUMNS * CELL.width + rng.usize(..CELL.width - side);
        let top = number / COLUMNS * CELL.height + rng.usize(..CELL.height - side);
        for at in 0..side * side {
            let [x, y] = [at % side, side - 1 - at / side]
                .map(|along| REACH * (2.0 * (along as f32 + 0.5) / side as f32 - 1.0));
            if let Some(shade) = scene.shade(solid, cos * x + sin * y, cos * y - sin * x) {
                pixels[(top + at / side) * size.width + left + at % side] =
                    shade.map(|value| 255.0 * value);
            }
        }
    }
    let noisy = pixels
        .as_flattened()
        .iter()
        .map(|value| (value + 6.0 * (rng.f32() - 0.5)).clamp(0.0, 255.0));
    Frame::new(size.with_channels(3), noisy.collect())
}

/// What a sensor makes of a view, with uniform noise of up to `noise` grey levels.
fn exposed(
    shade: impl Fn(f32, f32) -> [f32; 3],
    size: Size,
    noise: f32,
    rng: &mut fastrand::Rng,
) -> subspan::Result<Frame> {
    let rays =
        (0..RAYS * RAYS).flat_map(|ray| shade(place(ray % RAYS), -place(ray / RAYS))).collect();
    let seen =
        Frame::new(Size::new(RAYS, RAYS).with_channels(3), rays)?.resized(size, Kernel::Area);
    Frame::new(
        seen.shape(),
        seen.values()
            .iter()
            .map(|value| (255.0 * value + noise * (2.0 * rng.f32() - 1.0)).clamp(0.0, 255.0))
            .collect(),
    )
}

fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn unit(vector: Point) -> Point {
    let length = dot(vector, vector).sqrt().max(1e-9);
    vector.map(|value| value / length)
}
