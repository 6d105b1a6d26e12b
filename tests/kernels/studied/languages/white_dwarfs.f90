! Finds the mass of a white dwarf for each central density by integrating outwards until the surface is reached.
module stars
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine kernel(n, centre, step, mass)
    integer, intent(in) :: n
    real(dp), intent(in) :: centre(n), step
    real(dp), intent(out) :: mass(n)
    real(dp) :: y(2), k1(2), k2(2), k3(2), k4(2), r, edge
    integer :: s
    do s = 1, n
      edge = 1 / centre(s)
      r = step
      y = [1.0_dp, 0.0_dp]
      do while (y(1) > edge .and. r < 40)
        k1 = slope(r, y)
        k2 = slope(r + step / 2, y + step / 2 * k1)
        k3 = slope(r + step / 2, y + step / 2 * k2)
        k4 = slope(r + step, y + step * k3)
        y = y + step / 6 * (k1 + 2 * (k2 + k3) + k4)
        r = r + step
      end do
      mass(s) = y(2)
    end do
  contains
    pure function slope(radius, state) result(d)
      real(dp), intent(in) :: radius, state(2)
      real(dp) :: d(2), x
      x = max(0.0_dp, state(1)**2 - edge**2)
      d(1) = -state(2) / radius**2
      d(2) = radius**2 * x * sqrt(x)
    end function
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use stars
  implicit none
  real(dp), allocatable :: centre(:), mass(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 4000 + command_argument_count()
  centre = [(1.2_dp + 9 * real(mod(41 * i, 997), dp) / 997, i = 1, n)]
  allocate (mass(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(n, centre, 0.02_dp, mass)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(mass(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, dp) / rate
end program
