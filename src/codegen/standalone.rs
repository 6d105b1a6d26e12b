//! Regions as functions of their own.

use super::program::Standalone;
use super::{Error, Options, Program, c, fallback, llvm, program};
use crate::arith::Math;
use crate::scop::{Embedding, Names, Region, Remark, Scop, identifier};

/// The language of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C99 with OpenMP.
    C,
    /// Textual LLVM IR.
    Llvm,
}

/// A source file.
#[derive(Clone, Debug)]
pub struct Functions {
    /// Its text.
    pub text: String,
    /// One for each region whose new version never runs.
    pub remarks: Vec<Remark>,
}

/// One function for each pair of a region and what the passes made of it.
///
/// A function is named after its region. It takes the parameters and the invariants by value, then a pointer for
/// each array of the input, scalars too, none of which may overlap. It returns 1 if the new version ran, and 0 if
/// the guard chose the original.
pub fn functions(regions: &[(&Scop, &Scop)], language: Language, options: &Options) -> Result<Functions, Error> {
    let mut symbols: Names =
        llvm::RUNTIME.into_iter().chain(["malloc", "memcpy", "memset"]).map(str::to_owned).collect();
    let (mut programs, mut remarks) = (Vec::new(), Vec::new());
    for &(original, result) in regions {
        let region = Region { scop: original.clone(), embedding: Embedding::default(), lines: None };
        let (wanted, before) = (identifier(&original.name), fallback(&region)?);
        let symbol = symbols.fresh(&if Math::named(&wanted).is_some() { wanted + "_region" } else { wanted });
        let after = program(&region, result, options).unwrap_or_else(|error| {
            remarks.push(error.remark(original.statements.first().and_then(|statement| statement.line)));
            Program::never()
        });
        programs.push((symbol, before, after));
    }
    let standalone = regions.iter().zip(&programs).map(|((original, result), (symbol, before, after))| Standalone {
        symbol,
        original: (original, before),
        result: (result, after),
    });
    let print = if language == Language::C { c::file } else { llvm::module };
    Ok(Functions { text: print(&standalone.collect::<Vec<_>>()), remarks })
}
