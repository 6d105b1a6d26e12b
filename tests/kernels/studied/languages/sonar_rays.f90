! Traces a fan of sound rays through a deep ocean channel, with reflections at the surface and the bottom.
module acoustics
  use iso_fortran_env, only: dp => real64
  implicit none
  real(dp), parameter :: channel(0:4) = [1538.0_dp, -66.0_dp, 34.5_dp, -5.6_dp, 0.35_dp]
contains
  pure subroutine sound_speed(z, c, gradient)
    real(dp), intent(in) :: z
    real(dp), intent(out) :: c, gradient
    integer :: k
    c = channel(4)
    gradient = 0
    do k = 3, 0, -1
      gradient = gradient * (z * 1e-3_dp) + c
      c = c * (z * 1e-3_dp) + channel(k)
    end do
    gradient = gradient * 1e-3_dp
  end subroutine

  pure function rates(y) result(d)
    real(dp), intent(in) :: y(3)
    real(dp) :: d(3), c, gradient
    call sound_speed(y(1), c, gradient)
    d = [y(2), -(1 + y(2)**2) * gradient / c, sqrt(1 + y(2)**2) / c]
  end function

  subroutine kernel(source, bottom, steps, dr, slope, arrival)
    real(dp), intent(in) :: source, bottom, dr, slope(:)
    integer, intent(in) :: steps
    real(dp), intent(out) :: arrival(:, :)
    real(dp) :: y(3), half(3)
    integer :: ray, s
    do ray = 1, size(slope)
      y = [source, slope(ray), 0.0_dp]
      do s = 1, steps
        half = y + dr / 2 * rates(y)
        y = y + dr * rates(half)
        if (y(1) < 0) then
          y(1:2) = -y(1:2)
        else if (y(1) > bottom) then
          y(1:2) = [2 * bottom - y(1), -y(2)]
        end if
      end do
      arrival(:, ray) = [y(1), y(3)]
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use acoustics
  implicit none
  real(dp), allocatable :: slope(:), arrival(:, :)
  integer :: n, i
  integer(int64) :: start, finish, rate
  n = 2000 + command_argument_count()
  slope = [(-0.3_dp + 0.6_dp * i / n, i = 1, n)]
  allocate (arrival(2, n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(1000.0_dp, 4500.0_dp, 400 + n / 100, 100.0_dp, slope, arrival)
  call system_clock(finish)
  print '(z16.16)', arrival
  write (error_unit, '(f10.6)') real(finish - start, dp) / rate
end program
