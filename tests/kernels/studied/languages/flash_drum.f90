! The vapour fraction of each mixture, by bisection with a pure function and a named exit.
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

module flash_drum
  use util, only: dp
  implicit none
contains
  pure function balance(z, k, v) result(f)
    real(dp), intent(in) :: z(:), k(:), v
    real(dp) :: f
    f = sum(z * (k - 1) / (1 + v * (k - 1)))
  end function
  subroutine kernel(n, nc, feed, volatility, pressure, vapour)
    integer, intent(in) :: n, nc
    real(dp), intent(in) :: feed(nc, n), volatility(nc), pressure(n)
    real(dp), intent(out) :: vapour(n)
    real(dp) :: z(nc), k(nc), lo, hi, v, f
    integer :: i, it
    do i = 1, n
      z = feed(:, i) / sum(feed(:, i))
      k = volatility / pressure(i)
      lo = 0; hi = 1
      search: do it = 1, 40
        v = (lo + hi) / 2
        f = balance(z, k, v)
        if (abs(f) < 1e-10_dp) exit search
        if (f > 0) then
          lo = v
        else
          hi = v
        end if
      end do search
      vapour(i) = v
    end do
  end subroutine
end module

program main
  use util
  use flash_drum
  implicit none
  integer :: n
  real(dp) :: t0
  real(dp), allocatable :: feed(:, :), volatility(:), pressure(:), vapour(:)
  n = 50000 + command_argument_count()
  allocate (feed(12, n), volatility(12), pressure(n), vapour(n))
  call fill(size(feed), feed, 0.1_dp, 1.0_dp)
  call fill(12, volatility, 0.05_dp, 3.0_dp)
  call fill(n, pressure, 0.8_dp, 1.4_dp)
  t0 = now()
  !dir$ noinline
  call kernel(n, size(volatility), feed, volatility, pressure, vapour)
  t0 = now() - t0
  call report(size(vapour), vapour, t0)
end program
