! A glacier thickens and spreads under the shallow ice approximation: fluxes through the faces of each row.
module glacier
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  elemental real(dp) function flux(h1, h2, b1, b2)
    real(dp), intent(in) :: h1, h2, b1, b2
    real(dp) :: slope
    slope = (h2 + b2 - h1 - b1) / 500
    flux = -1d-8 * (0.5_dp * (h1 + h2))**5 * slope**3
  end function

  subroutine kernel(nx, ny, steps, bed, ice)
    integer, intent(in) :: nx, ny, steps
    real(dp), intent(in) :: bed(nx, ny)
    real(dp), intent(inout) :: ice(nx, ny)
    real(dp), allocatable :: east(:), south(:), north(:), change(:, :)
    integer :: t, y
    allocate (east(nx - 1), south(nx), north(nx), change(2:nx - 1, 2:ny - 1))
    do t = 1, steps
      south = flux(ice(:, 1), ice(:, 2), bed(:, 1), bed(:, 2))
      do y = 2, ny - 1
        east = flux(ice(:nx - 1, y), ice(2:, y), bed(:nx - 1, y), bed(2:, y))
        north = flux(ice(:, y), ice(:, y + 1), bed(:, y), bed(:, y + 1))
        change(:, y) = 0.1_dp + (east(:nx - 2) - east(2:) + south(2:nx - 1) - north(2:nx - 1)) / 500
        south = north
      end do
      ice(2:nx - 1, 2:ny - 1) = max(0.0_dp, ice(2:nx - 1, 2:ny - 1) + change)
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use glacier
  implicit none
  real(dp), allocatable :: bed(:), ice(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 400 + command_argument_count()
  allocate (bed(n * n), ice(n * n))
  do i = 1, n * n
    bed(i) = 1500 + mod(31 * i, 47)
    ice(i) = 150 + mod(17 * i, 53)
  end do
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(n, n, 30, bed, ice)
  call system_clock(finish)
  h = 0
  do i = 1, n * n
    h = ieor(ishftc(h, 7), transfer(ice(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
