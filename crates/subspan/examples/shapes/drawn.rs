// For the examples in the documentation: two functions that draw a ring and a cross at any size.
[false, true].map(|is_cross| {
    move |side: usize| {
        let at = |i: usize| (i as f32 + 0.5) / side as f32 * 2.0 - 1.0;
        let ink = |x: f32, y: f32| if is_cross { x.abs().min(y.abs()) } else { (x.hypot(y) - 0.6).abs() };
        let pixels = Vec::from_iter((0..side * side).map(|i| ink(at(i % side), at(i / side)).min(0.4)));
        subspan::Picture::new(subspan::Size::new(side, side), subspan::Channels::Grey, pixels).unwrap()
    }
})
