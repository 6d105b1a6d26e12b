//! The reader of textual LLVM IR.
