//! Takes large blocks of memory straight from Linux, in huge pages.
//!
//! A large step makes and frees arrays of many megabytes. In the C library's heap they leave holes that
//! add a tenth to the peak, and in pages of 4 KiB their faults take a fifth of the step.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use libc::{MADV_HUGEPAGE, MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, c_void};

/// A smaller block would be mostly the small pages at its ends, and the heap reuses it for less.
const LARGE: usize = 8 << 20;
/// The C library itself would keep no larger block in its heap. Before one is mapped, the heap gives back
/// what is free, which would otherwise count towards the peak.
#[cfg(target_env = "gnu")]
const HUGE: usize = 32 << 20;
/// The least alignment of a mapping.
const PAGE: usize = 4096;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn is_mapped(size: usize, align: usize) -> bool {
    size >= LARGE && align <= PAGE
}

fn or_null(mapping: *mut c_void) -> *mut u8 {
    if mapping == MAP_FAILED { null_mut() } else { mapping.cast() }
}

/// So many zeros.
fn map(size: usize) -> *mut u8 {
    #[cfg(target_env = "gnu")]
    if size >= HUGE {
        // SAFETY: it only gives pages back that hold no block.
        unsafe { libc::malloc_trim(0) };
    }
    let (access, kind) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
    // SAFETY: a new mapping overlaps nothing, and the advice changes none of its contents.
    unsafe {
        let mapping = libc::mmap(null_mut(), size, access, kind, -1, 0);
        if mapping != MAP_FAILED {
            libc::madvise(mapping, size, MADV_HUGEPAGE);
        }
        or_null(mapping)
    }
}

// SAFETY: a block's layout says whether it is a mapping of its own or `System`'s, so each is only ever
// resized and freed by what made it, and the callers' promises pass on unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match is_mapped(layout.size(), layout.align()) {
            true => map(layout.size()),
            false => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match is_mapped(layout.size(), layout.align()) {
            true => map(layout.size()),
            false => unsafe { System.alloc_zeroed(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match is_mapped(layout.size(), layout.align()) {
            true => _ = unsafe { libc::munmap(block.cast(), layout.size()) },
            false => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (before, align) = (layout.size(), layout.align());
        unsafe {
            match (is_mapped(before, align), is_mapped(size, align)) {
                (false, false) => System.realloc(block, layout, size),
                (true, true) => {
                    or_null(libc::mremap(block.cast(), before, size, libc::MREMAP_MAYMOVE))
                }
                _ => {
                    let new = self.alloc(Layout::from_size_align_unchecked(size, align));
                    if !new.is_null() {
                        new.copy_from_nonoverlapping(block, before.min(size));
                        self.dealloc(block, layout);
                    }
                    new
                }
            }
        }
    }
}
