//! Asks for memory before it is needed. A search of a large gallery mostly waits for memory.

/// Starts to load a small value into the cache. What it points to is not loaded.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn bring_near<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V1::try_new() {
        const LINE: usize = 64;
        let start = std::ptr::from_ref(value).cast::<i8>();
        for offset in (0..size_of_val(value) + start.addr() % LINE).step_by(LINE) {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(start.wrapping_add(offset));
        }
    }
}
