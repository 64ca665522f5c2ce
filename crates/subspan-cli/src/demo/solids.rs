//! The demo's parts, each a signed distance: negative inside, and never more than the true distance outside.

use std::f32::consts::TAU;

pub type Point = [f32; 3];

pub struct Solid {
    pub name: &'static str,
    pub colour: [f32; 3],
    pub distance: fn(Point) -> f32,
}

const STEEL: [f32; 3] = [0.78, 0.82, 0.88];
const BRASS: [f32; 3] = [0.92, 0.74, 0.32];

pub const KNOWN: &[Solid] = &[
    Solid {
        name: "bolt",
        colour: STEEL,
        distance: |[x, y, z]| {
            slab(polygon(x, z, 6.0, 0.5), y - 0.6, 0.2).min(slab(
                x.hypot(z) - 0.24 - 0.015 * (50.0 * y).sin(),
                y + 0.15,
                0.7,
            ))
        },
    },
    Solid {
        name: "bracket",
        colour: STEEL,
        distance: |[x, y, z]| {
            slab(rectangle(x + 0.5, y, 0.16, 0.7).min(rectangle(x, y + 0.54, 0.66, 0.16)), z, 0.3)
        },
    },
    Solid {
        name: "cone",
        colour: [0.95, 0.45, 0.2],
        distance: |[x, y, z]| slab(0.9 * (x.hypot(z) + 0.4 * (y - 0.8)), y - 0.05, 0.75),
    },
    Solid {
        name: "gear",
        colour: BRASS,
        distance: |[x, y, z]| {
            slab(
                0.6 * (x.hypot(y) - 0.72 - 0.1 * (2.0 * (8.0 * y.atan2(x)).sin()).tanh())
                    .max(0.15 - x.hypot(y)),
                z,
                0.14,
            )
        },
    },
    Solid {
        name: "nut",
        colour: STEEL,
        distance: |[x, y, z]| slab(polygon(x, y, 6.0, 0.66).max(0.34 - x.hypot(y)), z, 0.25),
    },
    Solid {
        name: "pipe",
        colour: [0.85, 0.52, 0.36],
        distance: |[x, y, z]| slab((y.hypot(z) - 0.3).abs() - 0.05, x, 0.85),
    },
    Solid {
        name: "ring",
        colour: BRASS,
        distance: |[x, y, z]| (x.hypot(y) - 0.68).hypot(z) - 0.16,
    },
    Solid {
        name: "spool",
        colour: [0.4, 0.6, 0.9],
        distance: |[x, y, z]| {
            slab(x.hypot(z) - 0.68, y.abs() - 0.55, 0.1).min(slab(x.hypot(z) - 0.25, y, 0.55))
        },
    },
];

/// A cross.
pub const STRANGER: Solid = Solid {
    name: "stranger",
    colour: [0.6, 0.8, 0.55],
    distance: |[x, y, z]| {
        slab(
            rectangle(x + y, x - y, 1.2, 0.2).min(rectangle(x + y, x - y, 0.2, 1.2)) * 0.7,
            z,
            0.15,
        )
    },
};

/// An outline, given thickness along another axis.
fn slab(outline: f32, along: f32, half_thickness: f32) -> f32 {
    outline.max(along.abs() - half_thickness)
}

fn rectangle(x: f32, y: f32, half_width: f32, half_height: f32) -> f32 {
    (x.abs() - half_width).max(y.abs() - half_height)
}

fn polygon(x: f32, y: f32, sides: f32, inner_radius: f32) -> f32 {
    let sector = TAU / sides;
    x.hypot(y) * (y.atan2(x).rem_euclid(sector) - sector / 2.0).cos() - inner_radius
}
