//! Regions as functions of their own.

use super::{Error, Options, Program, Setup, c, fallback, llvm, program};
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
    let function = |&(original, result): &(&Scop, &Scop)| Function::new(original, result, language, options);
    Ok(Function::file(regions.iter().map(function).collect::<Result<_, _>>()?))
}

/// One of [`functions`] that has no symbol yet. It can leave its thread.
pub(crate) struct Function {
    name: String,
    body: Body,
    remark: Option<Remark>,
}

enum Body {
    C(c::Function),
    Llvm(Box<llvm::Code>),
}

/// One region to print as a function of its own.
pub(super) struct Standalone<'a> {
    pub input: &'a Scop,
    /// The code of the input, with no guard.
    pub original: &'a Program,
    /// The code of the result, if there is any.
    pub result: Option<&'a Program>,
}

impl Function {
    pub(crate) fn new(
        original: &Scop,
        result: &Scop,
        language: Language,
        options: &Options,
    ) -> Result<Function, Error> {
        let region = Region { scop: original.clone(), embedding: Embedding::default(), lines: None };
        let (before, mut after) = (fallback(&region)?, program(&region, result, options));
        // The original here is generated too, and is no measure of what the user had.
        after.iter_mut().for_each(|program| program.setup.retain(|step| !matches!(step, Setup::TimedTrial { .. })));
        let line = original.statements.first().and_then(|statement| statement.line);
        let remark = after.as_ref().err().map(|error| error.remark(line));
        let versions = Standalone { input: original, original: &before, result: after.as_ref().ok() };
        let body = match language {
            Language::C => Body::C(c::function(&versions)),
            Language::Llvm => Body::Llvm(Box::new(llvm::standalone(&versions))),
        };
        Ok(Function { name: identifier(&original.name), body, remark })
    }

    /// The file of functions in one language.
    pub(crate) fn file(functions: Vec<Function>) -> Functions {
        let mut symbols: Names = llvm::RUNTIME.into_iter().chain(["memcpy", "memset"]).map(str::to_owned).collect();
        let (mut in_c, mut in_llvm, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        for Function { name, body, remark } in functions {
            let symbol = symbols.fresh(&if Math::named(&name).is_some() || name.starts_with("scop_") {
                name + "_region"
            } else {
                name
            });
            match body {
                Body::C(text) => in_c.push((symbol, text)),
                Body::Llvm(code) => in_llvm.push((symbol, *code)),
            }
            remarks.extend(remark);
        }
        Functions { text: c::file(&in_c) + &llvm::module(in_llvm), remarks }
    }
}
