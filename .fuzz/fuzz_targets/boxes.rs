//! Any bytes are boxes that can be cut from a picture or refused, or an error.
#![no_main]

use subspan::input::parse_boxes;
use subspan::{Channels, Picture, Size};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let picture = Picture::new(Size::new(9, 7), Channels::Grey, vec![0u8; 63]).unwrap();
    for detection in parse_boxes(bytes).unwrap_or_default().iter().take(4) {
        assert!(detection.id >= -1);
        assert!(picture.cropped(detection.region).ok().is_none_or(|crop| crop.size().pixels() > 0));
    }
});
