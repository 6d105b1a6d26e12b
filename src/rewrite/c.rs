//! C files.
