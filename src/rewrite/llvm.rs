//! LLVM modules.
