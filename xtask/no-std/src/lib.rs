//! Links the `no_std` crates with a panic handler of its own. If any of them, or of their
//! dependencies, brings in `std`, there are two handlers and the build fails.
#![no_std]

// A crate that is never named is never linked, and could not fail the proof.
extern crate ig_capability;
extern crate ig_core;
extern crate ig_provenance;

use core::alloc::{GlobalAlloc, Layout};

struct NoHeap;

// SAFETY: returning null reports that the allocation failed, which is always allowed.
unsafe impl GlobalAlloc for NoHeap {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoHeap = NoHeap;

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
