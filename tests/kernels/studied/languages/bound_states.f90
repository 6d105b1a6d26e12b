! Finds the lowest neutron level in each nuclear well by Numerov shooting and bisection.
module wells
  use iso_fortran_env, only: dp => real64
  implicit none
contains
  subroutine kernel(n, m, h, depth, shape, energy)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: h, depth(n), shape(m)
    real(dp), intent(out) :: energy(n)
    real(dp) :: f(m), u(0:m), low, high, e
    integer :: i, k, trial, nodes
    do i = 1, n
      low = -depth(i)
      high = 0
      do trial = 1, 30
        e = (low + high) / 2
        f = 1 + h**2 / (12 * 20.72_dp) * (e + depth(i) * shape)
        u(0) = 0
        u(1) = h
        u(2) = (12 - 10 * f(1)) * u(1) / f(2)
        do k = 2, m - 1
          u(k + 1) = ((12 - 10 * f(k)) * u(k) - f(k - 1) * u(k - 1)) / f(k + 1)
        end do
        nodes = count(u(1:m - 1) * u(2:m) < 0)
        if (nodes > 0) then
          high = e
        else
          low = e
        end if
      end do
      energy(i) = (low + high) / 2
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use wells
  implicit none
  real(dp), allocatable :: depth(:), shape(:), energy(:)
  integer :: n, m, i
  integer(int64) :: start, finish, rate
  n = 400 + command_argument_count(); m = 200 + command_argument_count()
  depth = [(40 + mod(i * 37, 1009) * 0.02_dp, i = 1, n)]
  shape = [(1 / (1 + exp((i * 12.0_dp / m - 5) / 0.65_dp)), i = 1, m)]
  allocate (energy(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(n, m, 12.0_dp / m, depth, shape, energy)
  call system_clock(finish)
  print '(z16.16)', energy
  write (error_unit, '(f10.6)') real(finish - start, dp) / rate
end program
