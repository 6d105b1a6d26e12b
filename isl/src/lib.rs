//! Links a private copy of isl 0.27, compiled from the sources that the isl-rs package ships. It differs from the copy
//! of isl-rs in four ways.
//!
//! - Two faults are mended, of which one is a dangling pointer. `build.rs` lists the edits.
//! - Integers of up to 32 bits are stored inline, which makes dataflow analysis three times as fast.
//! - Its work is metered, with regard to the size of numbers and matrices. See `include/meter.h`.
//! - Every symbol starts with `scop_isl_` in place of `isl_`, so a program may link any other isl as well.
#![no_std]
