//! From a conjunction of isl to a [`System`], and back.

use super::binding::{Argument, Context, Raw};
use super::fourier_motzkin::{Row, System};
use super::{BasicSet, Dim, Result, Set, Space};

/// The most coefficients of a conjunction that is worth reading.
const MAX_COEFFICIENTS: usize = 400;
/// `isl_dim_cst`, the kind of the constant term.
const CONSTANT: i32 = 0;

object!(Matrix: isl_mat_copy, isl_mat_free);

impl Matrix {
    fn of(rows: &[&Row], width: usize) -> Matrix {
        let (context, height) = (Context, rows.len());
        let mut matrix = call!(take isl_mat_alloc(context: Context, height: usize, width: usize) -> Matrix);
        for (row, terms) in rows.iter().enumerate() {
            for (column, value) in terms.terms.iter().map(|&term| i128::from(term)).enumerate() {
                matrix = call!(take isl_mat_set_element_val(matrix: Matrix, row: usize, column: usize, value: i128) -> Matrix);
            }
        }
        matrix
    }

    fn rows(&self, is_equality: bool) -> Option<Vec<Row>> {
        let this = self;
        let element = |row, column| {
            call!(keep isl_mat_get_element_val(this: &Matrix, row: usize, column: usize) -> Result<Option<i64>>).ok()?
        };
        let width = Some(call!(keep isl_mat_cols(this: &Matrix) -> usize)).filter(|&width| width > 0)?;
        let row = |row| {
            Some(Row { terms: (0..width).map(|column| element(row, column)).collect::<Option<_>>()?, is_equality })
        };
        (0..call!(keep isl_mat_rows(this: &Matrix) -> usize)).map(row).collect()
    }
}

/// Passes the matrix on, so that isl changes it in place.
impl Argument for Matrix {
    type Raw = Raw;
    fn take(self) -> Self::Raw {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl System {
    /// The columns are the constant, the parameters, the dimensions and the divisions.
    pub(super) fn of(set: &BasicSet) -> Option<System> {
        debug_assert!(super::shortcuts::enabled(), "a shortcut was taken while they are switched off");
        let (c, p, o, d) = (CONSTANT, Dim::Param, Dim::Out, Dim::Div);
        let height = call!(keep isl_basic_set_n_constraint(set: &BasicSet) -> usize);
        (height * (1 + set.dim(p) + set.dim(o) + set.dim(d)) <= MAX_COEFFICIENTS).then_some(())?;
        let equalities =
            call!(keep isl_basic_set_equalities_matrix(set: &BasicSet, c: i32, p: Dim, o: Dim, d: Dim) -> Matrix);
        let others =
            call!(keep isl_basic_set_inequalities_matrix(set: &BasicSet, c: i32, p: Dim, o: Dim, d: Dim) -> Matrix);
        Some(System([equalities.rows(true)?, others.rows(false)?].concat()))
    }

    /// The set in `space` with these constraints, which have no columns for divisions.
    pub(super) fn to_set(&self, space: &Space) -> Set {
        let (c, p, o, d) = (CONSTANT, Dim::Param, Dim::Out, Dim::Div);
        let (equalities, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|row| row.is_equality);
        let [a, b] = [equalities, others].map(|rows| Matrix::of(&rows, 1 + space.dim(p) + space.dim(o)));
        call!(take isl_basic_set_from_constraint_matrices(space: &Space, a: Matrix, b: Matrix, c: i32, p: Dim, o: Dim, d: Dim) -> BasicSet).to_set()
    }
}
