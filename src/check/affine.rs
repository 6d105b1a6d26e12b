//! Sets and functions that have no parameters, as plain numbers: quick to evaluate at many points.

use crate::isl::{self, Aff, Dim, Map, Set};

/// `floor((constant + coefficients . point + the weighted divisions) / denominator)`.
struct Affine {
    constant: i128,
    coefficients: Vec<(usize, i128)>,
    divisions: Vec<(Affine, i128)>,
    denominator: i128,
}

impl Affine {
    fn new(function: &Aff) -> isl::Result<Affine> {
        let number = |value: isl::Result<Option<i64>>| {
            value?.map(i128::from).ok_or_else(|| isl::Error::Invalid("a coefficient does not fit in 64 bits".into()))
        };
        let denominator = number(function.denominator())?;
        let whole = function.scale(denominator);
        let terms = |kind| {
            let terms = (0..whole.dim(kind)).map(|position| Ok((position, number(whole.coefficient(kind, position))?)));
            terms.filter(|term| !matches!(term, Ok((_, 0)))).collect::<isl::Result<Vec<_>>>()
        };
        let division = |(position, weight)| Ok((Affine::new(&whole.division(position))?, weight));
        Ok(Affine {
            constant: number(whole.constant_term())?,
            coefficients: terms(Dim::In)?,
            divisions: terms(Dim::Div)?.into_iter().map(division).collect::<isl::Result<_>>()?,
            denominator,
        })
    }

    fn at(&self, point: &[i64]) -> i128 {
        let mut sum = self.constant;
        for &(position, weight) in &self.coefficients {
            sum = sum.wrapping_add(weight * i128::from(point[position]));
        }
        for (division, weight) in &self.divisions {
            sum = sum.wrapping_add(weight.wrapping_mul(division.at(point)));
        }
        sum.div_euclid(self.denominator)
    }
}

/// A set: a union of conjunctions of expressions, each of which is zero if marked, and else at least zero.
pub(super) struct NumericSet(Vec<Vec<(Affine, bool)>>);

impl NumericSet {
    pub fn new(set: &Set) -> isl::Result<NumericSet> {
        let conjunction = |disjunct: &isl::BasicSet| {
            let constraints = disjunct.constraints()?;
            constraints.iter().map(|c| Ok((Affine::new(&c.expression())?, c.is_equality()?))).collect()
        };
        set.flatten().compute_divs().disjuncts()?.iter().map(conjunction).collect::<isl::Result<_>>().map(NumericSet)
    }

    pub fn contains(&self, point: &[i64]) -> bool {
        let holds = |(expression, is_equality): &(Affine, bool)| match expression.at(point) {
            0 => true,
            value => value > 0 && !is_equality,
        };
        self.0.iter().any(|conjunction| conjunction.iter().all(holds))
    }
}

/// A function, in pieces.
pub(super) struct NumericFunction(Vec<(NumericSet, Vec<Affine>)>);

impl NumericFunction {
    /// The part of `map` that starts in `domain`, where it is single-valued. Ask only about points of `domain`.
    pub fn new(map: &Map, domain: &Set) -> isl::Result<NumericFunction> {
        let mut pieces = Vec::new();
        for (area, outputs) in map.intersect_domain(domain).detect_equalities().to_function().pieces()? {
            let outputs = outputs.outputs().into_iter().map(|output| Affine::new(&output));
            pieces.push((NumericSet::new(&area.gist(domain))?, outputs.collect::<isl::Result<_>>()?));
        }
        Ok(NumericFunction(pieces))
    }

    pub fn at(&self, point: &[i64]) -> Option<Vec<i64>> {
        let (_, outputs) = self.0.iter().find(|(area, _)| area.contains(point))?;
        Some(outputs.iter().map(|output| output.at(point) as i64).collect())
    }
}
