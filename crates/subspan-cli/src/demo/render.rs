//! A small ray marcher: one solid, one lamp, an orthographic camera.

use subspan::{Frame, Kernel, Size};

use super::solids::{Point, Solid};

/// Rays along each axis; a smaller picture is the mean over each pixel's area, as a sensor's is.
const RAYS: usize = 64;
const BACKGROUND: [f32; 3] = [0.16, 0.17, 0.19];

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

    fn shade(&self, solid: &Solid, x: f32, y: f32) -> [f32; 3] {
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
                return solid.colour.map(|albedo| albedo * (0.22 + 0.7 * diffuse) + 0.15 * gloss);
            }
            z -= 0.8 * gap;
        }
        BACKGROUND
    }
}

/// A picture of `side` pixels, with uniform noise of up to `noise` grey levels.
pub fn photograph(
    solid: &Solid,
    scene: &Scene,
    side: usize,
    noise: f32,
    rng: &mut fastrand::Rng,
) -> subspan::Result<Frame> {
    let at = |i: usize| 2.2 * (i as f32 + 0.5) / RAYS as f32 - 1.1;
    let rays = (0..RAYS * RAYS)
        .flat_map(|ray| scene.shade(solid, at(ray % RAYS), -at(ray / RAYS)))
        .collect();
    let seen = Frame::new(Size::new(RAYS, RAYS).with_channels(3), rays)?
        .resized(Size::new(side, side), Kernel::Area);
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
