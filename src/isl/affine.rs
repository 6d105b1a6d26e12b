//! Quasi-affine functions.

use super::{Dim, Id, Map, Result, Set, Space};

object!(/** A quasi-affine function with one output. */ Aff: isl_aff_copy, isl_aff_free, isl_aff_to_str);
object!(/** A tuple of [`Aff`]s. */ MultiAff: isl_multi_aff_copy, isl_multi_aff_free, isl_multi_aff_to_str);
object!(/** A piecewise [`Aff`]. */ PwAff: isl_pw_aff_copy, isl_pw_aff_free, isl_pw_aff_to_str, isl_pw_aff_read_from_str);
object!(/** A piecewise [`MultiAff`]. */ PwMultiAff: isl_pw_multi_aff_copy, isl_pw_multi_aff_free, isl_pw_multi_aff_to_str);
object!(LocalSpace: isl_local_space_copy, isl_local_space_free);

constructors! { Aff:
    constant = isl_aff_val_on_domain_space(domain: &Space, value: i128);
    parameter = isl_aff_param_on_domain_space_id(domain: &Space, id: &Id);
}

/// A constant plus multiples of the parameters.
pub(crate) struct Linear {
    pub constant: i64,
    /// The name and the coefficient of each parameter, in order.
    pub terms: Vec<(String, i64)>,
}

impl Aff {
    /// Its constant and its terms in the parameters; `None` if it has a division, or a number exceeds 64 bits.
    pub(crate) fn linear(&self) -> Result<Option<Linear>> {
        if self.involves_dims(Dim::Div, 0, self.dim(Dim::Div))? {
            return Ok(None);
        }
        let term = |position| Ok(self.dim_name(Dim::Param, position).zip(self.coefficient(Dim::Param, position)?));
        let terms = (0..self.dim(Dim::Param)).map(term).collect::<Result<Option<_>>>()?;
        Ok(self.constant_term()?.zip(terms).map(|(constant, terms)| Linear { constant, terms }))
    }

    /// Whether its value may depend on the input at `position`. If isl fails, the answer is yes.
    pub(crate) fn may_depend_on(&self, position: usize) -> bool {
        self.involves_dims(Dim::In, position, 1) != Ok(false)
    }

    /// The function that picks one dimension of the set space `domain`.
    pub fn variable(domain: &Space, position: usize) -> Aff {
        let (local, kind) = (&call!(take isl_local_space_from_space(domain: &Space) -> LocalSpace), Dim::Out);
        call!(take isl_aff_var_on_domain(local: &LocalSpace, kind: Dim, position: usize) -> Aff)
    }
}

methods! { take Aff:
    add = isl_aff_add(other: &Aff) -> Aff;
    sub = isl_aff_sub(other: &Aff) -> Aff;
    neg = isl_aff_neg() -> Aff;
    add_constant = isl_aff_add_constant_val(value: i128) -> Aff;
    scale = isl_aff_scale_val(factor: i128) -> Aff;
    scale_down = isl_aff_scale_down_val(divisor: i128) -> Aff;
    floor = isl_aff_floor() -> Aff;
    modulo = isl_aff_mod_val(divisor: i128) -> Aff;
    add_dims = isl_aff_add_dims(kind: Dim, count: usize) -> Aff;
    align_params = isl_aff_align_params(model: &Space) -> Aff;
    project_domain_on_params = isl_aff_project_domain_on_params() -> Aff;
    with_coefficient = isl_aff_set_coefficient_val(kind: Dim, position: usize, value: i128) -> Aff;
    to_piecewise = isl_pw_aff_from_aff() -> PwAff;
    to_map = isl_map_from_aff() -> Map;
}
methods! { keep Aff:
    dim = isl_aff_dim(kind: Dim) -> usize;
    dim_name = isl_aff_get_dim_name(kind: Dim, position: usize) -> Option<String>;
    denominator = isl_aff_get_denominator_val() -> Result<Option<i64>>;
    division = isl_aff_get_div(position: usize) -> Aff;
    is_constant = isl_aff_is_cst() -> Result<bool>;
    constant_term = isl_aff_get_constant_val() -> Result<Option<i64>>;
    coefficient = isl_aff_get_coefficient_val(kind: Dim, position: usize) -> Result<Option<i64>>;
    involves_dims = isl_aff_involves_dims(kind: Dim, first: usize, count: usize) -> Result<bool>;
    plain_is_equal = isl_aff_plain_is_equal(other: &Aff) -> Result<bool>;
}

constructors! { MultiAff: zero = isl_multi_aff_zero(space: &Space); }
methods! { take MultiAff:
    with = isl_multi_aff_set_at(position: usize, value: &Aff) -> MultiAff;
    to_map = isl_map_from_multi_aff() -> Map;
}
methods! { keep MultiAff:
    dim = isl_multi_aff_dim(kind: Dim) -> usize;
    at = isl_multi_aff_get_at(position: usize) -> Aff;
}

impl MultiAff {
    /// The function of each output.
    pub fn outputs(&self) -> Vec<Aff> {
        (0..self.dim(Dim::Out)).map(|position| self.at(position)).collect()
    }

    /// The function from the set space `domain` to an unnamed tuple of `outputs`.
    pub fn of(domain: &Space, outputs: &[Aff]) -> MultiAff {
        let zero = MultiAff::zero(&domain.to(&domain.tuple(outputs.len())));
        outputs.iter().enumerate().fold(zero, |function, (position, output)| function.with(position, output))
    }
}

methods! { take PwAff:
    add = isl_pw_aff_add(other: &PwAff) -> PwAff;
    sub = isl_pw_aff_sub(other: &PwAff) -> PwAff;
    neg = isl_pw_aff_neg() -> PwAff;
    add_constant = isl_pw_aff_add_constant_val(value: i128) -> PwAff;
    scale = isl_pw_aff_scale_val(factor: i128) -> PwAff;
    scale_down = isl_pw_aff_scale_down_val(divisor: i128) -> PwAff;
    floor = isl_pw_aff_floor() -> PwAff;
    modulo = isl_pw_aff_mod_val(divisor: i128) -> PwAff;
    truncating_div = isl_pw_aff_tdiv_q(divisor: &PwAff) -> PwAff;
    truncating_rem = isl_pw_aff_tdiv_r(divisor: &PwAff) -> PwAff;
    min = isl_pw_aff_min(other: &PwAff) -> PwAff;
    max = isl_pw_aff_max(other: &PwAff) -> PwAff;
    union_add = isl_pw_aff_union_add(other: &PwAff) -> PwAff;
    eq_set = isl_pw_aff_eq_set(other: &PwAff) -> Set;
    ne_set = isl_pw_aff_ne_set(other: &PwAff) -> Set;
    lt_set = isl_pw_aff_lt_set(other: &PwAff) -> Set;
    le_set = isl_pw_aff_le_set(other: &PwAff) -> Set;
    nonneg_set = isl_pw_aff_nonneg_set() -> Set;
    non_zero_set = isl_pw_aff_non_zero_set() -> Set;
    domain = isl_pw_aff_domain() -> Set;
    intersect_domain = isl_pw_aff_intersect_domain(set: &Set) -> PwAff;
    insert_domain = isl_pw_aff_insert_domain(domain: &Space) -> PwAff;
    project_domain_on_params = isl_pw_aff_project_domain_on_params() -> PwAff;
    align_params = isl_pw_aff_align_params(model: &Space) -> PwAff;
    gist = isl_pw_aff_gist(context: &Set) -> PwAff;
    coalesce = isl_pw_aff_coalesce() -> PwAff;
    to_map = isl_map_from_pw_aff() -> Map;
}
methods! { keep PwAff:
    domain_space = isl_pw_aff_get_domain_space() -> Space;
    piece_count = isl_pw_aff_n_piece() -> usize;
    plain_is_equal = isl_pw_aff_plain_is_equal(other: &PwAff) -> Result<bool>;
}
collector!(PwAff: pieces = isl_pw_aff_foreach_piece -> (domain: Set, value: Aff));

impl PwAff {
    /// The value, if it is one integer wherever it is defined.
    pub fn as_constant(&self) -> Result<Option<i64>> {
        match self.pieces()?.as_slice() {
            [(_, value)] if value.is_constant()? => value.constant_term(),
            _ => Ok(None),
        }
    }
}

methods! { take PwMultiAff:
    coalesce = isl_pw_multi_aff_coalesce() -> PwMultiAff;
}
collector!(PwMultiAff: pieces = isl_pw_multi_aff_foreach_piece -> (domain: Set, value: MultiAff));
