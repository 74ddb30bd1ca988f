//! A hint for loops whose next rows are known, but are not in the cache.

/// Asks the processor to bring `bytes` bytes at `address` into its cache. Any address is harmless.
#[inline(always)]
pub fn prefetch(address: usize, bytes: usize) {
    (address..address.saturating_add(bytes)).step_by(64).for_each(prefetch_line);
}

#[inline(always)]
pub(crate) fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
