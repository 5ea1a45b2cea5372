//! An allocator that never fails.

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator. Where that has nothing left, Rust would abort; this one calls a function that ends the
/// process in good order.
pub struct Allocator {
    pub on_failure: fn() -> !,
}

impl Allocator {
    fn checked(&self, block: *mut u8) -> *mut u8 {
        if block.is_null() { (self.on_failure)() } else { block }
    }
}

// SAFETY: each call is passed on to `System` as it came, with the caller's promises. `on_failure` does not unwind.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
