! Applies a Laplacian to each spectral element with matmul and transpose.
module util
  use iso_fortran_env, only: int64, real64, error_unit
  implicit none
  integer, parameter :: dp = real64
  integer(int64) :: seed = 12345
contains
  subroutine fill(n, x, lo, hi)
    integer, intent(in) :: n
    real(dp), intent(out) :: x(n)
    real(dp), intent(in) :: lo, hi
    integer :: i
    do i = 1, n
      seed = mod(seed * 48271_int64, 2147483647_int64)
      x(i) = lo + (hi - lo) * (real(seed, dp) / 2147483647.0_dp)
    end do
  end subroutine
  function now() result(t)
    real(dp) :: t
    integer(int64) :: c, r
    call system_clock(c, r)
    t = real(c, dp) / real(r, dp)
  end function
  subroutine report(n, x, seconds)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(n), seconds
    integer(int64) :: h
    integer :: i
    h = 0
    do i = 1, n
      h = ieor(ishftc(h, 7), transfer(x(i), h))
    end do
    print '(z16.16)', h
    write (error_unit, '(a,f10.6)') 'seconds ', seconds
  end subroutine
end module

module spectral_element
  use util, only: dp
  implicit none
  integer, parameter :: p = 6
contains
  subroutine kernel(d, metric, u)
    real(dp), intent(in) :: d(p, p), metric(:, :, :)
    real(dp), intent(inout) :: u(:, :, :)
    real(dp) :: w(p, p), ur(p, p), us(p, p)
    integer :: e, stage
    do e = 1, size(u, 3)
      w = u(:, :, e)
      do stage = 1, 4
        ur = metric(:, :, e) * matmul(d, w)
        us = metric(:, :, e) * matmul(w, transpose(d))
        w = w - 0.01_dp * (matmul(transpose(d), ur) + matmul(us, d))
      end do
      u(:, :, e) = w
    end do
  end subroutine
end module

program main
  use util
  use spectral_element
  implicit none
  integer :: n
  real(dp) :: t0
  real(dp), allocatable :: d(:, :), metric(:, :, :), u(:, :, :)
  n = 20000 + command_argument_count()
  allocate (d(p, p), metric(p, p, n), u(p, p, n))
  call fill(size(d), d, -1.0_dp, 1.0_dp)
  call fill(size(metric), metric, 0.5_dp, 1.5_dp)
  call fill(size(u), u, 0.0_dp, 1.0_dp)
  t0 = now()
  !dir$ noinline
  call kernel(d, metric, u)
  t0 = now() - t0
  call report(size(u), u, t0)
end program
