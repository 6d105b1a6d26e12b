//! Spaces, sets and maps.

use std::ffi::{CString, c_char, c_int};

use super::binding::{Argument, Context, Raw};
use super::context::context;
use super::{Aff, MultiAff, PwAff, Result, reader};

/// A kind of dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dim {
    /// A parameter.
    Param = 1,
    /// An input of a map or function.
    In = 2,
    /// An output of a map, or a dimension of a set.
    Out = 3,
    /// An integer division.
    Div = 4,
}

impl Argument for Dim {
    type Raw = c_int;
    fn take(self) -> c_int {
        self as c_int
    }
}

object!(/** A name of a tuple, dimension or parameter. */ Id: isl_id_copy, isl_id_free, isl_id_to_str);
object!(/** The names and dimensions of a set or map. */ Space: isl_space_copy, isl_space_free, isl_space_to_str);
object!(/** An equality or an inequality. */ Constraint: isl_constraint_copy, isl_constraint_free);
object!(/** A conjunction of constraints. */ BasicSet: isl_basic_set_copy, isl_basic_set_free);
object!(/** A set of integer tuples. */ Set: isl_set_copy, isl_set_free, isl_set_to_str, isl_set_read_from_str, reader::set);
object!(/** A relation between integer tuples. */ Map: isl_map_copy, isl_map_free, isl_map_to_str, isl_map_read_from_str, reader::map);
object!(/** Maps in several spaces. */ UnionMap: isl_union_map_copy, isl_union_map_free, isl_union_map_to_str);

impl Id {
    /// The identifier with this name; poisoned if the name holds a NUL.
    pub fn new(name: &str) -> Id {
        declare! { fn isl_id_alloc(context: Raw, name: *const c_char, user: Raw) -> Raw; }
        let null = std::ptr::null_mut();
        // SAFETY: isl copies the name.
        Id(CString::new(name).map_or(null, |name| unsafe { isl_id_alloc(context(), name.as_ptr(), null) }))
    }
}

methods! { keep Id: name = isl_id_get_name() -> Option<String>; }

impl Space {
    /// The space of these parameters alone.
    pub fn parameters<'a>(names: impl IntoIterator<Item = &'a str>) -> Space {
        let (context, count) = (Context, 0usize);
        let none = call!(take isl_space_params_alloc(context: Context, count: usize) -> Space);
        names.into_iter().fold(none, |space, name| space.add_param(&Id::new(name)))
    }

    /// An unnamed tuple of `dims` dimensions, over the parameters of this space.
    pub fn tuple(&self, dims: usize) -> Space {
        self.params().add_unnamed_tuple(dims)
    }
}

methods! { take Space:
    add_param = isl_space_add_param_id(id: &Id) -> Space;
    add_unnamed_tuple = isl_space_add_unnamed_tuple_ui(dims: usize) -> Space;
    add_named_tuple = isl_space_add_named_tuple_id_ui(id: &Id, dims: usize) -> Space;
    add_dims = isl_space_add_dims(kind: Dim, count: usize) -> Space;
    with_dim_id = isl_space_set_dim_id(kind: Dim, position: usize, id: &Id) -> Space;
    wrap = isl_space_wrap() -> Space;
    params = isl_space_params() -> Space;
    domain = isl_space_domain() -> Space;
    range = isl_space_range() -> Space;
    to = isl_space_map_from_domain_and_range(range: &Space) -> Space;
}
methods! { keep Space:
    dim = isl_space_dim(kind: Dim) -> usize;
    dim_name = isl_space_get_dim_name(kind: Dim, position: usize) -> Option<String>;
    find_dim = isl_space_find_dim_by_id(kind: Dim, id: &Id) -> usize;
    is_equal = isl_space_is_equal(other: &Space) -> Result<bool>;
    is_params = isl_space_is_params() -> Result<bool>;
    has_equal_tuples = isl_space_has_equal_tuples(other: &Space) -> Result<bool>;
}

constructors! { Constraint:
    equality = isl_equality_from_aff(zero: &Aff);
    inequality = isl_inequality_from_aff(nonnegative: &Aff);
}
methods! { keep Constraint:
    expression = isl_constraint_get_aff() -> Aff;
    is_equality = isl_constraint_is_equality() -> Result<bool>;
}

collector!(BasicSet: constraints = isl_basic_set_foreach_constraint -> (constraint: Constraint));
methods! { take BasicSet:
    to_set = isl_set_from_basic_set() -> Set;
    add_constraint = isl_basic_set_add_constraint(constraint: &Constraint) -> BasicSet;
}
constructors! { BasicSet: universe = isl_basic_set_universe(space: &Space); }
methods! { keep BasicSet:
    dim = isl_basic_set_dim(kind: Dim) -> usize;
}

constructors! { Set:
    universe = isl_set_universe(space: &Space);
    empty = isl_set_empty(space: &Space);
}
methods! { take Set:
    union = isl_set_union(other: &Set) -> Set;
    complement = isl_set_complement() -> Set;
    apply = isl_set_apply(map: &Map) -> Set;
    preimage = isl_set_preimage_multi_aff(function: &MultiAff) -> Set;
    params = isl_set_params() -> Set;
    from_params = isl_set_from_params() -> Set;
    detect_equalities = isl_set_detect_equalities() -> Set;
    remove_redundancies = isl_set_remove_redundancies() -> Set;
    remove_divs = isl_set_remove_divs() -> Set;
    remove_divs_involving = isl_set_remove_divs_involving_dims(kind: Dim, first: usize, count: usize) -> Set;
    compute_divs = isl_set_compute_divs() -> Set;
    simple_hull = isl_set_simple_hull() -> BasicSet;
    dim_min_value = isl_set_dim_min_val(position: usize) -> Result<Option<i64>>;
    dim_max_value = isl_set_dim_max_val(position: usize) -> Result<Option<i64>>;
    add_dims = isl_set_add_dims(kind: Dim, count: usize) -> Set;
    project_out = isl_set_project_out(kind: Dim, first: usize, count: usize) -> Set;
    eliminate = isl_set_eliminate(kind: Dim, first: usize, count: usize) -> Set;
    move_dims = isl_set_move_dims(to: Dim, position: usize, from: Dim, first: usize, count: usize) -> Set;
    fix = isl_set_fix_val(kind: Dim, position: usize, value: i128) -> Set;
    lower_bound = isl_set_lower_bound_val(kind: Dim, position: usize, value: i128) -> Set;
    upper_bound = isl_set_upper_bound_val(kind: Dim, position: usize, value: i128) -> Set;
    align_params = isl_set_align_params(model: &Space) -> Set;
    drop_unused_params = isl_set_drop_unused_params() -> Set;
    with_tuple = isl_set_set_tuple_id(id: &Id) -> Set;
    without_tuple = isl_set_reset_tuple_id() -> Set;
    with_dim_id = isl_set_set_dim_id(kind: Dim, position: usize, id: &Id) -> Set;
    identity = isl_set_identity() -> Map;
    unwrap = isl_set_unwrap() -> Map;
    flatten = isl_set_flatten() -> Set;
    indicator = isl_set_indicator_function() -> PwAff;
}
methods! { keep Set:
    space = isl_set_get_space() -> Space;
    dim = isl_set_dim(kind: Dim) -> usize;
    dim_name = isl_set_get_dim_name(kind: Dim, position: usize) -> Option<String>;
    tuple_name = isl_set_get_tuple_name() -> Option<String>;
    disjunct_count = isl_set_n_basic_set() -> usize;
    involves_locals = isl_set_involves_locals() -> Result<bool>;
    is_bounded = isl_set_is_bounded() -> Result<bool>;
    is_equal = isl_set_is_equal(other: &Set) -> Result<bool>;
    plain_is_universe = isl_set_plain_is_universe() -> Result<bool>;
    involves_dims = isl_set_involves_dims(kind: Dim, first: usize, count: usize) -> Result<bool>;
    plain_fixed_value = isl_set_plain_get_val_if_fixed(kind: Dim, position: usize) -> Result<Option<i64>>;
    stride = isl_set_get_stride(position: usize) -> Result<Option<i64>>;
}

macro_rules! unite {
    ($($name:ident),*) => {$(
        impl $name {
            /// The coalesced union of `parts`; `None` if there are none.
            pub fn unite(parts: impl IntoIterator<Item = $name>) -> Option<$name> {
                let add = |all: $name, part| if all.plain_is_equal(&part) == Ok(true) { all } else { all.union(&part).coalesce() };
                parts.into_iter().reduce(add)
            }
        }
    )*};
}
unite!(Set, Map);

impl Set {
    /// The constraints, if the set is one conjunction with no division.
    pub fn plain_constraints(&self) -> Result<Option<Vec<Constraint>>> {
        self.conjunction().map(|only| only.constraints()).transpose()
    }

    /// Whether the first `count` dimensions take the same values whatever the others are.
    pub(crate) fn is_product(&self, count: usize) -> Result<bool> {
        let rest = self.dim(Dim::Out).saturating_sub(count);
        self.eliminate(Dim::Out, 0, count).intersect(&self.eliminate(Dim::Out, count, rest)).is_subset(self)
    }

    /// The points that lie in `bound` and those that do not, each coalesced.
    pub(crate) fn split_at(&self, bound: &Set) -> [Set; 2] {
        [self.intersect(bound).coalesce(), self.subtract(bound).coalesce()]
    }

    /// The position of a parameter that the set has.
    pub fn find_parameter(&self, id: &Id) -> usize {
        self.space().find_dim(Dim::Param, id)
    }

    /// The set with only its first `count` dimensions.
    pub fn truncate(&self, count: usize) -> Set {
        self.project_out(Dim::Out, count, self.dim(Dim::Out).saturating_sub(count))
    }
}
collector!(Set: disjuncts = isl_set_foreach_basic_set -> (disjunct: BasicSet));

constructors! { Map:
    universe = isl_map_universe(space: &Space);
    empty = isl_map_empty(space: &Space);
    between = isl_map_from_domain_and_range(domain: &Set, range: &Set);
    from_domain = isl_map_from_domain(domain: &Set);
    lex_lt = isl_map_lex_lt(set_space: &Space);
}
methods! { take Map:
    then = isl_map_apply_range(next: &Map) -> Map;
    apply_domain = isl_map_apply_domain(map: &Map) -> Map;
    reverse = isl_map_reverse() -> Map;
    domain = isl_map_domain() -> Set;
    range = isl_map_range() -> Set;
    params = isl_map_params() -> Set;
    wrap = isl_map_wrap() -> Set;
    domain_map = isl_map_domain_map() -> Map;
    range_map = isl_map_range_map() -> Map;
    range_product = isl_map_range_product(other: &Map) -> Map;
    union = isl_map_union(other: &Map) -> Map;
    intersect = isl_map_intersect(other: &Map) -> Map;
    intersect_domain = isl_map_intersect_domain(set: &Set) -> Map;
    intersect_range = isl_map_intersect_range(set: &Set) -> Map;
    intersect_params = isl_map_intersect_params(params: &Set) -> Map;
    subtract = isl_map_subtract(other: &Map) -> Map;
    subtract_domain = isl_map_subtract_domain(set: &Set) -> Map;
    subtract_range = isl_map_subtract_range(set: &Set) -> Map;
    detect_equalities = isl_map_detect_equalities() -> Map;
    gist_params = isl_map_gist_params(context: &Set) -> Map;
    lex_lt_map = isl_map_lex_lt_map(other: &Map) -> Map;
    equate = isl_map_equate(kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map;
    order_lt = isl_map_order_lt(kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map;
    order_gt = isl_map_order_gt(kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map;
    fix = isl_map_fix_val(kind: Dim, position: usize, value: i128) -> Map;
    add_dims = isl_map_add_dims(kind: Dim, count: usize) -> Map;
    insert_dims = isl_map_insert_dims(kind: Dim, position: usize, count: usize) -> Map;
    project_out = isl_map_project_out(kind: Dim, first: usize, count: usize) -> Map;
    move_dims = isl_map_move_dims(to: Dim, position: usize, from: Dim, first: usize, count: usize) -> Map;
    flatten_domain = isl_map_flatten_domain() -> Map;
    align_params = isl_map_align_params(model: &Space) -> Map;
    with_tuple = isl_map_set_tuple_id(kind: Dim, id: &Id) -> Map;
    without_tuple = isl_map_reset_tuple_id(kind: Dim) -> Map;
    with_dim_id = isl_map_set_dim_id(kind: Dim, position: usize, id: &Id) -> Map;
    to_union = isl_union_map_from_map() -> UnionMap;
}
methods! { keep Map:
    space = isl_map_get_space() -> Space;
    dim = isl_map_dim(kind: Dim) -> usize;
    tuple_name = isl_map_get_tuple_name(kind: Dim) -> Option<String>;
    disjunct_count = isl_map_n_basic_map() -> usize;
    is_subset = isl_map_is_subset(other: &Map) -> Result<bool>;
    is_equal = isl_map_is_equal(other: &Map) -> Result<bool>;
    is_disjoint = isl_map_is_disjoint(other: &Map) -> Result<bool>;
    is_single_valued = isl_map_is_single_valued() -> Result<bool>;
    is_injective = isl_map_is_injective() -> Result<bool>;
    plain_is_single_valued = isl_map_plain_is_single_valued() -> Result<bool>;
    involves_dims = isl_map_involves_dims(kind: Dim, first: usize, count: usize) -> Result<bool>;
    plain_fixed_value = isl_map_plain_get_val_if_fixed(kind: Dim, position: usize) -> Result<Option<i64>>;
}

impl Map {
    /// The map with only its first `count` inputs or outputs.
    pub fn truncate(&self, kind: Dim, count: usize) -> Map {
        self.project_out(kind, count, self.dim(kind).saturating_sub(count))
    }

    /// Whether each point of `domain` has at most one image; `false` if that is not the map's domain space.
    pub fn is_function_on(&self, domain: &Set) -> Result<bool> {
        Ok(self.plain_is_single_valued()?
            || (self.space().domain().has_equal_tuples(&domain.space())?
                && self.intersect_domain(domain).is_single_valued()?))
    }

    /// The map to one of its outputs.
    pub fn output(&self, position: usize) -> Map {
        self.truncate(Dim::Out, position + 1).project_out(Dim::Out, 0, position)
    }

    /// The pairs that agree in their first `count` dimensions.
    pub fn equate_first(&self, count: usize) -> Map {
        (0..count).fold(self.clone(), |map, k| map.equate(Dim::In, k, Dim::Out, k))
    }

    /// If one output lies, for each input, in a window of constant size: where it starts, and the size.
    pub fn window(&self, position: usize) -> Result<Option<(Aff, i64)>> {
        let output = &self.output(position);
        if let Some(window) = output.window_by_elimination() {
            return Ok(Some(window));
        }
        let hull = &call!(keep isl_map_get_range_simple_fixed_box_hull(output: &Map) -> FixedBox);
        if !call!(keep isl_fixed_box_is_valid(hull: &FixedBox) -> Result<bool>)? {
            return Ok(None);
        }
        let start = call!(keep isl_fixed_box_get_offset(hull: &FixedBox) -> MultiAff).at(0);
        let (sizes, first) = (&call!(keep isl_fixed_box_get_size(hull: &FixedBox) -> MultiVal), 0usize);
        let size = call!(keep isl_multi_val_get_at(sizes: &MultiVal, first: usize) -> Result<Option<i64>>)?;
        Ok(size.map(|size| (start, size)))
    }
}

object!(FixedBox: isl_fixed_box_copy, isl_fixed_box_free);
object!(MultiVal: isl_multi_val_copy, isl_multi_val_free);

constructors! { UnionMap: empty = isl_union_map_empty(params: &Space); }
methods! { take UnionMap:
    add = isl_union_map_add_map(map: &Map) -> UnionMap;
    then = isl_union_map_apply_range(next: &UnionMap) -> UnionMap;
    without_parameter = isl_union_map_project_out_param_id(id: &Id) -> UnionMap;
}
