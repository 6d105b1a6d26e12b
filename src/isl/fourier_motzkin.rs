//! Small systems of linear constraints over the integers, in machine words.
//!
//! Variables are eliminated after Fourier and Motzkin. A step loses no integer point if, of each pair of bounds that it
//! joins, one has a coefficient of 1 (Pugh, "The Omega test", 1991). Every answer here is exact. A function returns
//! `None` where such steps do not suffice, or where a number overflows.
//!
//! For example, eliminating `j` from `i < j`, `j < n` and `n <= i + 1` pairs its lower bound with its upper one, which
//! gives `i + 2 <= n`. Eliminating `n` then gives `i + 2 <= i + 1`, so the system has no point.

use crate::arith::gcd;

/// Past this many rows, isl's simplex is the faster way.
pub(super) const MAX_ROWS: usize = 48;

/// `terms[0] + terms[1] * x1 + ...` is 0, or at least 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub terms: Vec<i64>,
    pub is_equality: bool,
}

impl Row {
    /// The inequalities that each describe one way in which it fails.
    pub fn violations(&self) -> Option<Vec<Row>> {
        let beyond = |sign: i64| {
            let mut terms = self.terms.iter().map(|term| term.checked_mul(sign)).collect::<Option<Vec<_>>>()?;
            terms[0] = terms[0].checked_sub(1)?;
            Some(Row { terms, is_equality: false })
        };
        [-1, 1][..1 + usize::from(self.is_equality)].iter().map(|&sign| beyond(sign)).collect()
    }

    /// A combination of both rows in which `column` cancels. `other` is an equality, or has the opposite sign there.
    fn cancel(&self, other: &Row, column: usize) -> Option<Row> {
        let (own, theirs) =
            (other.terms[column].checked_abs()?, self.terms[column].checked_mul(other.terms[column].signum())?);
        let term = |(a, b): (&i64, &i64)| a.checked_mul(own)?.checked_sub(b.checked_mul(theirs)?);
        Some(Row { terms: self.terms.iter().zip(&other.terms).map(term).collect::<Option<_>>()?, ..*self })
    }
}

/// What it takes to eliminate a variable, cheapest first. The number counts the new rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// It has bounds on one side alone, so its rows can be dropped.
    OneSided,
    Exact(usize),
    Inexact(usize),
}

/// A conjunction of rows of one length.
#[derive(Clone, Debug, Default)]
pub(super) struct System(pub Vec<Row>);

impl System {
    /// The conjunction with `rows`. Short rows are padded with zeros, so only one side may have extra variables.
    pub fn and<'a>(&'a self, rows: impl IntoIterator<Item = &'a Row>) -> System {
        let mut all: Vec<_> = self.0.iter().chain(rows).cloned().collect();
        let width = all.iter().map(|row| row.terms.len()).max().unwrap_or(0);
        all.iter_mut().for_each(|row| row.terms.resize(width, 0));
        System(all)
    }

    /// Whether it has no integer point.
    pub fn emptiness(mut self) -> Option<bool> {
        let mut exact = true;
        while self.normalize()? {
            let costs = self.costs();
            // A variable that is bounded on one side alone can satisfy all its rows.
            let is_droppable =
                |row: &Row| costs.iter().any(|&(cost, column)| cost == Cost::OneSided && row.terms[column] != 0);
            let Some(&(cost, column)) = costs.iter().min() else { return exact.then_some(false) };
            if cost == Cost::OneSided {
                self.0.retain(|row| !is_droppable(row));
                continue;
            }
            exact &= self.eliminate(column)?;
        }
        Some(true)
    }

    /// Whether all its integer points lie in `other`.
    pub fn is_within(&self, other: &System) -> Option<bool> {
        other.0.iter().try_fold(true, |all, row| Some(all && self.implies(row)?))
    }

    fn implies(&self, row: &Row) -> Option<bool> {
        if self.0.contains(row) {
            return Some(true);
        }
        row.violations()?.iter().try_fold(true, |all, violation| Some(all && self.and([violation]).emptiness()?))
    }

    /// Drops each row that `context` and the other rows imply, inequalities first. The system must have a point in
    /// `context`.
    pub fn gist(mut self, context: &System) -> Option<System> {
        self.0.sort_by_key(|row| !row.is_equality);
        for position in (0..self.0.len()).rev() {
            let row = self.0.remove(position);
            // The only bound on one side of a variable is needed.
            let is_alone = |(column, term): (usize, &i64)| {
                let bounds = |other: &Row| {
                    other.terms[column] != 0 && (other.is_equality || (other.terms[column] > 0) == (*term > 0))
                };
                *term != 0 && !context.0.iter().chain(&self.0).any(bounds)
            };
            if row.terms.iter().enumerate().skip(1).any(is_alone) || !context.and(&self.0).implies(&row)? {
                self.0.insert(position, row);
            }
        }
        Some(self)
    }

    /// The points with the greatest value of `sign` times each of the last columns in turn, from `first` on, if each
    /// has a single bound.
    pub fn optimum(mut self, first: usize, sign: i64) -> Option<System> {
        let width = self.0.first()?.terms.len();
        for column in first..width {
            let mut projection = self.clone();
            for later in (column + 1..width).rev() {
                (projection.normalize()? && projection.eliminate(later)?).then_some(())?;
            }
            if projection.0.iter().any(|row| row.is_equality && row.terms[column] != 0) {
                continue;
            }
            let (bounds, others) = projection.0.into_iter().partition(|row| row.terms[column].signum() == -sign);
            match &System(bounds).gist(&System(others))?.0[..] {
                [bound] if bound.terms[column] == -sign => self.0.push(Row { is_equality: true, ..bound.clone() }),
                _ => return None,
            }
        }
        self.gist(&System::default())
    }

    /// Divides each row by the factor of its variables, and drops what is plainly redundant; `false` if a row fails.
    fn normalize(&mut self) -> Option<bool> {
        #[cfg(test)]
        super::tests::ELIMINATIONS.with(|count| count.set(count.get() + 1));
        let mut kept: Vec<Row> = Vec::with_capacity(self.0.len());
        for mut row in self.0.drain(..) {
            let factor = i64::try_from(gcd(row.terms[1..].iter().map(|term| term.unsigned_abs()))).ok()?;
            let rest = row.terms[0].checked_rem(factor).unwrap_or(row.terms[0]);
            if (row.is_equality && rest != 0) || (factor == 0 && rest < 0) {
                return Some(false);
            } else if factor > 1 {
                row.terms.iter_mut().for_each(|term| *term = term.div_euclid(factor));
            }
            let is_full = kept.len() == MAX_ROWS;
            let is_parallel = |other: &&mut Row| !other.is_equality && other.terms[1..] == row.terms[1..];
            match kept.iter_mut().find(is_parallel).filter(|_| !row.is_equality) {
                Some(other) => other.terms[0] = other.terms[0].min(row.terms[0]),
                None if is_full => return None,
                None => kept.extend((factor != 0).then_some(row)),
            }
        }
        self.0 = kept;
        Some(true)
    }

    /// The cost of eliminating each column that some row mentions, and that column.
    fn costs(&self) -> Vec<(Cost, usize)> {
        let columns = 1..self.0.first().map_or(0, |row| row.terms.len());
        columns.filter_map(|column| Some((self.cost(column)?, column))).collect()
    }

    fn cost(&self, column: usize) -> Option<Cost> {
        let (mut bounds, mut non_unit, mut unit_pivot) = ([0, 0], [false, false], None);
        for (row, term) in self.0.iter().map(|row| (row, row.terms[column])).filter(|&(_, term)| term != 0) {
            if row.is_equality {
                unit_pivot = unit_pivot.max(Some(term.unsigned_abs() == 1));
            }
            bounds[usize::from(term > 0)] += 1;
            non_unit[usize::from(term > 0)] |= term.unsigned_abs() > 1;
        }
        Some(match (unit_pivot, bounds) {
            (_, [0, 0]) => return None,
            (Some(true), _) => Cost::Exact(0),
            (Some(false), _) => Cost::Inexact(0),
            (_, [0, _] | [_, 0]) => Cost::OneSided,
            (_, [upper, lower]) if non_unit == [true, true] => Cost::Inexact(upper * lower),
            (_, [upper, lower]) => Cost::Exact(upper * lower),
        })
    }

    /// The equality with the least coefficient in a column.
    fn pivot(&self, column: usize) -> Option<usize> {
        let equalities = (0..self.0.len()).filter(|&at| self.0[at].is_equality && self.0[at].terms[column] != 0);
        equalities.min_by_key(|&at| self.0[at].terms[column].unsigned_abs())
    }

    /// Makes a column 0 in all rows. Returns whether that was exact: whether each integer point of the new system
    /// extends to one of the old.
    fn eliminate(&mut self, column: usize) -> Option<bool> {
        let exact = !matches!(self.cost(column), Some(Cost::Inexact(_)));
        let pivot = self.pivot(column).map(|position| self.0.remove(position));
        let involved: Vec<_> = self.0.extract_if(.., |row| row.terms[column] != 0).collect();
        for row in &involved {
            let is_opposite = |other: &&Row| pivot.is_none() && row.terms[column] > 0 && other.terms[column] < 0;
            for other in pivot.iter().chain(involved.iter().filter(is_opposite)) {
                self.0.push(row.cancel(other, column)?);
            }
        }
        Some(exact)
    }
}
