//! Bindings that only the checker needs.
