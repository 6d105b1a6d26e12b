//! The integration tests, in one program so that they link once.

mod c_files;
mod check;
mod command;
mod docs;
mod expansion;
mod extraction;
mod launcher;
mod llvm_modules;
mod random_regions;
mod scheduling;
mod support;
