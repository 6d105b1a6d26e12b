! What the Fortran kernels share: repeatable data, and a hash of the bits of a result.
module support
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: dp = real64
  integer(int64) :: seed = 12345
contains
  subroutine fill(n, x)
    integer, intent(in) :: n
    real(dp), intent(out) :: x(n)
    integer :: i
    do i = 1, n
      seed = mod(seed * 48271_int64, 2147483647_int64)
      x(i) = 0.1_dp + real(seed, dp) / 2147483647.0_dp
    end do
  end subroutine

  subroutine report(n, x)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(n)
    integer(int64) :: hash
    integer :: i
    hash = 0
    do i = 1, n
      hash = ieor(ishftc(hash, 7), transfer(x(i), hash))
    end do
    print '(z16.16)', hash
  end subroutine
end module
