//! Enrols three drawn shapes, then asks about 16-pixel tracks of them and of a stranger.
//!
//! Run it with `cargo run --release --example identify`.

use subspan::{Channels, Gallery, Options, Picture, Result, Size};

/// How far a point is from the outline of a shape.
type Outline = fn(f32, f32) -> f32;

const SHAPES: [(&str, Outline); 4] = [
    ("ring", |x, y| (x.hypot(y) - 0.6).abs()),
    ("cross", |x, y| x.abs().min(y.abs())),
    ("slash", |x, y| (x + y).abs() / 1.4),
    ("rails", |_, y| (y.abs() - 0.5).abs()),
];

fn draw(outline: Outline, side: usize, shift: f32) -> Result<Picture<'static>> {
    let at = |i: usize| (i as f32 + 0.5) / side as f32 * 2.0 - 1.0 + shift;
    let pixels: Vec<f32> =
        (0..side * side).map(|i| outline(at(i % side), at(i / side)).min(0.4)).collect();
    Picture::new(Size::new(side, side), Channels::Grey, pixels)
}

fn main() -> Result<()> {
    let mut gallery = Gallery::new();
    for (label, outline) in &SHAPES[..3] {
        gallery.enroll(label, &[draw(*outline, 48, 0.0)?])?;
    }
    for (name, outline) in SHAPES {
        let track = [draw(outline, 16, -0.03)?, draw(outline, 16, 0.04)?];
        let answer = gallery.identify(&track, &Options::default())?;
        let verdict = answer.label.as_deref().unwrap_or("unknown");
        println!("{name}: {verdict}, with confidence {:.3}", answer.confidence);
    }
    Ok(())
}
