! Implicit diffusion in each column of a grid. All columns share the two work arrays.
subroutine diffuse(t, k)
  real(8), intent(inout) :: t(:, :)
  real(8), intent(in) :: k(:, :)
  real(8) :: upper(size(t, 2)), right(size(t, 2)), pivot
  integer :: column, level
  do column = 1, size(t, 1)
    upper(1) = 0
    right(1) = t(column, 1)
    do level = 2, size(t, 2)
      pivot = 1 + k(column, level) * (2 - upper(level - 1))
      upper(level) = k(column, level) / pivot
      right(level) = (t(column, level) + k(column, level) * right(level - 1)) / pivot
    end do
    do level = size(t, 2) - 1, 1, -1
      t(column, level) = right(level) + upper(level) * t(column, level + 1)
    end do
  end do
end subroutine
