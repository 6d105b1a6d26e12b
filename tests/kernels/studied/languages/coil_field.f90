! The magnetic field of a wire at each probe, with a derived type and an array-valued function.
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

module coil_field
  use util, only: dp
  implicit none
  type coil
    real(dp) :: current
    real(dp), allocatable :: node(:, :)
  end type
contains
  pure function cross(a, b) result(c)
    real(dp), intent(in) :: a(3), b(3)
    real(dp) :: c(3)
    c = [a(2) * b(3) - a(3) * b(2), a(3) * b(1) - a(1) * b(3), a(1) * b(2) - a(2) * b(1)]
  end function
  subroutine kernel(wire, probe, field)
    type(coil), intent(in) :: wire
    real(dp), intent(in) :: probe(:, :)
    real(dp), intent(out) :: field(:, :)
    real(dp) :: b(3), r(3), dl(3), r2
    integer :: i, s
    do i = 1, size(probe, 2)
      b = 0
      do s = 2, size(wire%node, 2)
        dl = wire%node(:, s) - wire%node(:, s - 1)
        r = probe(:, i) - wire%node(:, s) + dl / 2
        r2 = dot_product(r, r)
        if (r2 < 1e-4_dp) cycle
        b = b + cross(dl, r) / (r2 * sqrt(r2))
      end do
      field(:, i) = wire%current * b
    end do
  end subroutine
end module

program main
  use util
  use coil_field
  implicit none
  integer :: n
  real(dp) :: t0
  type(coil) :: wire
  real(dp), allocatable :: probe(:, :), field(:, :)
  n = 12000 + command_argument_count()
  allocate (wire%node(3, 500), probe(3, n), field(3, n))
  wire%current = 2.5_dp
  call fill(size(wire%node), wire%node, -1.0_dp, 1.0_dp)
  call fill(size(probe), probe, -2.0_dp, 2.0_dp)
  t0 = now()
  !dir$ noinline
  call kernel(wire, probe, field)
  t0 = now() - t0
  call report(size(field), field, t0)
end program
