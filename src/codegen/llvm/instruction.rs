//! How LLVM spells types, constants and operations. Its integers have no sign, so the opcode carries it.

use std::cmp::Ordering;

use super::code::Code;
use super::printer::{Body, list};
use super::runtime::{self, Runtime};
use super::{LIFETIME_END, LIFETIME_START};
use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};
use crate::codegen::Allocation;
use crate::ssa::{Op, ValueId};

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Bool => "i1",
        Type::Ptr => "ptr",
        _ => ["i8", "i16", "i32", "i64"][ty.bytes().ilog2() as usize],
    }
}

pub(super) fn constant(constant: Constant) -> String {
    let (ty, bits) = (constant.ty(), constant.bits());
    match ty {
        Type::Bool => constant.is_true().to_string(),
        Type::Ptr if bits == 0 => "null".to_owned(),
        Type::Ptr => format!("inttoptr (i64 {} to ptr)", bits as i64),
        // A conversion would change the payload.
        Type::F32 if constant.as_float().is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
        }
        Type::F32 | Type::F64 => format!("0x{:016X}", constant.as_float().to_bits()),
        _ => (Constant::from_bits(ty.with_sign(true), bits).bits() as i64).to_string(),
    }
}

/// Whether a conversion changes only the sign of the type, and so takes no instruction.
pub(super) fn is_free(from: Type, to: Type) -> bool {
    from != to && type_name(from) == type_name(to)
}

fn opcode(op: BinaryOp, ty: Type) -> String {
    use BinaryOp::*;
    let (name, sign) = (format!("{op:?}").to_lowercase(), if ty.is_signed() { "s" } else { "u" });
    match op {
        Ne if ty.is_float() => "fcmp une".to_owned(),
        _ if ty.is_float() => format!("{}{name}", if op.is_comparison() { "fcmp o" } else { "f" }),
        Eq | Ne => format!("icmp {name}"),
        Lt | Le | Gt | Ge => format!("icmp {sign}{name}"),
        Div | Rem => format!("{sign}{name}"),
        Shr => if ty.is_signed() { "ashr" } else { "lshr" }.to_owned(),
        Add | Sub | Mul | Shl | And | Or | Xor => name,
        FloorDiv | Min | Max => unreachable!("the generator spells these out"),
    }
}

fn cast(from: Type, to: Type) -> &'static str {
    let by_sign = |ty: Type, signed, unsigned| if ty.is_signed() { signed } else { unsigned };
    match (from.is_float(), to.is_float(), from.bytes().cmp(&to.bytes())) {
        _ if from == Type::Ptr => "ptrtoint",
        _ if to == Type::Ptr => "inttoptr",
        (true, true, Ordering::Less) => "fpext",
        (true, true, _) => "fptrunc",
        (true, false, _) => by_sign(to, "fptosi", "fptoui"),
        (false, true, _) => by_sign(from, "sitofp", "uitofp"),
        (false, false, Ordering::Greater) => "trunc",
        (false, false, _) => by_sign(from, "sext", "zext"),
    }
}

/// The definition of a function that gives one part of a complex quotient on x86-64. Once it is inlined, the two parts
/// share a call. The module has declared the library's function for the original code.
fn quotient(symbol: &str, ty: Type, part: usize) -> String {
    let (pair, library, take, index) = match ty {
        Type::F32 => ("<2 x float>", "__divsc3", "extractelement", "i32 "),
        _ => ("{ double, double }", "__divdc3", "extractvalue", ""),
    };
    let ty = type_name(ty);
    let operands = list(["a", "b", "c", "d"].map(|name| format!("{ty} %{name}")));
    format!(
        "define internal {ty} @{symbol}({operands}) alwaysinline nounwind {{\n  \
         %both = call {pair} @{library}({operands}) nounwind willreturn memory(none)\n  \
         %part = {take} {pair} %both, {index}{part}\n  ret {ty} %part\n}}\n"
    )
}

impl Body<'_, '_, '_> {
    /// What follows the `=`; `None` if it takes no instruction.
    pub fn operation(&mut self, value: ValueId) -> Option<String> {
        let (names, function) = (&self.names, &self.code.function);
        let typed = |value: &ValueId| names.typed(*value);
        let result = function[value].ty.map_or("void", type_name);
        let alignment = |ty: Type| if self.code.unaligned.contains(&value) { 1 } else { ty.bytes() };
        Some(match &function[value].op {
            Op::Alloca { element, extents } => {
                let (count, element) = (names.value(extents[0]), type_name(*element));
                format!("alloca [{count} x {element}], align {}", Allocation::ALIGNMENT)
            }
            Op::Phi(incoming) => {
                let pair = |&(block, value): &_| format!("[ {}, {} ]", names.value(value), names.block(block));
                format!("phi {result} {}", list(incoming.iter().map(pair)))
            }
            Op::Unary(UnaryOp::Neg, operand) if names.ty(value).is_float() => format!("fneg {}", typed(operand)),
            Op::Unary(UnaryOp::Neg, operand) => format!("sub {result} 0, {}", names.value(*operand)),
            Op::Unary(UnaryOp::Not, operand) => format!("xor {}, -1", typed(operand)),
            Op::Binary(op, no_wrap, left, right) => {
                let flag = if no_wrap.signed { " nsw" } else { "" };
                format!("{}{flag} {}, {}", opcode(*op, names.ty(*left)), typed(left), names.value(*right))
            }
            Op::Convert(operand) => match (names.ty(*operand), names.ty(value)) {
                (from, to) if is_free(from, to) => return None,
                (from, to) if from == to => format!("freeze {}", typed(operand)),
                (from, Type::Bool) => {
                    format!(
                        "{} {}, {}",
                        opcode(BinaryOp::Ne, from),
                        typed(operand),
                        constant(Constant::integer(from, 0))
                    )
                }
                (from, to) => format!("{} {} to {result}", cast(from, to), typed(operand)),
            },
            Op::Select(condition, then, otherwise) => {
                format!("select {}", list([condition, then, otherwise].map(typed)))
            }
            Op::Offset { base, index, stride, in_bounds } => {
                let (flag, stride) = (if *in_bounds { " inbounds" } else { "" }, names.value(*stride));
                format!("getelementptr{flag} [{stride} x i8], {}, {}", typed(base), typed(index))
            }
            Op::Load(address) => format!("load {result}, {}, align {}", typed(address), alignment(names.ty(value))),
            Op::Store { address, value } => {
                format!("store {}, {}, align {}", typed(value), typed(address), alignment(names.ty(*value)))
            }
            Op::Math(function, arguments) if function.name() == "fmod" => {
                format!("frem {}, {}", typed(&arguments[0]), names.value(arguments[1]))
            }
            Op::Math(function, arguments) if let Some(part) = function.quotient_part() => {
                let symbol = format!("scop.quotient{part}.{result}");
                self.printer
                    .declarations
                    .entry(symbol.clone())
                    .or_insert_with(|| quotient(&symbol, names.ty(value), part));
                self.call(value, &symbol, arguments, "")
            }
            Op::Math(function, arguments) => {
                let symbol = self.math_symbol(*function, names.ty(value));
                let attributes = if symbol.starts_with("llvm.") { "" } else { " nounwind willreturn memory(none)" };
                self.call(value, &symbol, arguments, attributes)
            }
            Op::Call(symbol, arguments) => self.call(value, symbol, arguments, ""),
            Op::Opaque { what, .. } => what.clone(),
            other => unreachable!("the generator makes no {other:?}"),
        })
    }

    fn math_symbol(&self, function: Math, ty: Type) -> String {
        let library = function.c_name(ty);
        let intrinsic = match function.name() {
            "fmin" => "minnum",
            "fmax" => "maxnum",
            // Where the module has a function of its own by that name, the original used the intrinsic too.
            name if function.is_instruction() || self.printer.surroundings.defined.contains(library.as_str()) => name,
            _ => return library,
        };
        format!("llvm.{intrinsic}.f{}", 8 * ty.bytes())
    }

    /// A call, whose callee is declared if the module lacks it.
    fn call(&mut self, call: ValueId, symbol: &str, arguments: &[ValueId], attributes: &str) -> String {
        let (names, surroundings) = (&self.names, &self.printer.surroundings);
        let is_sized = [LIFETIME_START, LIFETIME_END].contains(&symbol) && !surroundings.unsized_lifetimes;
        let nodes = self.code.attached.get(&call).into_iter().flatten().filter(|(kind, _)| *kind == Code::ARGUMENT);
        let arguments: Vec<_> = (is_sized.then(|| ("i64", "-1".to_owned())).into_iter())
            .chain(arguments.iter().map(|&value| (type_name(names.ty(value)), names.value(value))))
            .chain(nodes.map(|&(kind, node)| (kind, self.node(node))))
            .collect();
        let spelled = Runtime::defining(symbol).map_or(symbol.to_owned(), |_| runtime::symbol(symbol, surroundings));
        let callee = format!("{} {}", self.code.function[call].ty.map_or("void", type_name), names.symbol(&spelled));
        if let Some(needed) = Runtime::defining(symbol) {
            self.printer.runtime = self.printer.runtime.max(Some(needed));
        } else if !symbol.starts_with('.') && !surroundings.declared.contains(symbol) {
            let declare = || format!("declare {callee}({}) nounwind\n", list(arguments.iter().map(|a| a.0.to_owned())));
            self.printer.declarations.entry(symbol.to_owned()).or_insert_with(declare);
        }
        let location = names.context.location.map(|node| format!(", !dbg !{node}")).unwrap_or_default();
        let arguments = list(arguments.iter().map(|(ty, value)| format!("{ty} {value}")));
        format!("call {callee}({arguments}){attributes}{location}")
    }
}
