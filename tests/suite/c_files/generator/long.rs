//! Single loops that carry values, and are long enough to be cut into blocks.

use super::Generator;
use super::carried::shifted;

const ARRAYS: [&str; 3] = ["flat", "row", "trail"];

impl Generator {
    pub(super) fn long_loop(&mut self) -> String {
        let header = self.pick(&["i = 2; i < length; i++", "i = 2; i < length; i++", "i = length; i >= 2; i--"]);
        let body = match self.rng.u8(..6) {
            0 | 1 => self.delay_line(),
            2 => return self.knapsack(),
            _ => (0..self.rng.u8(2..5)).map(|_| self.short_statement()).collect(),
        };
        format!("for (int {header}) {{\n{body}}}\n")
    }

    fn near(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 => self.pick(&["s", "t", "kept"]).into(),
            2 => format!("{}[{}]", self.pick(&ARRAYS), self.pick(&["length / 2", "2", "length - i"])),
            _ => format!("{}[{}]", self.pick(&ARRAYS), shifted("i", self.offset())),
        }
    }

    fn short_statement(&mut self) -> String {
        let (value, target) = (self.combined(Self::near), format!("{}[i]", self.pick(&ARRAYS)));
        match self.rng.u8(..12) {
            0 => format!("kept = s, s = {value};\n"),
            1 => format!("t = sqrt(fabs({value}));\n"),
            2 => format!("if ({} > 0) {target} = {value};\n", self.near()),
            3 => format!("best += {value};\n"),
            4 => format!("if ({target} > best) best = {target}, where = i;\n"),
            5 => format!("bits = bits * 69069 + 1;\n{target} = sin(bits >> 24) + {value};\n"),
            6 => format!("{} = {value};\n", target.replace("[i]", "[i + 1]")),
            _ => format!("{target} = {value};\n"),
        }
    }

    /// A filter whose samples all move along by one cell.
    fn delay_line(&mut self) -> String {
        let (cells, last) = self.pick(&[("line", "m"), ("few", "7"), ("packed", "20")]);
        let input = self.pick(&["flat[i]", "flat[i]", "flat[i] * row[i]", "flat[i] + trail[i - 1] / 99"]);
        let shift = match self.rng.u8(..3) {
            0 => format!("for (int x = 0; x < {last}; x++) {cells}[x] = {cells}[x + 1];\n{cells}[{last}] = {input};\n"),
            _ => format!("for (int x = {last}; x > 0; x--) {cells}[x] = {cells}[x - 1];\n{cells}[0] = {input};\n"),
        };
        let (first, output) = (self.rng.u8(..2), self.pick(&["trail[i]", "trail[i]", "flat[i]"]));
        let sum = format!(
            "t = 0;\nfor (int x = {first}; x <= {last}; x++) t += {cells}[x] * singles[x];\n{output} = t / 9;\n"
        );
        if self.rng.bool() { shift + &sum } else { sum + &shift }
    }

    /// A row that is updated in place, from cells at a distance that data decides.
    fn knapsack(&mut self) -> String {
        let header = self.pick(&[
            "i = length; i >= weight; i--",
            "i = length; i >= weight; i--",
            "i = weight; i <= length; i++",
        ]);
        let update =
            self.pick(&["if (t > flat[i]) flat[i] = t;", "flat[i] = t > flat[i] ? t : flat[i];", "flat[i] += t / 2;"]);
        format!(
            "for (int y = 0; y < MIN(m, 9); y++) {{\nint weight = {};\n\
             for (int {header}) {{ t = flat[i - weight] + singles[y]; {update} }}\n}}\n",
            self.pick(&["order[y]", "octets[y] & 3", "y"])
        )
    }
}
