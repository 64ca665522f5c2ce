//! Any bytes are a manifest with proper labels and boxes, or an error.
#![no_main]

use subspan::input::{Columns, parse_manifest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for row in parse_manifest(bytes, &Columns::default(), false).unwrap_or_default() {
        assert!(row.label.is_none_or(|label| !label.trim().is_empty()));
        assert!(
            row.location
                .region
                .is_none_or(|region| region.width.is_finite() && region.left.is_finite())
        );
    }
});
