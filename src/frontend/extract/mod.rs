//! Regions from SSA, for C and LLVM IR alike.
