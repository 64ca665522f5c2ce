//! Any bytes are an orthonormal basis, or an error.
#![no_main]

use subspan::Size;
use subspan::input::{BasisLayout, PixelOrder, parse_basis};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let layout =
        BasisLayout { shape: Some(Size::new(2, 3).with_channels(1)), order: Some(PixelOrder::F) };
    if let Ok(subspace) = parse_basis(bytes, layout) {
        for direction in subspace.basis().each_row() {
            assert!((direction.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-9);
        }
    }
});
