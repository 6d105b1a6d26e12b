//! A function and its analyses as text, for people.

use std::fmt::{Display, Formatter, Result, Write};

use super::{Analyses, Atom, BlockId, Evolution, MemoryAccess, Op, Polynomial, Terminator, ValueId};

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for ValueId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Atom::Fixed(value, _) | Atom::Value(value, _) => write!(f, "{value}"),
            Atom::Counter(id) => write!(f, "k{}", id.0),
            Atom::Iterator(position) => write!(f, "i{position}"),
            Atom::Wrap(ty, operand) => write!(f, "{ty:?}({operand})"),
            Atom::Binary(op, left, right) => write!(f, "{op:?}({left}, {right})"),
            Atom::Select(condition, then, otherwise) => write!(f, "({condition} ? {then} : {otherwise})"),
            Atom::Unknown => f.write_str("?"),
        }
    }
}

impl Display for Polynomial {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (position, (factors, coefficient)) in self.terms().iter().enumerate() {
            let signs = if position == 0 { ["", "-"] } else { [" + ", " - "] };
            let scale = (coefficient.abs() != 1 || factors.is_empty()).then(|| coefficient.abs().to_string());
            let product: Vec<_> = scale.into_iter().chain(factors.iter().map(Atom::to_string)).collect();
            write!(f, "{}{}", signs[usize::from(*coefficient < 0)], product.join("*"))?;
        }
        f.write_str(if self.terms().is_empty() { "0" } else { "" })
    }
}

impl Display for MemoryAccess {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            MemoryAccess::Entry => f.write_str("entry"),
            MemoryAccess::Definition(_, store) => write!(f, "after {store}"),
            MemoryAccess::Phi(_, incoming) => {
                write!(f, "phi {}", list(incoming.iter().map(|(block, state)| format!("{block}: m{state}"))))
            }
        }
    }
}

impl Analyses {
    /// The function with all its analyses: each block's dominator and loop, the states of memory `m0`, `m1` and
    /// so on, and each value as a constant or in terms of the loop counters `k0`, `k1` and so on.
    pub fn dump(&self) -> String {
        let mut text = String::new();
        self.write(&mut text).expect("a string takes any text");
        text
    }

    fn write(&self, out: &mut String) -> Result {
        let evolution = Evolution::new(self, self.loops.order(), &|_| None);
        let mut states = vec![Vec::new(); self.graph.size()];
        for (number, access) in self.memory.accesses().iter().enumerate() {
            if let MemoryAccess::Definition(block, _) | MemoryAccess::Phi(block, _) = access {
                states[block.0].push(format!("m{number} = {access}"));
            }
        }
        writeln!(out, "function {}", self.function.name)?;
        for (id, value) in self.function.values.iter().enumerate() {
            if let Op::External(provenance) = value.op {
                writeln!(out, "  v{id} = external {provenance:?} {}", value.host.as_deref().unwrap_or_default())?;
            }
        }
        for &block in self.loops.order() {
            let mut notes = Vec::from_iter(self.dominators.parent(block).map(|parent| format!("dominator {parent}")));
            notes.extend((!self.constants.runs(block)).then(|| "never runs".into()));
            notes.extend(self.loops.innermost(block).map(|id| format!("loop k{}", id.0)));
            let count = self.loops.headed_by(block).and_then(|id| evolution.back_edges(id));
            notes.extend(count.map(|count| format!("repeats {count} times")));
            notes.append(&mut states[block.0]);
            writeln!(out, "{block} {}:{}", self.function[block].name, comment(&notes))?;
            for &value in &self.function[block].instructions {
                let mut notes = Vec::from_iter(self.memory.before(value).map(|state| format!("sees m{state}")));
                notes.extend(evolution.recurrence(value).map(|r| format!("{{{}, +, {}}}", r.start, r.step)));
                let known = evolution.at(value, block);
                notes.extend(
                    (!matches!(known.as_atom(), Some(Atom::Unknown | Atom::Value(..)))).then(|| format!("= {known}")),
                );
                let ty = self.function[value].ty.map(|ty| format!(": {ty:?}")).unwrap_or_default();
                writeln!(out, "  {value}{ty} = {}{}", self.instruction(value), comment(&notes))?;
            }
            let terminator = &self.function[block].terminator;
            let name = match terminator {
                Terminator::Jump(_) => "jump",
                Terminator::Branch(..) => "branch",
                Terminator::Return(_) => "return",
                Terminator::Unreachable => "unreachable",
                Terminator::Opaque { what, .. } => what,
            };
            let operands = terminator.operands().iter().map(|&operand| self.operand(operand));
            let operands = list(operands.chain(terminator.targets().iter().map(BlockId::to_string)));
            writeln!(out, "  {}", format!("{name} {operands}").trim_end())?;
        }
        Ok(())
    }

    fn operand(&self, value: ValueId) -> String {
        match self.function[value].op {
            Op::Constant(c) => {
                c.as_integer().map_or_else(|| format!("{:?}", c.as_float()), |integer| integer.to_string())
            }
            Op::Undefined => "undefined".into(),
            _ => value.to_string(),
        }
    }

    fn instruction(&self, value: ValueId) -> String {
        let op = &self.function[value].op;
        let variable = self.variables.owner(value).map(|id| format!(" {}", self.function[id].name)).unwrap_or_default();
        let name = match op {
            Op::Phi(incoming) => {
                let edges = incoming.iter().map(|&(block, value)| format!("{block}: {}", self.operand(value)));
                return format!("phi{variable} {}", list(edges));
            }
            Op::Convert(_) if !variable.is_empty() => format!("get{variable}"),
            Op::Set(..) => format!("set{variable}"),
            Op::Unary(op, _) => format!("{op:?}"),
            Op::Binary(op, promise, ..) => {
                format!(
                    "{op:?}{}{}",
                    if promise.signed { " nsw" } else { "" },
                    if promise.unsigned { " nuw" } else { "" }
                )
            }
            Op::Math(function, _) => function.name().into(),
            Op::Call(name, _) => format!("call {name}"),
            Op::Opaque { what, .. } => what.clone(),
            _ => format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
        };
        format!("{name} {}", list(op.operands().into_iter().map(|operand| self.operand(operand)))).trim_end().into()
    }
}

fn comment(notes: &[String]) -> String {
    if notes.is_empty() { String::new() } else { format!("  ; {}", notes.join("; ")) }
}
