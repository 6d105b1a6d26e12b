//! Assignments and expressions.

use super::Class::*;
use super::Limit::*;
use super::{Cell, Class, Generator, Limit};

impl Generator {
    pub(super) fn assignment(&mut self) -> String {
        let cell = self.pick(&self.cells.iter().filter(|cell| cell.is_writable).cloned().collect::<Vec<_>>());
        let place = self.place(&cell);
        let operator = match cell.class {
            Float => self.pick(&["=", "=", "+=", "-=", "*="]),
            Signed => "=",
            Unsigned => self.pick(&["=", "+=", "^=", "|=", "++"]),
        };
        if operator == "++" {
            format!("{place}++")
        } else {
            format!("{place} {operator} {}", self.storable(cell.class))
        }
    }

    pub(super) fn storable(&mut self, class: Class) -> String {
        let value = self.value(class, 2);
        if class == Signed { format!("{value} % 1000") } else { value }
    }

    pub(super) fn place(&mut self, cell: &Cell) -> String {
        let subscripts: Vec<_> = cell.limits.iter().map(|&limit| self.subscript(limit)).collect();
        subscripts.iter().fold(cell.pattern.clone(), |text, subscript| text.replacen('?', subscript, 1))
    }

    pub(super) fn subscript(&mut self, limit: Limit) -> String {
        let Some(i) = self.counter(limit) else { return self.rng.u8(..4).to_string() };
        let top = match limit {
            N => "n",
            M => "m",
            Small => "3",
            Most => "MOST",
        };
        match self.rng.u8(..32) {
            0..=3 => format!("{i} + {}", self.rng.u8(1..4)),
            4 | 5 => format!("{top} - {i}"),
            6 => format!("{i} / 2"),
            7 => format!("{i} % 3"),
            8 => format!("((int){i} - 2) % 2 + 1"),
            9 if limit == Most => format!("order[{i}]"),
            10 if limit == Most && !self.is_shared => "previous".into(),
            11 => format!("octets[{i}] & 3"),
            12 => "0".into(),
            _ => i,
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let (i, j) = (self.counter(Most).unwrap_or("n".into()), self.counter(Most).unwrap_or("m".into()));
        match self.rng.u8(..11) {
            6 => format!("{} > 0 {} {}", self.value(Float, 0), self.pick(&["&&", "||"]), self.condition()),
            0 => format!("{i} > 1"),
            1 => format!("{i} + 1 < {j} || {j} == m"),
            2 => format!("{i} % 2"),
            3 => format!("{i} < n && {} > 0.1", self.value(Float, 0)),
            4 => format!("!({} & 1)", self.value(Unsigned, 0)),
            5 => format!("{} >= {}", self.value(Signed, 0), self.value(Unsigned, 0)),
            _ => format!("{} < {}", self.value(Float, 0), self.value(Float, 0)),
        }
    }

    /// `test ? value`, where the value traps unless the test holds.
    fn protected(&mut self) -> String {
        let (i, at) = (self.counter(Most).unwrap_or("m".into()), self.subscript(Most));
        match self.rng.u8(..10) {
            0 | 1 => format!("{i} + 1 < n ? edge[{i} + 1]"),
            2 => format!("order[{at}] < n ? edge[order[{at}]]"),
            3 => format!("octets[{at}] < 99 && {i} < n ? edge[{i}]"),
            4 => format!("absent ? absent[{i}]"),
            5 => format!("counts[{at}] > 2000 ? {}", self.pick(&["*absent", "edge[n]", "edge[m + MOST]"])),
            6 => format!("counts[{at}] > 2000 ? 9 / (slack - 4)"),
            7 => format!("{i} != 3 ? 99 % ((int){i} - 3)"),
            8 => format!("{i} < 9 ? 1 << {i}"),
            _ => "m > 2 ? n / (m - 2)".into(),
        }
    }

    pub(super) fn value(&mut self, class: Class, depth: u8) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            let cells: Vec<_> = self.cells.iter().filter(|cell| cell.class == class).cloned().collect();
            return match (self.rng.choice(cells).filter(|_| self.rng.u8(..5) > 0), class) {
                (Some(cell), _) => self.place(&cell),
                (None, Float) => self.pick(&["0.25", "0.1f", "SCALE", "0x1.8p-1"]).into(),
                (None, Signed) => format!("(int){}", self.counter(Most).unwrap_or("'a'".into())),
                (None, Unsigned) => self.pick(&["3u", "0xfffffff0", "(unsigned)m"]).into(),
            };
        }
        let [x, y] = [(); 2].map(|()| self.value(class, depth - 1));
        match (class, self.rng.u8(..17)) {
            (_, 0) => format!("({} ? {x} : {y})", self.condition()),
            (Float, 1) => format!("({x} + {})", self.value(Signed, 1)),
            (Float, 2) => format!("({x} * 0.5 - {} % 8)", self.value(Unsigned, 1)),
            (Float, 3) => format!("{}(fabs({x}))", self.pick(&["sqrt", "sqrtf", "floor"])),
            (Float, 4) => format!("({x} / (1 + fabs({y})))"),
            (Float, 5) => format!("(float)-{x}"),
            (Float, 6 | 7) => format!("({x} * {y})"),
            (Float, 8) => format!("horner({}, {x})", self.pick(&["m, line", "3, few", "n, row"])),
            (Float, 11) => format!("later({x}, {y})"),
            (Float, 12) => format!("{}(fabs({x}), 0.75)", self.pick(&["fmin", "fmax"])),
            (Float, 9) => format!("ordered((struct pair){{{x}, {y}}}).{}", self.pick(&["low", "high"])),
            // gcc rounds a product of complex constants in a way of its own, so one operand is from memory.
            (Float, 10) => format!("turned({x}, row[2])"),
            (Float, 13 | 14) => format!("({} : {x})", self.protected()),
            (Signed, 7) => format!("({x} ?: {y})"),
            (Signed, 1) => format!("({y} ? {x} / {y} : -1)"),
            (Signed, 2) => format!("abs({x})"),
            (Signed, 3) => format!("MIN({x}, {y})"),
            (Signed, 4) => format!("(int)fmin(fmax({}, -99), 99)", self.value(Float, 0)),
            (Signed, 5) => format!("({x} * 3 % 7 + ({}))", self.condition()),
            (Signed, 6) => format!("(int8_t){}", self.value(Unsigned, 1)),
            (Unsigned, 1) => format!("({x} * 2654435761u)"),
            (Unsigned, 2) => format!("((unsigned){x} >> 3 ^ (unsigned){y} << 5)"),
            (Unsigned, 3) => format!("(~{x} + 0u)"),
            (Unsigned, _) => format!("(0u + {x} - {})", self.value(Signed, 0)),
            _ => format!("({x} {} {y})", self.pick(&["+", "-"])),
        }
    }
}
