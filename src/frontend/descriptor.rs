//! The layout of the descriptor of a Fortran array (`CFI_cdesc_t`). Each field is given by its offset in bytes.

pub(super) const CELLS: i128 = 0;
pub(super) const ELEMENT_BYTES: i128 = 8;
pub(super) const TYPE_CODE: i128 = 21;
pub(super) const FIRST_LOWER_BOUND: i128 = 24;
pub(super) const FIRST_EXTENT: i128 = 32;
pub(super) const FIRST_STRIDE: i128 = 40;
/// The distance from a field of one dimension to the same field of the next.
pub(super) const DIMENSION_BYTES: i128 = 24;
